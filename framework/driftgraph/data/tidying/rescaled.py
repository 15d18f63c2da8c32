"""A column beside its own logarithm or power. The two are one variable, and each would hide the other's edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from driftgraph.data.table import Node
from driftgraph.numerics.arrays import Floats, standardise

FIRST_ROWS = 32  # whose order pairs the suspects
ROUNDING = 1e-8  # a share of the variance


def rescaled_copies(nodes: Sequence[Node], values: Floats, kept: Collection[str]) -> dict[int, int]:
    """Each copy's index, with that of the column that stays: the less skewed, unless the other is to be `kept`."""
    alike, copies = defaultdict(list), dict[int, int]()
    for index, order in enumerate(values[:, :FIRST_ROWS].argsort(axis=1, kind="stable")):
        if nodes[index].kind == "continuous":
            alike[order.tobytes()].append(index)
    for group in (group for group in alike.values() if len(group) > 1):
        group.sort(key=lambda index: (nodes[index].name not in kept, abs(np.nanmean(standardise(values[index]) ** 3))))
        for first, second in combinations(group, 2):
            is_free = nodes[second].name not in kept and copies.keys().isdisjoint((first, second))
            if is_free and _differ_only_in_scale(values[first], values[second]):
                copies[second] = first
    return copies


def _differ_only_in_scale(a: Floats, b: Floats) -> bool:
    with np.errstate(divide="ignore", invalid="ignore"):
        log_a, log_b = np.log(a), np.log(b)
    return not _is_straight(a, b) and any(_is_straight(*pair) for pair in ((log_a, b), (a, log_b), (log_a, log_b)))


def _is_straight(a: Floats, b: Floats) -> bool:
    rows = np.isfinite(a) & np.isfinite(b)
    return bool(rows.mean() > 0.5 and 1 - np.mean(standardise(a[rows]) * standardise(b[rows])) ** 2 < ROUNDING)
