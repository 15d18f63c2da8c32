"""The plug-in estimate of epsilon (Wang and Spirtes, section 3.1) as a test."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph_plugins.ci_tests.counting.binned import BinnedTest
from driftgraph_plugins.ci_tests.counting.tables import Counts


class Histogram(BinnedTest):
    """The L1 distance of a histogram from conditional independence, calibrated by local permutation."""

    name = "histogram"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.epsilon()
