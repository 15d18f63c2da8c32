"""Each variable's mechanism under the graph that a search found. It is fitted once, for all the stages."""

from __future__ import annotations

from functools import cached_property

from driftgraph.data import Table
from driftgraph.errors import PluginError
from driftgraph.graph import EdgeMarks, MixedGraph, Pair, nearest_dag, unordered
from driftgraph.models import Models, memoized
from driftgraph.models.change import ChangeReport, change_report
from driftgraph.models.change.comparison import Axis
from driftgraph.models.change.modules import series_of
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import Observed, module_terms
from driftgraph.plugin import ChangePoints, Discovery, Pattern, Study, blamed_on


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
        self._axes, self._change_points = discovery.findings.get("changes_with", {}), study.change_points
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

    def axes(self, variable: int) -> list[Axis]:
        """Those along which it changes, where a test has told them apart."""
        return list(self._axes.get(self.table.nodes[variable].name, ()))

    def report(self, variable: int) -> ChangeReport:
        """Of a changing variable, with the change points that the result gives it and without its verdicts."""
        context, parents = self.table.context, frozenset(self.parents[variable])
        assert context
        report = ChangeReport(dating=lambda: change_report(self.models, variable, parents).dates)  # if they are needed
        if not context.has_time or self.axes(variable) == ["domain"]:
            return report.at(())
        if force := self._forces.get(self.table.nodes[variable].name):
            return report.at({context.stamp_at(time) for time in force.change_points})
        if self._change_points.is_the_reports_own:
            return report
        return report.at(_dated_by(self.models, self._change_points, variable, parents))

    def breaks(self, variable: int) -> list[int]:
        """The stamps at which its mechanism jumps, or its trend turns."""
        return self.report(variable).change_points if self._changes_examined and variable in self.changing else []

    def separating_set(self, a: int, b: int) -> tuple[int, ...]:
        """Of two nodes without an edge. It is empty where their first test found them independent."""
        witness = self._pattern.skeleton.witnesses.get(unordered(a, b))
        return witness.given if witness else ()

    def terms(self, variable: int) -> tuple[Term, ...]:
        return tuple(module_terms(self.table, variable, self.parents[variable]))

    def observed(self, variable: int) -> Observed:
        return self.models.observe(variable, self.terms(variable))

    def context_held(self, variable: int) -> tuple[int, ...] | None:
        """As `Models.fit` takes it."""
        return tuple(self.breaks(variable)) if variable in self.changing else None

    def mechanisms(self, variable: int) -> list[Mechanism]:
        return self.models.fit(variable, self.terms(variable), self.context_held(variable))


@memoized
def _dated_by(models: Models, plugin: ChangePoints, variable: int, parents: frozenset[int]) -> set[int]:
    if (found := series_of(models, variable, parents)) is None:
        return set()
    stamps, series = found
    with blamed_on(plugin):
        places = sorted(map(int, plugin.find(series)))
    if places and not 0 < places[0] <= places[-1] < len(stamps):
        raise PluginError(f"The change points of {plugin.name!r} must lie from 1 to {len(stamps) - 1}.")
    return set(stamps[places].tolist())
