"""The values of result_target.html."""

from __future__ import annotations

from typing import Any

from driftgraph.findings import Findings
from driftgraph.report.charts.graph import key_of
from driftgraph.report.text import target
from driftgraph.report.text.wording import TYPESET, edge_name, interval


def target_values(findings: Findings) -> dict[str, Any]:
    number = {variable.name: index for index, variable in enumerate(findings.variables)}
    edges = {(edge.source, edge.target, edge.lag): edge for edge in findings.edges}
    drivers = [
        {
            **dict(driver),
            "name": target.driver_name(driver),
            "key": key_of(number[driver.source], number[driver.target]),
            "edge": edge_name(edges[driver.source, driver.target, driver.lag], TYPESET),
            "interval": interval(driver.effect_low, driver.effect_high),
            "stable": target.STABLE[driver.stable],
        }
        for driver in findings.drivers
    ]
    parts = findings.target.held_out if findings.target else []
    return {
        "drivers": drivers,
        "held_out": [(target.part_name(part), part, target.error_texts(findings, part)) for part in parts],
        "has_labels": target.has_labels(findings),
        "every_part": findings.context and target.every_part(findings),
    }
