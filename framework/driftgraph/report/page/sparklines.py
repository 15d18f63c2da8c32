"""Curves the size of a word, for tables that have too many rows for a chart of each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from driftgraph.data import Label
from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.chart import spaced, time_axis
from driftgraph.report.charts.drawing import Anchor, Drawing, Group, Path, Shape, Text, text_width, to_svg
from driftgraph.report.page.rendering import MUTED, PALETTE
from driftgraph.report.text.shifts import time_text

WIDTH, HEIGHT, MOST_POINTS = 80, 24, 40
DATED_WIDTH, DATED_HEIGHT, DATED_POINTS, FONT = 230, 40, 80, 10


def sparkline(
    title: str, values: Sequence[float], band: Sequence[Sequence[float]] = (), at: Sequence[float] | None = None
) -> Markup:
    """`band` is its lower and upper edge, and `at` the places of the values if they are uneven."""
    x = np.array(range(len(values)) if at is None else at, dtype=float)
    shapes = _curve(_across(x, x, WIDTH), np.array([values, *band]), HEIGHT, MOST_POINTS)
    return to_svg(Drawing(WIDTH, HEIGHT, [Group(shapes)], title))


def timeline(
    findings: Findings, title: str, times: Sequence[Label], rows: Sequence[Sequence[float]], jumps: Sequence[Label] = ()
) -> Markup:
    """A small chart with dates. `rows` are the values and perhaps the edges of their band; jumps are dashed."""
    _, places, marks = time_axis(findings, times, jumps)
    x, foot = _across(places, places, DATED_WIDTH), DATED_HEIGHT + 2
    shapes: list[Shape] = [*_curve(x, np.array(rows), DATED_HEIGHT, DATED_POINTS)]
    shapes.append(Path(np.array([(x.min(), foot), (x.max(), foot)]), MUTED))
    shapes += [
        Path(np.array([(at, 0), (at, foot)]), PALETTE[1], dashes=(4, 3)) for at in _across(marks, places, DATED_WIDTH)
    ]
    ticks: dict[int, Anchor] = {int(x.argmin()): "start", int(x.argmax()): "end"}
    middle = int(np.abs(x - DATED_WIDTH / 2).argmin())
    if 1.5 * text_width(time_text(times[middle]), FONT) < min(x[middle], DATED_WIDTH - x[middle]):
        ticks[middle] = "middle"
    for index, anchor in ticks.items():
        shapes.append(Path(np.array([(x[index], foot), (x[index], foot + 3)]), MUTED))
        shapes.append(Text(x[index], foot + FONT, time_text(times[index]), FONT, anchor, MUTED))
    return to_svg(Drawing(DATED_WIDTH, foot + 2 * FONT - 2, [Group(shapes)], title))


def _across(places: Floats, span: Floats, width: float) -> Floats:
    pixels: Floats = 1 + (width - 2) * (places - span.min()) / (np.ptp(span) or 1)
    return pixels


def _curve(x: Floats, rows: Floats, height: float, most_points: int) -> list[Path]:
    kept = spaced(len(x), most_points)
    x, rows = x[kept], rows[:, kept]
    line, *edges = (np.column_stack([x, 1 + (height - 2) * (rows.max() - y) / (np.ptp(rows) or 1)]) for y in rows)
    band = [Path(np.vstack([edges[0], edges[1][::-1]]), fill=PALETTE[0], opacity=0.18)] if edges else []
    return [*band, Path(line, PALETTE[0])]
