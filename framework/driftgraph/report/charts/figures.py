"""The report's graph and charts as matplotlib figures. pyplot is not used, so nothing opens a window or leaks."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon

from driftgraph.errors import SpecError
from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts import effects, factors, forces, incidents
from driftgraph.report.charts.axes import PIXELS_AN_INCH, POINTS_A_PIXEL, draw_chart, margins, style_axes
from driftgraph.report.charts.chart import Chart
from driftgraph.report.charts.drawing import Box, Path, Shape
from driftgraph.report.charts.estimates import estimate_charts
from driftgraph.report.charts.fonts import as_plain_text, spelled
from driftgraph.report.charts.graph import graph_drawing
from driftgraph.report.charts.overviews import overview_charts
from driftgraph.report.charts.sweep import sweep_chart

FORMATS = ("png", "svg", "pdf")
FORCE_WIDTH = 620
MOST_PIXELS = 6000  # along a PNG's longer side


class NotebookFigure(Figure):
    """A figure that a notebook can show without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=110)


def figure_files(findings: Findings, format: str) -> dict[str, bytes]:
    """Every figure, under a name that is safe for a file. A variable's number keeps similar names apart."""
    if format not in FORMATS:
        raise SpecError(f"format: a figure is {', '.join(FORMATS[:-1])} or {FORMATS[-1]}, not {format!r}.")
    spell = format != "svg"  # whose viewer has fonts of its own
    charts = {name: [chart] for name, chart in overview_charts(findings).items()}
    charts["alpha-sweep"] = [sweep_chart(findings)] if findings.search else []
    charts["root-causes"] = [incidents.root_cause_chart(findings)] if findings.root_causes else []
    for index in range(len(findings.hidden_factors)):
        charts[f"hidden-factor-{index + 1}"] = factors.factor_charts(findings, index)
    for number, name in enumerate((variable.name for variable in findings.variables), 1):
        stem = f"{number}-{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:40]}".rstrip("-")
        if name in findings.driving_forces:
            charts[f"force-{stem}"] = force_charts(findings, name)
        charts[f"course-{stem}"] = course_charts(findings, name)
        curves = (curve for curve in findings.effect_curves if curve.target == name and curve.at)
        charts[f"effects-on-{stem}"] = [effects.effect_chart(findings, curve) for curve in curves]
        if name in findings.estimates:
            charts[f"estimate-{stem}"] = estimate_charts(name, findings.estimates[name])
    files = {f"graph.{format}": figure_bytes(graph_figure(findings, spell=spell), format)}
    for stem, group in charts.items():
        if group:
            files[f"{stem}.{format}"] = figure_bytes(charts_figure(group, spell=spell), format)
    return files


def force_charts(findings: Findings, name: str) -> list[Chart]:
    return [forces.force_chart(findings, name, FORCE_WIDTH), forces.eigenvalue_chart(findings.driving_forces[name])]


def course_charts(findings: Findings, name: str) -> list[Chart]:
    return [forces.course_chart(findings, name, course) for course in forces.ranked_courses(findings, name)]


def figure_bytes(figure: Figure, format: str, dpi: float = 200) -> bytes:
    """Text stays editable in SVG, and PDF gets the TrueType fonts that journals ask for."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=format, dpi=min(dpi, MOST_PIXELS / max(figure.get_size_inches())))
    return file.getvalue()


def graph_figure(findings: Findings, axes: Axes | None = None, spell: bool = True) -> Figure:
    """In the caller's axes, the whole drawing shrinks or grows to fit, text and all."""
    drawing = graph_drawing(findings, spelled if spell else str)
    if axes is None:
        figure = NotebookFigure(figsize=(drawing.width / PIXELS_AN_INCH, drawing.height / PIXELS_AN_INCH))
        axes = figure.add_axes((0, 0, 1, 1))
    points = POINTS_A_PIXEL * min(_pixels(axes) / (drawing.width, drawing.height))
    axes.set(xlim=(0, drawing.width), ylim=(drawing.height, 0), aspect="equal")
    axes.set_axis_off()
    for group in drawing.groups:
        for shape in group.shapes:
            _draw_shape(axes, shape, points)
    as_plain_text(axes.texts, spell)
    return _figure_of(axes)


def charts_figure(charts: Sequence[Chart], axes: Axes | None = None, spell: bool = True, columns: int = 2) -> Figure:
    """The charts in rows, or only the first in the caller's axes."""
    if axes is not None:
        width, height = _pixels(axes)
        style_axes(axes, chart := replace(charts[0], width=width + sum(margins(charts[0])[:2]), height=height))
        draw_chart(axes, chart, spell)
        return _figure_of(axes)
    rows = [charts[start : start + columns] for start in range(0, len(charts), columns)]
    above = [max(margins(chart).top for chart in row) for row in rows]
    heights = [top + max(c.height + margins(c).bottom for c in row) for top, row in zip(above, rows, strict=True)]
    size = np.array([max(sum(chart.width for chart in row) for row in rows), sum(heights)])
    figure = NotebookFigure(figsize=tuple(size / PIXELS_AN_INCH))
    for row, top in zip(rows, size[1] - np.cumsum([0, *heights[:-1]]) - above, strict=True):
        for chart, start in zip(row, np.cumsum([0, *(chart.width for chart in row)]), strict=False):
            style_axes(axes := figure.add_axes((0, 0, 1, 1)), chart)
            place_axes(axes, chart, start, top)
            draw_chart(axes, chart, spell, placed=True)
    return figure


def place_axes(axes: Axes, chart: Chart, start: float, top: float) -> None:
    """In pixels from the figure's lower left corner: where the chart's left margin starts, and its plot's top."""
    (left, right, *_), (width, height) = margins(chart), _figure_of(axes).get_size_inches() * PIXELS_AN_INCH
    across = chart.width - left - right
    axes.set_position(((start + left) / width, (top - chart.height) / height, across / width, chart.height / height))


def _pixels(axes: Axes) -> Floats:
    return np.array(axes.get_window_extent().size) * PIXELS_AN_INCH / axes.figure.dpi


def _figure_of(axes: Axes) -> Figure:
    figure: Figure = axes.figure.figure  # the root, even of a subfigure
    return figure


def _draw_shape(axes: Axes, shape: Shape, points: float) -> None:
    """`points` is the size on paper of one of the drawing's pixels. `add_artist` skips the slow update of limits."""
    if isinstance(shape, Path):
        dashes = (0, tuple(dash / shape.width for dash in shape.dashes)) if shape.dashes else "solid"
        closed = shape.fill != "none"
        paint: dict[str, Any] = {"fc": shape.fill, "ec": shape.stroke, "alpha": shape.opacity}
        axes.add_artist(Polygon(shape.points, closed=closed, lw=shape.width * points, ls=dashes, **paint))
    elif isinstance(shape, Box):
        corner, style = (
            (shape.x - shape.width / 2, shape.y - shape.height / 2),
            f"round,pad=0,rounding_size={shape.radius}",
        )
        axes.add_artist(
            FancyBboxPatch(
                corner, shape.width, shape.height, style, fc=shape.fill, ec=shape.stroke, lw=shape.border * points
            )
        )
    else:
        side = {"start": "left", "middle": "center", "end": "right"}[shape.anchor]
        halo = [patheffects.withStroke(linewidth=3 * points, foreground="white")] if shape.halo else []
        baseline = shape.y + 0.35 * shape.size
        axes.text(
            shape.x, baseline, shape.text, size=shape.size * points, ha=side, color=shape.colour, path_effects=halo
        )
