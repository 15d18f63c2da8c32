"""The causal graph as a drawing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.errors import DriftgraphError
from driftgraph.findings import Edge, Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import GraphBackend, registry
from driftgraph.report.charts.drawing import Box, Drawing, Group, Path, Shape, Text, text_width
from driftgraph.report.charts.layout import place, route
from driftgraph.report.page.rendering import MUTED, PALETTE
from driftgraph.report.text.wording import context_name, edge_name, plugin_name, shortened, strongest_first

MOST_EDGES = 1500
MOST_LONE_VARIABLES = 200
MARGIN = 26


class Style(NamedTuple):
    caption: str
    colour: str
    dashes: tuple[float, ...] = ()
    head: bool = False


DIRECTED = Style("directed", "#323f4b", head=True)
LAGGED = Style("lagged, with its lags", PALETTE[0], (5, 3), head=True)
UNDIRECTED = Style("undirected", PALETTE[2])
AMBIGUOUS = Style("ambiguous", "#b5367e", (2.5, 2))


def key_of(*numbers: int) -> str:
    """What a page calls a variable or a pair. Numbers, unlike names, are safe anywhere."""
    return "-".join(map(str, sorted(numbers)))


def graph_drawing(findings: Findings, spell: Callable[[str], str] = str) -> Drawing:
    """Past `MOST_EDGES` it has only the strongest, and its legend says so."""
    edges = strongest_first(findings.edges)[:MOST_EDGES]
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    names = {end for edge in edges for end in (edge.source, edge.target)}
    lone = sorted((name for name in number if name not in names), key=lambda name: name not in findings.changing)
    shown = sorted([*names, *lone[:MOST_LONE_VARIABLES]], key=number.__getitem__)
    box = {name: index for index, name in enumerate(shown)}

    font, gap, longest = (14, 62, 28) if len(shown) <= 15 else (12, 40, 22) if len(shown) <= 40 else (11, 26, 16)
    labels = [spell(shortened(name, longest)) for name in shown]
    sizes = np.array([(max(text_width(label, font) + 0.9 * font, 2.2 * font), 1.8 * font) for label in labels])
    links = _links(findings, edges)
    between = [link for link in links if link[0] != link[1]]
    ends = [(box[source], box[target]) for source, target, _ in between]
    centres = place(_backend(findings), sizes, ends, gap, width=560)
    legend = _legend_entries(findings, {style for *_, style in links})
    extent = (centres + sizes / 2).max(axis=0)
    width = max(extent[0] + 2 * MARGIN, sum(_entry_width(entry) for entry in legend) + MARGIN, 320)
    centres += (width - extent[0]) / 2, MARGIN + gap / 4

    curves, groups = dict(zip(between, route(centres, sizes, ends), strict=True)), []
    for (source, target, style), members in reversed(links.items()):
        curve = _loop(centres[box[source]], sizes[box[source]]) if source == target else curves[source, target, style]
        thickness = font / 14 * (1 + 2.4 * min(members[0].strength or 0, 1))
        lags = ",".join(str(lag) for lag in sorted(edge.lag for edge in members) if lag)
        shapes = _link(curve, style, thickness, lags, font - 3)
        groups.append(Group(shapes, key_of(number[source], number[target]), "; ".join(map(edge_name, members))))
    for name, label, (x, y), size in zip(shown, labels, centres, sizes, strict=True):
        shapes = [_node(x, y, size, name in findings.changing), Text(x, y, label, font)]
        groups.append(Group(shapes, key_of(number[name]), name))

    bottom = extent[1] + 2 * MARGIN + gap / 2
    groups.append(Group(_legend(legend, width, bottom)))
    if len(edges) < len(findings.edges) or len(shown) < len(number):
        counts = f"{len(edges):,} of {len(findings.edges):,} edges, and {len(shown):,} of {len(number):,} variables"
        bottom += 20
        groups.append(Group([Text(width / 2, bottom, f"Drawn: the strongest {counts}.", colour=MUTED)]))
    return Drawing(width, bottom + 16, groups, "The causal graph")


def _links(findings: Findings, edges: Sequence[Edge]) -> dict[tuple[str, str, Style], list[Edge]]:
    """One line is drawn for all the lags of a cause."""
    doubted = {frozenset(conflict.nodes) for conflict in findings.conflicts}
    for x, middle, z in (triple.nodes for triple in findings.triples if triple.mark == "ambiguous"):
        doubted |= {frozenset((x, middle)), frozenset((middle, z))}
    links = defaultdict(list)
    for edge in edges:
        line = AMBIGUOUS if frozenset((edge.source, edge.target)) in doubted else UNDIRECTED
        links[edge.source, edge.target, LAGGED if edge.lag else DIRECTED if edge.directed else line].append(edge)
    return links


def _backend(findings: Findings) -> GraphBackend:
    """The run's own, if it is installed here."""
    try:
        backend: GraphBackend = registry().entry("graph_backend", plugin_name(findings, "graph_backend")).plugin()
        backend.components(1, [])  # its library may be missing too
    except DriftgraphError:
        backend = registry().default("graph_backend")()
    return backend


