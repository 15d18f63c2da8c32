"""Meek's four rules (Meek 1995)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations

from driftgraph.graph import MixedGraph, Pair

IsNoncollider = Callable[[int, int, int], bool]


def meek_arrows(graph: MixedGraph, noncollider: IsNoncollider) -> Iterator[tuple[Pair, int, tuple[Pair, ...]]]:
    """One round: each arrow a -> b that a rule forces, with the rule's number and the arrows that it follows from.

    `noncollider(x, middle, z)` is asked about unshielded triples only; an ambiguous one forces nothing.
    """
    parents, children, lines, neighbours = graph.parents, graph.children, graph.undirected, graph.neighbours

    def open_through(x: int, middle: int, z: int) -> bool:
        return x != z and z not in neighbours[x] and noncollider(x, middle, z)

    for line in graph.lines:
        for a, b in (line, line[::-1]):
            for c in parents[a]:
                if open_through(c, a, b):
                    yield (a, b), 1, ((c, a),)
            if not parents[b]:
                continue
            for c in children[a] & parents[b]:
                yield (a, b), 2, ((a, c), (c, b))
            for c, d in combinations(lines[a] & parents[b], 2):
                if open_through(c, a, d):
                    yield (a, b), 3, ((c, b), (d, b))
            for c in neighbours[a] & parents[b]:
                for d in lines[a] & parents[c]:
                    if open_through(d, a, b):
                        yield (a, b), 4, ((d, c), (c, b))


def meek_closure(graph: MixedGraph) -> MixedGraph:
    """The graph with all that the rules force. It must stand for some DAG, and show all the colliders of that."""
    while arrows := {arrow for arrow, _, _ in meek_arrows(graph, lambda *_: True)}:
        graph = graph.oriented(arrows)
    return graph
