"""The second pass: hold the search's verdicts against the parents that were found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.plugin import Pattern, Skeleton, Study, Witness
from driftgraph.search.orient import exogenous_arrow
from driftgraph_plugins.algorithms.cdnod.retests import boundaries, strict_level, tested_given
from driftgraph_plugins.algorithms.cdnod.shift_test import CircularShiftTest
from driftgraph_plugins.algorithms.cdnod.stand_ins import is_masked, masked_edges


def restore_edges(study: Study, pattern: Pattern, guard: CircularShiftTest) -> Skeleton | None:
    """The skeleton with the edges back that the Markov condition demands, or None if there are none.

    Among many large sets, one that holds near-copies of an end can hide a true edge. Two variables without an edge
    are independent given the parents and undirected neighbours of one of them, so a pair that is not gets it back.
    """
    graph, skeleton, variables = pattern.graph, pattern.skeleton, study.table.variables
    excluded = study.knowledge.excluded()
    around = boundaries(study, pattern)
    separators = {
        # The end with more parents goes first: they most often clear the pair. The separator and the other
        # neighbours are added last, in case a parent was taken for a child.
        (a, b): (
            *sorted((around[a], around[b]), key=len, reverse=True),
            set(witness.given),
            graph.neighbours[a] | graph.neighbours[b],
        )
        for (a, b), witness in skeleton.witnesses.items()
        if b in variables and b not in graph.neighbours[a] and (a, b) not in excluded
        if any(node in variables for node in witness.given) and set(witness.given) not in (around[a], around[b])
    }
    suspects: dict[Pair, Witness | None] = dict.fromkeys(separators)
    for parts in ((0,), (1,), (0, 1, 2), (0, 1, 2, 3)):
        sets = [set().union(*(separators[pair][part] for part in parts)) for pair in suspects]
        suspects = {
            pair: max(witness, suspects[pair] or witness, key=lambda each: each.p_value)
            for pair, witness in tested_given(study, list(suspects), sets).items()
            if witness.p_value <= strict_level(study)
        }
    suspects |= masked_edges(study, pattern)
    restored = {
        pair: witness
        for pair, witness in suspects.items()
        if witness and guard.p_value(*pair, witness.given) <= strict_level(study)
    }
    if not restored:
        return None
    whole = MixedGraph(graph.size, skeleton.graph.arrows, skeleton.graph.lines.union(restored))
    return replace(skeleton, graph=whole, witnesses={**skeleton.witnesses, **restored})


def prune_edges(study: Study, pattern: Pattern, everywhere: bool) -> Skeleton | None:
    """The skeleton without the edges that the effect's other parents explain, or None if there are none.

    The search does not try every large set. Nor could it use an edge that has been restored since: look `everywhere`.
    """
    graph, skeleton, around = pattern.graph, pattern.skeleton, boundaries(study, pattern)
    pairs = sorted(skeleton.graph.lines - {unordered(*arrow) for arrow in study.knowledge.required})
    causes = {(a, b): around[a] - {b} if (b, a) in graph.arrows else around[b] - {a} for a, b in pairs}
    pairs = [pair for pair in pairs if everywhere or sum(node in study.table.variables for node in causes[pair]) > 1]
    sets = [causes[pair] for pair in pairs]
    separated = {
        pair: found
        for pair, found in tested_given(study, pairs, sets).items()
        if found.p_value > study.alpha
        and not any(is_masked(study.models, graph, *e, found.given) for e in (pair, pair[::-1]))
    }
    if not separated:
        return None
    fewer = MixedGraph(graph.size, skeleton.graph.arrows, skeleton.graph.lines.difference(separated))
    return replace(skeleton, graph=fewer, witnesses={**skeleton.witnesses, **separated})


def recheck_lags(study: Study, pattern: Pattern) -> Pattern:
    """Test each lagged cause given the other parents. The search may never have tried those, or have held an effect."""
    table, graph = study.table, pattern.graph
    pairs = [
        (v, cause)
        for v, causes in table.structure.past.items()
        for cause in causes
        # An undirected neighbour might be a child, and one that has this cause would then fake it.
        if cause in graph.parents[v] or not graph.undirected[v] & graph.children[cause]
    ]
    around = boundaries(study, pattern)
    tested = tested_given(study, pairs, [around[v] - {cause} for v, cause in pairs])
    overturned = {
        (v, cause): witness
        for (v, cause), witness in tested.items()
        if (witness.p_value > study.alpha if cause in graph.parents[v] else witness.p_value <= strict_level(study))
    }
    verdicts = {(cause, v): cause not in graph.parents[v] for v, cause in overturned}
    return with_exogenous_arrows(study, pattern, verdicts, overturned)


def with_exogenous_arrows(
    study: Study, pattern: Pattern, verdicts: Mapping[Pair, bool], witnesses: Mapping[Pair, Witness]
) -> Pattern:
    """The pattern with these arrows from the past or the context drawn or removed, as far as the knowledge allows."""
    knowledge, graph = study.knowledge, pattern.graph
    drawn = {arrow for arrow, stands in verdicts.items() if knowledge.allows(*arrow) and stands}
    arrows = graph.arrows - (verdicts.keys() - knowledge.required) | drawn
    reasons = {edge: reason for edge, reason in pattern.reasons.items() if edge in arrows or edge not in verdicts}
    reasons = {arrow: exogenous_arrow(study.table, *arrow) for arrow in drawn} | reasons
    skeleton = replace(pattern.skeleton, witnesses={**pattern.skeleton.witnesses, **witnesses})
    return Pattern(skeleton, replace(graph, arrows=frozenset(arrows)), reasons, pattern.doubts)
