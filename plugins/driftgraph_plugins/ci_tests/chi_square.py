"""Pearson's test of a contingency table."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.counting import Counts
from driftgraph_plugins.ci_tests.counting_classical import ClassicalTest


class ChiSquare(ClassicalTest):
    """Pearson's chi-square test, for discrete and categorical columns."""

    name = "chi-square"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.pearson()
