"""The values of result_incident.html, and the page of a check."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from driftgraph.data import Context
from driftgraph.findings import Findings
from driftgraph.findings.shifts import Alarm
from driftgraph.report.charts.incidents import band_chart
from driftgraph.report.page.charts import Charts
from driftgraph.report.page.rendering import render
from driftgraph.report.text.incidents import alarm_sentence, cause_details, check_lines, incident_place, share_interval
from driftgraph.stages.checking.alarms import Band

MOST_CAUSES = 200


def incident_values(findings: Findings) -> dict[str, Any]:
    rows = [
        (cause, share_interval(cause), " ".join(cause_details(findings, cause)) if cause.changed else "")
        for cause in findings.root_causes[:MOST_CAUSES]
    ]
    return {"incident": incident_place(findings), "root_causes": rows}


def check_html(
    findings: Findings, alarms: Sequence[Alarm], bands: Sequence[Band], context: Context, warnings: Sequence[str]
) -> str:
    return render(
        "check.html",
        verdict=check_lines(findings, alarms, len(context.stamp), ())[0],
        alarms=[alarm_sentence(findings, alarm) for alarm in alarms[-MOST_CAUSES:]],
        earlier=max(len(alarms) - MOST_CAUSES, 0),
        charts=Charts()(band_chart(findings, band, context) for band in bands),
        warnings=warnings,
    )
