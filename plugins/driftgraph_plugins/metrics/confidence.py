"""Whether the edges' confidence can be believed."""

from __future__ import annotations

import numpy as np

from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth


def errors(findings: Findings, truth: Truth) -> list[float]:
    """Each confidence at lag 0, less 1 where the source does act on the target, by any directed path."""
    children: dict[str, set[str]] = {}
    for cause, effect in truth.arrows:
        children.setdefault(cause, set()).add(effect)

    def acts_on(source: str, target: str) -> bool:
        seen = newest = {source}
        while newest and target not in seen:
            newest = {child for node in newest for child in children.get(node, ())} - seen
            seen = seen | newest
        return target in seen

    return [
        e.confidence - acts_on(e.source, e.target) for e in findings.edges if e.confidence is not None and not e.lag
    ]


class Calibration(Metric):
    """The mean confidence of the edges at lag 0, less the share whose source does act on the target.

    Above 0 is overconfident.
    """

    name, title = "calibration", "Confidence less share true"
    higher_is_better = None

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return float(np.mean(found)) if (found := errors(findings, truth)) else None


class Brier(Metric):
    """The mean squared error of the edges' confidence at lag 0. Always saying 0.5 scores 0.25."""

    name, title = "brier", "Brier score"
    scale, higher_is_better = "share", False

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return float(np.mean(np.square(found))) if (found := errors(findings, truth)) else None


METRICS: list[type[Metric]] = [Calibration, Brier]
