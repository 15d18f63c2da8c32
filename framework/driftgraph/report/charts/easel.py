"""Charts as SVG for a page."""

from __future__ import annotations

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftgraph.report.charts.axes import PIXELS_AN_INCH, draw_chart, margins, style_axes
from driftgraph.report.charts.chart import Chart
from driftgraph.report.charts.figures import place_axes
from driftgraph.report.page.rendering import inline_svg


class Easel:
    """Half of matplotlib's time for a chart goes into making axes and ticks, so charts of one kind share theirs."""

    def __init__(self) -> None:
        self._axes: dict[object, Axes] = {}

    def svg(self, chart: Chart) -> Markup:
        # A page looks the same whatever style its author's own plots have.
        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            axes, around = self._blank(chart), margins(chart)
            figure = axes.figure.figure
            figure.set_size_inches(
                chart.width / PIXELS_AN_INCH, (around.top + chart.height + around.bottom) / PIXELS_AN_INCH
            )
            place_axes(axes, chart, 0, around.bottom + chart.height)
            draw_chart(axes, chart, spell=False, placed=True)
            return inline_svg(figure, chart.title)

    def _blank(self, chart: Chart) -> Axes:
        kind = chart.x.scale, chart.y.scale, bool(chart.y.names)
        shared = not (chart.cells or chart.x.names)  # a colour bar and slanted names would stay
        if not shared or (axes := self._axes.get(kind)) is None:
            axes = Figure().add_axes((0, 0, 1, 1))
            style_axes(axes, chart)
            if shared:
                self._axes[kind] = axes
        for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, *filter(None, [axes.get_legend()])):
            artist.remove()
        axes.relim()
        axes.set_autoscale_on(True)
        return axes
