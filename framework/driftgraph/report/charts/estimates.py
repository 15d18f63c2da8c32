"""An estimated conditional, in words and as charts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from driftgraph.findings.estimates import (
    CONFIDENCE,
    Cell,
    Estimate,
    Estimated,
    HistogramEstimate,
    LinearEstimate,
    Unknown,
    read_estimate,
)
from driftgraph.report.charts.chart import Axis, Chart, Series, spaced
from driftgraph.report.charts.forces import module_name
from driftgraph.report.page.rendering import PALETTE
from driftgraph.report.text.wording import counted, shortened

MOST_CURVES = 5
MOST_NUMBERED_BARS = 20
MOST_CHARTS = 4  # for one variable: its strongest parents
RAMP = ("#313695", "#4393c3", "#8a96a3", "#f28e2b", "#b2182b")  # a parent's levels, from low to high


def readable(estimate: Mapping[str, Any]) -> Estimate:
    """A plugin's algorithm may give estimates of its own form."""
    try:
        return read_estimate(estimate)
    except (KeyError, ValueError):
        return Unknown(reason="Its estimate has a form of the algorithm's own, which is in the result's `estimates`.")


def describe_estimate(name: str, estimate: Mapping[str, Any]) -> tuple[str, list[str]]:
    """A heading and its sentences."""
    model = readable(estimate)
    if isinstance(model, Unknown):
        return f"The conditional of {name} is unknown", [model.reason]
    if isinstance(model, LinearEstimate):
        intercept = model.intercept if abs(model.intercept) > 1e-9 * model.noise else 0  # rounding error
        terms = "".join(
            f" {'-' if slope < 0 else '+'} {abs(slope):.3g} * {parent}" for parent, slope in model.strength.items()
        )
        first, measure = (
            f"{name} = {intercept:.3g}{terms} + noise of standard deviation {model.noise:.3g}.",
            "Coefficient",
        )
    else:
        cells = f" in {counted(len(model.cells), 'well-filled cell')} of its parents" if model.parents else ""
        first, measure = (
            f"A histogram of {counted(len(model.axis.labels), 'level')}{cells}.",
            "Largest L1 effect (0 to 2)",
        )
    strengths = [
        f"{measure} of {parent}: {model.strength[parent]:.3g} ({CONFIDENCE:.0%} interval {low:.3g} to {high:.3g})."
        for parent, (low, high) in model.intervals.items()
    ]
    return f"{module_name(name, model.parents)}, from {counted(model.rows, 'row')}", [first, *strengths]


def estimate_charts(name: str, estimate: Mapping[str, Any]) -> list[Chart]:
    """What setting each parent does to the variable, with the others held fixed. None for an unknown estimate."""
    model = readable(estimate)
    if isinstance(model, Unknown):
        return []
    if not model.parents:
        return [_marginal(name, model)]
    parents = sorted(model.parents, key=lambda parent: -_effect(model, parent))[:MOST_CHARTS]
    if isinstance(model, LinearEstimate):
        return [_line(name, model, parent) for parent in parents]
    return [_curves(name, model, model.parents.index(parent)) for parent in parents if model.cells]


def _effect(model: LinearEstimate | HistogramEstimate, parent: str) -> float:
    span = float(np.ptp(model.ranges[parent])) if isinstance(model, LinearEstimate) else 1
    return abs(model.strength.get(parent, 0)) * span


def _against(name: str, parent: str, model: Estimated) -> str:
    return module_name(name, [parent, "…"] if len(model.parents) > 1 else [parent])


def _marginal(name: str, model: LinearEstimate | HistogramEstimate) -> Chart:
    if isinstance(model, HistogramEstimate):
        return _histograms(module_name(name, []), model, [(cell, PALETTE[0], "") for cell in model.cells])
    z = np.linspace(-3.5, 3.5, 71)
    density = Series(
        "line", model.intercept + model.noise * z, np.exp(-(z**2) / 2) / (model.noise or 1) / np.sqrt(2 * np.pi)
    )
    return Chart(module_name(name, []), Axis(shortened(name, 40)), Axis("density", from_zero=True), [density])


def _line(name: str, model: LinearEstimate, parent: str) -> Chart:
    others = sum(model.strength[other] * np.mean(model.ranges[other]) for other in model.parents if other != parent)
    x = np.array(model.ranges[parent])
    mean, spread = model.intercept + others + model.strength[parent] * x, 1.96 * model.noise
    series = [
        Series("line", x, mean, label="mean"),
        Series("band", x, mean - spread, mean + spread, label="95% of values"),
    ]
    held = ", others at mid-range" if len(model.parents) > 1 else ""
    return Chart(_against(name, parent, model), Axis(shortened(parent, 24) + held), Axis(shortened(name, 24)), series)


def _curves(name: str, model: HistogramEstimate, parent: int) -> Chart:
    """The other parents are held at middling levels, among those where this one has the most well-filled cells."""
    slices: dict[tuple[int, ...], list[Cell]] = {}
    for cell in sorted(model.cells, key=lambda cell: cell.levels[parent]):
        slices.setdefault((*cell.levels[:parent], *cell.levels[parent + 1 :]), []).append(cell)
    most = max(map(len, slices.values()))
    fullest = [cells for _, cells in sorted(slices.items()) if len(cells) == most]
    cells = fullest[len(fullest) // 2]
    count, axes = min(len(cells), MOST_CURVES), model.parent_axes
    chosen = zip(spaced(len(cells), count), spaced(len(RAMP), count), strict=True)
    of, levels = shortened(axes[parent].name, 14), axes[parent].labels
    curves = [(cells[k], RAMP[shade], f"{of}: {shortened(levels[cells[k].levels[parent]], 22)}") for k, shade in chosen]
    held = [
        f"{axis.name} = {axis.labels[level]}"
        for axis, level in zip(axes, cells[0].levels, strict=True)
        if axis is not axes[parent]
    ]
    return _histograms(_against(name, axes[parent].name, model), model, curves, ", ".join(held))


def _histograms(title: str, model: HistogramEstimate, curves: list[tuple[Cell, str, str]], held: str = "") -> Chart:
    caption = shortened(model.axis.name, 20) + (f", at {shortened(held, 26)}" if held else "")
    borders, series = np.array(model.axis.edges), []
    for index, (cell, colour, label) in enumerate(curves):
        if len(borders):  # bins differ in width, so their heights are densities
            widths = np.diff(borders)
            density = np.divide(cell.probabilities, widths, out=np.zeros_like(widths), where=widths > 0)
            series.append(Series("line", borders.repeat(2)[1:-1], density.repeat(2), (), colour, label))
        else:
            fit = len(cell.probabilities) * len(curves) <= MOST_NUMBERED_BARS
            places = np.arange(len(cell.probabilities)) + 0.75 * (index - (len(curves) - 1) / 2) / len(curves)
            series.append(
                Series("bars", places, cell.probabilities, (), colour, label, beside=len(curves), numbered=fit)
            )
    names = () if len(borders) else [shortened(label, 14) for label in model.axis.labels]
    y = Axis("density" if len(borders) else "probability", from_zero=True)
    return Chart(title, Axis(caption, names=names), y, series)
