"""The chart of an incident's root causes."""

from __future__ import annotations

import numpy as np

from driftgraph.findings import Findings
from driftgraph.report.charts.chart import NARROW, Axis, Chart, Series
from driftgraph.report.charts.forces import FAINT
from driftgraph.report.page.rendering import INK, PALETTE
from driftgraph.report.text.incidents import outcome_name
from driftgraph.report.text.wording import labels, shortened

MOST_CAUSES = 10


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
