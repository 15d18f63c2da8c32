"""Algorithm 1 of Huang et al. (2017), with nothing added."""

from __future__ import annotations

from driftgraph.plugin import Skeleton, Study
from driftgraph.search import AdjacencySearch, all_others, neighbours


def algorithm_1(study: Study) -> Skeleton:
    """Detection of changing modules and recovery of the causal skeleton. It tries every subset."""
    # 1. The complete undirected graph on V and C.
    search = AdjacencySearch(study, exogenous=False, policy=all_others, context_is_node=True)
    to_context = search.b == study.table.context_node
    # 2. Remove Vi - C where the two are independent given a subset of the other variables.
    search.search_all_subsets(edges=to_context)
    # 3. Remove Vi - Vj where the two are independent given a subset of the other variables and C.
    search.search_all_subsets(edges=~to_context)
    return search.skeleton()


def algorithm_1_by_pc(study: Study) -> Skeleton:
    """Steps 2 and 3 together, by PC's search of each end's neighbours, as in the paper's experiments."""
    search = AdjacencySearch(study, exogenous=False, policy=neighbours, context_is_node=True)
    search.search_all_subsets()
    return search.skeleton()
