"""What two sides share beyond a regression, with a finer and slower one wherever its misfit could be all of that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.graph import Pair
from driftgraph.models.regression import Regression
from driftgraph.plugin import Query
from driftgraph_plugins.ci_tests.kci.features import Side, tested_sides
from driftgraph_plugins.ci_tests.kci.products import Sums, row_product_sums
from driftgraph_plugins.ci_tests.kci.surfaces import surface

REACH = 4.0  # a first look finds at least a quarter of a misfit, whose correlation is the most that it can fake
BEYOND_CHANCE = 1.6  # times the statistic's mean, below which no dependence needs explaining
SLIGHT = 0.03  # of the noise's variance: an interaction that a few products fit well enough


class Measured(NamedTuple):
    sums: Sums
    explained: float  # the product of the shares of the two sides that the set explains
    spare_rows: int


def measured(regression: Regression, queries: Sequence[Query]) -> list[Measured]:
    sides, found = _measure(regression, queries, with_curves=False)
    if len(regression.members) < 2:
        return found
    misfits: dict[int, float] = {}  # by side, since many queries share one
    if suspects := [k for k, pair in enumerate(sides) if _may_share_a_curve(regression, pair, found[k].sums, misfits)]:
        again = _measure(regression, [queries[k] for k in suspects], with_curves=True)[1]
        for index, own in zip(suspects, again, strict=True):
            found[index] = found[index]._replace(sums=own.sums)
    for index, query in enumerate(queries):
        if pair := _shared_interaction(regression, sides[index], found[index].sums):
            (finer,) = _measure(regression.extended(surface(regression, *pair)), [query], with_curves=False)[1]
            found[index] = min(found[index], finer, key=lambda each: _effect(each.sums))
    return found


def _measure(
    regression: Regression, queries: Sequence[Query], with_curves: bool
) -> tuple[list[tuple[Side, Side]], list[Measured]]:
    sides = tested_sides(regression, queries, with_curves)
    sums = row_product_sums([(x.features, y.features) for x, y in sides])
    shares = [max(x.explained, 0) * max(y.explained, 0) for x, y in sides]
    return sides, [Measured(*each, regression.spare_rows) for each in zip(sums, shares, strict=True)]


def _effect(sums: Sums) -> float:
    """The size of a dependence, or zero where chance explains it."""
    if len(sums.squares) > 1 or not sums.cross.size:
        return 0.0
    squared_norm, by_chance = float(np.vdot(sums.cross, sums.cross)), float(np.einsum("ijij", sums.squares[0]))
    return (squared_norm - by_chance) ** 0.5 / sums.rows if squared_norm > BEYOND_CHANCE * by_chance else 0.0


def _may_share_a_curve(regression: Regression, sides: tuple[Side, Side], sums: Sums, misfits: dict[int, float]) -> bool:
    """Of a weighted sum of three or more members."""
    if not (any(side.fit for side in sides) and (effect := _effect(sums)) and (curves := regression.index_curves)):
        return False
    reach = REACH
    for side in sorted(sides, key=lambda side: id(side) not in misfits):
        if id(side) not in misfits:
            misfits[id(side)] = curves.misfit(*side.fit) if side.fit else 0.25
        reach *= misfits[id(side)] ** 0.5
        if reach < effect:
            return False
    return True


def _shared_interaction(regression: Regression, sides: tuple[Side, Side], sums: Sums) -> Pair | None:
    """The two members whose products matter to both sides, if so much that there is probably more to find."""
    x, y = sides
    if not (x.fit and y.fit and (effect := _effect(sums))):
        return None
    of_x, of_y = regression.interactions(*x.fit), regression.interactions(*y.fit)
    share, pair = max((((own * of_y[pair]) ** 0.5, pair) for pair, own in of_x.items()), default=(0, None))
    return pair if share > max(effect / REACH, SLIGHT) else None
