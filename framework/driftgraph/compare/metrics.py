"""How near a run's findings come to the truth. A metric that does not apply, or is 0/0, is left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from driftgraph.compare.cases import Arrows, Case
from driftgraph.compare.guarantees import distance, error_kind
from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats

Scores = Iterator[tuple[str, float]]

JUMP_TOLERANCE = 0.02  # of the rows


class Metric(NamedTuple):
    title: str
    scale: Literal["share", "event", "amount", "cost"]  # in [0, 1]; 0 or 1; at least 0; compared by ratios
    higher_is_better: bool = True


METRICS = {
    "skeleton_f1": Metric("Skeleton F1", "share"),
    "skeleton_precision": Metric("Skeleton precision", "share"),
    "skeleton_recall": Metric("Skeleton recall", "share"),
    "arrow_f1": Metric("Arrow F1", "share"),
    "arrow_precision": Metric("Arrow precision", "share"),
    "arrow_recall": Metric("Arrow recall", "share"),
    "direction_accuracy": Metric("Direction accuracy", "share"),
    "shd": Metric("Structural Hamming distance", "amount", False),
    "changing_f1": Metric("Changing-module F1", "share"),
    "force_correlation": Metric("Correlation with the true force", "share"),
    "change_point_f1": Metric("Change-point F1", "share"),
    "false_change_points": Metric("False change points per force", "amount", False),
    "error_i": Metric("Errors of kind I", "event", False),
    "error_ii": Metric("Errors of kind II", "event", False),
    "error_iii": Metric("Errors of kind III", "event", False),
    "distance": Metric("Distance to the true model", "amount", False),
    "share_answered": Metric("Share of vertices answered", "share"),
    "seconds": Metric("Seconds", "cost", False),
    "peak_mib": Metric("Peak memory of the run, MiB", "amount", False),
    "process_mib": Metric("Peak memory of its process, MiB", "amount", False),
}


def graph_scores(findings: Findings, true_arrows: Arrows) -> Scores:
    """Of the edges at lag 0, against the true DAG. An undirected edge is not a right arrow."""
    edges = [edge for edge in findings.edges if edge.lag == 0]
    arrows = {(edge.source, edge.target) for edge in edges if edge.directed}
    pairs, true_pairs = {frozenset((edge.source, edge.target)) for edge in edges}, set(map(frozenset, true_arrows))
    yield from _retrieval("skeleton", pairs, true_pairs)
    yield from _retrieval("arrow", arrows, true_arrows)
    right = len(arrows & true_arrows)
    if pairs & true_pairs:
        yield "direction_accuracy", right / len(pairs & true_pairs)
    yield "shd", len(pairs | true_pairs) - right
    kind = error_kind(findings, true_arrows)
    for number, numeral in enumerate(("i", "ii", "iii"), 1):
        yield f"error_{numeral}", int(kind == number)


def estimate_scores(findings: Findings, case: Case) -> Scores:
    if not findings.estimates:
        return
    if case.model and all(estimate.get("method") != "linear" for estimate in findings.estimates.values()):
        yield from zip(("distance", "share_answered"), distance(findings, case.model), strict=True)
    else:
        yield "share_answered", float(np.mean([each["status"] == "estimated" for each in findings.estimates.values()]))


def force_correlation(findings: Findings, case: Case) -> float:
    """The mean absolute correlation of the leading component with each true force. A missed force counts 0."""
    total = 0.0
    for name, truth in case.forces.items():
        if force := findings.driving_forces.get(name):
            expected = pd.Series(truth).groupby(case.frame[case.context[0]]).mean().loc[force.context].to_numpy()
            if np.ptp(expected) and np.ptp(force.components[0]):
                total += abs(np.corrcoef(force.components[0], expected)[0, 1])
    return total / len(case.forces)


def change_point_scores(found: dict[str, Sequence[float]], case: Case) -> Scores:
    """Over the true forces of a simulation, whose time is the row's number. A smooth force has no change point."""
    matched = jumps = false = 0
    for name, force in case.forces.items():
        true, claimed = _jumps(force), sorted(found.get(name, ()))
        for jump in true:
            if near := [point for point in claimed if abs(point - jump) <= JUMP_TOLERANCE * len(force)]:
                claimed.remove(near[0])
                matched += 1
        jumps, false = jumps + len(true), false + len(claimed)
    yield "false_change_points", false / len(case.forces)
    if jumps:
        yield "change_point_f1", 2 * matched / (jumps + matched + false)


def f1(found: Set[object], true: Set[object]) -> float:
    return 2 * len(found & true) / (len(found) + len(true)) if found or true else 1.0


def _retrieval(what: str, found: Set[object], true: Set[object]) -> Scores:
    yield f"{what}_f1", f1(found, true)
    if found:
        yield f"{what}_precision", len(found & true) / len(found)
    if true:
        yield f"{what}_recall", len(found & true) / len(true)


def _jumps(force: Floats) -> list[int]:
    moves = np.flatnonzero(np.diff(force)) + 1
    return moves.tolist() if len(moves) < len(force) / 2 else []
