"""The values of result_incident.html."""

from __future__ import annotations

from typing import Any

from driftgraph.findings import Findings
from driftgraph.report.text.incidents import cause_details, incident_place, share_interval

MOST_CAUSES = 200


def incident_values(findings: Findings) -> dict[str, Any]:
    rows = [
        (cause, share_interval(cause), " ".join(cause_details(findings, cause)) if cause.changed else "")
        for cause in findings.root_causes[:MOST_CAUSES]
    ]
    return {"incident": incident_place(findings), "root_causes": rows}
