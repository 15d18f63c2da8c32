"""The consistent disambiguations of a pattern's ambiguous triples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from driftgraph.graph import Mark, MixedGraph, Pair, Triple, nearest_dag
from driftgraph.search.meek import meek_arrows

Marks = Mapping[Triple, Mark]


def disambiguations(graph: MixedGraph, marks: Marks) -> Iterator[MixedGraph | None]:
    """One DAG for each way to mark the ambiguous triples that some DAG realises, and None for each dead end.

    The dead ends let the caller bound the work.
    """
    pending = [(graph, dict(marks))]
    while pending:
        graph, marks = pending.pop()
        if (closed := _closure(graph, marks)) is None:
            yield None
        elif triple := next((t for t, mark in marks.items() if mark == "ambiguous" and _is_open(closed, t)), None):
            pending += [(closed, {**marks, triple: mark}) for mark in ("collider", "noncollider")]
        else:
            extension = nearest_dag(closed)
            yield extension.graph if extension and extension.consistent else None


def _is_open(graph: MixedGraph, triple: Triple) -> bool:
    """Whether the arrows so far leave both marks possible."""
    x, middle, z = triple
    return graph.children[middle].isdisjoint((x, z)) and not {x, z} <= graph.parents[middle]


def _closure(graph: MixedGraph, marks: Marks) -> MixedGraph | None:
    """The graph with the colliders' arrows and all that follow. None if they contradict each other or a mark."""

    def noncollider(x: int, middle: int, z: int) -> bool:
        return marks[min(x, z), middle, max(x, z)] == "noncollider"

    arrows: set[Pair] = {(end, t[1]) for t, mark in marks.items() if mark == "collider" for end in (t[0], t[2])}
    while True:
        if any((b, a) in arrows or (b, a) in graph.arrows for a, b in arrows):
            return None
        graph = graph.oriented(arrows)
        if not (arrows := {arrow for arrow, _, _ in meek_arrows(graph, noncollider)}):
            break
    denied = (t for t, mark in marks.items() if mark == "noncollider")
    return None if any({x, z} <= graph.parents[middle] for x, middle, z in denied) else graph
