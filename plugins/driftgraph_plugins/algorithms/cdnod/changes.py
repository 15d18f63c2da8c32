"""Which mechanisms change, given the parents that the graph has."""

from __future__ import annotations

import numpy as np

from driftgraph.graph import MixedGraph
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import Discovery, Pattern, Study, Witness
from driftgraph.stages.steadiness import ChangeTest, change_test
from driftgraph_plugins.algorithms.cdnod.recheck import with_exogenous_arrows


def causes_of(graph: MixedGraph) -> list[set[int]]:
    """For each node, the ends from which a head points at it and none back: its parents, as the result reports them."""
    causes = [set(parents) for parents in graph.parents]
    for (source, target), marks in graph.line_marks.items():
        if marks == "o->":
            causes[target].add(source)
    return causes


class Changes:
    """The search's own tests against the context only guide its first arrows: they take memory for change."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._tests: dict[tuple[int, frozenset[int]], ChangeTest] = {}
        self._verdicts: dict[int, ChangeTest] = {}
        self._level = study.alpha

    def retested(self, pattern: Pattern) -> Pattern:
        """The pattern with an arrow from the context to just the variables that change."""
        study, table, graph, context = self._study, self._study.table, pattern.graph, self._study.table.context_node
        if context is None or study.tester.test.capabilities.oracle:
            return pattern
        study.progress.start("Testing each mechanism for change")
        # A neighbour of unknown direction may be a cause or an effect, so a change must show with and without those.
        causes = [frozenset(members - {context}) for members in causes_of(graph)]
        unknown = [{n for n in graph.undirected[v] if graph.mark_at(n, v) != ">"} for v in table.variables]
        given = {
            v: max((causes[v] | unknown[v], causes[v]), key=lambda held: np.nan_to_num(self._test(v, held).p_value))
            for v in table.variables
        }
        if not study.alpha_is_given:
            p_values = np.array([self._test(*mechanism).p_value for mechanism in given.items()])
            self._level = level_for(p_values, len(p_values), false_discovery_rate(table.rows))
        changing = {v for v in table.variables if self._test(v, given[v]).p_value <= self._level}
        # Only an effect that changes can fake one. Without such, the link itself changes, as where its sign flips.
        for v in (v for v in table.variables if v not in changing and changing.isdisjoint(unknown[v])):
            given[v] = causes[v] | unknown[v]
        self._verdicts = {v: self._test(v, given[v]) for v in table.variables}
        witnesses = {
            (v, context): Witness(tuple(sorted(given[v])), test.p_value, test.strength, test.rows)
            for v, test in self._verdicts.items()
        }
        verdicts = {(context, v): test.p_value <= self._level for v, test in self._verdicts.items()}
        return with_exogenous_arrows(study, pattern, verdicts, witnesses)

    def discovery(self, pattern: Pattern) -> Discovery:
        """In a panel, a change over time and a difference between units are separate findings."""
        table, context = self._study.table, self._study.table.context
        if context is None or context.kind != "panel" or table.context_node is None:
            return Discovery(pattern)
        axes = {
            table.nodes[variable].name: [axis for axis, own in test.verdicts.items() if own.p_value <= self._level]
            for variable, test in self._verdicts.items()
            if variable in pattern.graph.children[table.context_node]
        }
        return Discovery(pattern, findings={"changes_with": axes})

    def _test(self, variable: int, parents: frozenset[int]) -> ChangeTest:
        if (variable, parents) not in self._tests:
            self._tests[variable, parents] = change_test(self._study.models, variable, parents)
        return self._tests[variable, parents]
