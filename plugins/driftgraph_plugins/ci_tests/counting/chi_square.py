"""Pearson's test of a contingency table."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph_plugins.ci_tests.counting.classical import ClassicalTest
from driftgraph_plugins.ci_tests.counting.tables import Counts


class ChiSquare(ClassicalTest):
    """Pearson's chi-square test, for discrete and categorical columns."""

    name = "chi-square"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.pearson()
