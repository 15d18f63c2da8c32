"""The figures of a comparison: means with their intervals, and a study's quantile plots. Each variant has one look."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from scipy.special import betaincinv

from driftgraph.compare.outline import Measure
from driftgraph.compare.tables import ComparisonTables
from driftgraph.errors import SpecError
from driftgraph.report.charts.fonts import as_plain_text
from driftgraph.report.page.rendering import INK, MUTED, PALETTE, RULE
from driftgraph.report.text.wording import shortened

MOST_VARIANTS, MOST_DATASETS, MOST_PANELS = 16, 40, 24
ALONE, BESIDE = 4.6, 2.9  # a panel's width in inches
MOST_BESIDE = 3
SMALLEST_PLOT = 1.0, 0.6  # inches
MARKERS, DASHES = "osD^v", ("-", "--", "-.", ":")  # so that print in grey keeps the variants apart
DODGE = 0.012  # of the axis, between variants on a curve, whose intervals would hide each other
FONT = 9

Size = tuple[float, float]  # width and height, in inches
Looks = dict[str, dict[str, Any]]  # by variant


class Panel(NamedTuple):
    family: str
    title: str
    caption: str  # which data sets it shows
    variants: set[str]
    draw: Callable[[Axes, Looks], None]
    height: float = 2.1  # of its plot, in inches
    labels: float = 0.5  # the inches that its left axis needs


def metric_panels(outcome: ComparisonTables, metric: str) -> list[Panel]:
    """Curves along a grid's longest axis of numbers, and dots for the rest. None where they could not be told apart."""
    outline, measure = outcome.outline, outcome.outline.measures[metric]
    rows = outcome.summary[(outcome.summary["metric"] == metric) & (outcome.summary["runs"] > 0)]
    if len(outline.variants) > MOST_VARIANTS:
        return []
    panels, rest = [], dict[str, list[str]]()
    families: dict[str, list[str]] = {}
    for name in rows["dataset"].unique():
        families.setdefault(outline.datasets[name].family, []).append(name)
    for family, names in families.items():
        grid = pd.DataFrame([outline.datasets[name].axes for name in names], index=names)
        lengths = grid.select_dtypes("number").dropna(axis=1).nunique()
        if not (lengths >= 3).any():
            rest.setdefault(family if outline.kind == "study" else "", []).extend(names)
            continue
        axis = str(lengths.idxmax())
        others = {n: ", ".join(f"{k} = {v}" for k, v in outline.datasets[n].axes.items() if k != axis) for n in names}
        for setting, places in grid[axis].groupby(others, sort=False):
            part = rows[rows["dataset"].isin(places.index)]
            draw = partial(_curves, part.assign(place=part["dataset"].map(places)), measure, axis)
            caption = ", ".join(filter(None, [family, setting]))
            panels.append(Panel(family, measure.title, caption, set(part["variant"]), draw))
    for family, own in rest.items():
        if len(own) <= MOST_DATASETS:
            part, labels = rows[rows["dataset"].isin(own)], [_label(name.removeprefix(family) or name) for name in own]
            height = len(own) * max(0.13 * part["variant"].nunique() + 0.16, 0.45) + 0.1
            width = 0.15 + 0.078 * max(len(line) for label in labels for line in label.splitlines())
            draw = partial(_dots, part, measure, dict(zip(own, labels, strict=True)))
            panels.append(Panel(family, measure.title, family, set(part["variant"]), draw, height, width))
    return panels if len(panels) <= MOST_PANELS else []


def quantile_panels(outcome: ComparisonTables) -> list[Panel]:
    """For each data set of a study that has true nulls."""
    if outcome.outline.kind != "study" or len(outcome.outline.variants) > MOST_VARIANTS:
        return []
    nulls = outcome.runs[outcome.runs["independent"] == 1].dropna(subset="p_value")
    return [
        Panel(
            outcome.outline.datasets[name].family,
            "",
            name,
            set(rows["variant"]),
            partial(_quantiles, rows),
            labels=0.75,
        )
        for name, rows in nulls.groupby("dataset", sort=False)
    ][:MOST_DATASETS]


