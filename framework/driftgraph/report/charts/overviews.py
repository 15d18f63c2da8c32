"""All the changing mechanisms in one picture and on one scale: when they differ from usual, and in which domains."""

from __future__ import annotations

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftgraph.data import Label
from driftgraph.findings import DrivingForce, Findings
from driftgraph.findings.shifts import Change
from driftgraph.numerics.arrays import Floats
from driftgraph.report.charts.chart import NARROW, WIDE, Axis, Cells, Chart, Series, time_axis
from driftgraph.report.charts.drawing import text_width
from driftgraph.report.charts.forces import over_time
from driftgraph.report.page.rendering import INK
from driftgraph.report.text.shifts import busiest_period, strongest_changes
from driftgraph.report.text.wording import amount, labels, most_changing_first

MOST_NAMED_ROWS = 80  # past this, the rows of the picture over time get thinner and only some have a name
MOST_TALL_ROWS = 12  # up to this, they have room for text
COLUMNS = 240  # of that picture
MOST_MECHANISMS, MOST_DOMAINS = 20, 12  # of the grid of domains
OUTLYING = 4  # times the median strength
GAP = 6  # pixels between the texts of two cells
BESIDE = 80  # pixels for the colour bar and the gaps


class Cell(NamedTuple):
    strength: float
    text: str


NOTHING = Cell(0, "")


def overview_charts(findings: Findings, width: float = WIDE) -> dict[str, Chart]:
    """By name: `when` over time, and `where` across domains, with `where-2` if it is cut. A panel may have both."""
    charts = {"when": when_chart(findings, width)}
    charts |= {
        f"where-{part + 1}" if part else "where": each for part, each in enumerate(where_charts(findings, width))
    }
    return {name: chart for name, chart in charts.items() if chart}


def when_chart(findings: Findings, width: float = WIDE) -> Chart | None:
    """A row has its mechanism's dated changes or, if it has none, its force. The busiest period is framed."""
    names = [name for name in findings.changing if "time" in findings.changes_with.get(name, ["time"])]
    names = most_changing_first(findings, names)
    forces = {name: findings.driving_forces[name] for name in names if name in findings.driving_forces}
    contexts = [each.context for name in names for each in findings.courses.get(name, ()) if each.context]
    contexts += [force.context for force in forces.values()]
    if not (times := next((context for context in contexts if over_time(findings, context)), None)):
        return None
    first, last, period = min(times), max(times), busiest_period(findings)
    dated = [c for c in strongest_changes(findings) if c.domain is None and c.variable in names]
    stretches = [(first if c.start is None else c.start, last if c.end is None else c.end) for c in dated]
    jumps = [(names.index(name), time) for name, force in forces.items() for time in force.change_points]
    used = {first, last, *(time for _, time in jumps), *((period.start, period.end) if period else ())}
    known = list(used.union(*stretches, *(force.context for force in forces.values())))
    axis, places, _ = time_axis(findings, known)
    place, extent = dict(zip(known, places.tolist(), strict=True)), (places.min(), places.max())
    if extent[0] == extent[1]:
        return None
    columns, row_names = np.linspace(*extent, COLUMNS), labels(names, 24 if width > NARROW else 12)
    values, texts = np.zeros((len(names), COLUMNS)), []
    room = (width - BESIDE - max(text_width(name, 11) for name in row_names)) / COLUMNS
    for change, (start, end) in zip(dated, stretches, strict=True):
        row, (left, right) = names.index(change.variable), np.searchsorted(columns, (place[start], place[end]))
        cells, text = values[row, left : right + 1], _in_brief(change)
        if len(names) <= MOST_TALL_ROWS and not cells.any() and text_width(text, 11) + GAP < room * len(cells):
            texts.append((row, (place[start] + place[end]) / 2, text, _signed(change)))
        cells[cells == 0] = _signed(change)  # a stronger one keeps its place
    for name, force in forces.items():
        if not values[row := names.index(name)].any():
            means = pd.Series(_distances(findings, name, force)).groupby([place[t] for t in force.context]).mean()
            values[row] = np.interp(columns, means.index, means)
    rows, tall = [row for row, _ in jumps], len(names) <= MOST_TALL_ROWS
    dots = Series("dots", [place[time] for _, time in jumps], rows, (), INK, "a jump", faint=not tall)
    return Chart(
        "When each mechanism differs from usual",
        axis,
        Axis(names=row_names),
        [dots] * bool(jumps) + [Series("line", (), (), (), INK, "the busiest time")] * bool(period),
        width=width,
        height=max((24 if tall else 13) * min(len(names), MOST_NAMED_ROWS), 64),
        spans=[(place[period.start], place[period.end])] if period else [],
        cells=Cells(
            values,
            extent,
            texts,
            _darkest(np.array([change.strength for change in dated] or np.abs(values).max(axis=1))),
        ),
    )


