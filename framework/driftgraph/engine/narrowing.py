"""Findings on a target's neighbourhood <-> those that hold for the whole table.

Two other variables may share a cause that the screen left out, so their edge and their mechanisms are no findings.
What the search saw of them is kept apart, for directing the target's edges again under further knowledge.
"""

from __future__ import annotations

from typing import Any

from driftgraph.data.names import column_and_lag, lagged_name
from driftgraph.findings import Edge, Findings, FirstTests
from driftgraph.findings.result import Surroundings
from driftgraph.findings.target import Driver, Role, TargetSummary

BY_VARIABLE = (
    "change_tests", "changes_with", "changes_decided_by", "changes_left_out", "courses", "driving_forces", "seasons",
    "estimates",
)  # fmt: skip


def narrowed(findings: Findings) -> Findings:
    """With the drivers, and with the target's own edges and mechanism alone. Without a target it is unchanged."""
    if findings.target is None:
        return findings
    target, names = findings.target.variable, {variable.name for variable in findings.variables}
    edges = [edge for edge in findings.edges if target in (edge.source, edge.target)]
    shown = {target, *(end for edge in edges for end in (edge.source, edge.target))}
    shown |= {cause.variable for cause in findings.root_causes}
    shown |= {column_and_lag(end, names)[0] for each in findings.total_effects for end in (each.cause, each.outcome)}

    def is_at_target(nodes: tuple[str, ...]) -> bool:
        columns = {column_and_lag(node, names)[0] for node in nodes}
        return target in columns and columns <= shown

    update: dict[str, Any] = {
        key: {name: own for name, own in getattr(findings, key).items() if name == target} for key in BY_VARIABLE
    }
    for key in ("conflicts", "triples", "separating_sets"):
        update[key] = [each for each in getattr(findings, key) if is_at_target(each.nodes)]
    update |= {
        "variables": [variable for variable in findings.variables if variable.name in shown],
        "edges": edges,
        "cycles": [arrow for arrow in findings.cycles if is_at_target(arrow)],
        "weights": [weight for weight in findings.weights if is_at_target(weight[:2])],
        "changing": [name for name in findings.changing if name == target],
        "changes": [change for change in findings.changes if change.variable == target],
        "busiest_period": None,
        "effect_curves": [curve for curve in findings.effect_curves if target in (curve.source, curve.target)],
        "first_tests": FirstTests(),
        "drivers": _drivers(edges, findings.target),
        "surroundings": Surroundings(**{key: getattr(findings, key) for key in Surroundings.model_fields}),
    }
    return findings.model_copy(update=update)


def _drivers(edges: list[Edge], target: TargetSummary) -> list[Driver]:
    """Strongest first. The target's own past is none."""
    drivers = []
    for edge in sorted(edges, key=lambda edge: -(edge.strength or 0)):
        if edge.source == edge.target:
            continue
        is_source = edge.target == target.variable
        name = edge.source if is_source else edge.target
        role: Role = "open" if not edge.directed else "cause" if is_source else "effect"
        # What follows the target by some steps comes too late to predict it.
        is_stable = (is_source or not edge.lag) and lagged_name(name, edge.lag) in (target.stable or ())
        of_edge = {field: value for field, value in edge if field in Driver.model_fields}
        drivers.append(Driver(variable=name, role=role, stable=is_stable if target.is_tested else None, **of_edge))
    return drivers
