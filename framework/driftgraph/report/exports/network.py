"""A result as nodes and edges for other tools, most of which know only arrows."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from driftgraph.data.names import lagged_name
from driftgraph.errors import DataError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.graph import MixedGraph, Pair, nearest_dag, unordered
from driftgraph.plugin import registry
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.text.shifts import factor_name
from driftgraph.report.text.wording import ASCII, context_name, counted, harmless, joined

# An edge that is no arrow becomes one edge marked as such, each arrow that it may be, nothing, or part of one DAG.
Undirected = Literal["mark", "both", "drop", "dag"]
Attributes = dict[str, Any]
Link = tuple[int, int, Attributes]  # the numbers of its source and target
REVERSED = {"recurs_forward": "recurs_backward", "recurs_backward": "recurs_forward"}
ONE_WAY = ("confidence", "score", "effect", "effect_low", "effect_high")  # fields that are untrue of the reverse
LEAST_LOADING = 0.1  # for an arrow from a hidden factor


class ExportWarning(UserWarning):
    """Another tool may read more into an export than the run found."""


class Network(NamedTuple):
    nodes: list[Attributes]  # each with a `name` of its own
    edges: list[Link]  # each with `directed`, `marks` and `lag`


def network(findings: Findings, undirected: Undirected | None, context: bool) -> Network:
    """Each lagged cause is a node of its own, as is the context if asked for. `undirected=None` marks, and warns."""
    if undirected not in (None, *get_args(Undirected)):
        raise SpecError(
            f"undirected: {undirected!r} is not a choice. {suggestion(str(undirected), get_args(Undirected))}"
        )
    if findings.target:
        _warn(
            f"This graph has only the edges of {findings.target.variable!r}. Those between the other variables are "
            "missing, so do not read an adjustment set from it."
        )
    nodes, edges = _with_context(findings)
    confounders = set(range(len(nodes) - bool(findings.context), len(nodes)))
    lines = [edge for edge in edges if not edge[2]["directed"]]
    arrows = [edge for edge in edges if edge[2]["directed"]]
    if undirected is None and lines:
        _warn(
            f"{_named(nodes, lines)} went in with `directed` false, which a tool that expects only arrows will "
            "misread. Set `undirected` to mark, both, drop or dag."
        )
    if undirected == "drop":
        edges = arrows
    elif undirected in ("both", "dag"):
        hidden = [line for line in lines if line[2]["marks"] == "<->"]
        lines = [line for line in lines if line[2]["marks"] != "<->"]
        if undirected == "both":
            edges = [*arrows, *lines, *(_reversed(line) for line in lines if not one_way(line))]
        else:
            guessed, cyclic = _oriented(nodes, arrows, lines)
            edges, hidden = arrows + guessed, hidden + cyclic
        for a, b, _ in hidden:
            edges += _hidden_cause(nodes, f"hidden cause of {nodes[a]['name']} and {nodes[b]['name']}", (a, b))
    for index, factor in enumerate(findings.hidden_factors if context else ()):
        loadings = (factor.loadings.get(variable.name, 0) for variable in findings.variables)
        moved = [number for number, loading in enumerate(loadings) if abs(loading) >= LEAST_LOADING]
        edges += _hidden_cause(nodes, factor_name(findings, index), moved)
    kept = [index for index in range(len(nodes)) if context or index not in confounders]
    number, names = {old: new for new, old in enumerate(kept)}, distinct(nodes[index]["name"] for index in kept)
    return Network(
        [nodes[index] | {"name": name} for index, name in zip(kept, names, strict=True)],
        [(number[a], number[b], fields) for a, b, fields in edges if a in number],
    )


def one_way(edge: Link) -> bool:
    """Whether its target cannot be the cause."""
    return bool(edge[2]["lag"]) or edge[2]["marks"].endswith(">")


def native(graph: Network, library: str) -> Any:
    return registry().entry("graph_backend", library).plugin().to_native(*graph)


def adjacency(graph: Network, mark: bool) -> pd.DataFrame:
    """1 where the row causes the column. With `mark`, -1 where it may, and -2 where a hidden cause joins the two."""
    matrix = np.zeros((len(graph.nodes),) * 2, dtype=np.int8)
    for source, target, fields in graph.edges:
        if fields["directed"] or not mark:
            matrix[source, target] = 1
        elif fields["marks"] == "<->":
            matrix[source, target] = matrix[target, source] = -2
        else:
            matrix[source, target], matrix[target, source] = -1, 0 if one_way((source, target, fields)) else -1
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
            "name": lagged_name(name, lag),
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
        if row["hidden"] is None:  # so it is no probability
            row["confidence"] = None
        edges.append((*ends, {key: value for key, value in row.items() if value is not None}))
    if findings.context:
        name = context_name(findings)
        nodes.append({"name": name, "variable": name, "lag": 0, "kind": "context", "changing": False})
        driven = sorted(number[name, 0] for name in {*findings.changing, *findings.seasons} & kinds.keys())
        edges += [(len(keys), target, _arrow("context")) for target in driven]
    return Network(nodes, edges)


def _hidden_cause(nodes: list[Attributes], name: str, effects: Iterable[int]) -> list[Link]:
    """Adds a node that is no column, marked as DoWhy marks one, and returns its arrows."""
    nodes.append({"name": name, "variable": name, "lag": 0, "kind": "hidden", "changing": False, "observed": "no"})
    return [(len(nodes) - 1, effect, _arrow("hidden")) for effect in effects]


def _arrow(rule: str) -> Attributes:
    return {"directed": True, "marks": "-->", "lag": 0, "oriented_by": rule}


def _oriented(nodes: list[Attributes], arrows: list[Link], lines: list[Link]) -> tuple[list[Link], list[Link]]:
    """The lines as arrows, and apart from them those whose one possible arrow would close a cycle.

    An edge points the only way that it can, or else the way that is more likely than not, or else so as to add no
    collider. It keeps its `marks`, which show that the arrow is a guess.
    """
    backend = registry().default("graph_backend")()
    drawn: set[Pair] = {edge[:2] for edge in arrows}
    cyclic = []
    for line in sorted(lines, key=lambda line: (not one_way(line), -line[2].get("confidence", 0))):
        if one_way(line) or line[2].get("confidence", 0) > 0.5:
            if line[0] not in backend.reachable(len(nodes), drawn, line[1]):
                drawn.add(line[:2])
            elif one_way(line):
                cyclic.append(line)
    lines = [line for line in lines if line not in cyclic]
    rest = frozenset(unordered(a, b) for a, b, _ in lines if (a, b) not in drawn)
    if (extension := nearest_dag(MixedGraph(len(nodes), frozenset(drawn), rest))) is None:
        raise DataError("The result's arrows form a cycle, so no DAG holds them.")
    dag = extension.graph
    if lines:
        _warn(
            f"The DAG has a guessed arrow for {_named(nodes, lines)}. An effect that depends on one is not identified."
        )
    new = sorted({nodes[b]["name"] for a, b in dag.arrows - drawn if dag.parents[b] - {a} - dag.neighbours[a]})
    if new:
        _warn(f"No DAG fits all the result's arrows without a new collider. This one has some at {joined(new)}.")
    turned = (line if line[:2] in dag.arrows else _reversed(line) for line in lines)
    return [(a, b, fields | {"directed": True, "oriented_by": "arbitrary"}) for a, b, fields in turned], cyclic


def _reversed(edge: Link) -> Link:
    return edge[1], edge[0], {REVERSED.get(key, key): value for key, value in edge[2].items() if key not in ONE_WAY}


def _named(nodes: list[Attributes], lines: list[Link]) -> str:
    names = (f"{nodes[a]['name']} {ASCII[fields['marks']]} {nodes[b]['name']}" for a, b, fields in lines)
    return f"{counted(len(lines), 'edge')} that the run did not direct ({joined(names, 3)})"


def _warn(message: str) -> None:
    warnings.warn(harmless(message), ExportWarning, stacklevel=4)