def paper_figures(
    outcome: ComparisonTables, metrics: Sequence[str] = (), size: Size | None = None
) -> Iterator[tuple[str, Figure]]:
    """Each with a name for its file. A study's level and power stand side by side, for each family of data sets."""
    groups: dict[str, list[Panel]] = {}
    if outcome.outline.kind == "study" and not metrics:
        for name, panels in (
            ("level-and-power", [*metric_panels(outcome, "level"), *metric_panels(outcome, "power")]),
            ("adjusted-power", metric_panels(outcome, "adjusted_power") if "adjusted_power" in outcome.runs else []),
            ("quantiles", quantile_panels(outcome)),
            ("seconds", metric_panels(outcome, "seconds")),
        ):
            for panel in panels:
                groups.setdefault(f"{name} {panel.family}", []).append(panel)
    else:
        groups = {
            name: panels for name in metrics or outcome.outline.measures if (panels := metric_panels(outcome, name))
        }
    taken: set[str] = set()
    for name, panels in groups.items():
        stem = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-") or "figure"
        stem = f"{stem}-{len(taken) + 1}" if stem in taken else stem
        taken.add(stem)
        yield stem, figure_of(panels, outcome, size=size)


def figure_of(panels: list[Panel], outcome: ComparisonTables, titled: bool = True, size: Size | None = None) -> Figure:
    """Placed by hand: an automatic layout would draw each of some twenty figures twice."""
    shown = set().union(*(panel.variants for panel in panels))
    looks: Looks = {
        name: {"color": colour, "marker": marker, "markersize": 4.5, "linestyle": dashes, "linewidth": 1.2}
        for name, colour, marker, dashes in zip(outcome.outline.variants, cycle(PALETTE), cycle(MARKERS), cycle(DASHES))
        if name in shown
    }
    across = 2 if len(panels) == 4 else min(len(panels), MOST_BESIDE)
    left, plot = max(panel.labels for panel in panels), max(panel.height for panel in panels)
    cell_width = ALONE if across == 1 else BESIDE + left - 0.5
    if size:  # the text keeps its size, and the plots give way
        across = max(min(across, int(size[0] / (left + 0.25 + SMALLEST_PLOT[0]))), 1)
        cell_width = size[0] / across
    width, down, margins = across * cell_width, -(-len(panels) // across), 0.5 + 0.4 * titled
    labels = [shortened(name, 54) for name in looks]
    columns = max(1, min(len(labels), int(width / 0.075) // (max(map(len, labels)) + 7)))
    top = 0.12 + 0.2 * -(-len(labels) // columns)
    if size:
        plot = (size[1] - top) / down - margins
        least = left + 0.25 + SMALLEST_PLOT[0], top + down * (margins + SMALLEST_PLOT[1])
        if size[0] < least[0] or size[1] < least[1]:
            raise SpecError(
                f"size: {panels[0].title or 'a figure'} needs at least {least[0] + 0.05:.1f} by {least[1] + 0.05:.1f} "
                "inches. Make it larger, or select fewer variants or data sets, or give them shorter labels."
            )
    cell_height = plot + margins
    height = down * cell_height + top
    figure = Figure(figsize=(width, height))
    for place, panel in enumerate(panels):
        x, y = place % across * cell_width + left, height - top - (place // across + 1) * cell_height + 0.5
        axes = figure.add_axes((x / width, y / height, (cell_width - left - 0.25) / width, plot / height))
        axes.set_axisbelow(True)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelsize=FONT, labelcolor=INK)
        panel.draw(axes, {name: look for name, look in looks.items() if name in panel.variants})
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
        if titled:
            lines = textwrap.wrap(
                shortened(": ".join(filter(None, [panel.title, panel.caption])), 70),
                min(int((cell_width - left) / 0.07), 36),
            )
            axes.set_title("\n".join(lines), fontsize=FONT, color=INK, loc="left", parse_math=False)
    handles = [Line2D([], [], **look) for look in looks.values()]
    legend = figure.legend(handles, [" "] * len(labels), loc="upper left", ncols=columns, frameon=False, fontsize=FONT)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=INK)
    as_plain_text((text for text in figure.findobj(Text) if "\n" not in text.get_text() and text.get_text()), titled)
    return figure


def _curves(rows: pd.DataFrame, measure: Measure, axis: str, axes: Axes, looks: Looks) -> None:
    rows, ticks = rows.sort_values("place"), sorted(set(rows["place"]))
    if ticks[0] > 0 and ticks[-1] >= 8 * ticks[0]:
        axes.set_xscale("log")
    scale = axes.xaxis.get_transform()
    left, right = scale.transform([ticks[0], ticks[-1]])
    for slot, (name, look) in enumerate(looks.items()):
        own, shift = rows[rows["variant"] == name], (slot - (len(looks) - 1) / 2) * DODGE * (right - left)
        along = scale.inverted().transform(scale.transform(own["place"].to_numpy(dtype=float)) + shift)
        axes.errorbar(along, own["mean"], yerr=_reach(own), **look)
    ticks = ticks[:: -(-len(ticks) // 6)]
    axes.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
    axes.set_xlabel(axis, color=MUTED, fontsize=FONT)
    _scale(axes, "y", measure, rows)


def _dots(rows: pd.DataFrame, measure: Measure, labels: dict[str, str], axes: Axes, looks: Looks) -> None:
    datasets = list(labels)
    for slot, (name, look) in enumerate(looks.items()):
        own = rows[rows["variant"] == name]
        heights = own["dataset"].map(datasets.index) + (slot + 1) / (len(looks) + 1) - 0.5
        axes.errorbar(own["mean"], heights, xerr=_reach(own), **look).lines[0].set_linestyle("none")
    for band in range(0, len(datasets), 2):
        axes.axhspan(band - 0.5, band + 0.5, color=RULE, alpha=0.3, linewidth=0)
    axes.set_yticks(range(len(datasets)), labels.values(), parse_math=False)
    axes.set_ylim(len(datasets) - 0.5, -0.5)
    _scale(axes, "x", measure, rows)


def _quantiles(rows: pd.DataFrame, axes: Axes, looks: Looks) -> None:
    """On log scales, since the small p-values decide. The band holds each of a uniform sample's in 95% of samples."""
    count = int(rows.groupby("variant").size().max())
    ranks, floor = np.unique(np.geomspace(1, count, 200).round()), 0.01 / count
    low, high = (betaincinv(ranks, count + 1 - ranks, level) for level in (0.025, 0.975))
    axes.fill_between(ranks / (count + 1), low, high, color=RULE, linewidth=0)
    axes.plot([floor, 1], [floor, 1], color=MUTED, linewidth=0.8)
    for name, look in looks.items():
        p_values = np.sort(rows.loc[rows["variant"] == name, "p_value"].to_numpy())
        own = np.unique(np.geomspace(1, len(p_values), 200).round()).astype(int)
        axes.plot(own / (len(p_values) + 1), p_values[own - 1].clip(floor), markevery=0.2, **look)
    axes.set(xscale="log", yscale="log", xlim=(0.7 / (count + 1), 1.1), ylim=(0.7 * floor, 1.3))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_xlabel("uniform quantile", color=MUTED, fontsize=FONT)
    axes.set_ylabel("p-value of a true null", color=MUTED, fontsize=FONT, labelpad=3)


def _label(name: str) -> str:
    return "\n".join(textwrap.wrap(shortened(name.strip(), 56), 22, break_on_hyphens=False)) or " "


def _reach(rows: pd.DataFrame) -> np.ndarray:
    return np.nan_to_num([rows["mean"] - rows["low"], rows["high"] - rows["mean"]]).clip(0)


def _scale(axes: Axes, along: str, measure: Measure, rows: pd.DataFrame) -> None:
    axis, means = getattr(axes, f"{along}axis"), rows["mean"]
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    if measure.scale == "cost" and means.max() > 5 * means.min():
        axes.set(**{f"{along}scale": "log", f"{along}lim": (means.min() / 1.6, means.max() * 1.6)})
        axis.set_major_locator(LogLocator(subs=(1, 3) if means.max() < 300 * means.min() else (1,)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    else:
        bottom, top = min(rows["low"].fillna(means).min(), 0), max(rows["high"].fillna(means).max(), 0)
        if measure.limit is not None:
            top = max(top, 3 * measure.limit)
            (axes.axhline if along == "y" else axes.axvline)(measure.limit, color=INK, linewidth=0.8, linestyle=":")
        elif measure.scale in ("share", "event") or top == bottom:
            top = 1
        axes.set(**{f"{along}lim": (bottom - 0.03 * (top - bottom), top + 0.03 * (top - bottom))})
        axis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5)))
    axis.grid(color=RULE, linewidth=0.6)
