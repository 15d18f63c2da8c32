"""The test of Neykov, Balakrishnan and Wasserman (2021), with the double binning of Kim and others (2022)."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph_plugins.ci_tests.counting.binned import BinnedTest
from driftgraph_plugins.ci_tests.counting.tables import Counts


class MinimaxL1(BinnedTest):
    """A U-statistic within bins of Z, calibrated by local permutation. For any columns and any smooth dependence."""

    name = "minimax-l1"

    @staticmethod
    def statistic(counts: Counts) -> Floats:
        return counts.minimax()
