"""Steps against smooth drift."""

from __future__ import annotations

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.segmentation import merged, segment
from driftgraph.plugin import ChangePoints


class Steps(ChangePoints):
    """The steps and bursts that explain a mechanism's traces better than memory or smooth drift can."""

    name = "steps"
    is_the_reports_own = True

    def find(self, traces: Floats) -> list[int]:
        return sorted(merged(segment(traces), traces.shape[1]))
