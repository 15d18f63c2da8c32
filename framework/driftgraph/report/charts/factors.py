"""Charts of a hidden factor."""

from __future__ import annotations

import numpy as np

from driftgraph.findings import Findings
from driftgraph.report.charts.chart import Axis, Chart, Series, time_axis
from driftgraph.report.charts.forces import named_domains, over_time, rows_height
from driftgraph.report.text.shifts import factor_name
from driftgraph.report.text.wording import labels

MOST_LOADINGS = 15


def factor_charts(findings: Findings, index: int) -> list[Chart]:
    """Its course over the context, if it has one, and its largest loadings."""
    factor, name = findings.hidden_factors[index], factor_name(findings, index)
    names = sorted(factor.loadings, key=lambda variable: -abs(factor.loadings[variable]))[:MOST_LOADINGS]
    beams = Series("beams", [factor.loadings[variable] for variable in names], np.arange(len(names)))
    which = f"the largest {len(names)} of {len(factor.loadings):,}" if len(factor.loadings) > len(names) else ""
    y, height = Axis(which, names=labels(names, 18)), rows_height(len(names))
    loadings = Chart(f"Loadings on the {name}", Axis("correlation with it"), y, [beams], height=height)
    if not factor.course:
        return [loadings]
    title, scale = f"Course of the {name}", Axis("standard deviations")
    if over_time(findings, factor.context):
        axis, times, _ = time_axis(findings, factor.context)
        line = Series("line", times, factor.course, faint=len(times) > 300)
        return [Chart(title, axis, scale, [line], height=max(height, 120)), loadings]
    kept, domains = named_domains(factor.context, factor.course)
    dots = Series("dots", np.array(factor.course)[kept], np.arange(len(kept)))
    return [Chart(title, scale, domains, [dots], height=rows_height(len(kept))), loadings]
