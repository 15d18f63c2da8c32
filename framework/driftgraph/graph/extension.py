"""One DAG of the class that a mixed graph stands for."""

from __future__ import annotations

from typing import NamedTuple

from driftgraph.graph.mixed import MixedGraph, Pair


class Extension(NamedTuple):
    graph: MixedGraph
    consistent: bool  # it has no collider that the mixed graph lacks


def nearest_dag(graph: MixedGraph) -> Extension | None:
    """Direct the lines with no cycle and, if that can be done, no new collider (Dor and Tarsi 1992).

    Where it cannot, the next sink is the one with the fewest new colliders. None if the arrows have a cycle.
    """
    left, arrows, consistent = set(range(graph.size)), set[Pair](), True

    def new_colliders(v: int) -> int:
        around = graph.neighbours[v] & left
        return sum(len(around - {u} - graph.neighbours[u]) for u in graph.undirected[v] & left)

    while left:
        costs = {v: new_colliders(v) for v in sorted(left) if left.isdisjoint(graph.children[v])}
        if not costs:
            return None
        # Removing a node never adds to another's cost, so all the free ones can go in one round.
        free = [v for v, cost in costs.items() if not cost]
        consistent &= bool(free)
        for sink in free or [min(costs, key=costs.__getitem__)]:
            left.remove(sink)
            arrows |= {(u, sink) for u in graph.undirected[sink] & left}
    return Extension(graph.oriented(arrows), consistent)
