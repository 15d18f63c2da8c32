"""A column beside its own logarithm or power. The two are one variable, and each would hide the other's edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from driftgraph.data.table import Node
from driftgraph.errors import DataError
from driftgraph.numerics.arrays import Floats, standardise

FIRST_ROWS = 32  # whose order pairs the suspects
ROUNDING = 1e-8  # a share of the variance


def refuse_rescaled_copies(nodes: Sequence[Node], values: Floats, named: Collection[str]) -> None:
    """Only the user can say which of the two is wanted, or that both are, by naming them."""
    alike = defaultdict(list)
    for index, order in enumerate(values[:, :FIRST_ROWS].argsort(axis=1, kind="stable")):
        if nodes[index].kind == "continuous":
            alike[order.tobytes()].append(index)
    for first, second in (pair for group in alike.values() for pair in combinations(group, 2)):
        a, b = nodes[first].name, nodes[second].name
        is_meant = a in named and b in named
        if not is_meant and _differ_only_in_scale(values[first], values[second]):
            raise DataError(
                f"Columns {a!r} and {b!r} are one variable on two scales, a logarithm or a power, and each would hide "
                "the other's edges. List one under `ignore`. To search both, give the type of both in `types`."
            )


def _differ_only_in_scale(a: Floats, b: Floats) -> bool:
    with np.errstate(divide="ignore", invalid="ignore"):
        log_a, log_b = np.log(a), np.log(b)
    return not _is_straight(a, b) and any(_is_straight(*pair) for pair in ((log_a, b), (a, log_b), (log_a, log_b)))


def _is_straight(a: Floats, b: Floats) -> bool:
    rows = np.isfinite(a) & np.isfinite(b)
    return bool(rows.mean() > 0.5 and 1 - np.mean(standardise(a[rows]) * standardise(b[rows])) ** 2 < ROUNDING)
