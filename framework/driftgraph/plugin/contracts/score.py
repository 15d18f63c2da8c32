"""The contract of a decomposable score."""

from __future__ import annotations

from abc import ABC, abstractmethod

from driftgraph.plugin.base import BoundPlugin


class Score(BoundPlugin, ABC):
    """How well some parents explain a variable. A graph's score is the sum over its variables."""

    kind = "score"

    @abstractmethod
    def local(self, node: int, parents: frozenset[int]) -> float:
        """In nats, and higher is better. A constant of the node may be left out."""
