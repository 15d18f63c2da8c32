"""The likelihood-ratio test of a contingency table."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph_plugins.ci_tests.counting.classical import ClassicalTest
from driftgraph_plugins.ci_tests.counting.tables import Counts


class GSquare(ClassicalTest):
    """The classical G-square test, for discrete and categorical columns."""

    name = "g-square"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.likelihood_ratio()
