"""The second pass: hold the search's verdicts against the parents that were found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.plugin import Pattern, Skeleton, Study, Witness, padded
from driftgraph.search.orient import exogenous_arrow

STRICTNESS = 20  # the parents were chosen on the same rows, and may be wrong


def restore_edges(study: Study, pattern: Pattern) -> Skeleton | None:
    """The skeleton with the edges back that the Markov condition demands, or None if there are none.

    Among many large sets, one that holds near-copies of an end can hide a true edge. Two variables without an edge
    are independent given the parents and undirected neighbours of one of them, so a pair that is not gets it back.
    """
    graph, skeleton, variables = pattern.graph, pattern.skeleton, study.table.variables
    excluded = study.knowledge.excluded()
    around = _boundaries(study, pattern)
    separators = {
        # The end with more parents goes first: they most often clear the pair.
        (a, b): (*sorted((around[a], around[b]), key=len, reverse=True), set(witness.given))
        for (a, b), witness in skeleton.witnesses.items()
        if b in variables and b not in graph.neighbours[a] and (a, b) not in excluded
        if any(node in variables for node in witness.given) and set(witness.given) not in (around[a], around[b])
    }
    suspects: dict[Pair, Witness | None] = dict.fromkeys(separators)
    # The union comes last: with the separator in it, it guards against a parent that was taken for a child.
    for parts in ((0,), (1,), (0, 1, 2)):
        sets = [set().union(*(separators[pair][part] for part in parts)) for pair in suspects]
        suspects = {
            pair: max(witness, suspects[pair] or witness, key=lambda each: each.p_value)
            for pair, witness in _tested(study, list(suspects), sets).items()
            if witness.p_value < study.alpha / STRICTNESS
        }
    if not suspects:
        return None
    whole = MixedGraph(graph.size, skeleton.graph.arrows, skeleton.graph.lines.union(suspects))
    restored = {pair: witness for pair, witness in suspects.items() if witness}
    return replace(skeleton, graph=whole, witnesses={**skeleton.witnesses, **restored})


def prune_edges(study: Study, pattern: Pattern, everywhere: bool) -> Skeleton | None:
    """The skeleton without the edges that the effect's other parents explain, or None if there are none.

    The search does not try every large set. Nor could it use an edge that has been restored since: look `everywhere`.
    """
    graph, skeleton, around = pattern.graph, pattern.skeleton, _boundaries(study, pattern)
    pairs = sorted(skeleton.graph.lines - {unordered(*arrow) for arrow in study.knowledge.required})
    causes = {(a, b): around[a] - {b} if (b, a) in graph.arrows else around[b] - {a} for a, b in pairs}
    pairs = [pair for pair in pairs if everywhere or sum(node in study.table.variables for node in causes[pair]) > 1]
    sets = [causes[pair] for pair in pairs]
    separated = {pair: found for pair, found in _tested(study, pairs, sets).items() if found.p_value > study.alpha}
    if not separated:
        return None
    fewer = MixedGraph(graph.size, skeleton.graph.arrows, skeleton.graph.lines.difference(separated))
    return replace(skeleton, graph=fewer, witnesses={**skeleton.witnesses, **separated})


def recheck_changes(study: Study, pattern: Pattern) -> Pattern:
    """Test each variable against the context given its parents, which is what "its mechanism changes" means.

    A sign that flips leaves a variable independent of the context on its own, so the search takes it for stable.
    And where a variable has many neighbours, the search may never have tried its parents. Lagged causes can hide in
    both ways too, and are rechecked alike.
    """
    table, graph, knowledge = study.table, pattern.graph, study.knowledge
    if table.context_node is None:
        return pattern
    pairs = [
        (v, cause)
        for v in table.variables
        for cause in (table.context_node, *table.past.get(v, ()))
        if knowledge.allows(cause, v) and (cause, v) not in knowledge.required
        # An undirected neighbour might be a child, and one that has this cause would then fake it.
        if cause in graph.parents[v] or not graph.undirected[v] & graph.children[cause]
    ]
    # A variable's own past soaks up shifts in its level, so it is held only where it proved to be a cause.
    others = {v: [u for u in past if table.nodes[u].name != table.nodes[v].name] for v, past in table.past.items()}
    sets = [{*graph.parents[v], *graph.undirected[v], *others.get(v, ()), *table.exogenous} - {c} for v, c in pairs]
    alpha = pattern.skeleton.alpha or study.alpha
    overturned = {
        (v, cause): witness
        for (v, cause), witness in _tested(study, pairs, sets).items()
        if (witness.p_value > alpha if cause in graph.parents[v] else witness.p_value < alpha / STRICTNESS)
    }
    arrows = graph.arrows ^ {(cause, v) for v, cause in overturned}
    reasons = {arrow: pattern.reasons.get(arrow) or exogenous_arrow(table, *arrow) for arrow in arrows}
    skeleton = replace(pattern.skeleton, witnesses={**pattern.skeleton.witnesses, **overturned})
    return Pattern(skeleton, MixedGraph(graph.size, arrows, graph.lines), reasons, pattern.doubts)


def _boundaries(study: Study, pattern: Pattern) -> list[set[int]]:
    """For each variable, all that might be its parents."""
    graph, table, base = pattern.graph, study.table, pattern.skeleton.base
    past = table.past if base else {}
    return [{*base, *graph.parents[v], *graph.undirected[v], *past.get(v, ())} for v in table.variables]


def _tested(study: Study, pairs: Sequence[Pair], sets: Sequence[set[int]]) -> dict[Pair, Witness]:
    if not pairs:
        return {}
    x, y = np.array(pairs).T
    p_values, _, effects, rows = study.tester.ask(x, y, padded(sets))
    return {
        pair: Witness(tuple(sorted(given)), float(p_value), float(effect), int(used))
        for pair, given, p_value, effect, used in zip(pairs, sets, p_values, effects, rows, strict=True)
    }
