"""A graph with a mark at each end of an edge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, combinations
from typing import Literal

Pair = tuple[int, int]
Triple = tuple[int, int, int]  # (x, middle, z) with x < z
Mark = Literal["collider", "noncollider", "ambiguous"]  # of a triple
# From source to target. A head says "this end does not cause the other", and a circle "the data do not say".
EdgeMarks = Literal["-->", "o->", "<->", "o-o", "---"]


def unordered(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


@dataclass(frozen=True)
class MixedGraph:
    """A graph on the nodes 0 to size - 1. `parents[v]`, `children[v]` and so on are sets of nodes."""

    size: int
    arrows: frozenset[Pair] = frozenset()  # (source, target), marked -->
    lines: frozenset[Pair] = frozenset()  # every other edge, smaller node first
    # The marks of the lines that are not ---, by (source, target). Either end of o-o or <-> may be the source.
    line_marks: Mapping[Pair, EdgeMarks] = field(default_factory=dict, hash=False)

    @classmethod
    def from_marks(cls, size: int, edges: Mapping[Pair, EdgeMarks]) -> MixedGraph:
        """For example `MixedGraph.from_marks(3, {(0, 1): "o->", (1, 2): "<->"})`."""
        arrows = frozenset(edge for edge, marks in edges.items() if marks == "-->")
        lines = frozenset(unordered(*edge) for edge in edges.keys() - arrows)
        return cls(size, arrows, lines).marked({edge: edges[edge] for edge in edges.keys() - arrows})

    @cached_property
    def edges(self) -> dict[Pair, EdgeMarks]:
        """Every edge once, by (source, target)."""
        plain = self.lines - {unordered(*edge) for edge in self.line_marks}
        return {**dict.fromkeys(self.arrows, "-->"), **dict.fromkeys(plain, "---"), **self.line_marks}

    def mark_at(self, node: int, other: int) -> str:
        """At this end of the edge between the two: ">" for a head, "-" for a tail, or "o"."""
        return (
            self.edges[other, node][2] if (other, node) in self.edges else self.edges[node, other][0].replace("<", ">")
        )

    @cached_property
    def parents(self) -> list[set[int]]:
        return self._grouped((target, source) for source, target in self.arrows)

    @cached_property
    def children(self) -> list[set[int]]:
        return self._grouped(self.arrows)

    @cached_property
    def undirected(self) -> list[set[int]]:
        """The nodes joined to each node by an edge that is not an arrow."""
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
        lines = self.lines - {unordered(*arrow) for arrow in new}
        marks = {edge: marks for edge, marks in self.line_marks.items() if unordered(*edge) in lines}
        return MixedGraph(self.size, self.arrows | new, lines, marks)

    def marked(self, lines: Mapping[Pair, EdgeMarks]) -> MixedGraph:
        """The graph with these marks, none of them -->, on some of its lines."""
        changed = {unordered(*edge) for edge in lines}
        kept = {edge: marks for edge, marks in self.line_marks.items() if unordered(*edge) not in changed}
        new = {edge if marks == "o->" else unordered(*edge): marks for edge, marks in lines.items() if marks != "---"}
        return replace(self, line_marks=kept | new)

    def _grouped(self, pairs: Iterable[Pair]) -> list[set[int]]:
        groups: list[set[int]] = [set() for _ in range(self.size)]
        for node, member in pairs:
            groups[node].add(member)
        return groups
