"""Graph algorithms from networkx."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from driftgraph.errors import import_extra
from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import GraphBackend


class NetworkxBackend(GraphBackend):
    """networkx, in pure Python. It needs the extra `networkx`."""

    name = "networkx"

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        _networkx()

    def reachable(self, size: int, arrows: Collection[Pair], source: int) -> set[int]:
        return {source, *_networkx().descendants(_graph(size, arrows), source)}

    def ancestors(self, size: int, arrows: Collection[Pair], nodes: Collection[int]) -> set[int]:
        graph = _graph(size, arrows)
        return set(nodes).union(*(_networkx().ancestors(graph, node) for node in nodes))

    def separated(
        self, size: int, arrows: Collection[Pair], x: Collection[int], y: Collection[int], given: Collection[int]
    ) -> bool:
        return bool(_networkx().is_d_separator(_graph(size, arrows), set(x), set(y), set(given)))

    def cycles(self, size: int, arrows: Collection[Pair]) -> list[set[int]]:
        groups = _networkx().strongly_connected_components(_graph(size, arrows))
        return sorted((group for group in groups if len(group) > 1), key=min)

    def topological_order(self, size: int, arrows: Collection[Pair]) -> list[int]:
        return [node for nodes in _networkx().topological_generations(_graph(size, arrows)) for node in sorted(nodes)]

    def components(self, size: int, edges: Collection[Pair]) -> list[set[int]]:
        return sorted(_networkx().weakly_connected_components(_graph(size, edges)), key=min)

    def layout(self, size: int, edges: Collection[Pair]) -> Floats:
        positions = _networkx().kamada_kawai_layout(_graph(size, sorted(edges)).to_undirected())
        return np.array([positions[node] for node in range(size)]).reshape(size, 2)

    def to_native(self, nodes: Sequence[Mapping[str, Any]], edges: Sequence[tuple[int, int, Mapping[str, Any]]]) -> Any:
        graph = _networkx().MultiDiGraph()
        graph.add_nodes_from((node["name"], dict(node)) for node in nodes)
        graph.add_edges_from((nodes[a]["name"], nodes[b]["name"], dict(attributes)) for a, b, attributes in edges)
        return graph


def _networkx() -> Any:
    return import_extra("networkx", extra="networkx")


def _graph(size: int, arrows: Collection[Pair]) -> Any:
    graph = _networkx().empty_graph(size, create_using=_networkx().DiGraph)
    graph.add_edges_from(arrows)
    return graph
