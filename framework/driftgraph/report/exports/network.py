"""A result as nodes and edges for other tools, most of which know only arrows."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from driftgraph.errors import DataError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.graph import MixedGraph, nearest_dag, unordered
from driftgraph.plugin import registry
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.text.wording import context_name, counted, edge_name, harmless, joined

# An undirected edge becomes one edge marked as such, two arrows, nothing, or the arrow of one DAG of the class.
Undirected = Literal["mark", "both", "drop", "dag"]
Attributes = dict[str, Any]
Link = tuple[int, int, Attributes]  # the numbers of its source and target
REVERSED = {"recurs_forward": "recurs_backward", "recurs_backward": "recurs_forward"}


class ExportWarning(UserWarning):
    """Another tool may read more into an export than the run found."""


class Network(NamedTuple):
    nodes: list[Attributes]  # each with a `name` of its own
    edges: list[Link]  # each with `directed`


def network(findings: Findings, undirected: Undirected | None, context: bool) -> Network:
    """Each lagged cause is a node of its own, as is the context if asked for. `undirected=None` marks, and warns."""
    if undirected not in (None, *get_args(Undirected)):
        raise SpecError(
            f"undirected: {undirected!r} is not a choice. {suggestion(str(undirected), get_args(Undirected))}"
        )
    nodes, edges = _with_context(findings)
    lines = [(a, b, fields) for a, b, fields in edges if not fields["directed"]]
    arrows = [edge for edge in edges if edge[2]["directed"]]
    if undirected is None and lines:
        named = joined((edge_name(edge) for edge in findings.edges if not edge.directed), 3)
        _warn(
            f"{counted(len(lines), 'edge')} without a direction ({named}) went in marked as undirected, which a tool "
            "that expects only arrows will misread. Set `undirected` to mark, both, drop or dag."
        )
    if undirected == "drop":
        edges = arrows
    elif undirected == "both":
        edges = [*edges, *map(_reversed, lines)]
    elif undirected == "dag":
        edges = arrows + _oriented(nodes, arrows, lines)
    if context or findings.context is None:
        return Network(nodes, edges)
    return Network(nodes[:-1], [edge for edge in edges if edge[0] != len(nodes) - 1])


def native(graph: Network, library: str) -> Any:
    return registry().entry("graph_backend", library).plugin().to_native(*graph)


def adjacency(graph: Network, mark: bool) -> pd.DataFrame:
    """Row causes column. With `mark`, an undirected edge is -1 in both its cells."""
    matrix = np.zeros((len(graph.nodes),) * 2, dtype=np.int8)
    for source, target, fields in graph.edges:
        matrix[source, target] = 1
        if mark and not fields["directed"]:
            matrix[source, target] = matrix[target, source] = -1
    names = [node["name"] for node in graph.nodes]
    return pd.DataFrame(matrix, index=names, columns=names)


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """A name that would clash gets primes."""
    taken, spelled = set(reserved), []
    for name in names:
        while name in taken:
            name += "'"
        taken.add(name)
        spelled.append(name)
    return spelled


def _with_context(findings: Findings) -> Network:
    """The context comes last. It causes what changes and what has seasons, so it confounds them."""
    kinds = {variable.name: variable.kind for variable in findings.variables}
    keys = [*((name, 0) for name in kinds), *sorted({(edge.source, edge.lag) for edge in findings.edges if edge.lag})]
    number = {key: index for index, key in enumerate(keys)}
    nodes: list[Attributes] = [
        {
            "name": f"{name}[t-{lag}]" if lag else name,
            "variable": name,
            "lag": lag,
            "kind": kinds[name],
            "changing": not lag and name in findings.changing,
        }
        for name, lag in keys
    ]
    edges = []
    for row in edge_rows(findings):
        ends = number[row.pop("source"), row["lag"]], number[row.pop("target"), 0]
        row["given"] = "; ".join(row["given"])
        edges.append((*ends, {key: value for key, value in row.items() if value is not None}))
    if findings.context:
        name = context_name(findings)
        nodes.append({"name": name, "variable": name, "lag": 0, "kind": "context", "changing": False})
        driven = sorted(number[name, 0] for name in {*findings.changing, *findings.seasons} & kinds.keys())
        edges += [(len(keys), target, {"directed": True, "lag": 0, "oriented_by": "context"}) for target in driven]
    names = distinct(node["name"] for node in nodes)
    return Network([node | {"name": name} for node, name in zip(nodes, names, strict=True)], edges)


def _oriented(nodes: list[Attributes], arrows: list[Link], lines: list[Link]) -> list[Link]:
    graph = MixedGraph(
        len(nodes), frozenset(edge[:2] for edge in arrows), frozenset(unordered(a, b) for a, b, _ in lines)
    )
    if (extension := nearest_dag(graph)) is None:
        raise DataError("The result's arrows form a cycle, so no DAG holds them.")
    dag, chosen = extension.graph, extension.graph.arrows - graph.arrows
    if colliders := sorted({nodes[b]["name"] for a, b in chosen if dag.parents[b] - {a} - dag.neighbours[a]}):
        _warn(f"No DAG fits all the result's arrows without a new collider. This one has some at {joined(colliders)}.")
    turned = (line if line[:2] in chosen else _reversed(line) for line in lines)
    return [(a, b, fields | {"directed": True, "oriented_by": "arbitrary"}) for a, b, fields in turned]


def _reversed(edge: Link) -> Link:
    return edge[1], edge[0], {REVERSED.get(key, key): value for key, value in edge[2].items()}


def _warn(message: str) -> None:
    warnings.warn(harmless(message), ExportWarning, stacklevel=4)
