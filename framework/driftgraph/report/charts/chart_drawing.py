"""A chart -> shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.chart import Axis, Chart, Series, spaced
from driftgraph.report.charts.drawing import Box, Drawing, Group, Path, Shape, Text, text_width
from driftgraph.report.page.rendering import MUTED, PALETTE, RULE

MOST_POINTS = 700  # of a line: about one for each pixel
FONT = 11


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, values: ArrayLike) -> Floats:
        warp = np.log if self.log else np.asarray
        low, high = warp(self.low), warp(self.high)
        return self.start + (warp(np.asarray(values, dtype=float)) - low) / (high - low) * (self.end - self.start)


def chart_drawing(chart: Chart) -> Drawing:
    x_range, y_range = _ranges(chart)
    y_ticks = _ticks(chart.y, *y_range, int(chart.height // (14 if chart.y.names else 40)))
    left = max(text_width(label, FONT) for _, label in y_ticks) + (28 if chart.y.title else 10)
    legend = list(_legend(chart, left))
    top = max((shape.y for shape in legend if isinstance(shape, Text)), default=8) + 20 + 10 * min(len(chart.rules), 2)
    right, bottom = chart.width - 16, chart.height - (40 if chart.x.title else 24)
    x = Scale(*x_range, left, right, chart.x.scale == "log")
    y = Scale(*y_range, *((top, bottom) if chart.y.names else (bottom, top)))

    shapes: list[Shape] = [Text(2, 9, chart.title, 13, "start"), *legend]
    for value, label in y_ticks:
        level = float(y(value))
        shapes += [_segment(left, level, right, level, RULE, 0.7), Text(left - 6, level, label, FONT, "end", MUTED)]
    room = max((text_width(name, FONT) + 8 for name in chart.x.names), default=70)
    for value, label in _ticks(chart.x, *x_range, max(int((right - left) // room), 2)):
        at = float(x(value))
        shapes += [_segment(at, bottom, at, bottom + 4, MUTED), Text(at, bottom + 13, label, FONT, colour=MUTED)]
    shapes += [
        _segment(left, bottom, right, bottom, MUTED),
        Text((left + right) / 2, chart.height - 9, chart.x.title, FONT),
        Text(8, (top + bottom) / 2, chart.y.title, FONT, upright=True),
        *(shape for series in chart.series for shape in _series(series, x, y)),
        *_rules(chart, x, top, bottom),
    ]
    return Drawing(chart.width, chart.height, [Group(shapes)], chart.title)


def _ranges(chart: Chart) -> Iterator[tuple[float, float]]:
    xs: list[ArrayLike] = [[value for value, _ in chart.rules]]
    ys: list[ArrayLike] = []
    for series in chart.series:
        xs.append(series.x)
        ys.append(series.y)
        (xs if series.kind == "whiskers" else ys).append(series.upper)
        if series.kind == "bars":
            xs += [np.add(series.x, side * series.bar_width / 2) for side in (-1, 1)]
    for axis, parts, share in ((chart.x, xs, 0.02), (chart.y, ys, 0.06)):
        values = np.concatenate([np.asarray(part, dtype=float) for part in parts])
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        pad = share * (high - low) or 0.5
        if axis.names:
            yield -0.5, len(axis.names) - 0.5
        elif axis.scale == "log":
            yield low / 1.3, high * 1.3
        elif axis.from_zero:
            yield 0, 1.06 * high or 1
        else:
            yield low - pad, high + pad


def _ticks(axis: Axis, low: float, high: float, most: int) -> list[tuple[float, str]]:
    return list(axis.named_ticks(most) if axis.names else _round_ticks(axis.scale, low, high, most))


@lru_cache(maxsize=64)
def _round_ticks(scale: str, low: float, high: float, most: int) -> list[tuple[float, str]]:
    from matplotlib import dates, ticker

    if scale == "date":
        locator = dates.AutoDateLocator(minticks=3, maxticks=most)
        first, last = (dates.num2date(day + dates.date2num(np.datetime64(0, "D"))) for day in (low, high))
        found = [day for day in locator.tick_values(first, last) if first <= dates.num2date(day) <= last]
        days = [dates.num2date(day).timestamp() / 86_400 for day in found]
        formatter = dates.ConciseDateFormatter(locator)
        labels = formatter.format_ticks(found)
        if formatter.get_offset() and not any(label.startswith(str(last.year)) for label in labels):
            labels[-1] += f" ({formatter.get_offset()})"
        return list(zip(days, labels, strict=True))
    if scale == "log":
        values = ticker.LogLocator(numticks=most, subs=(1,) if high > 50 * low else (1, 2, 5)).tick_values(low, high)
    else:
        values = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=scale == "count").tick_values(low, high)
    return [(value, f"{value + 0:.12g}".replace("-", "\N{MINUS SIGN}")) for value in values if low <= value <= high]


def _series(series: Series, x: Scale, y: Scale) -> Iterator[Shape]:
    points, colour = np.column_stack([x(series.x), y(series.y)]), series.colour
    thinned = spaced(len(points), MOST_POINTS)
    if series.kind == "line":
        yield Path(points[thinned], colour, width=1.1 if series.faint else 2, opacity=0.6 if series.faint else 1)
    elif series.kind == "band":
        upper = np.column_stack([points[:, 0], y(series.upper)])
        yield Path(np.vstack([points[thinned], upper[thinned][::-1]]), fill=colour, opacity=0.18)
    elif series.kind == "whiskers":
        for (start, level), end in zip(points, x(series.upper), strict=True):
            yield Path(np.array([(start, level), (end, level)]), colour, width=2, opacity=0.45)
    elif series.kind == "dots":
        size = 6 if series.faint else 8
        yield from (Box(at, level, size, size, colour, "#fff", 0.5, size / 2) for at, level in points)
    else:
        width, floor = float(x(series.bar_width) - x(0)), float(y(0))
        yield from (Box(at, (level + floor) / 2, width, abs(floor - level), colour) for at, level in points)


def rule_labels(places: Sequence[float], labels: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Which labels fit at these pixels, and on which of two rows."""
    free = [-np.inf, -np.inf]
    for index in np.argsort(places).tolist():
        half = text_width(labels[index], 10) / 2
        if rows := [row for row, start in enumerate(free) if places[index] - half >= start]:
            free[rows[0]] = places[index] + half + 2
            yield index, rows[0]


