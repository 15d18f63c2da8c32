"""The chart of an incident's root causes, and those of checked rows."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Context
from driftgraph.findings import Findings
from driftgraph.report.charts.chart import NARROW, WIDE, Axis, Chart, Series, spaced, time_axis
from driftgraph.report.charts.forces import FAINT
from driftgraph.report.page.rendering import INK, PALETTE
from driftgraph.report.text.incidents import outcome_name
from driftgraph.report.text.wording import labels, shortened
from driftgraph.stages.checking.alarms import Band

MOST_CAUSES = 10
MOST_POINTS = 1000


def root_cause_chart(findings: Findings, width: float = NARROW) -> Chart:
    """Each mechanism's share of the outcome's shift or, without an outcome, its score."""
    causes = findings.root_causes[:MOST_CAUSES]
    shares = any(cause.share is not None for cause in causes)
    sizes = np.array([(cause.share or 0) if shares else cause.score for cause in causes])
    rows, changed = np.arange(len(causes)), np.array([cause.changed for cause in causes])
    looks = ((changed, PALETTE[1], "changed"), (~changed, FAINT[0], "not found to change"))
    series = [
        Series("beams", sizes[kept], rows[kept], (), colour, label)
        for kept, colour, label in looks
        if sizes[kept].any()
    ]
    bounds = [(cause.low, row, cause.high) for row, cause in enumerate(causes) if cause.low != cause.high]
    if shares and bounds:
        low, places, high = np.array(bounds, dtype=float).T
        series.append(Series("whiskers", low, places, high, INK, "95% interval"))
    outcome = shortened(outcome_name(findings), 24)
    title = f"Shares of the shift in {outcome}" if shares else "How far each mechanism is from usual"
    x, y = Axis(scale="percent") if shares else Axis("score"), Axis(names=labels((c.variable for c in causes), 20))
    return Chart(title, x, y, series, width=width, height=max(20 * len(causes), 60))


def band_chart(findings: Findings, band: Band, context: Context) -> Chart:
    """A variable in new rows, against what its causes make usual. A long series keeps the first row of each alarm."""
    begins = np.flatnonzero(band.alarm & np.diff(band.alarm, prepend=False))[:MOST_POINTS]
    some = np.union1d(spaced(len(band.alarm), MOST_POINTS), begins)
    axis, places = Axis("row", "count"), some.astype(float)
    if findings.context and findings.context.kind != "domain":
        axis, places, _ = time_axis(findings, context.times(context.stamp[band.rows][some]))
    (actual, low, high), alarm = band.values[:, some], band.alarm[some]
    series = [
        Series("band", places, low, high, FAINT[0], "usual, given its causes"),
        Series("line" if len(some) > 1 else "dots", places, actual, label="as recorded"),
    ]
    if alarm.any():
        series.append(Series("dots", places[alarm], actual[alarm], colour=PALETTE[1], label="alarm"))
    title = band.variable if band.category is None else f"{band.variable} = {band.category}"
    domain = context.domains[context.domain[band.rows.start]]
    return Chart(shortened(title if domain == "" else f"{title} in {domain}", 80), axis, Axis(), series, width=WIDE)
