"""A saved result and its data -> the study and the discovery, without a search."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.data.names import lagged_name
from driftgraph.engine.prepare import build_study, load_table
from driftgraph.errors import DataError
from driftgraph.findings import Edge, Evidence, Findings, Separation
from driftgraph.graph import EdgeMarks, MixedGraph, Pair, unordered
from driftgraph.plugin import Discovery, Doubt, Pattern, Progress, Proposal, Skeleton, Study, Witness
from driftgraph.plugin.contracts.discovery import LaggedEdge
from driftgraph.search.orient import exogenous_arrow
from driftgraph.spec import Spec


def table_of(findings: Findings, spec: Spec, data: Any = None) -> Table:
    """The table that this result came from. Any other is refused."""
    table, _ = load_table(spec, data, focus=findings.target)
    if findings.data_hash == table.data_hash or findings.data_hash == _hash_of_format_2(table):
        return table
    differing = {variable.name for variable in findings.variables}.symmetric_difference(table.names(table.variables))
    if differing:
        how = f"only one of the two has {min(differing)!r}"
    elif table.rows != findings.rows:
        how = f"they have {table.rows:,} rows, and it had {findings.rows:,}"
    else:
        how = (
            f"some values or types differ, or driftgraph {findings.versions.get('driftgraph')} prepared them otherwise"
        )
    raise DataError(f"The data do not match this result: {how}. To search them, run its spec again.")


def _hash_of_format_2(table: Table) -> str:
    """It covers the lags, seasons and factors too, so it matches only where today's preparation finds the same."""
    digest = hashlib.sha256(repr([(node.name, node.kind, node.lag, node.labels) for node in table.nodes]).encode())
    digest.update(np.ascontiguousarray(table.values).data)
    if context := table.context:
        digest.update(repr(context.domains).encode() + context.stamps.tobytes())
        digest.update(context.domain.tobytes() + context.stamp.tobytes())
    return digest.hexdigest()


def restored(findings: Findings, table: Table, spec: Spec) -> tuple[Study, Discovery]:
    study = build_study(table, spec, Progress())
    stages = {key: getattr(findings, key) for key in ("changes_examined", "changes_with", "driving_forces")}
    _, further = _by_whether_a_node(findings, table)
    lags = tuple(LaggedEdge(e.lag, table.index(e.source), table.index(e.target), e.marks) for e in further)
    return study, Discovery(pattern_of(findings, table), findings=stages, further_lags=lags)


def _by_whether_a_node(findings: Findings, table: Table) -> tuple[list[Edge], list[Edge]]:
    """The edges whose source is a node of the table, and those from lags that an algorithm chose itself."""
    nodes = set(map(str, table.nodes))
    inside = [edge for edge in findings.edges if lagged_name(edge.source, edge.lag) in nodes]
    return inside, [edge for edge in findings.edges if lagged_name(edge.source, edge.lag) not in nodes]


def pattern_of(findings: Findings, table: Table) -> Pattern:
    """The reverse of `naming.by_name`, but for the marks of the triples, which a result does not keep."""
    marks: dict[Pair, EdgeMarks] = {}
    reasons, doubts, witnesses = {}, {}, {}
    conflicts = {frozenset(conflict.nodes) for conflict in findings.conflicts}
    for edge in _by_whether_a_node(findings, table)[0]:
        ends = table.index(lagged_name(edge.source, edge.lag)), table.index(edge.target)
        marks[ends] = edge.marks
        witnesses[unordered(*ends)] = _witness(table, edge)
        if edge.oriented_by:
            confidence = 1.0 if edge.confidence is None else edge.confidence
            why = tuple(edge.why)
            reasons[ends] = Proposal(*ends, confidence, edge.oriented_by, edge.score, why, edge.hidden, edge.marks)
        if edge.doubt:
            doubts[unordered(*ends)] = Doubt(*ends, edge.doubt, {edge.source, edge.target} in conflicts)
    for separation in findings.separating_sets:
        witnesses[unordered(*map(table.index, separation.nodes))] = _witness(table, separation)
    if (context := table.context_node) is not None:
        witnesses |= {
            (table.index(name), context): _witness(table, test) for name, test in findings.change_tests.items()
        }
        for variable in map(table.index, findings.changing):
            marks[context, variable] = "-->"
            reasons[context, variable] = exogenous_arrow(table, context, variable)
    graph = MixedGraph.from_marks(len(table.nodes), marks)
    skeleton = Skeleton(
        graph,
        witnesses if findings.search else {},
        base=tuple(map(table.index, findings.first_tests.given)),
        first_p_values=_first_p_values(findings),
        alpha=findings.search.alpha if findings.search else None,
    )
    return Pattern(skeleton, graph, reasons, doubts)


def unoriented(table: Table, pattern: Pattern) -> Skeleton:
    """The final adjacencies, with only those arrows that can point no other way."""
    graph = pattern.graph
    lines = frozenset(unordered(*edge) for edge in graph.edges if max(edge) in table.variables)
    arrows = frozenset((max(edge), min(edge)) for edge in graph.edges if max(edge) not in table.variables)
    return replace(pattern.skeleton, graph=MixedGraph(graph.size, arrows, lines))


def _witness(table: Table, test: Evidence | Separation) -> Witness:
    p_value, strength = (nan if value is None else value for value in (test.p_value, test.strength))
    return Witness(tuple(map(table.index, test.given)), p_value, strength, test.rows or 0)


def _first_p_values(findings: Findings) -> Any:
    if not findings.first_tests.p_values:
        return None
    matrix = np.zeros((len(findings.variables),) * 2)
    matrix[np.triu_indices(len(matrix), 1)] = np.array(findings.first_tests.p_values, dtype=float)
    return matrix + matrix.T
