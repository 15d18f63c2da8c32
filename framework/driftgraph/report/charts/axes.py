"""A chart -> matplotlib axes, in the data's own units, so that users can add to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from driftgraph.report.charts.chart import Axis, Cells, Chart, Series
from driftgraph.report.charts.drawing import text_width
from driftgraph.report.charts.fonts import as_plain_text
from driftgraph.report.page.rendering import INK, MUTED, PALETTE, RULE

PIXELS_AN_INCH, POINTS_A_PIXEL = 96, 0.75
FONT, TITLE_FONT, LINE = 11, 13, 15  # pixels
ROW = 12  # the least height of a named row
SMALL = FONT * POINTS_A_PIXEL


class Margins(NamedTuple):
    """Pixels around the plot. They are estimated, since measuring the text would take longer than drawing it."""

    left: float
    right: float
    top: float
    bottom: float


def margins(chart: Chart) -> Margins:
    names = max((text_width(name, FONT) + 10 for name in chart.y.names), default=0) or _numbers_width(chart)
    legend_rows = -(-len(chart.legend) // _legend_columns(chart))
    return Margins(
        left=max(names + LINE * bool(chart.y.title), _slant(chart) - 12),
        right=70 if chart.cells else 18,
        top=TITLE_FONT + 13 + ROW * min(len(chart.rules), 2),
        bottom=_below(chart) + LINE * legend_rows + 6,
    )


def style_axes(axes: Axes, chart: Chart) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(MUTED)
    axes.tick_params(labelsize=SMALL, colors=MUTED, left=False)
    for line, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        if axis.names:
            line.set_tick_params(labelcolor=INK)
    if chart.cells is None:
        axes.grid(axis="x" if chart.y.names else "y", color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)


def draw_chart(axes: Axes, chart: Chart, spell: bool, placed: bool = False) -> None:
    """Axes that are `placed` have the chart's own size and margins, so the places of their titles are known."""
    # matplotlib's epoch is a setting.
    origin = float(dates.date2num(np.datetime64(0, "D"))) if chart.x.scale == "date" else 0.0
    overhang = (margins(chart).left - 4) / _room(chart) if placed else 0
    if placed:
        axes.xaxis.set_label_coords(0.5, -(_below(chart) - LINE - 2) / chart.height)
        axes.yaxis.set_label_coords(FONT / _room(chart) - overhang, 0.5)
    texts = list(_draw_cells(axes, chart.cells, origin, _room(chart))) if chart.cells else []
    for series in chart.series:
        _draw_series(axes, series, origin, _room(chart))
    for start, end in chart.spans:
        look: dict[str, Any] = (
            {"fill": False, "color": INK} if chart.cells else {"alpha": 0.13, "color": PALETTE[1], "zorder": 0}
        )
        axes.axvspan(origin + start, origin + end, linewidth=1, **look)
    for value, _ in chart.rules:
        axes.axvline(origin + value, color=PALETTE[1], linewidth=0.9, dashes=(4, 3))
    if chart.usual is not None:
        (axes.axvline if chart.y.names else axes.axhline)(chart.usual, color=MUTED, linewidth=0.9, dashes=(1, 2))
    _scale(axes, chart, spell)
    pad = POINTS_A_PIXEL * (8 + ROW * min(len(chart.rules), 2))
    texts += [
        *_label_rules(axes, chart, origin),
        axes.set_title(chart.title, loc="left", size=TITLE_FONT * POINTS_A_PIXEL, color=INK, x=-overhang, y=1, pad=pad),
        axes.set_xlabel(chart.x.title, color=INK, size=SMALL),
        axes.set_ylabel(chart.y.title, color=INK, size=SMALL),
    ]
    if chart.legend:
        legend = axes.legend(
            loc="upper right",
            bbox_to_anchor=(1, 0),
            bbox_transform=offset_copy(axes.transAxes, axes.figure.figure, y=-_below(chart) / PIXELS_AN_INCH),
            ncols=_legend_columns(chart),
            fontsize=SMALL,
            frameon=False,
            handlelength=1.2,
            handletextpad=0.2,
            columnspacing=1,
            labelspacing=0.3,
            borderpad=0,
            borderaxespad=0,
        )
        texts += legend.get_texts()
    as_plain_text(texts, spell)


def _numbers_width(chart: Chart) -> float:
    """Of the ticks on y, which have about one digit more than it takes to tell the lowest from the highest."""
    values = np.concatenate([np.asarray(series.y, dtype=float) for series in chart.series])
    low, high = np.nanmin(values), np.nanmax(values)
    decimals = 1 - int(np.floor(np.log10(high - low or 1)))
    return 16 + max(text_width(_tick_text(round(end, decimals) + 10.0**-decimals), FONT) for end in (low, high))


def _tick_text(value: float, _: object = None) -> str:
    return f"{value + 0:.7g}".replace("e+0", "e").replace("-", "\N{MINUS SIGN}")


def _room(chart: Chart) -> float:
    """The width of the plot."""
    return chart.width - sum(margins(chart)[:2])


def _below(chart: Chart) -> float:
    """From the plot down to the legend. A date's ticks may have a second line."""
    return 24 + max(_slant(chart) - 4, 0) + LINE * bool(chart.x.title or chart.x.scale == "date")


def _slant(chart: Chart) -> float:
    """How far down the names along x reach if they must slant to fit, and else 0."""
    widest = max((text_width(name, FONT) for name in chart.x.names), default=0)
    return 0.71 * widest if widest * len(chart.x.names) > chart.width - (200 if chart.cells else 90) else 0


