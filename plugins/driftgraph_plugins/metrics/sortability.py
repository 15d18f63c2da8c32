"""Of the table, not of the run: whether sorting its columns would find the causal order."""

from __future__ import annotations

from typing import ClassVar, Literal

from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth
from driftgraph.simulate.sortability import sortability


class Sortability(Metric):
    scale, higher_is_better = "share", None
    by: ClassVar[Literal["variance", "r2"]]

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return sortability(truth.frame[truth.variables], truth.arrows, self.by)


class VarianceSortability(Sortability):
    """Of the table: the share of the true directed paths along which the variance rises. 0.5 gives nothing away."""

    name, title, by = "varsortability", "Varsortability", "variance"


class R2Sortability(Sortability):
    """Of the table: the share of the true directed paths along which R2, given all other variables, rises."""

    name, title, by = "r2_sortability", "R2-sortability", "r2"


METRICS: list[type[Metric]] = [VarianceSortability, R2Sortability]
