"""The contract of a simulator."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from driftgraph.graph.discrete import DiscreteModel
from driftgraph.plugin.base import Plugin


@dataclass(frozen=True, eq=False)
class World:
    """A table and its truth. For example `World(frame, arrows=[("rain", "flow")])`."""

    frame: pd.DataFrame
    context: str | None = None  # the column that says when or in which domain a row was recorded
    arrows: frozenset[tuple[str, str]] = frozenset()  # (cause, effect), within a row. A cycle needs `feedback`
    forces: Mapping[str, np.ndarray] = field(default_factory=dict)  # each changing variable's, in each row
    model: DiscreteModel | None = None
    lagged: frozenset[tuple[str, str, int]] = frozenset()  # (cause, effect, lag)
    hidden: frozenset[str] = frozenset()  # the nodes of the arrows that are not columns
    unit: str | None = None  # in a panel, the column that says whose row it is. `context` is then the time
    interventions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by domain, the variables acted on
    flaws: frozenset[str] = frozenset()  # why the table may lack its arrows' independences, such as "feedback"

    def __post_init__(self) -> None:
        vars(self).update(arrows=frozenset(map(tuple, self.arrows)), lagged=frozenset(map(tuple, self.lagged)))
        vars(self).update(hidden=frozenset(self.hidden), flaws=frozenset(self.flaws))

    @property
    def context_columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.context, self.unit) if name)

    @property
    def variables(self) -> list[str]:
        return [name for name in self.frame if name not in self.context_columns]


class Simulator(Plugin, ABC):
    """Draws tables whose causal graph is known."""

    kind = "simulator"

    def check(self, rows: int) -> None:
        """Raise a `SpecError`, before any work, where the options do not go with so many rows."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, rows: int) -> World:
        """One world. Every random choice must come from `rng`."""
