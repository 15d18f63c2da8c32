"""The values of result_effects.html, and the small curves of the table of edges."""

from __future__ import annotations

from typing import Any

from markupsafe import Markup

from driftgraph.findings import Findings
from driftgraph.findings.effects import EffectCurve
from driftgraph.report.charts.effects import effect_chart, has_categories
from driftgraph.report.page.charts import Charts
from driftgraph.report.page.sparklines import sparkline
from driftgraph.report.text.effects import curve_target
from driftgraph.report.text.wording import interval, source_name, strongest_first

MOST_CURVES = 2  # that get a full chart


def effect_values(findings: Findings, svg: Charts) -> dict[str, Any]:
    curves = curves_by_edge(findings)
    arrows = [edge for edge in strongest_first(findings.edges) if edge.directed and edge.source != edge.target]
    drawn = [curves[key] for edge in arrows if (key := (edge.source, edge.target, edge.lag)) in curves]
    return {"curves": svg(effect_chart(findings, curve) for curve in drawn[:MOST_CURVES])}


def curves_by_edge(findings: Findings) -> dict[tuple[str, str, int], EffectCurve]:
    return {(curve.source, curve.target, curve.lag): curve for curve in findings.effect_curves if curve.at}


def curve_sparkline(findings: Findings, curve: EffectCurve) -> Markup | str:
    if has_categories(findings, curve):
        return ""
    at = [float(value) for value in curve.at]
    what = f"mean of {curve.target}" if curve.category is None else curve_target(curve)
    title = (
        f"The {what} goes from {interval(curve.values[0], curve.values[-1])} "
        f"as {source_name(curve)} goes from {interval(at[0], at[-1])}."
    )
    return sparkline(title, curve.values, (curve.low, curve.high), at)
