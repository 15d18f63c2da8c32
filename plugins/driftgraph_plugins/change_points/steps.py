"""Steps against smooth drift."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.change_points import change_points
from driftgraph.plugin import ChangePoints


class Steps(ChangePoints):
    """The steps that explain a mechanism's traces clearly better than any smooth drift."""

    name = "steps"

    def find(self, traces: Floats) -> list[int]:
        return change_points(traces, np.ones(traces.shape[1], dtype=bool))
