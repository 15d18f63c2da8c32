"""Graph algorithms from igraph."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import GraphBackend


class IgraphBackend(GraphBackend):
    """igraph, whose core is in C."""

    name = "igraph"

    def reachable(self, size: int, arrows: Collection[Pair], source: int) -> set[int]:
        return set(_graph(size, arrows).subcomponent(source, mode="out"))

    def ancestors(self, size: int, arrows: Collection[Pair], nodes: Collection[int]) -> set[int]:
        return set().union(*_graph(size, arrows).neighborhood(list(nodes), order=size, mode="in"))

    def cycles(self, size: int, arrows: Collection[Pair]) -> list[set[int]]:
        graph = _graph(size, arrows)
        groups = [] if graph.is_dag() else graph.connected_components(mode="strong")
        return sorted((set(group) for group in groups if len(group) > 1), key=min)

    def topological_order(self, size: int, arrows: Collection[Pair]) -> list[int]:
        graph, generation = _graph(size, arrows), [0] * size
        for node in graph.topological_sorting():
            generation[node] = max((generation[parent] + 1 for parent in graph.predecessors(node)), default=0)
        return sorted(range(size), key=generation.__getitem__)

    def components(self, size: int, edges: Collection[Pair]) -> list[set[int]]:
        return sorted(map(set, _graph(size, edges).connected_components(mode="weak")), key=min)

    def layout(self, size: int, edges: Collection[Pair]) -> Floats:
        graph = _graph(size, sorted(edges)).as_undirected()
        return np.array(graph.layout_kamada_kawai(seed=graph.layout_circle().coords).coords).reshape(size, 2)

    def to_native(self, nodes: Sequence[Mapping[str, Any]], edges: Sequence[tuple[int, int, Mapping[str, Any]]]) -> Any:
        graph = _graph(len(nodes), [edge[:2] for edge in edges])
        for items, attributes in ((graph.vs, nodes), (graph.es, [edge[2] for edge in edges])):
            for key in dict.fromkeys(key for each in attributes for key in each):
                items[key] = [each.get(key) for each in attributes]
        return graph


def _graph(size: int, arrows: Collection[Pair]) -> Any:
    import igraph

    return igraph.Graph(n=size, edges=list(arrows), directed=True)
