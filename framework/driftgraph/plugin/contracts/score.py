"""The contract of a decomposable score."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin.base import BoundPlugin


class Score(BoundPlugin, ABC):
    """How well some parents explain a variable. A graph's score is the sum over its variables.

    If its capabilities allow a context, parents may also be the context, the seasons and lagged nodes.
    """

    kind = "score"
    equivalent: ClassVar[bool] = False  # whether DAGs with the same independences always have the same score

    @abstractmethod
    def local(self, node: int, parents: frozenset[int]) -> float:
        """In nats, and higher is better. A constant of the node may be left out. -inf refuses these parents."""

    def toggled(self, node: int, parents: frozenset[int], others: Ints) -> Floats:
        """`local` with each of `others` added to the parents or, if it is one, removed. Override it to be fast."""
        return np.array([self.local(node, parents ^ {other}) for other in others.tolist()])
