from itertools import combinations, permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from driftgraph.stages.root_causes.readings import Readings


def complete_graph(names, odds):
    parents = {name: frozenset((u, 0) for u in names[:place]) for place, name in enumerate(names)}
    return Readings(parents, dict.fromkeys(combinations(names, 2), odds))


def test_a_fault_turns_an_arrow_that_can_only_turn_with_another():
    readings = complete_graph("abc", odds=1.0)

    def cost(name, reading):
        """c is broken, and a follows it. The bystander b is as likely under any parents."""
        is_broken = name == "c" or (name == "a" and ("c", 0) not in readings.parents(name, reading))
        return np.array([[5.0 * is_broken], [0.0]])

    chosen = readings.best(cost, {name: np.array([name != "b"]) for name in "abc"})
    assert readings.parents("a", chosen["a"][0]) >= {("c", 0)}


@given(st.integers(0, 2**32), st.floats(0, 2))
def test_the_best_reading_has_no_cycle_of_three_and_costs_no_more_than_the_first(seed, odds):
    names, cases = "abcd", 20
    readings = complete_graph(names, odds)
    costs = dict(zip(names, np.random.default_rng(seed).uniform(0, 6, (4, 8, cases)), strict=True))
    broken = dict.fromkeys(names, np.ones(cases, dtype=bool))
    chosen = readings.best(lambda name, reading: np.array([costs[name][reading], np.zeros(cases)]), broken)
    for case in range(cases):
        arrows = {(u, name) for name in names for u, _ in readings.parents(name, chosen[name][case])}
        assert sorted(map(sorted, arrows)) == sorted(map(sorted, readings.turns))
        assert not any({(a, b), (b, c), (c, a)} <= arrows for a, b, c in permutations(names, 3))
        saved = sum(costs[name][0, case] - costs[name][chosen[name][case], case] for name in names)
        assert saved >= odds * len(arrows - readings.turns.keys())