def _legend_columns(chart: Chart) -> int:
    widest = max((text_width(series.label, FONT) + 28 for series in chart.legend), default=1)
    return max(int((chart.width - 20) // widest), 1)


def _draw_series(axes: Axes, series: Series, origin: float, room: float) -> None:
    x = origin + np.asarray(series.x, dtype=float)
    # The space keeps a label that starts with an underscore in the legend.
    look: dict[str, Any] = {"color": series.colour, "label": series.label and f" {series.label}"}
    if series.kind == "line":
        axes.plot(x, series.y, linewidth=0.8 if series.faint else 1.5, alpha=0.6 if series.faint else 1, **look)
    elif series.kind == "dots":
        axes.plot(x, series.y, "o", markersize=4 if series.faint else 6, mec="white", mew=0.6, **look)
    elif series.kind == "band":
        axes.fill_between(x, series.y, series.upper, alpha=0.18, linewidth=0, **look)
    elif series.kind == "whiskers":
        axes.hlines(series.y, x, series.upper, alpha=0.6, **look)
    elif series.kind == "beams":
        axes.barh(series.y, x, 0.6, **look)
    else:
        bars = axes.bar(x, series.y, series.bar_width, **look)
        if series.numbered:
            upright = 90 * (series.bar_width * room / (np.ptp(x) + 1) < text_width("100%", FONT - 1))
            axes.bar_label(bars, fmt="{:.0%}", size=SMALL - 0.75, color=INK, padding=2, rotation=upright)
            axes.update_datalim([(x[0], 1.3 * np.max(series.y))])  # room for the numbers


def _draw_cells(axes: Axes, cells: Cells, origin: float, room: float) -> Iterator[Text]:
    extent = (origin + cells.extent[0], origin + cells.extent[1], len(cells.values) - 0.5, -0.5)
    darkest = cells.darkest
    image = axes.imshow(
        cells.values, "RdBu_r", vmin=-darkest, vmax=darkest, aspect="auto", interpolation="none", extent=extent
    )
    inset = axes.inset_axes((1 + 8 / room, 0, 8 / room, 1))
    beyond = "both" if np.abs(cells.values).max() > darkest else "neither"
    bar = axes.figure.colorbar(image, inset, ticks=ticker.MaxNLocator(4, symmetric=True), extend=beyond)
    bar.set_label("strength", color=MUTED, size=SMALL)
    inset.tick_params(labelsize=SMALL, colors=MUTED, length=0, pad=2)
    inset.spines[:].set_visible(False)
    for row, x, text, strength in cells.texts:
        colour = "white" if abs(strength) > 0.6 * darkest else INK
        yield axes.text(origin + x, row, text, ha="center", va="center", color=colour, size=SMALL)


def _scale(axes: Axes, chart: Chart, spell: bool) -> None:
    axes.margins(x=0.06 if chart.y.names else 0.02)
    if chart.x.scale == "log":
        axes.set_xscale("log")
        axes.minorticks_off()
    _ticks(axes.xaxis, chart.x, int(_room(chart) // (LINE if chart.x.names else 55)), spell)
    _ticks(axes.yaxis, chart.y, int(chart.height // (ROW if chart.y.names else 28)), spell)
    if _slant(chart):
        for label in axes.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    if chart.x.names or chart.cells:
        axes.set_xlim(axes.images[-1].get_extent()[:2] if chart.cells else (-0.5, len(chart.x.names) - 0.5))
    if chart.y.names:
        axes.set_ylim(len(chart.y.names) - 0.5, -0.5)
    elif chart.y.from_zero:
        axes.set_ylim(bottom=0)
    if chart.x.from_zero:
        axes.set_xlim(left=0)


def _ticks(line: Any, axis: Axis, most: int, spell: bool) -> None:
    most = max(most, 3)
    if axis.names:
        line.set_ticks(*zip(*axis.named_ticks(most), strict=True))
        as_plain_text(labels := line.get_ticklabels(), spell)
        line.set_ticklabels([label.get_text() for label in labels])  # or the next draw restores the old text
    elif axis.scale == "date":
        line.axis_date()
        line.set_major_locator(locator := dates.AutoDateLocator(minticks=max(most // 3, 2), maxticks=max(most, 6)))
        line.set_major_formatter(dates.ConciseDateFormatter(locator))
    elif axis.scale == "log":
        line.set_major_locator(ticker.LogLocator(numticks=most))
        line.set_major_formatter("{x:g}")  # as mathematics it would be slow to set
    else:
        line.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.scale == "count"))
        if axis.scale == "percent":
            line.set_major_formatter(ticker.PercentFormatter(1))
        elif line.axis_name == "y" or not axis.title:  # there is no room for a common factor beside these
            line.set_major_formatter(_tick_text)
    line.get_offset_text().set(color=MUTED, size=SMALL)


def _label_rules(axes: Axes, chart: Chart, origin: float) -> Iterator[Text]:
    """Those labels that fit, on two rows."""
    low, high = axes.get_xlim()
    room, free = _room(chart), [-np.inf, -np.inf]
    for value, label in sorted(chart.rules):
        half = text_width(label, FONT) / 2
        at = (origin + value - low) / (high - low) * room
        shift = min(room + 16 - half - at, 0)
        if rows := [row for row, start in enumerate(free) if at + shift - half >= start]:
            free[rows[0]] = at + shift + half + 2
            yield axes.annotate(
                label,
                (origin + value, 1),
                (POINTS_A_PIXEL * shift, 2 + POINTS_A_PIXEL * ROW * rows[0]),
                xycoords=axes.get_xaxis_transform(),
                textcoords="offset points",
                size=SMALL - 0.75,
                ha="center",
                color=PALETTE[1],
            )
