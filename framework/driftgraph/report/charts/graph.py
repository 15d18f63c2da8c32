"""The causal graph as a drawing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from driftgraph.errors import DriftgraphError
from driftgraph.findings import Edge, Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import GraphBackend, registry
from driftgraph.report.charts.drawing import Box, Drawing, Group, Shape, Text, text_width
from driftgraph.report.charts.layout import place, route
from driftgraph.report.charts.links import SIGNS, Style, link, loop
from driftgraph.report.page.rendering import INK, MUTED, PALETTE
from driftgraph.report.text.wording import (
    KINDS,
    calibrated,
    context_name,
    edge_name,
    labels,
    percent,
    plugin_name,
    rounded_down,
    shortened,
    strongest_first,
)

MOST_EDGES = 1500
MOST_LONE_VARIABLES = 200
MOST_ANNOTATED = 20  # with more edges, percentages and plus signs would hide the graph
MARGIN = 22
KEY_WIDTH, KEY_HEIGHT = 36, 18  # of a legend's symbols
KEY_LINE = np.array([(4, KEY_HEIGHT / 2), (KEY_WIDTH - 1, KEY_HEIGHT / 2)])

Entry = tuple[list[Shape], str]  # of a legend: a symbol, and what it means


def key_of(*numbers: int) -> str:
    """What a page calls a variable or a pair. Numbers, unlike names, are safe anywhere."""
    return "-".join(map(str, sorted(numbers)))


def graph_drawing(findings: Findings, spell: Callable[[str], str] = str, with_legend: bool = True) -> Drawing:
    """Past `MOST_EDGES` it has only the strongest, and says so."""
    edges = strongest_first(findings.edges)[:MOST_EDGES]
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    names = {end for edge in edges for end in (edge.source, edge.target)}
    lone = sorted((name for name in number if name not in names), key=lambda name: name not in findings.changing)
    shown = sorted([*names, *lone[:MOST_LONE_VARIABLES]], key=number.__getitem__)
    box = {name: index for index, name in enumerate(shown)}

    font, gap, longest = (14, 74, 28) if len(shown) <= 15 else (13, 58, 22) if len(shown) <= 40 else (12, 44, 16)
    texts = list(map(spell, labels(shown, longest)))
    sizes = np.array([(max(text_width(text, font) + 0.9 * font, 2.2 * font), 1.8 * font) for text in texts])
    links = _links(findings, edges)
    between = [key for key in links if key[0] != key[1]]
    ends = [(box[source], box[target]) for source, target, _ in between]
    centres = place(_backend(findings), sizes, ends, gap, width=560 if len(shown) <= 15 else 900)
    extent = (centres + sizes / 2).max(axis=0)
    width = max(extent[0] + 2 * MARGIN, 480 if with_legend else 320)
    centres += (width - extent[0]) / 2, 2 * MARGIN

    curves, groups = dict(zip(between, route(centres, sizes, ends), strict=True)), []
    annotated, loops = len(edges) <= MOST_ANNOTATED, Counter[str]()
    for (source, target, style), members in reversed(links.items()):
        if source == target:
            curve = loop(centres[box[source]], sizes[box[source]], loops[source])
            loops[source] += 1
        else:
            curve = curves[source, target, style]
        thickness = font / 14 * (1 + 2.2 * min(members[0].strength or 0, 1))
        confidence = None if style.supplied else max(filter(None, map(calibrated, members)), default=None)
        lines = ["data deny"] if style.denied else []
        if confidence and annotated and _has_percentage(members[0]):
            lines.append(percent(min(rounded_down(confidence), 0.99)))
        if lags := sorted(edge.lag for edge in members if edge.lag):
            lines.append(f"t-{', '.join(map(str, lags))}")
        shapes = link(curve, style, thickness, confidence, lines, _sign(members, annotated), font - 3)
        key, title = key_of(number[source], number[target]), "; ".join(map(edge_name, members))
        groups.append(Group(shapes, key, title, curve, None if style.lagged else number[source]))
    for name, text, (x, y), size in zip(shown, texts, centres, sizes, strict=True):
        shapes = [_node(x, y, size, name in findings.changing), Text(x, y, text, font)]
        groups.append(Group(shapes, key_of(number[name]), name))

    bottom = extent[1] + 3 * MARGIN + gap / 5
    if with_legend:
        shapes, bottom = _laid_out(legend(findings), width, bottom)
        groups.append(Group(shapes))
    if len(edges) < len(findings.edges) or len(shown) < len(number):
        counts = f"{len(edges):,} of {len(findings.edges):,} edges, and {len(shown):,} of {len(number):,} variables"
        groups.append(Group([Text(width / 2, bottom + 8, f"Drawn: the strongest {counts}.", colour=MUTED)]))
        bottom += 20
    return Drawing(width, bottom + 4, groups, "The causal graph")


def legend(findings: Findings) -> list[Entry]:
    """What this graph uses. Each symbol lies in a box of `KEY_WIDTH` by `KEY_HEIGHT`."""
    edges, middle = strongest_first(findings.edges)[:MOST_EDGES], (KEY_WIDTH / 2, KEY_HEIGHT / 2)
    links, annotated = _links(findings, edges), len(edges) <= MOST_ANNOTATED
    styles = {style for *_, style in links}
    entries: list[Entry] = []
    if findings.changing:
        caption = f"mechanism changes with {shortened(context_name(findings), 24)}"
        entries.append(([_node(*middle, np.array([26, 13]), changing=True)], caption))
    used = {style.marks for style in styles if not (style.doubted or style.supplied)}
    entries += [(link(KEY_LINE, Style(marks), 1.5), caption) for marks, caption in KINDS.items() if marks in used]
    for denied in sorted({style.denied for style in styles if style.supplied}):
        entries.append(supplied_entry(denied))
    if any(style.doubted for style in styles):
        entries.append((link(KEY_LINE, Style("---", doubted=True), 1.5), "the evidence on its direction conflicts"))
    if any(style.lagged for style in styles):
        entries.append(([Text(*middle, "t-1", colour=PALETTE[0])], "from so many time steps earlier"))
    signs = {_sign(members, annotated) for members in links.values()}
    entries += [([Text(*middle, sign, 14, colour=INK)], caption) for sign, caption in SIGNS.values() if sign in signs]
    if annotated and any(calibrated(edge) and _has_percentage(edge) for edge in edges):
        entries.append(([Text(*middle, "90%", colour=MUTED)], "probability that it is a cause"))
    return entries


def supplied_entry(denied: bool = False) -> Entry:
    caption = "supplied, against the data" if denied else "supplied as knowledge"
    return link(KEY_LINE, Style("-->", supplied=True, denied=denied), 1.5), caption


def _links(findings: Findings, edges: Sequence[Edge]) -> dict[tuple[str, str, Style], list[Edge]]:
    """One line is drawn for all the lags of a cause that have the same marks."""
    doubted = {frozenset(conflict.nodes) for conflict in findings.conflicts}
    for x, middle, z in (triple.nodes for triple in findings.triples if triple.mark == "ambiguous"):
        doubted |= {frozenset((x, middle)), frozenset((middle, z))}
    links = defaultdict(list)
    for edge in edges:
        in_doubt = edge.marks == "---" and not edge.lag and frozenset((edge.source, edge.target)) in doubted
        style = Style(edge.marks, edge.lag > 0, in_doubt, edge.supplied, edge.denied is not None)
        links[edge.source, edge.target, style].append(edge)
    return links


def _has_percentage(edge: Edge) -> bool:
    """Only where the marks show which way it is meant."""
    return edge.marks in ("-->", "o->") and edge.source != edge.target and not edge.supplied


def _sign(members: list[Edge], annotated: bool) -> str:
    sign = members[0].sign
    plain = sign == 1 and (not annotated or members[0].source == members[0].target)
    return "" if sign is None or plain or any(edge.sign != sign for edge in members) else SIGNS[sign][0]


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


def _laid_out(entries: list[Entry], width: float, top: float) -> tuple[list[Shape], float]:
    """In as many columns as fit. Also returns where they end."""
    step = max((KEY_WIDTH + 18 + text_width(caption, 11) for _, caption in entries), default=width)
    columns = max(min(int(width // step), len(entries)), 1)
    shapes: list[Shape] = []
    for index, (symbol, caption) in enumerate(entries):
        x, y = (width - columns * step) / 2 + index % columns * step, top + index // columns * KEY_HEIGHT
        shapes += [shape.moved(x, y) for shape in symbol]
        shapes.append(Text(x + KEY_WIDTH + 6, y + KEY_HEIGHT / 2, caption, anchor="start", colour=MUTED))
    return shapes, top + -(-len(entries) // columns) * KEY_HEIGHT