def _node(x: float, y: float, size: Floats, changing: bool) -> Box:
    colours = ("#fde3c8", PALETTE[1], 2.0) if changing else ("#f5f7f9", "#8a96a3", 1.0)
    return Box(x, y, size[0], size[1], *colours, radius=size[1] / 4)


def _link(curve: Floats, style: Style, thickness: float, label: str = "", font: float = 10) -> list[Shape]:
    half = len(curve) // 2
    heading = (curve[half] - curve[half - 1]) / (np.hypot(*(curve[half] - curve[half - 1])) or 1)
    above = np.array([heading[1], -heading[0]]) * (1 if heading[0] >= 0 else -1)
    x, y = (curve[half] + curve[half - 1]) / 2 + above * (text_width(label, font) / 2 + 3, 0.7 * font)
    marks: list[Shape] = [Text(x, y, label, font, colour=style.colour, halo=True)] if label else []
    if style.head:
        tip, length = curve[-1], 5 + 2.4 * thickness
        shaft = np.vstack([curve[:1], curve[1:][np.hypot(*(curve[1:] - tip).T) > length]])
        back = (shaft[-1] - tip) * length / np.hypot(*(shaft[-1] - tip))
        wing = 0.4 * np.array([-back[1], back[0]])
        marks.append(Path(np.array([tip, tip + back + wing, tip + back - wing]), fill=style.colour))
        curve = np.vstack([shaft, tip + 0.9 * back])
    return [Path(curve, style.colour, width=thickness, dashes=style.dashes), *marks]


def _loop(centre: Floats, size: Floats) -> Floats:
    """A variable's own past: an arc over its box."""
    angles, radius = np.linspace(-0.22 * np.pi, 1.22 * np.pi, 21), 0.42 * size[1]
    return centre - (0, size[1] / 2 + 0.7 * radius + 1) - radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _legend_entries(findings: Findings, used: set[Style]) -> list[Style | str]:
    changing = [f"changes with {shortened(context_name(findings), 24)}"] if findings.changing else []
    return [*changing, *(style for style in (DIRECTED, UNDIRECTED, AMBIGUOUS, LAGGED) if style in used)]


def _entry_width(entry: Style | str) -> float:
    return 48 + text_width(entry if isinstance(entry, str) else entry.caption, 11)


def _legend(entries: list[Style | str], width: float, y: float) -> list[Shape]:
    x = (width - sum(map(_entry_width, entries))) / 2 + 8
    shapes: list[Shape] = []
    for entry in entries:
        if isinstance(entry, str):
            shapes.append(_node(x + 14, y, np.array([24, 13]), changing=True))
        else:
            shapes += _link(np.array([(x, y), (x + 28, y)]), entry, 1.5)
        shapes.append(Text(x + 34, y, entry if isinstance(entry, str) else entry.caption, anchor="start", colour=MUTED))
        x += _entry_width(entry)
    return shapes
