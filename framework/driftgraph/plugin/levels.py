"""A test whose p-values have a floor, as a permutation test's do, can reject nothing at a level below it."""

from __future__ import annotations

from dataclasses import replace
from math import ceil

import numpy as np

from driftgraph.errors import SpecError
from driftgraph.plugin.base import blamed_on
from driftgraph.plugin.contracts.ci_test import CITest, Query
from driftgraph.plugin.tester import Tester

LOOSEST_LEVEL = 0.05  # to which a search may raise its own level
ROUNDING = 1e-6  # relative: a p-value at the floor must count as a rejection, even in single precision


def reachable_level(test: CITest, wanted: float, given: bool = False) -> float:
    """The level at which to run this test: `wanted`, or else its smallest p-value.

    It refuses where the user has `given` the level, or where the floor is too high for a search.
    """
    if not (floor := test.smallest_p):
        return wanted
    if floor > (wanted if given else max(wanted, LOOSEST_LEVEL)) * (1 + ROUNDING):
        raise SpecError(_out_of_reach(test, floor, wanted))
    return max(wanted, floor * (1 + ROUNDING))


def refuse_undeclared_floor(tester: Tester, level: float) -> None:
    """After a search that rejected nothing: was that the data, or a floor that the test does not declare?

    It was the floor if a column and its own copy get the very p-value that was the search's least.
    """
    test, table = tester.test, tester.test.table
    if len(table.variables) < 2 or not level < tester.least_p <= LOOSEST_LEVEL:
        return
    values = table.values.copy()
    values[1] = values[0]
    twin = replace(table.nodes[0], name=table.nodes[1].name)
    twins = replace(table, nodes=(table.nodes[0], twin, *table.nodes[2:]), values=values)
    twins = twins.with_structure(growing=frozenset())  # the copy need not be positive, as the column in its place was
    with blamed_on(test):
        floor = type(test)(twins, test.options, test.seed).test(Query((0,), (1,))).p_value
    if np.isclose(floor, tester.least_p, rtol=ROUNDING, atol=0):
        advice = f"Or declare `Capabilities(smallest_p={floor:.6g})`, so that a search keeps to levels within reach."
        raise SpecError(f"{_out_of_reach(test, floor, level)} {advice}")


def _out_of_reach(test: CITest, floor: float, level: float) -> str:
    return (
        f"The test {test.name!r} gives no p-value below {floor:.3g}, so at the level {level:.3g} it can find no edge. "
        f"Raise `alpha` to {floor:.6g}, or give the test {ceil(floor / level):,} times as many permutations."
    )
