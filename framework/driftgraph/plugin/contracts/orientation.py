"""The contract of an orientation strategy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from driftgraph.plugin.base import Plugin
from driftgraph.plugin.contracts.discovery import Doubt, Pattern, Proposal
from driftgraph.plugin.contracts.study import Study


class Orientation(Plugin, ABC):
    """A way to tell which way edges point. It only proposes: `search.orient` guards knowledge and acyclicity."""

    kind = "orientation"
    repeats: ClassVar[bool] = False  # ask again until it has nothing to add
    calibrated: ClassVar[bool] = False  # it gives probabilities: see `Proposal`

    @abstractmethod
    def propose(self, study: Study, pattern: Pattern) -> Iterable[Proposal | Doubt]:
        """Arrows for some of `pattern.graph.lines`, each with a confidence in [0, 1]. To abstain, say nothing."""