def where_charts(findings: Findings, width: float = WIDE) -> list[Chart]:
    """Mechanisms by domain, the strongest first in both directions. A grid too wide for its numbers is cut in parts."""
    changes = reversed(strongest_changes(findings))  # so that each cell is left with its strongest
    found = {(c.variable, c.domain): Cell(_signed(c), _in_brief(c)) for c in changes if c.domain is not None}
    every: list[Label] = []  # in which nothing changed, too
    if findings.context and findings.context.kind == "domain":
        located = {name for name, _ in found}
        for name, force in findings.driving_forces.items():
            every = force.context
            if name not in located:
                distances = _distances(findings, name, force).tolist()
                found |= {(name, domain): Cell(size, "") for domain, size in zip(every, distances, strict=True)}
    if not (ranked := sorted(found, key=lambda key: -abs(found[key].strength))):
        return []
    names = list(dict.fromkeys(name for name, _ in ranked))
    domains = list(dict.fromkeys([*(domain for _, domain in ranked), *every]))
    whole = len(names) <= MOST_MECHANISMS and len(domains) <= MOST_DOMAINS
    names, domains = names[:MOST_MECHANISMS], domains[:MOST_DOMAINS]
    row_names, column_names = labels(names, 24 if width > NARROW else 12), labels(domains, 18)
    beside = max(text_width(name, 11) for name in row_names) + BESIDE
    widest = max(text_width(cell.text, 11) for cell in found.values()) + GAP
    parts = ceil(len(domains) / max((width - beside) // widest, 1))
    strengths = np.array([[found.get((name, domain), NOTHING).strength for domain in domains] for name in names])
    charts: list[Chart] = []
    for part in np.array_split(np.arange(len(domains)), parts):
        texts = [
            (row, column, cell.text, cell.strength)
            for row, name in enumerate(names)
            for column, place in enumerate(part)
            if (cell := found.get((name, domains[place]), NOTHING)).text
        ]
        title = "Where each mechanism differs" + (" from usual" if whole else " most")
        chart = Chart(
            "The same, in further domains" if charts else title,
            Axis(names=[column_names[place] for place in part]),
            Axis(names=row_names),
            [],
            width=min(width, max(beside + 90 * len(part), NARROW)),
            height=max(24 * len(names), 64),
            cells=Cells(strengths[:, part], (-0.5, len(part) - 0.5), texts, _darkest(strengths)),
        )
        charts.append(chart)
    return charts


def _darkest(strengths: Floats) -> float:
    """Where the scale of shades ends. Outliers lie beyond it, or they would leave all the rest white."""
    sizes = np.unique(np.abs(strengths[strengths != 0]))
    return float(min(sizes[-1], OUTLYING * sizes[(len(sizes) - 1) // 2])) if len(sizes) else 1.0


def _distances(findings: Findings, name: str, force: DrivingForce) -> Floats:
    """How far a force is from its median. It has no scale of its own, so the farthest gets the strength of its test."""
    count = min(len(force.components), len(force.explained))
    components, test = np.array(force.components[:count]), findings.change_tests.get(name)
    distances = np.sqrt(force.explained[:count] @ (components - np.median(components, axis=1, keepdims=True)) ** 2)
    weakest = min((change.strength for change in findings.changes), default=1)
    scaled: Floats = distances / (distances.max() or 1) * ((test and test.strength) or weakest)
    return scaled


def _signed(change: Change) -> float:
    """Negative where the mechanism is lower or calmer than usual."""
    return -change.strength if change.size < (change.aspect == "spread") else change.strength


def _in_brief(change: Change) -> str:
    briefs = {
        "level": amount(change.size, signed=True),
        "spread": f"\N{MULTIPLICATION SIGN}{amount(change.size, digits=2)}",
    }
    return briefs.get(change.aspect, "slope" if change.aspect == "gain" else "shape")