def _rules(chart: Chart, x: Scale, top: float, bottom: float) -> Iterator[Shape]:
    places, labels = x([value for value, _ in chart.rules]).tolist(), [label for _, label in chart.rules]
    yield from (Path(np.array([(at, top - 3), (at, bottom)]), PALETTE[1], width=1.2, dashes=(4, 3)) for at in places)
    middles = [min(at, chart.width - text_width(label, 10) / 2) for at, label in zip(places, labels, strict=True)]
    for index, row in rule_labels(middles, labels):
        yield Text(middles[index], top - 10 - 11 * row, labels[index], 10, colour=PALETTE[1])


def _legend(chart: Chart, left: float) -> Iterator[Shape]:
    """After the title, and on further lines if need be."""
    x, y = text_width(chart.title, 13) + 16, 9
    for series in chart.legend:
        width = text_width(series.label, FONT) + 24
        if x + width > chart.width:
            x, y = left, y + 15
        wide = series.kind in ("band", "whiskers")
        swatch = Path(
            np.array([(x, y), (x + 12, y)]), series.colour, width=8 if wide else 2, opacity=0.25 if wide else 1
        )
        solid = Box(x + 8, y, 8, 8, series.colour, radius=4 if series.kind == "dots" else 0)
        yield solid if series.kind in ("dots", "bars") else swatch
        yield Text(x + 16, y, series.label, FONT, "start", MUTED)
        x += width


def _segment(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> Path:
    return Path(np.array([(x1, y1), (x2, y2)]), colour, width=width)
