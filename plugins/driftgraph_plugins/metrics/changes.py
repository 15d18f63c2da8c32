"""Which mechanisms change, along what course, and when."""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Metric, Truth
from driftgraph_plugins.metrics.edges import f1

JUMP_TOLERANCE = 0.02  # of the rows


class ChangingF1(Metric):
    """The harmonic mean of the precision and recall with which the changing mechanisms are named."""

    name, title, headline = "changing_f1", "Changing-module F1", True
    scale, needs = "share", ("changing",)

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return f1(set(findings.changing), truth.changing or set()) if findings.changes_examined else None


class ForceCorrelation(Metric):
    """The mean absolute correlation of the leading component with each true force. A missed force counts 0."""

    name, title, headline = "force_correlation", "Correlation with the true force", True
    scale, needs = "share", ()

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        if not (truth.forces and findings.forces_estimated):
            return None
        total = 0.0
        for name, true in truth.forces.items():
            if (force := findings.driving_forces.get(name)) and force.components:
                means = pd.Series(true).groupby(truth.frame[truth.context[0]].to_numpy()).mean()
                if np.ptp(expected := means.loc[force.context].to_numpy()) and np.ptp(force.components[0]):
                    total += min(abs(np.corrcoef(force.components[0], expected)[0, 1]), 1)
        return total / len(truth.forces)


class ChangePointF1(Metric):
    """The harmonic mean of the precision and recall of the forces' jumps, each matched within 2% of the rows."""

    name, title = "change_point_f1", "Change-point F1"
    scale, needs = "share", ()

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        matched, jumps, false = _matches(findings, truth) or (0, 0, 0)
        return 2 * matched / (jumps + matched + false) if jumps else None


class FalseChangePoints(Metric):
    """The change points that match no jump, for each true force. A smooth force has no jump."""

    name, title = "false_change_points", "False change points per force"
    scale, higher_is_better, needs = "amount", False, ()

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return counts[2] / len(truth.forces) if (counts := _matches(findings, truth)) else None


def _matches(findings: Findings, truth: Truth) -> tuple[int, int, int] | None:
    """The jumps that were found, all the jumps, and the false points. None where no points were sought."""
    forces = findings.driving_forces
    if not (truth.forces and findings.context and findings.context.kind == "time"):
        return None
    if not (findings.forces_estimated or forces):
        return None
    times = pd.Index(truth.frame[truth.context[0]])
    order, matched, jumps, false = times.argsort(kind="stable"), 0, 0, 0
    for name, force in truth.forces.items():
        claimed = [
            times[order].searchsorted(time) for time in sorted(forces[name].change_points if name in forces else ())
        ]
        for jump in (true := _jumps(np.asarray(force)[order])):
            if near := [point for point in claimed if abs(point - jump) <= JUMP_TOLERANCE * len(force)]:
                claimed.remove(near[0])
                matched += 1
        jumps, false = jumps + len(true), false + len(claimed)
    return matched, jumps, false


def _jumps(force: Floats) -> list[int]:
    moves = np.flatnonzero(np.diff(force)) + 1
    return moves.tolist() if len(moves) < len(force) / 2 else []


METRICS: list[type[Metric]] = [ChangingF1, ForceCorrelation, ChangePointF1, FalseChangePoints]
