"""A result in other tools' file formats."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.findings import Findings
from driftgraph.findings.effects import TotalEffect
from driftgraph.findings.shifts import Change, RootCause
from driftgraph.findings.target import Driver, HeldOut
from driftgraph.report.exports.network import Network, Undirected, adjacency, distinct, network
from driftgraph.report.exports.tables import edges_csv, forces_csv, records_csv, spreadsheet_csv
from driftgraph.report.text.wording import harmless

GRAPHML_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
DOT_ENDS = {
    "-->": {},
    "o->": {"dir": "both", "arrowtail": "odot"},
    "<->": {"dir": "both"},
    "o-o": {"dir": "both", "arrowtail": "odot", "arrowhead": "odot"},
    "---": {"dir": "none"},
}
DOT_FIELDS = ("marks", "strength", "p_value", "oriented_by", "confidence", "hidden", "sign", "effect")
DAGITTY_SIGNS = {"-->": "->", "o->": "@->", "<->": "<->", "o-o": "@-@", "---": "--"}
# At [source, target] and at [target, source]. In a PAG two tails would mean selection, so an open edge has circles.
PCALG_CPDAG = {"-->": (0, 1), "---": (1, 1), "o-o": (1, 1)}
PCALG_PAG = {"-->": (2, 3), "o->": (2, 1), "<->": (2, 2), "o-o": (1, 1), "---": (1, 1)}


def export(findings: Findings, format: str, undirected: Undirected | None = None, context: bool | None = None) -> str:
    """By default the context is a node in dagitty and in a DAG, from which adjustment sets are read."""
    tables: dict[str, Callable[[], str]] = {
        "edges": lambda: edges_csv(findings),
        "forces": lambda: forces_csv(findings),
        "changes": lambda: records_csv(findings.changes, Change),
        "root-causes": lambda: records_csv(findings.root_causes, RootCause),
        "drivers": lambda: records_csv(findings.drivers, Driver),
        "held-out": lambda: records_csv(findings.target.held_out if findings.target else [], HeldOut),
        "effects": lambda: records_csv(findings.total_effects, TotalEffect),
    }
    writers: dict[str, Callable[[Network], str]] = {
        "adjacency": lambda graph: _adjacency_csv(graph, mark=undirected != "both"),
        "graphml": _graphml,
        "dot": _dot,
        "dagitty": _dagitty,
        "tetrad": _tetrad,
        "pcalg": _pcalg_cpdag,
        "pcalg-pag": _pcalg_pag,
    }
    if format in tables:
        if undirected or context is not None:
            raise SpecError(
                f"The format {format!r} is the result's own table, so it takes no `undirected` or `context`."
            )
        return tables[format]()
    if format not in writers:
        raise SpecError(f"format: there is no {format!r}. {suggestion(str(format), [*tables, *writers])}")
    if context is None:
        context = format == "dagitty" or undirected == "dag"
    if undirected == "both" and format.startswith(("tetrad", "pcalg")):
        raise SpecError(f"undirected: {format!r} holds one edge for each pair, so not 'both'. Leave it out.")
    knows_lines = format not in ("adjacency", "graphml")
    graph = network(findings, undirected or ("mark" if knows_lines else None), context)
    if undirected == "both" and knows_lines:
        graph = graph._replace(edges=[(a, b, fields | {"directed": True}) for a, b, fields in graph.edges])
    return writers[format](graph)


def _adjacency_csv(graph: Network, mark: bool) -> str:
    matrix = adjacency(graph, mark)
    return spreadsheet_csv([["", *matrix.columns], *matrix.itertuples(name=None)])


def _graphml(graph: Network) -> str:
    """networkx and igraph read no graph that mixes arrows and lines, so `directed` is an attribute."""
    root, ids = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns"), _ids(graph)
    for owner, items in (("node", graph.nodes), ("edge", [fields for *_, fields in graph.edges])):
        for key, kind in {key: type(value) for fields in items for key, value in fields.items()}.items():
            SubElement(
                root, "key", {"id": f"{owner}_{key}", "for": owner, "attr.name": key, "attr.type": GRAPHML_TYPES[kind]}
            )
    body = SubElement(root, "graph", edgedefault="directed")
    elements = [
        (SubElement(body, "node", id=name), node | {"name": name}) for name, node in zip(ids, graph.nodes, strict=True)
    ]
    elements += [(SubElement(body, "edge", source=ids[a], target=ids[b]), fields) for a, b, fields in graph.edges]
    for element, fields in elements:
        for key, value in fields.items():
            text = str(value).lower() if isinstance(value, bool) else harmless(value)
            SubElement(element, "data", key=f"{element.tag}_{key}").text = text
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _dot(graph: Network) -> str:
    ids, lines = _ids(graph), ["digraph {", "  node [shape=box, style=rounded];"]
    for name, node in zip(ids, graph.nodes, strict=True):
        # Graphviz expands entities in a label.
        look = {"style": "rounded,filled", "fillcolor": "#fde3c8"} if node["changing"] else {}
        look |= {"style": "rounded,dashed", "observed": "no"} if "observed" in node else {}
        lines.append(f"  {_quoted(name)} {_dot_list({'label': name.replace('&', '&amp;'), **look})};")
    for a, b, fields in graph.edges:
        look = DOT_ENDS[_drawn(fields)] | ({"style": "dashed"} if fields["lag"] else {})
        look |= {} if fields["marks"] == "-->" else {"color": "gray55"}
        known = {key: fields[key] for key in DOT_FIELDS if key in fields}
        lines.append(f"  {_quoted(ids[a])} -> {_quoted(ids[b])} {_dot_list(look | known)};")
    return "\n".join([*lines, "}\n"])


def _dagitty(graph: Network) -> str:
    # dagitty has no variables called graph or node. Its only escape is \", so no name can end in a backslash.
    names = (re.sub(r"\\$", r"\\'", harmless(node["name"])) for node in graph.nodes)
    ids = ['"{}"'.format(name.replace('"', '\\"')) for name in distinct(names, reserved=("graph", "node"))]
    nodes = [f"{name} [latent]" if "observed" in node else name for name, node in zip(ids, graph.nodes, strict=True)]
    edges = [f"{ids[a]} {DAGITTY_SIGNS[_drawn(fields)]} {ids[b]}" for a, b, fields in graph.edges]
    marks = {_drawn(fields) for *_, fields in graph.edges}
    kind = "pag" if marks & {"o->", "o-o"} else "pdag" if "---" in marks else "dag"
    return "\n".join([f"{kind} {{", *nodes, *edges, "}\n"])


def _tetrad(graph: Network) -> str:
    """Tetrad's text format. Its reader splits at spaces, commas and semicolons, and writes a lag as `name:lag`."""
    plain = (re.sub(r"[\s,;()]+", "_", re.sub(r"\[t-(\d+)\]$", r":\1", harmless(node["name"]))) for node in graph.nodes)
    ids = distinct(plain)
    nodes = [f"({name})" if "observed" in node else name for name, node in zip(ids, graph.nodes, strict=True)]
    edges = [f"{k}. {ids[a]} {_drawn(fields)} {ids[b]}" for k, (a, b, fields) in enumerate(graph.edges, 1)]
    return "\n".join(["Graph Nodes:", ";".join(nodes), "", "Graph Edges:", *edges, ""])


