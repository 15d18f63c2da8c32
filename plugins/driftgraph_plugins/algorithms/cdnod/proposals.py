"""A second opinion on a crowded graph: a score search proposes edges and separating sets, and the test decides.

Where paths nearly cancel, some small set hides a true edge from a search by tests. A score weighs whole sets.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.graph import MixedGraph, unordered
from driftgraph.plugin import Skeleton, Study, registry
from driftgraph.search.orders import best_parents
from driftgraph_plugins.algorithms.cdnod.guard import Guard
from driftgraph_plugins.algorithms.cdnod.recheck import strict_level, tested_given

SCORE = "bic"
MOST_VARIABLES = 80


def with_proposals(study: Study, skeleton: Skeleton, guard: Guard) -> Skeleton:
    """Each pair on which the two disagree is tested given the parents that the score chose for its later end."""
    table, lines, score = study.table, skeleton.graph.lines, registry().entry("score", SCORE).plugin
    around = skeleton.graph.undirected
    if (
        len(table.variables) > MOST_VARIABLES
        or study.tester.test.capabilities.oracle
        or any(table.nodes[v].kind not in score.capabilities.columns for v in table.variables)
        or not any(around[a] & around[b] for a, b in lines)  # without a triangle, the graph is not crowded
    ):
        return skeleton
    held = {v: {*table.exogenous, *table.past.get(v, ())} for v in table.variables}
    parents = best_parents(
        score(table), table.variables, outside=held, edge_cost=np.log(len(table.variables)), seed=study.seed
    )
    place = {variable: index for index, variable in enumerate(parents)}
    proposed = {unordered(u, v) for v, own in parents.items() for u in own if u in place}
    if len(proposed) > 2 * len(lines):  # so many more edges make up for curves or tails that a linear score lacks
        return skeleton
    settled = study.knowledge.excluded() | {unordered(*arrow) for arrow in study.knowledge.required}
    pairs = sorted((proposed ^ lines) - settled)
    sets = [{*parents[max(a, b, key=place.__getitem__)], *held[a], *held[b]} - {a, b} for a, b in pairs]
    level = strict_level(study)
    overturned = {
        pair: witness
        for pair, witness in tested_given(study, pairs, sets).items()
        if (
            witness.p_value > study.alpha
            if pair in lines
            else witness.p_value <= level and guard.p_value(*pair, witness.given) <= level
        )
    }
    graph = MixedGraph(skeleton.graph.size, skeleton.graph.arrows, lines.symmetric_difference(overturned))
    return replace(skeleton, graph=graph, witnesses={**skeleton.witnesses, **overturned})
