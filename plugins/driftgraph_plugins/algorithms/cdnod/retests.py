"""What the second looks at a graph have in common: their level, their sets and their tests."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.false_discoveries import false_discovery_rate
from driftgraph.plugin import Pattern, Study, Witness, padded


def strict_level(study: Study) -> float:
    """The level for a claim that a test has denied before: that of the first claim in an empty graph."""
    return min(study.alpha, false_discovery_rate(study.table.rows) / max(comb(len(study.table.variables), 2), 1))


def boundaries(study: Study, pattern: Pattern) -> list[set[int]]:
    """For each variable, all that might be its parents."""
    graph, table, base = pattern.graph, study.table, pattern.skeleton.base
    past = table.structure.past if base else {}
    return [{*base, *graph.parents[v], *graph.undirected[v], *past.get(v, ())} for v in table.variables]


def tested_given(study: Study, pairs: Sequence[Pair], sets: Sequence[set[int]]) -> dict[Pair, Witness]:
    if not pairs:
        return {}
    x, y = np.array(pairs).T
    p_values, _, effects, rows = study.tester.ask(x, y, padded(sets))
    return {
        pair: Witness(tuple(sorted(given)), float(p_value), float(effect), int(used))
        for pair, given, p_value, effect, used in zip(pairs, sets, p_values, effects, rows, strict=True)
    }
