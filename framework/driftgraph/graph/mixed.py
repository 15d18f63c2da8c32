"""A graph with arrows and undirected lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import Literal

Pair = tuple[int, int]
Triple = tuple[int, int, int]  # (x, middle, z) with x < z
Mark = Literal["collider", "noncollider", "ambiguous"]


def unordered(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


@dataclass(frozen=True)
class MixedGraph:
    """A graph on the nodes 0 to size - 1. `parents[v]`, `children[v]` and so on are sets of nodes."""

    size: int
    arrows: frozenset[Pair] = frozenset()  # (source, target)
    lines: frozenset[Pair] = frozenset()  # undirected, smaller node first

    @cached_property
    def parents(self) -> list[set[int]]:
        return self._grouped((target, source) for source, target in self.arrows)

    @cached_property
    def children(self) -> list[set[int]]:
        return self._grouped(self.arrows)

    @cached_property
    def undirected(self) -> list[set[int]]:
        """The nodes joined to each node by a line."""
        return self._grouped(chain(self.lines, ((b, a) for a, b in self.lines)))

    @cached_property
    def neighbours(self) -> list[set[int]]:
        """The nodes joined to each node by any edge."""
        if not self.arrows:
            return self.undirected
        return [a | b | c for a, b, c in zip(self.parents, self.children, self.undirected, strict=True)]

    def unshielded_triples(self) -> Iterator[Triple]:
        for middle, around in enumerate(self.neighbours):
            for x, z in combinations(sorted(around), 2):
                if z not in self.neighbours[x]:
                    yield x, middle, z

    def oriented(self, arrows: Iterable[Pair]) -> MixedGraph:
        """The graph with these arrows in place of their lines."""
        new = frozenset(arrows)
        return MixedGraph(self.size, self.arrows | new, self.lines - {unordered(*arrow) for arrow in new})

    def _grouped(self, pairs: Iterable[Pair]) -> list[set[int]]:
        groups: list[set[int]] = [set() for _ in range(self.size)]
        for node, member in pairs:
            groups[node].add(member)
        return groups
