"""The contracts of algorithms and orientation strategies, and the study that both work on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import comb
from typing import ClassVar

from driftgraph.data import Table
from driftgraph.graph import Knowledge
from driftgraph.plugin.base import Capabilities, Plugin
from driftgraph.plugin.discovery import Discovery, Doubt, Pattern, Proposal
from driftgraph.plugin.embedding import Embedding
from driftgraph.plugin.graph_backend import GraphBackend
from driftgraph.plugin.progress import Progress
from driftgraph.plugin.tester import Tester


@dataclass(frozen=True)
class Study:
    """One table, and the plugins that the spec chose for it."""

    table: Table
    tester: Tester
    embedding: Embedding
    backend: GraphBackend
    strategies: tuple[Orientation, ...]
    knowledge: Knowledge
    alpha: float  # the level of each test
    alpha_is_given: bool = False  # by the user, not by the algorithm's default
    seed: int = 0
    progress: Progress = field(default_factory=Progress)


class Orientation(Plugin, ABC):
    """A way to tell which way edges point. It only proposes: `search.orient` guards knowledge and acyclicity."""

    kind = "orientation"
    repeats: ClassVar[bool] = False  # ask again until it has nothing to add

    @abstractmethod
    def propose(self, study: Study, pattern: Pattern) -> Iterable[Proposal | Doubt]:
        """Arrows for some of `pattern.graph.lines`, each with a confidence in [0, 1]. To abstain, say nothing."""


class Algorithm(Plugin, ABC):
    """Composes a study's plugins into a discovery."""

    kind = "algorithm"
    default_test: ClassVar[str] = "kci"
    default_orientation: ClassVar[tuple[str, ...]] = ("colliders", "meek")
    uses_lags: ClassVar[bool] = False  # whether its table should have lagged nodes and seasons
    reports_changes: ClassVar[bool] = True  # False where an empty `changing` means "not examined"
    wants_forces: ClassVar[bool] = False  # whether the engine should estimate what drives each change

    def default_alpha(self, table: Table) -> float:
        """The level of each test where the spec gives none.

        About one pair in the whole table may pass for dependent by chance. More rows afford a stricter level.
        """
        pairs = max(comb(len(table.variables), 2), 1)
        return min(0.05, 1.25 / pairs) * min(1.0, max(700 / table.rows, 0.02))

    def check(self, table: Table, test: Capabilities) -> None:
        """Refuse, before any work, a table that is too large or of the wrong sort for this and such a test."""

    @abstractmethod
    def run(self, study: Study) -> Discovery:
        """Search."""
