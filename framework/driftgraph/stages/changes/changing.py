"""Which mechanisms change, given the parents that the graph has."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.models import memoized
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import Discovery, Pattern, Study, Witness, reachable_level
from driftgraph.search.orient import exogenous_arrow
from driftgraph.stages.fitted_graph import parents_in
from driftgraph.stages.steadiness import ChangeTest, change_test

_test = memoized(change_test)


def with_changing(study: Study, pattern: Pattern) -> Pattern:
    """The pattern with an arrow from the context to just the variables that change, as far as the knowledge allows."""
    return with_change_tests(study, Discovery(pattern)).pattern


def with_change_tests(study: Study, discovery: Discovery) -> Discovery:
    """The stage: `with_changing`, and in a panel whether each changes over time, between units, or both."""
    table, pattern, context = study.table, discovery.pattern, study.table.context_node
    if context is None or table.context is None or study.tester.test.capabilities.oracle:
        return discovery
    study.progress.start("Testing each mechanism for change")
    parents = parents_in(table, pattern)
    tests: list[ChangeTest] = [_test(study.models, v, frozenset(parents[v])) for v in table.variables]
    level = study.alpha
    if not study.alpha_is_given:
        p_values = np.array([test.p_value for test in tests])
        level = level_for(p_values, len(p_values), false_discovery_rate(table.rows))
    level = reachable_level(study.tester.test, level)
    graph = pattern.graph
    unknown = [{n for n in graph.undirected[v] if graph.mark_at(n, v) != ">"} for v in table.variables]
    doubted = {
        v: max(
            (
                _test(study.models, v, frozenset(held))
                for held in ({*parents[v]} | unknown[v], {*parents[v]} - unknown[v])
            ),
            key=lambda test: test.p_value,
        )
        for v in table.variables
        if tests[v].p_value <= level
    }
    sure = {v for v, test in doubted.items() if test.p_value <= level}
    tests = [doubted[v] if v in doubted and v not in sure and sure & unknown[v] else t for v, t in enumerate(tests)]
    judged = {(context, v) for v in table.variables}
    drawn = {
        (context, v) for v, test in enumerate(tests) if test.p_value <= level and study.knowledge.allows(context, v)
    }
    arrows = pattern.graph.arrows - (judged - study.knowledge.required) | drawn
    reasons = {edge: reason for edge, reason in pattern.reasons.items() if edge in arrows or edge not in judged}
    reasons = {arrow: exogenous_arrow(table, *arrow) for arrow in drawn} | reasons
    witnesses = {(v, context): Witness(tuple(parents[v]), t.p_value, t.strength, t.rows) for v, t in enumerate(tests)}
    skeleton = replace(pattern.skeleton, witnesses={**pattern.skeleton.witnesses, **witnesses})
    pattern = Pattern(skeleton, replace(pattern.graph, arrows=frozenset(arrows)), reasons, pattern.doubts)
    discovery = replace(discovery, pattern=pattern)
    if table.context.kind != "panel":
        return discovery
    axes = {
        table.nodes[v].name: [axis for axis, own in test.verdicts.items() if own.p_value <= level]
        for v, test in enumerate(tests)
        if (context, v) in arrows
    }
    return discovery.with_findings(changes_with=axes)
