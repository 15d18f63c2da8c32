"""Mean ranks, and paired tests between all variants (Demšar 2006; Benavoli, Corani and Mangili 2016).

A run that failed is worse than any that finished, so that failures select no sample.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from driftgraph.compare.tables import ComparisonTables
from driftgraph.numerics.arrays import Floats

ALPHA = 0.05
MOST_VARIANTS = 40  # for paired tests, whose number grows with the square
MOST_EXACT = 50  # pairs. Beyond, the normal approximation is as good
DIGITS = 12  # to which two scores must agree to tie
EVERY_DATASET = "all data sets"
RANK_COLUMNS = ["metric", "datasets", "variant", "mean_rank", "variants", "blocks"]
PAIR_COLUMNS = ["metric", "datasets", "variant", "other", "pairs", "wins", "losses", "p_value", "holm", "better"]


class Contest(NamedTuple):
    """The data sets on which the same variants have one metric."""

    name: str
    scores: pd.DataFrame  # by (dataset, seed) and variant. Higher is better, and -inf is a failure

    @property
    def ranks(self) -> pd.DataFrame:
        """1 is the best. Only the seeds at which the metric applies to every variant."""
        return self.scores.dropna().rank(axis=1, ascending=False)


def mean_ranks(outcome: ComparisonTables, metrics: Iterable[str]) -> pd.DataFrame:
    """Each variant's rank among the others, averaged over the seeds of each data set, and then over the data sets."""
    rows = []
    for metric in metrics:
        for contest in contests(outcome, metric):
            ranks = contest.ranks
            means = ranks.groupby("dataset").mean().mean().dropna().sort_values(kind="stable")
            rows += [(metric, contest.name, name, mean, len(means), len(ranks)) for name, mean in means.items()]
    return pd.DataFrame(rows, columns=RANK_COLUMNS)


def paired_tests(outcome: ComparisonTables, metrics: Iterable[str]) -> pd.DataFrame:
    """Wilcoxon's signed-rank test of each two variants, with Holm's correction within each metric and data set.

    Over several data sets it is of each seed's mean rank, since data sets that share a seed may share a graph too.
    A table that no seed draws anew says nothing of sampling, and is left out.
    """
    rows: list[dict[str, Any]] = []
    redrawn = [name for name, dataset in outcome.outline.datasets.items() if dataset.redrawn]
    for metric in metrics:
        for name, scores in contests(outcome, metric):
            sampled = Contest(name, scores[scores.index.isin(redrawn, level="dataset")])
            families = {str(key): part for key, part in sampled.scores.groupby("dataset", sort=False)}
            if len(families) > 1:
                families = {name: -sampled.ranks.groupby("seed").mean(), **families}
            for datasets, family in families.items() if scores.shape[1] <= MOST_VARIANTS else ():
                rows += [{"metric": metric, "datasets": datasets} | row for row in _family(family)]
    return pd.DataFrame(rows, columns=PAIR_COLUMNS)


def contests(outcome: ComparisonTables, metric: str) -> Iterator[Contest]:
    """None for a metric without a direction, or for a test's power before it is adjusted for size."""
    runs, measure = outcome.runs, outcome.outline.measures[metric]
    if measure.higher_is_better is None or (outcome.outline.kind, metric) == ("study", "power"):
        return
    values = np.log(runs[metric]) if measure.scale == "cost" else runs[metric]
    signed = (values if measure.higher_is_better else -values).round(DIGITS).where(runs["status"] == "ok", -np.inf)
    scores = runs.assign(score=signed).pivot(index=["dataset", "seed"], columns="variant", values="score")
    groups: dict[tuple[str, ...], list[str]] = {}
    for dataset in runs["dataset"].unique():
        own = scores.loc[dataset]
        scored, lost = np.isfinite(own).any(), np.isneginf(own).all()
        entrants = tuple(name for name in outcome.outline.variants if name in own and (scored[name] or lost[name]))
        if len(entrants) > 1 and scored.any():
            groups.setdefault(entrants, []).append(dataset)
    for entrants, datasets in groups.items():
        yield Contest(_name_of(datasets, outcome.outline.datasets), scores.loc[datasets, list(entrants)])


def _name_of(some: list[str], datasets: Iterable[str]) -> str:
    others = [name for name in datasets if name not in some]
    if len(some) <= len(others) + 1:
        return " + ".join(some)
    return f"all but {' + '.join(others)}" if others else EVERY_DATASET


def signed_rank_test(differences: Floats) -> tuple[float, int]:
    """The two-sided p-value, and the sign of the effect. Zeros are dropped, and ties get their mean rank."""
    moved = differences[differences != 0]
    _, level, counts = np.unique(np.abs(moved), return_inverse=True, return_counts=True)
    doubled = (2 * counts.cumsum() - counts + 1)[level]  # twice the ranks, which are whole numbers
    lesser, sign = min(doubled[moved > 0].sum(), doubled[moved < 0].sum()), int(np.sign(doubled @ np.sign(moved)))
    if len(moved) > MOST_EXACT:
        return float(2 * ndtr((2 * lesser - doubled.sum()) / np.linalg.norm(doubled))), sign
    ways = np.zeros(lesser + 1)  # in which the signs give each sum of the positive ranks
    ways[0] = 1
    for rank in doubled.tolist():
        ways[rank:] = ways[rank:] + ways[:-rank]
    return min(2 * float(ways.sum()) / 2 ** len(moved), 1.0), sign


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def fewest_seeds(variants: int) -> int:
    """With fewer, not even a variant that wins at every seed is significant."""
    return int(np.ceil(np.log2(variants * (variants - 1) / ALPHA)))


def _family(scores: pd.DataFrame) -> list[dict[str, Any]]:
    rows, signs = list[dict[str, Any]](), []
    columns = {name: scores[name].to_numpy() for name in scores}
    for variant, other in combinations(columns, 2):
        ours, theirs = columns[variant], columns[other]
        differences = np.subtract(ours, theirs, out=np.zeros(len(ours)), where=ours != theirs).round(DIGITS)
        differences = differences[~np.isnan(differences)]
        p_value, sign = signed_rank_test(differences)
        counts = {"pairs": len(differences), "wins": (differences > 0).sum(), "losses": (differences < 0).sum()}
        rows.append({"variant": variant, "other": other, **counts, "p_value": p_value})
        signs.append(sign)
    for row, sign, adjusted in zip(rows, signs, holm(np.array([row["p_value"] for row in rows])), strict=True):
        row |= {"holm": adjusted, "better": "" if adjusted > ALPHA else row["variant" if sign > 0 else "other"]}
    return rows
