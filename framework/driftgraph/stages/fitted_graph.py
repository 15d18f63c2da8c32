"""Each variable's mechanism under the graph that a search found. It is fitted once, for all the stages."""

from __future__ import annotations

from functools import cached_property

from driftgraph.data import Table
from driftgraph.graph import EdgeMarks, MixedGraph, Pair, nearest_dag, unordered
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import Observed, module_terms
from driftgraph.plugin import Discovery, Pattern, Study


def parents_in(table: Table, pattern: Pattern) -> list[list[int]]:
    """The one definition of a variable's parents: the variables and lags that act on it in the likeliest reading.

    An open edge points the likelier way, or else as in the nearest DAG. The ends of <-> are not each other's parents.
    """
    graph = pattern.graph
    read = {edge for edge, marks in graph.edges.items() if marks in ("-->", "o->")}
    read |= {edge for edge in pattern.reasons if graph.edges.get(unordered(*edge)) == "o-o"}
    settled = {unordered(*edge) for edge in read} | {edge for edge, marks in graph.edges.items() if marks == "<->"}
    if lines := graph.lines - settled:
        extension = nearest_dag(MixedGraph(graph.size, frozenset(read), lines))
        read = set(extension.graph.arrows) if extension else read | lines
    parents: list[list[int]] = [[] for _ in table.variables]
    for source, target in sorted(read):
        if target in table.variables and source not in table.exogenous:
            parents[target].append(source)
    return parents


class FittedGraph:
    def __init__(self, study: Study, discovery: Discovery) -> None:
        self.table, self.backend, self.knowledge = study.table, study.backend, study.knowledge
        self.settings, self.further_lags = study.settings, discovery.further_lags
        self.models, self._pattern = study.models, discovery.pattern
        self.graph, self.reasons = discovery.pattern.graph, discovery.pattern.reasons
        self._forces = discovery.findings.get("driving_forces", {})
        self._changes_examined = discovery.findings.get("changes_examined", True)

    @cached_property
    def edges(self) -> dict[Pair, EdgeMarks]:
        """Those from variables and their past, as the result lists them."""
        return {
            (a, b): marks
            for (a, b), marks in sorted(self.graph.edges.items())
            if self.table.nodes[a].role in ("variable", "lag") and b in self.table.variables
        }

    @cached_property
    def parents(self) -> list[list[int]]:
        return parents_in(self.table, self._pattern)

    @cached_property
    def changing(self) -> set[int]:
        """The variables for which the context must be held: all, where the search did not look."""
        if self.table.context_node is None:
            return set()
        variables = set(self.table.variables)
        return variables & self.graph.children[self.table.context_node] if self._changes_examined else variables

    def breaks(self, variable: int) -> list[int]:
        """The stamps at which its mechanism jumps."""
        force, context = self._forces.get(self.table.nodes[variable].name), self.table.context
        if force is None or context is None or not force.change_points:
            return []
        return [context.stamp_at(time) for time in force.change_points]

    def terms(self, variable: int) -> tuple[Term, ...]:
        return tuple(module_terms(self.table, variable, self.parents[variable]))

    def observed(self, variable: int) -> Observed:
        return self.models.observe(variable, self.terms(variable))

    def context_held(self, variable: int) -> tuple[int, ...] | None:
        """As `Models.fit` takes it."""
        return tuple(self.breaks(variable)) if variable in self.changing else None

    def mechanisms(self, variable: int) -> list[Mechanism]:
        return self.models.fit(variable, self.terms(variable), self.context_held(variable))
