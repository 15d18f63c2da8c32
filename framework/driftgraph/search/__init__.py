"""The steps that constraint-based algorithms share. Public for plugin authors."""

from driftgraph.search.adjacency import AdjacencySearch
from driftgraph.search.interventions import acted_on
from driftgraph.search.meek import meek_arrows
from driftgraph.search.orient import apply_proposals, apply_strategies, orient, start_pattern
from driftgraph.search.policies import all_others, neighbours
from driftgraph.search.triples import mark_triples

__all__ = [
    "AdjacencySearch", "acted_on", "all_others", "apply_proposals", "apply_strategies", "mark_triples",
    "meek_arrows", "neighbours", "orient", "start_pattern",
]  # fmt: skip
