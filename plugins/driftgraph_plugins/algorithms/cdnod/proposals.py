"""A second opinion on a crowded graph: a score search proposes edges and separating sets, and the test decides.

Where paths nearly cancel, some small set hides a true edge from a search by tests. A score weighs whole sets.
"""

from __future__ import annotations

from dataclasses import replace

from driftgraph.graph import MixedGraph, unordered
from driftgraph.plugin import Skeleton, Study
from driftgraph_plugins.algorithms.cdnod.retests import strict_level, tested_given
from driftgraph_plugins.algorithms.cdnod.shift_test import CircularShiftTest
from driftgraph_plugins.scores.second_opinion import parents_by_score

MOST_VARIABLES = 80


def with_proposals(study: Study, skeleton: Skeleton, guard: CircularShiftTest) -> Skeleton:
    """Each pair on which the two disagree is tested given the parents that the score chose for its later end."""
    table, around = study.table, skeleton.graph.undirected
    is_crowded = any(around[a] & around[b] for a, b in skeleton.graph.lines)  # it has a triangle
    if study.tester.test.capabilities.oracle or not is_crowded:
        return skeleton
    parents = parents_by_score(study, skeleton, MOST_VARIABLES)
    held = {v: {*table.exogenous, *table.structure.past.get(v, ())} for v in table.variables}
    lines = {(a, b) for a, b in skeleton.graph.lines if a in parents}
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
    graph = MixedGraph(
        skeleton.graph.size, skeleton.graph.arrows, skeleton.graph.lines.symmetric_difference(overturned)
    )
    return replace(skeleton, graph=graph, witnesses={**skeleton.witnesses, **overturned})
