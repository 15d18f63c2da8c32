"""The contract of a segmentation."""

from __future__ import annotations

from abc import ABC, abstractmethod

from driftgraph.numerics.arrays import Floats
from driftgraph.plugin.base import Plugin


class ChangePoints(Plugin, ABC):
    """Dates the jumps of a mechanism that was found to change."""

    kind = "change_points"

    @abstractmethod
    def find(self, traces: Floats) -> list[int]:
        """The first place after each jump in (traces, times), ascending."""
