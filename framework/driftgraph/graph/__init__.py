"""An immutable mixed graph, and background knowledge. Public for plugin authors."""

from driftgraph.graph.extension import nearest_dag
from driftgraph.graph.knowledge import Knowledge
from driftgraph.graph.mixed import EdgeMarks, Mark, MixedGraph, Pair, Triple, unordered

__all__ = ["EdgeMarks", "Knowledge", "Mark", "MixedGraph", "Pair", "Triple", "nearest_dag", "unordered"]
