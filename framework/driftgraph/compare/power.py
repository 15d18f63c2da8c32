"""Power adjusted for size: each test rejects from its own null quantile, so that an invalid one gains nothing."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from driftgraph.compare.outline import Outline


def nearest_nulls(dataset: str, nulls: Iterable[str], outline: Outline) -> list[str]:
    """Of the data sets that have true nulls, those of the same grid that share most settings with this one."""
    own = outline.datasets[dataset]
    kin = {name: outline.datasets[name] for name in nulls if outline.datasets[name].family == own.family}
    shared = {name: len(own.axes.items() & other.axes.items()) for name, other in kin.items()}
    return [name for name in shared if shared[name] == max(shared.values())]


def adjusted_rejections(runs: pd.DataFrame, outline: Outline, alpha: float) -> pd.Series:
    """For each trial of a dependence, whether its p-value is below the k-th least of n nulls, for k = alpha (n + 1).

    A further null would be so with a chance of at most alpha. Blank without enough nulls.
    """
    rejected = pd.Series(np.nan, runs.index)
    finished = runs[runs["status"] == "ok"].fillna({"p_value": np.inf})
    for _, own in finished.groupby("variant"):
        nulls = {str(name): part["p_value"] for name, part in own[own["independent"] == 1].groupby("dataset")}
        for dataset, trials in own[own["independent"] == 0].groupby("dataset"):
            ordered = sorted(p for name in nearest_nulls(str(dataset), nulls, outline) for p in nulls[name])
            if place := int(round(alpha * (len(ordered) + 1), 9)):
                rejected[trials.index] = (trials["p_value"] < ordered[place - 1]).astype(float)
    return rejected
