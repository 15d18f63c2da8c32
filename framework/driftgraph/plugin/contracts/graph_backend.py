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

    def ancestors(self, size: int, arrows: Collection[Pair], nodes: Collection[int]) -> set[int]:
        """The nodes, and all from which a directed path leads to one of them."""
        backwards = [*((target, source) for source, target in arrows), *((size, node) for node in nodes)]
        return self.reachable(size + 1, backwards, size) - {size}

    def separated(
        self, size: int, arrows: Collection[Pair], x: Collection[int], y: Collection[int], given: Collection[int]
    ) -> bool:
        """Whether `given` d-separates X from Y in a DAG: in the moral graph of their ancestors, it cuts every path."""
        kept = self.ancestors(size, arrows, {*x, *y, *given})
        # A node's family meets at a hub of its own, which marries its parents.
        members = [*((parent, child) for parent, child in arrows if child in kept), *((node, node) for node in kept)]
        links = [(member, size + family) for member, family in members if member not in given]
        return not any(group & set(x) and group & set(y) for group in self.components(2 * size, links))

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
