"""The chart of an edge's effect."""

from __future__ import annotations

import numpy as np

from driftgraph.data.names import lagged_name
from driftgraph.findings import Findings
from driftgraph.findings.effects import EffectCurve
from driftgraph.report.charts.chart import Axis, Chart, Series
from driftgraph.report.charts.forces import named_domains, rows_height
from driftgraph.report.text.effects import curve_target
from driftgraph.report.text.wording import ASCII, shortened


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
