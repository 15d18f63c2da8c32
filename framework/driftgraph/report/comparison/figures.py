"""One figure for each metric of a comparison: means with their intervals, a colour for each variant."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from driftgraph.compare.metrics import Metric
from driftgraph.compare.plan import Plan
from driftgraph.report.page.rendering import INK, MUTED, PALETTE, RULE
from driftgraph.report.text.wording import shortened

MOST_VARIANTS, MOST_DATASETS = 16, 40
WIDTH = 5.6  # inches
MARKERS = "osD^v"
DODGE = 0.012  # of the axis, between variants on a curve, whose intervals would hide each other

Sweep = tuple[str, dict[str, float]]  # an axis of a grid, and each data set's place on it


def metric_figures(rows: pd.DataFrame, metric: Metric, plan: Plan) -> list[tuple[str, Figure]]:
    """Captions and figures, from one metric's rows of the summary. None where there is too much to tell apart."""
    variants = list(dict.fromkeys(run.variant.name for run in plan.runs))
    if len(variants) > MOST_VARIANTS or rows["dataset"].nunique() > MOST_DATASETS:
        return []
    if not (sweeps := _sweeps(plan)):
        return [("", _figure(rows, metric, variants, None))]
    parts = {family: rows[rows["dataset"].isin(places)] for family, (_, places) in sweeps.items()}
    return [(family, _figure(part, metric, variants, sweeps[family])) for family, part in parts.items() if len(part)]


def _figure(rows: pd.DataFrame, metric: Metric, variants: list[str], sweep: Sweep | None) -> Figure:
    datasets = list(rows["dataset"].unique())
    looks = {
        name: {"color": colour, "marker": marker, "markersize": 4.5, "elinewidth": 1.2}
        for name, colour, marker in zip(variants, cycle(PALETTE), cycle(MARKERS))
        if name in set(rows["variant"])
    }
    plot_height = 2.3 if sweep else len(datasets) * (0.13 * len(looks) + 0.16) + 0.1
    labels = [shortened(name, 60) for name in looks]
    columns = max(1, min(len(labels), 60 // (max(map(len, labels)) + 5)))
    top, bottom = 0.15 + 0.19 * -(-len(labels) // columns), 0.48 if sweep else 0.3
    height = plot_height + top + bottom
    names = [shortened(name, 36) for name in datasets]
    left = 0.55 if sweep else 0.2 + 0.066 * max(map(len, names))
    # Placed by hand: an automatic layout would draw each of some twenty figures twice.
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((left / WIDTH, bottom / height, 1 - (left + 0.2) / WIDTH, plot_height / height))
    handles = _curves(axes, rows, looks, *sweep) if sweep else _dots(axes, rows, looks, datasets, names)
    _scale(axes, "y" if sweep else "x", metric, rows)
    legend = figure.legend(handles, labels, loc="upper left", ncols=columns, frameon=False, fontsize=8.5, borderpad=0)
    for text in legend.get_texts():
        text.set(parse_math=False, color=INK)
    return figure


def _sweeps(plan: Plan) -> dict[str, Sweep]:
    """By family, if each family of data sets is one grid of three numbers or more."""
    sweeps: dict[str, Sweep] = {}
    for point in (run.dataset for run in plan.runs):
        axis, place = next(iter(point.axes.items()), ("", None))
        family_axis, places = sweeps.setdefault(point.family, (axis, {}))
        if len(point.axes) != 1 or axis != family_axis or not isinstance(place, int | float):
            return {}
        places[point.name] = place
    return sweeps if all(len(places) >= 3 for _, places in sweeps.values()) else {}


def _curves(axes: Axes, rows: pd.DataFrame, looks: dict[str, Any], axis: str, places: dict[str, float]) -> list[Any]:
    handles, rows = [], rows.assign(place=rows["dataset"].map(places)).sort_values("place")
    ticks = sorted(places.values())
    if ticks[0] > 0 and ticks[-1] >= 8 * ticks[0]:
        axes.set_xscale("log")
    scale = axes.xaxis.get_transform()
    left, right = scale.transform([ticks[0], ticks[-1]])
    for slot, (name, look) in enumerate(looks.items()):
        own, shift = rows[rows["variant"] == name], (slot - (len(looks) - 1) / 2) * DODGE * (right - left)
        along = scale.inverted().transform(scale.transform(own["place"].to_numpy(dtype=float)) + shift)
        handles.append(axes.errorbar(along, own["mean"], yerr=_reach(own), linewidth=1.2, **look))
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set_xlabel(axis, color=MUTED, fontsize=9)
    return handles


def _dots(axes: Axes, rows: pd.DataFrame, looks: dict[str, Any], datasets: list[str], names: list[str]) -> list[Any]:
    handles = []
    for slot, (name, look) in enumerate(looks.items()):
        own = rows[rows["variant"] == name]
        heights = own["dataset"].map(datasets.index) + (slot + 1) / (len(looks) + 1) - 0.5
        handles.append(axes.errorbar(own["mean"], heights, xerr=_reach(own), linestyle="none", **look))
    for band in range(0, len(datasets), 2):
        axes.axhspan(band - 0.5, band + 0.5, color=RULE, alpha=0.3, linewidth=0)
    axes.set_yticks(range(len(datasets)), names, parse_math=False)
    axes.set_ylim(len(datasets) - 0.5, -0.5)
    return handles


def _reach(rows: pd.DataFrame) -> np.ndarray:
    return np.nan_to_num([rows["mean"] - rows["low"], rows["high"] - rows["mean"]]).clip(0)


def _scale(axes: Axes, along: str, metric: Metric, rows: pd.DataFrame) -> None:
    axis, means = getattr(axes, f"{along}axis"), rows["mean"]
    if metric.scale == "cost" and means.max() > 5 * means.min():
        axes.set(**{f"{along}scale": "log", f"{along}lim": (means.min() / 1.6, means.max() * 1.6)})
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    else:
        top = 1 if metric.scale in ("share", "event") else max(rows["high"].fillna(means).max(), 1e-3)
        axes.set(**{f"{along}lim": (-0.03 * top, 1.03 * top)})
    for each in (axes.xaxis, axes.yaxis):
        each.set_minor_locator(NullLocator())
    axis.grid(color=RULE, linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=8.5, labelcolor=INK)
