"""Runs -> each variant's means with 95% intervals, and its differences from a baseline, paired by seed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from driftgraph.compare.outline import Measure, Outline
from driftgraph.compare.scoring import BOUNDS, COSTS
from driftgraph.numerics.arrays import Floats

LEVEL = 0.95
COLUMNS = [
    "dataset", "variant", "metric", "runs", "failed", "mean", "low", "high", "baseline", "pairs",
    "difference", "difference_low", "difference_high", "ratio", "ratio_low", "ratio_high",
]  # fmt: skip

Interval = tuple[float, float, float]  # (estimate, low, high)


def summarise(runs: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    """One row for each data set, variant and metric. Where the baseline did not run, the first variant stands in."""
    rows: list[dict[str, Any]] = []
    for dataset, on_dataset in runs.groupby("dataset", sort=False):
        variants = {name: group.set_index("seed") for name, group in on_dataset.groupby("variant", sort=False)}
        reference = outline.baseline if outline.baseline in variants else next(iter(variants))
        for name, own in variants.items():
            labels = {"dataset": dataset, "variant": name, "failed": int((own["status"] != "ok").sum())}
            paired = {} if name == reference else {"baseline": reference}
            for row in _rows(own, variants[reference] if paired else None, outline.measures):
                if not (outline.datasets[dataset].redrawn or row["metric"] in COSTS):
                    row = {column: value for column, value in row.items() if not column.endswith(("low", "high"))}
                rows.append(labels | paired | row)
    return with_grid(pd.DataFrame(rows, columns=COLUMNS).astype({"pairs": "Int64"}), runs)


def with_grid(summary: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """With the columns of the grids, as the runs have them. They come last, after those that every summary has."""
    names = ["dataset", "variant"]
    grid = [column for column in runs if column.startswith(("data.", "spec.")) and column not in summary]
    return summary.merge(runs[names + grid].drop_duplicates(names), how="left", on=names)


def mean_interval(values: Floats) -> Interval:
    """Student's interval. One value has none."""
    if len(values) < 2:
        return (float(values[0]) if len(values) else nan), nan, nan
    mean, reach = values.mean(), stdtrit(len(values) - 1, (1 + LEVEL) / 2) * values.std(ddof=1) / len(values) ** 0.5
    return mean, mean - reach, mean + reach


def rate_interval(events: Floats) -> Interval:
    """Wilson's interval, which stays honest where no event was seen."""
    rate, weight = events.mean(), ndtri((1 + LEVEL) / 2) ** 2 / len(events)
    reach = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return (
        rate,
        min((rate + weight / 2 - reach) / (1 + weight), rate),
        max((rate + weight / 2 + reach) / (1 + weight), rate),
    )


def _rows(
    own: pd.DataFrame, reference: pd.DataFrame | None, measures: Mapping[str, Measure]
) -> Iterator[dict[str, Any]]:
    for name, metric in measures.items():
        values = own[name].dropna().to_numpy(dtype=float)
        if not len(values):
            if name == "seconds":  # a variant that always failed keeps one row, which says so
                yield {"metric": name, "runs": 0}
            continue
        interval = rate_interval(values) if metric.scale == "event" else mean_interval(values)
        least, most = BOUNDS[metric.scale]
        bounded = np.clip(interval, least, most)
        row = {"metric": name, "runs": len(values), **dict(zip(("mean", "low", "high"), bounded, strict=True))}
        if reference is not None:
            ours, theirs = pd.concat([own[name], reference[name]], axis=1).dropna().to_numpy(dtype=float).T
            row |= {"pairs": len(ours), **_named("difference", np.clip(mean_interval(ours - theirs), -most, most))}
            if metric.scale == "cost":
                row |= _named("ratio", np.exp(mean_interval(np.log(ours / theirs))))
        yield row


def _named(name: str, interval: Any) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
