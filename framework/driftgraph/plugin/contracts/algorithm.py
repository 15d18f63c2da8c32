"""The contract of an algorithm."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import comb
from typing import ClassVar

from driftgraph.data import Table
from driftgraph.plugin.base import Capabilities, Plugin
from driftgraph.plugin.contracts.discovery import Discovery
from driftgraph.plugin.contracts.settings import Settings
from driftgraph.plugin.contracts.study import Study

USUAL = "(usual)"  # stands for whichever plugins of that kind the built-ins name as the default


class Algorithm(Plugin, ABC):
    """Finds the graph. `prepare` may add lagged nodes and the like to the table first."""

    kind = "algorithm"
    default_test: ClassVar[str | None] = USUAL  # None: it runs no test
    default_score: ClassVar[str | None] = None  # None: it uses no score
    default_orientation: ClassVar[tuple[str, ...]] = (USUAL,)
    reports_changes: ClassVar[bool] = True  # False where an empty `changing` means "not examined"
    uses_lags: ClassVar[bool] = False  # short for preparing with the stage `with_time_structure`
    # The stages that the engine runs on its discovery, unless it has run them itself.
    wants_forces: ClassVar[bool] = False
    wants_changes: ClassVar[bool] = False
    wants_effects: ClassVar[bool] = False

    @property
    def wants_change_test(self) -> bool:
        """Whether the study's change test, given the final parents, decides the arrows from the context."""
        return False

    @property
    def cautious(self) -> bool:
        """Whether it asks the test's `cautious()` form, under which a query without power is untestable."""
        return False

    def default_alpha(self, table: Table) -> float:
        """The level of each test where the spec gives none.

        About one pair in the whole table may pass for dependent by chance. More rows afford a stricter level.
        """
        pairs = max(comb(len(table.variables), 2), 1)
        return min(0.05, 1.25 / pairs) * min(1.0, max(700 / table.rows, 0.02))

    def check(self, table: Table, test: Capabilities) -> None:
        """Refuse, before any work, a table that is too large or of the wrong sort for this and such a test."""

    def prepare(self, table: Table, settings: Settings, test: Capabilities) -> Table:
        """The table to which the study's plugins are bound."""
        return table

    @abstractmethod
    def run(self, study: Study) -> Discovery:
        """Search."""
