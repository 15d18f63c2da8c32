"""Which mechanisms change, given the parents that the graph has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from driftgraph.errors import PluginError
from driftgraph.graph import MixedGraph
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import ChangeVerdict, Discovery, Pattern, Study, Witness, blamed_on, reachable_level
from driftgraph.search.orient import exogenous_arrow
from driftgraph.stages.fitted_graph import parents_in

MOST_READINGS = 3  # of a variable's open edges, beyond the likeliest: all those of two edges

Given = dict[int, frozenset[int]]


def with_changing(study: Study, pattern: Pattern) -> Pattern:
    """The pattern with an arrow from the context to just the variables that change, as far as the knowledge allows."""
    return with_change_tests(study, Discovery(pattern)).pattern


def with_change_tests(study: Study, discovery: Discovery) -> Discovery:
    """The stage: `with_changing`, what decided each variable, and in a panel along which axes it changes."""
    table, pattern, context = study.table, discovery.pattern, study.table.context_node
    if context is None or table.context is None or study.tester.test.capabilities.oracle:
        return discovery
    likeliest = dict(enumerate(map(frozenset, parents_in(table, pattern))))
    modules = study.progress.over("Testing each mechanism for change", likeliest.items())
    level = change_level(study, [verdict_of(study, *module) for module in modules])
    given = likeliest | _excused(study, pattern.graph, likeliest, level)
    verdicts = {variable: verdict_of(study, variable, parents) for variable, parents in given.items()}
    found = {variable for variable, verdict in verdicts.items() if verdict.p_value <= level}
    changing = {v for v in found if study.knowledge.allows(context, v)}
    changing |= {target for source, target in study.knowledge.required if source == context}
    witnesses = {(v, context): Witness(tuple(sorted(given[v])), *verdict[:3]) for v, verdict in verdicts.items()}
    skeleton = replace(pattern.skeleton, witnesses={**pattern.skeleton.witnesses, **witnesses})
    discovery = replace(discovery, pattern=_redrawn(study, replace(pattern, skeleton=skeleton), context, changing))
    deciders = {table.nodes[v].name: "knowledge" if v in found ^ changing else study.change_test.name for v in given}
    axes = {
        table.nodes[v].name: [axis for axis, p_value in verdicts[v].axes.items() if p_value <= level]
        for v in sorted(changing)
        if table.context.kind == "panel" and verdicts[v].axes
    }
    return discovery.with_findings(changes_decided_by=deciders, changes_with=axes)


def verdict_of(study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
    """The answer of the study's change test, which is asked each question once."""
    test = study.change_test
    with blamed_on(test):
        verdict = study.models.get_or_compute((test, variable, parents), lambda: test.test(study, variable, parents))
    if not isinstance(verdict, ChangeVerdict) or verdict.p_value < 0 or verdict.p_value > 1:
        raise PluginError(f"The change test {test.name!r} must return a ChangeVerdict with a p-value from 0 to 1.")
    return verdict


def change_level(study: Study, verdicts: list[ChangeVerdict]) -> float:
    """The user's `alpha`, or else Benjamini and Hochberg's level over these variables."""
    level = study.alpha
    if not study.alpha_is_given:
        p_values = np.array([verdict.p_value for verdict in verdicts])
        level = level_for(p_values, len(p_values), false_discovery_rate(study.table.rows))
    return reachable_level(study.tester.test, level)


def _excused(study: Study, graph: MixedGraph, likeliest: Given, level: float) -> Given:
    """Other parents, for the variables that are steady under another reading of their open edges.

    Holding an effect that changes fakes a change, and so does leaving out a cause that changes.
    """

    def changes(variable: int, parents: frozenset[int]) -> bool:
        return verdict_of(study, variable, parents).p_value <= level

    suspects = {variable for variable, parents in likeliest.items() if changes(variable, parents)}
    open_ends = {
        v: {end for end in graph.undirected[v] if ">" not in (graph.mark_at(end, v), graph.mark_at(v, end))}
        for v in suspects
    }
    excused: Given = {}
    for variable in sorted(suspects):
        ends = sorted(open_ends[variable] & suspects, key=lambda end: verdict_of(study, end, likeliest[end]).p_value)
        readings = _readings(likeliest[variable], ends)
        if (steady := next((parents for parents in readings if not changes(variable, parents)), None)) is not None:
            excused[variable] = steady
    # Where two neighbours only excuse each other, the link between them changes: it is held at its likelier head.
    sure = suspects - excused.keys()
    return {
        variable: parents
        for variable, parents in excused.items()
        if sure & open_ends[variable] or parents - likeliest[variable]
    }


def _readings(parents: frozenset[int], open_ends: list[int]) -> Iterator[frozenset[int]]:
    """The parents with ever more of these edges turned round."""
    turned = (ends for count in range(len(open_ends)) for ends in combinations(open_ends, count + 1))
    return (parents.symmetric_difference(ends) for ends in islice(turned, MOST_READINGS))


def _redrawn(study: Study, pattern: Pattern, context: int, changing: set[int]) -> Pattern:
    drawn = {(context, variable) for variable in changing}
    arrows = {arrow for arrow in pattern.graph.arrows if arrow[0] != context} | drawn
    reasons = {edge: reason for edge, reason in pattern.reasons.items() if edge[0] != context or edge in drawn}
    reasons = {arrow: exogenous_arrow(study.table, *arrow) for arrow in drawn} | reasons
    return replace(pattern, graph=replace(pattern.graph, arrows=frozenset(arrows)), reasons=reasons)
