"""The second pass: hold the search's verdicts against the parents that were found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb

import numpy as np

from driftgraph.data import Table
from driftgraph.data.overlap import explained
from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.numerics.false_discoveries import false_discovery_rate
from driftgraph.plugin import Pattern, Skeleton, Study, Witness, padded
from driftgraph.search.orient import exogenous_arrow
from driftgraph_plugins.algorithms.cdnod.guard import Guard

NEARLY_ALL = 0.85  # of a variable's variance


def restore_edges(study: Study, pattern: Pattern, guard: Guard) -> Skeleton | None:
    """The skeleton with the edges back that the Markov condition demands, or None if there are none.

    Among many large sets, one that holds near-copies of an end can hide a true edge. Two variables without an edge
    are independent given the parents and undirected neighbours of one of them, so a pair that is not gets it back.
    """
    graph, skeleton, variables = pattern.graph, pattern.skeleton, study.table.variables
    excluded = study.knowledge.excluded()
    around = _boundaries(study, pattern)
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
    suspects |= _behind_stand_ins(study, pattern, around)
    restored = {
        pair: witness
        for pair, witness in suspects.items()
        if witness and guard.p_value(*pair, witness.given) <= strict_level(study)
    }
    if not restored:
        return None
    whole = MixedGraph(graph.size, skeleton.graph.arrows, skeleton.graph.lines.union(restored))
    return replace(skeleton, graph=whole, witnesses={**skeleton.witnesses, **restored})


def _behind_stand_ins(study: Study, pattern: Pattern, around: list[set[int]]) -> dict[Pair, Witness]:
    """Near-copies, or a total and its parts, separate each other from their effect, which then has an edge to none.

    Where it still depends on them whichever of its neighbours are held, it gets the edge to the closest one.
    """
    graph, table, excluded = pattern.graph, study.table, study.knowledge.excluded()
    hidden = [
        ends
        for (a, b), witness in pattern.skeleton.witnesses.items()
        if b in table.variables and b not in graph.neighbours[a] and (a, b) not in excluded
        for ends in ((a, b), (b, a))
        if _is_masked(study, graph, *ends, witness)
    ]
    first = tested_given(study, hidden, [around[v] - {masked} for v, masked in hidden])
    hidden = [pair for pair in hidden if first[pair].p_value <= strict_level(study)]
    second = tested_given(study, hidden, [around[v] | graph.neighbours[v] for v, _ in hidden])
    # Where the neighbours account for most of a dependence, the rest is more likely a flaw than a missing edge.
    plain = tested_given(study, hidden, [around[v].difference(table.variables) for v, _ in hidden])
    hidden = [
        e for e in hidden if second[e].p_value <= strict_level(study) and not second[e].effect < plain[e].effect / 2
    ]
    restored: dict[Pair, Witness] = {}
    for v, masked in sorted(hidden, key=lambda pair: -second[pair].effect):
        own, theirs = (_with_copies(table, end) for end in (v, masked))
        is_joined = any(unordered(a, b) in restored or b in graph.neighbours[a] for a in own for b in theirs)
        if not is_joined and not any(v in pair for pair in restored):
            restored[unordered(v, masked)] = second[v, masked]
    return restored


def _with_copies(table: Table, variable: int) -> set[int]:
    return {variable, *(other for other in table.variables if explained(table, other, [variable]) > NEARLY_ALL)}


def _is_masked(study: Study, graph: MixedGraph, variable: int, other: int, witness: Witness) -> bool:
    """Whether the set left almost nothing of `other` to test, by members to which `variable` has no edge."""
    table = study.table
    if not any(node in table.variables and node not in graph.neighbours[variable] for node in witness.given):
        return False
    return explained(table, other, witness.given) > NEARLY_ALL > explained(table, other, graph.neighbours[variable])


def prune_edges(study: Study, pattern: Pattern, everywhere: bool) -> Skeleton | None:
    """The skeleton without the edges that the effect's other parents explain, or None if there are none.

    The search does not try every large set. Nor could it use an edge that has been restored since: look `everywhere`.
    """
    graph, skeleton, around = pattern.graph, pattern.skeleton, _boundaries(study, pattern)
    pairs = sorted(skeleton.graph.lines - {unordered(*arrow) for arrow in study.knowledge.required})
    causes = {(a, b): around[a] - {b} if (b, a) in graph.arrows else around[b] - {a} for a, b in pairs}
    pairs = [pair for pair in pairs if everywhere or sum(node in study.table.variables for node in causes[pair]) > 1]
    sets = [causes[pair] for pair in pairs]
    separated = {
        pair: found
        for pair, found in tested_given(study, pairs, sets).items()
        if found.p_value > study.alpha and not any(_is_masked(study, graph, *e, found) for e in (pair, pair[::-1]))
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
        for v, causes in table.past.items()
        for cause in causes
        # An undirected neighbour might be a child, and one that has this cause would then fake it.
        if cause in graph.parents[v] or not graph.undirected[v] & graph.children[cause]
    ]
    around = _boundaries(study, pattern)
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


def strict_level(study: Study) -> float:
    """The level for a claim that a test has denied before: that of the first claim in an empty graph."""
    return min(study.alpha, false_discovery_rate(study.table.rows) / max(comb(len(study.table.variables), 2), 1))


def _boundaries(study: Study, pattern: Pattern) -> list[set[int]]:
    """For each variable, all that might be its parents."""
    graph, table, base = pattern.graph, study.table, pattern.skeleton.base
    past = table.past if base else {}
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
