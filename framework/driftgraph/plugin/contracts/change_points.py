"""The contract of a segmentation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from driftgraph.numerics.arrays import Floats
from driftgraph.plugin.base import Plugin


class ChangePoints(Plugin, ABC):
    """Dates the jumps of a mechanism that was found to change."""

    kind = "change_points"
    is_the_reports_own: ClassVar[bool] = False  # the segmentation that the test of change has run already

    @abstractmethod
    def find(self, traces: Floats) -> list[int]:
        """The first place after each jump in (traces, times), ascending."""
