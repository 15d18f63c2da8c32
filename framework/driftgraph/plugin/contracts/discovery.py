"""What the steps of an algorithm hand to each other, and the algorithm to the engine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, NamedTuple, get_args

from driftgraph.data import Table
from driftgraph.data.names import column_and_lag
from driftgraph.errors import PluginError, listing
from driftgraph.graph import EdgeMarks, Mark, MixedGraph, Pair, Triple, unordered
from driftgraph.graph.cycles import arrows_on_cycles
from driftgraph.numerics.arrays import Floats

GivenEdge = tuple[int | str, int | str] | tuple[int | str, int | str, EdgeMarks]


class Witness(NamedTuple):
    """Of the tests run on a pair, the one that came closest to independence, or found it."""

    given: tuple[int, ...]
    p_value: float
    effect: float
    rows: int


class TripleTest(NamedTuple):
    """The mark of an unshielded triple, and the p-values of its ends without and with its middle in the set."""

    mark: Mark
    p_without: float = nan
    p_with: float = nan


@dataclass(frozen=True)
class Skeleton:
    """The adjacencies, with their evidence. Pairs have the smaller node first."""

    graph: MixedGraph  # lines between variables; arrows from the context and from lagged nodes
    # For every edge that was tested, and for each pair that a set other than `base` separated.
    witnesses: Mapping[Pair, Witness] = field(default_factory=dict)
    base: tuple[int, ...] = ()  # the first conditioning set, which separated the pairs that have no witness
    first_p_values: Floats | None = None  # (variables, variables), given `base`
    alpha: float | None = None  # the level that decided the edges, where that is stricter than the study's
    triples: Mapping[Triple, TripleTest] = field(default_factory=dict)
    proposed: frozenset[Pair] = frozenset()  # each line as (source, target) in the DAG of a score search, if one ran


class Proposal(NamedTuple):
    """An arrow that a strategy would draw. `score` is in the rule's own units.

    `confidence` only ranks arrows, and is left out of the result, unless `hidden` is given too. A rule that gives both
    vouches for them as probabilities. It may then judge arrows from the past and from knowledge, with any `marks`.
    """

    source: int
    target: int
    confidence: float
    rule: str
    score: float | None = None
    why: tuple[str, ...] = ()  # sentences for the user, on what speaks for and against it
    hidden: float | None = None  # the probability that neither end acts on the other
    marks: EdgeMarks = "-->"

    @property
    def probability(self) -> float | None:
        """That the source acts on the target. None where the rule is not calibrated."""
        return None if self.hidden is None else self.confidence


class Doubt(NamedTuple):
    """Why the edge between two nodes has no direction. A conflict keeps later strategies from giving it one."""

    a: int
    b: int
    reason: str
    conflict: bool = False


@dataclass(frozen=True)
class Pattern:
    """A partly oriented skeleton, with the reason for each arrow and for each line that has one."""

    skeleton: Skeleton
    graph: MixedGraph
    reasons: Mapping[Pair, Proposal] = field(default_factory=dict)  # by (source, target)
    doubts: Mapping[Pair, Doubt] = field(default_factory=dict)  # smaller node first


class LaggedEdge(NamedTuple):
    """From the variable `source`, so many steps earlier."""

    lag: int
    source: int
    target: int
    marks: EdgeMarks


@dataclass(frozen=True)
class Discovery:
    """An algorithm's answer. A variable's mechanism changes where the graph has an arrow from the context to it."""

    pattern: Pattern
    warnings: tuple[str, ...] = ()
    extras: Mapping[str, Any] = field(default_factory=dict)  # plain data, saved under the algorithm's name in `extras`
    variant: str | None = None  # where the algorithm has several
    findings: Mapping[str, Any] = field(default_factory=dict)  # keys of the result's format that stages filled in
    edge_findings: Mapping[Pair, Mapping[str, Any]] = field(
        default_factory=dict
    )  # and of its edges, as in `graph.edges`
    further_lags: tuple[LaggedEdge, ...] = ()  # the edges from lags that are no nodes of the table

    @classmethod
    def from_edges(cls, table: Table, edges: Iterable[GivenEdge], rule: str | None = None) -> Discovery:
        """From (source, target) or (source, target, marks), with nodes or their names. The marks default to -->.

        For example `Discovery.from_edges(study.table, [("rain[t-2]", "flow"), ("flow", "level", "o-o")])`. A source
        may have any lag. Arrows on a cycle are listed under the findings' `cycles`, and are open in the graph, from
        which effects are read. `rule` is named as what directed the edges.
        """
        marked, further = _marked_edges(table, edges)
        cyclic = arrows_on_cycles(len(table.nodes), [edge for edge, marks in marked.items() if marks == "-->"])
        doubts = {unordered(*edge): Doubt(*edge, "the algorithm drew it on a cycle", True) for edge in sorted(cyclic)}
        graph = MixedGraph.from_marks(len(table.nodes), marked | dict.fromkeys(cyclic, "---"))
        reasons = {edge: Proposal(*edge, 1.0, rule) for edge, marks in graph.edges.items() if rule and ">" in marks}
        found = cls(Pattern(Skeleton(graph), graph, reasons, doubts), further_lags=further)
        if not cyclic:
            return found
        through = listing(table.names(sorted({source for source, _ in cyclic})))
        warning = f"The algorithm returned a cycle through {through}. The edges on it are shown without a direction."
        return found.with_findings(warning, cycles=[table.names(arrow) for arrow in sorted(cyclic)])

    def with_findings(self, *warnings: str, **findings: Any) -> Discovery:
        """This, with further warnings and further keys of the result's format. Stages end with it."""
        return replace(self, warnings=(*self.warnings, *warnings), findings={**self.findings, **findings})


def _marked_edges(table: Table, edges: Iterable[GivenEdge]) -> tuple[dict[Pair, EdgeMarks], tuple[LaggedEdge, ...]]:
    """The edges between the table's nodes, and those from other lags."""
    names = {str(node) for node in table.nodes}
    marked: dict[Pair, Any] = {}
    further: set[LaggedEdge] = set()
    for edge in edges:
        marks: Any = (*edge, "-->")[2]
        if marks not in get_args(EdgeMarks):
            raise PluginError(f"The edge {edge} needs one of the marks {', '.join(get_args(EdgeMarks))}.")
        cause, lag = column_and_lag(edge[0], names) if isinstance(edge[0], str) else (edge[0], 0)
        source, target = (table.index(end) if isinstance(end, str) else int(end) for end in (cause, edge[1]))
        if lag:
            if not (table.context and table.context.has_time) or max(source, target) not in table.variables:
                raise PluginError(f"The edge {edge} has a lag, so it needs two variables and a time as the context.")
            further.add(LaggedEdge(lag, source, target, marks))
            continue
        is_cycle = marks == marked.get((target, source)) == "-->"
        if source == target or (source, target) in marked or ((target, source) in marked and not is_cycle):
            raise PluginError(f"The edge {edge} joins a node to itself, or a pair that has an edge already.")
        marked[source, target] = marks
    return marked, tuple(sorted(further))
