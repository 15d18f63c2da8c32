"""The steps that constraint-based algorithms share. Public for plugin authors."""

from driftgraph.search.adjacency import AdjacencySearch
from driftgraph.search.meek import meek_arrows
from driftgraph.search.orient import apply_proposals, apply_strategies, orient, start_pattern
from driftgraph.search.recheck import recheck_changes, restore_edges
from driftgraph.search.screened import screened_pattern
from driftgraph.search.triples import mark_triples

__all__ = [
    "AdjacencySearch",
    "apply_proposals",
    "apply_strategies",
    "mark_triples",
    "meek_arrows",
    "orient",
    "recheck_changes",
    "restore_edges",
    "screened_pattern",
    "start_pattern",
]
