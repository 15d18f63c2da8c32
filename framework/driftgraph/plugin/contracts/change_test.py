"""The contract of a test of change."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from driftgraph.plugin.base import Plugin

if TYPE_CHECKING:
    from driftgraph.plugin.contracts.study import Study


class ChangeVerdict(NamedTuple):
    p_value: float  # NaN where the rows cannot tell
    strength: float = nan  # from 0 to 1
    rows: int = 0
    axes: Mapping[str, float] = {}  # in a panel, the p-values for "time" and for "domain", if it tells them apart


class ChangeTest(Plugin, ABC):
    """Decides which mechanisms change with the context."""

    kind = "change_test"

    @abstractmethod
    def test(self, study: Study, variable: int, parents: frozenset[int]) -> ChangeVerdict:
        """Is P(variable | parents) the same throughout the context? The parents may include lagged nodes."""
