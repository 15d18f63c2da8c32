"""What Wang and Spirtes bound, and what a search costs in tests."""

from __future__ import annotations

from typing import ClassVar

from driftgraph.compare.guarantees import distance, error_kind
from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth
from driftgraph.search.equivalence import true_pattern


class Error(Metric):
    scale, higher_is_better = "event", False
    number: ClassVar[int]

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return None if truth.confounded else int(error_kind(findings, truth.arrows) == self.number)


class FalseAdjacency(Error):
    """Whether the run has a false adjacency."""

    name, title, number = "error_i", "Errors of kind I", 1


class FalseNoncollider(Error):
    """Whether the run has no false adjacency, but takes a collider for a non-collider."""

    name, title, number = "error_ii", "Errors of kind II", 2


class FalseArrow(Error):
    """Whether the run has no error of kind I or II, but a false arrow."""

    name, title, number = "error_iii", "Errors of kind III", 3


class Distance(Metric):
    """The largest error of an estimated conditional probability of a discrete model. "Unknown" counts as no error."""

    name, title = "distance", "Distance to the true model"
    scale, higher_is_better, needs = "amount", False, ("model",)

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        methods = [estimate.get("method") for estimate in findings.estimates.values()]
        return distance(findings, truth.model)[0] if truth.model and methods and "linear" not in methods else None


class ShareAnswered(Metric):
    """The share of all the variables whose conditional distribution was estimated."""

    name, title = "share_answered", "Share of vertices answered"
    scale, needs = "share", ()

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return len(_answered(findings)) / len(findings.estimates) if findings.estimates else None


class EffectsAnswered(Metric):
    """Of the variables that truly have parents, the share whose conditional distribution was estimated given some."""

    name, title = "effects_answered", "Share answered, of those with parents"
    scale = "share"

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        effects = {effect for _, effect in truth.arrows}
        answered = {name for name in _answered(findings) if findings.estimates[name].get("parents")}
        return len(answered & effects) / len(effects) if effects and findings.estimates else None


class EffectsAnswerable(Metric):
    """Of the variables that truly have parents, the share all of whose edges the true pattern directs.

    No search by independences can rightly answer more.
    """

    name, title = "effects_answerable", "Ceiling of that share"
    scale, higher_is_better = "share", None

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        if not (truth.arrows and findings.estimates) or truth.confounded:
            return None
        node = {name: number for number, name in enumerate(truth.variables)}
        pattern = true_pattern(len(node), [(node[cause], node[effect]) for cause, effect in truth.arrows])
        effects = {node[effect] for _, effect in truth.arrows}
        return sum(not pattern.undirected[effect] for effect in effects) / len(effects)


class Tests(Metric):
    """How many different CI tests the search ran."""

    name, title = "tests", "CI tests run"
    scale, higher_is_better, needs = "amount", False, ()

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return findings.search.tests if findings.search and findings.search.tests else None


def _answered(findings: Findings) -> set[str]:
    return {name for name, estimate in findings.estimates.items() if estimate["status"] == "estimated"}


METRICS: list[type[Metric]] = [
    FalseAdjacency, FalseNoncollider, FalseArrow, Distance, ShareAnswered, EffectsAnswered, EffectsAnswerable, Tests,
]  # fmt: skip
