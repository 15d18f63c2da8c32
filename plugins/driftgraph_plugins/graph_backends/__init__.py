"""Built-in graph backends."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.graph_backends.igraph_backend import IgraphBackend
from driftgraph_plugins.graph_backends.networkx_backend import NetworkxBackend


@hookimpl
def driftgraph_graph_backends() -> list[type]:
    return [IgraphBackend, NetworkxBackend]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"graph_backend": ("igraph",)}
