"""The contract of a graph library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin.base import Plugin


class GraphBackend(Plugin, ABC):
    """Graph algorithms on the nodes 0 to size - 1. All backends give the same answers, but for the layout."""

    kind = "graph_backend"

    @abstractmethod
    def reachable(self, size: int, arrows: Collection[Pair], source: int) -> set[int]:
        """The source and its descendants."""

    @abstractmethod
    def cycles(self, size: int, arrows: Collection[Pair]) -> list[set[int]]:
        """The strongly connected components of more than one node, by smallest member. None in a DAG."""

    @abstractmethod
    def topological_order(self, size: int, arrows: Collection[Pair]) -> list[int]:
        """The nodes of a DAG, by generation (the longest path from a root) and then by number."""

    @abstractmethod
    def components(self, size: int, edges: Collection[Pair]) -> list[set[int]]:
        """The connected components, whatever the edges' directions, by smallest member."""

    @abstractmethod
    def layout(self, size: int, edges: Collection[Pair]) -> Floats:
        """(size, 2) positions for drawing, the same on every call."""

    @abstractmethod
    def to_native(self, nodes: Sequence[Mapping[str, Any]], edges: Sequence[tuple[int, int, Mapping[str, Any]]]) -> Any:
        """The library's own directed multigraph, with these attributes. Every node has a `name`."""