def _pcalg_cpdag(graph: Network) -> str:
    """pcalg's type amat.cpdag, in which the row is the effect."""
    if unfit := sorted({_drawn(fields) for *_, fields in graph.edges} - PCALG_CPDAG.keys()):
        raise DataError(
            f"This graph has the marks {listing(unfit)}, which pcalg's CPDAG lacks. Use the format 'pcalg-pag', or "
            "set `undirected` to drop or dag."
        )
    return _pcalg_csv(graph, PCALG_CPDAG)


def _pcalg_pag(graph: Network) -> str:
    return _pcalg_csv(graph, PCALG_PAG)


def _pcalg_csv(graph: Network, codes: dict[str, tuple[int, int]]) -> str:
    names, matrix = _ids(graph), [[0] * len(graph.nodes) for _ in graph.nodes]
    for a, b, fields in graph.edges:
        matrix[a][b], matrix[b][a] = codes[_drawn(fields)]
    return spreadsheet_csv([["", *names], *([name, *row] for name, row in zip(names, matrix, strict=True))])


def _drawn(fields: dict[str, Any]) -> str:
    """An edge that the user had turned into an arrow still has the `marks` that the run gave it."""
    return "-->" if fields["directed"] else str(fields["marks"])


def _ids(graph: Network) -> list[str]:
    return distinct(harmless(node["name"]) for node in graph.nodes)


def _dot_list(attributes: dict[str, Any]) -> str:
    return f"[{', '.join(f'{key}={_quoted(harmless(value))}' for key, value in attributes.items())}]"


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
