"""Charts of root causes, of an edge's effect, and of a hidden factor."""

from __future__ import annotations

import numpy as np

from driftgraph.data.names import lagged_name
from driftgraph.findings import Findings
from driftgraph.findings.shifts import EffectCurve
from driftgraph.report.charts.chart import NARROW, Axis, Chart, Series, time_axis
from driftgraph.report.charts.forces import FAINT, named_domains, over_time, rows_height
from driftgraph.report.page.rendering import INK, PALETTE
from driftgraph.report.text.shifts import curve_target, factor_name, outcome_name
from driftgraph.report.text.wording import ASCII, labels, shortened

MOST_CAUSES, MOST_LOADINGS = 10, 15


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


def effect_chart(findings: Findings, curve: EffectCurve) -> Chart:
    """The target's mean as the source moves, with its 95% band. The title has the edge's own marks."""
    key = (curve.source, curve.target, curve.lag)
    marks = next((edge.marks for edge in findings.edges if (edge.source, edge.target, edge.lag) == key), "---")
    source, target = shortened(lagged_name(curve.source, curve.lag), 20), shortened(curve.target, 20)
    title = f"{source} → {target}" if marks == "-->" else f"{source} {ASCII[marks]} {target} (may be no effect)"
    if has_categories(findings, curve):
        kept, levels = named_domains(curve.at, curve.values)
        rows, (values, low, high) = np.arange(len(kept)), np.array([curve.values, curve.low, curve.high])[:, kept]
        series = [Series("whiskers", low, rows, high), Series("dots", values, rows)]
        return Chart(title, Axis(shortened(curve_target(curve), 40)), levels, series, height=rows_height(len(kept)))
    at = np.array(curve.at, dtype=float)
    series = [Series("line", at, curve.values), Series("band", at, curve.low, curve.high)]
    return Chart(title, Axis(source), Axis(shortened(curve_target(curve), 22)), series)


def has_categories(findings: Findings, curve: EffectCurve) -> bool:
    kind = next(variable.kind for variable in findings.variables if variable.name == curve.source)
    return kind == "categorical" or any(isinstance(value, str) for value in curve.at)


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
