"""The contract of a metric."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from driftgraph.findings import Findings
from driftgraph.graph.discrete import DiscreteModel
from driftgraph.plugin.base import Plugin

Arrows = frozenset[tuple[str, str]]
# In [0, 1]; 0 or 1; at least 0; above 0 and compared by ratios; any number.
Scale = Literal["share", "event", "amount", "cost", "number"]
MOST_VARIABLES_WITH_TESTS = 500  # beyond, a comparison does not keep the test of each pair for its metrics


@dataclass(frozen=True, eq=False)
class Truth:
    """What is known of the table that a run searched. None stands for a part that is not known."""

    frame: pd.DataFrame
    context: tuple[str, ...] = ()
    dag: Arrows | None = None  # (cause, effect) at lag 0, with the hidden nodes
    hidden: frozenset[str] = frozenset()  # the nodes that the run did not see
    lagged: frozenset[tuple[str, str, int]] | None = None  # (cause, effect, lag), among the variables
    changing: frozenset[str] | None = None
    forces: Mapping[str, np.ndarray] = field(default_factory=dict)  # by variable, one value for each row
    model: DiscreteModel | None = None
    interventions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by domain, the variables acted on

    @cached_property
    def variables(self) -> list[str]:
        """The columns that the run searched."""
        return sorted(name for name in self.frame if name not in self.context and name not in self.hidden)

    @cached_property
    def arrows(self) -> Arrows:
        """The pairs of variables in which the first acts on the second, directly or through hidden nodes only."""
        reached = self._reached.items()
        return frozenset(
            (cause, effect) for cause, effects in reached if cause not in self.hidden for effect in effects
        )

    @cached_property
    def confounded(self) -> frozenset[frozenset[str]]:
        """The pairs of variables that share a hidden cause."""
        groups = (self._reached.get(node, ()) for node in self.hidden)
        return frozenset(frozenset(pair) for group in groups for pair in combinations(group, 2))

    @cached_property
    def _reached(self) -> dict[str, set[str]]:
        """From each cause, the first variable on each directed path."""
        children: dict[str, set[str]] = {}
        for cause, effect in self.dag or ():
            children.setdefault(cause, set()).add(effect)
        for node in self.hidden:
            for effects in children.values():
                if node in effects:
                    effects |= children.get(node, set())
                    effects.remove(node)
        return children


class Metric(Plugin, ABC):
    """One number for each run of a comparison. The first paragraph of its docstring defines it for readers."""

    kind = "metric"
    title: ClassVar[str] = ""  # for tables and figures. Default: the name
    scale: ClassVar[Scale] = "number"
    higher_is_better: ClassVar[bool | None] = True  # None: neither is
    headline: ClassVar[bool] = False  # whether it is shown first, unless the comparison says otherwise
    needs: ClassVar[tuple[str, ...]] = ("dag",)  # the parts of the truth without which it is not asked

    @abstractmethod
    def measure(self, findings: Findings, truth: Truth) -> float | None:
        """None where it does not apply."""
