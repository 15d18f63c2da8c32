"""A chart -> matplotlib axes, in the data's own units, so that users can add to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.text import Text

from driftgraph.report.charts.chart import Chart, Series
from driftgraph.report.charts.chart_drawing import rule_labels
from driftgraph.report.charts.fonts import as_plain_text
from driftgraph.report.page.rendering import MUTED, PALETTE, RULE


def draw_chart(axes: Axes, chart: Chart, spell: bool) -> None:
    # matplotlib's epoch is a setting.
    origin = float(dates.date2num(np.datetime64(0, "D"))) if chart.x.scale == "date" else 0.0
    for series in chart.series:
        _draw_series(axes, series, origin)
    for value, _ in chart.rules:
        axes.axvline(origin + value, color=PALETTE[1], linewidth=0.9, dashes=(4, 3))
    _scale(axes, chart, spell)
    labels = [
        *_label_rules(axes, chart, origin),
        axes.set_title(chart.title, loc="left", size=10, pad=6 + 8 * min(len(chart.rules), 2)),
        axes.set_xlabel(chart.x.title, size=8.5),
        axes.set_ylabel(chart.y.title, size=8.5),
    ]
    if chart.legend:
        legend = axes.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, -60 / chart.height),
            ncols=int(chart.width // 130),
            fontsize=8,
            frameon=False,
            handlelength=1.2,
            handletextpad=0.3,
        )
        labels += legend.get_texts()
    as_plain_text(labels, spell)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(MUTED)
    axes.tick_params(labelsize=8, colors=MUTED, left=False, which="both")
    axes.grid(axis="y", color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)


def _draw_series(axes: Axes, series: Series, origin: float) -> None:
    x = origin + np.asarray(series.x, dtype=float)
    # The space keeps a label that starts with an underscore in the legend.
    look: dict[str, Any] = {"color": series.colour, "label": series.label and f" {series.label}"}
    if series.kind == "line":
        axes.plot(x, series.y, linewidth=0.8 if series.faint else 1.5, alpha=0.6 if series.faint else 1, **look)
    elif series.kind == "dots":
        axes.plot(x, series.y, "o", markersize=3.5 if series.faint else 5, **look)
    elif series.kind == "band":
        axes.fill_between(x, series.y, series.upper, alpha=0.18, linewidth=0, **look)
    elif series.kind == "whiskers":
        axes.hlines(series.y, x, series.upper, alpha=0.45, **look)
    else:
        axes.bar(x, series.y, series.bar_width, **look)


def _scale(axes: Axes, chart: Chart, spell: bool) -> None:
    axes.margins(x=0.02)
    if chart.x.scale == "log":
        axes.set_xscale("log")
    for line, axis, most in ((axes.xaxis, chart.x, 8), (axes.yaxis, chart.y, 30)):
        if axis.names:
            line.set_ticks(*zip(*axis.named_ticks(most), strict=True))
            as_plain_text(labels := line.get_ticklabels(), spell)
            line.set_ticklabels([label.get_text() for label in labels])  # or the next draw restores the old text
        elif axis.scale == "date":
            line.axis_date()
            line.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=8))
            line.set_major_formatter(dates.ConciseDateFormatter(locator))
        elif axis.scale == "count":
            line.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if chart.x.names:
        axes.set_xlim(-0.5, len(chart.x.names) - 0.5)
    if chart.y.names:
        axes.set_ylim(len(chart.y.names) - 0.5, -0.5)
    elif chart.y.from_zero:
        axes.set_ylim(bottom=0)


def _label_rules(axes: Axes, chart: Chart, origin: float) -> Iterator[Text]:
    low, high = axes.get_xlim()
    pixels = [(origin + value - low) / (high - low) * (chart.width - 80) for value, _ in chart.rules]
    for index, row in rule_labels(pixels, [label for _, label in chart.rules]):
        value, label = chart.rules[index]
        yield axes.annotate(
            label,
            (origin + value, 1),
            (0, 2 + 8 * row),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            size=7,
            ha="center",
            color=PALETTE[1],
        )
