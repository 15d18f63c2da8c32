"""The likelihood-ratio test of a contingency table."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.counting import Counts
from driftgraph_plugins.ci_tests.counting_classical import ClassicalTest


class GSquare(ClassicalTest):
    """The classical G-square test, for discrete and categorical columns."""

    name = "g-square"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.likelihood_ratio()
