"""The contract of a lag screen."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from driftgraph.models.innovations import Cause, affordable_lag
from driftgraph.plugin.base import BoundPlugin, Capabilities


class Nominees(NamedTuple):
    causes: Mapping[int, Sequence[Cause]]  # for some variables, the (variable, lag) pairs that may act on each
    passed_shifts: bool = False  # the screen has held them against shifted rows, so the search need not


class LagScreen(BoundPlugin, ABC):
    """Nominates the lagged causes that the search then tests. Its table has the seasons, breaks and hidden factors."""

    kind = "lag_screen"

    def default_longest(self) -> int:
        """How far it looks back where the spec does not say."""
        return affordable_lag(self.table)

    @abstractmethod
    def nominate(self, longest: int, test: Capabilities) -> Nominees:
        """Lags from 1 to `longest`, for a test with these capabilities."""
