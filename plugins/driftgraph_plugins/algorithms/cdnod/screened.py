"""The default way to a pattern: a search that tries few sets, the arrows, and a second look at deleted edges."""

from __future__ import annotations

from dataclasses import replace

from driftgraph.plugin import Pattern, Study
from driftgraph.search.adjacency import AdjacencySearch
from driftgraph.search.orient import orient
from driftgraph.search.subsets import by_promise
from driftgraph.search.triples import mark_triples
from driftgraph_plugins.algorithms.cdnod.candidates import neighbours_on_other_paths
from driftgraph_plugins.algorithms.cdnod.recheck import prune_edges, restore_edges

MOST_SETS = 12
MOST_ROUNDS = 3
FALSE_DISCOVERIES = 0.1
CROWDED = 6  # neighbours, past which a few large sets are tried before the many small ones
SCREENS = (2, 3, 4, 6, 8)


def screened_pattern(study: Study, most_sets: int = MOST_SETS) -> Pattern:
    """Each end of an edge tries its `most_sets` most promising sets of each size."""
    search = AdjacencySearch(study, exogenous=True, policy=neighbours_on_other_paths)
    search.search_subsets(1, most_sets=2)
    for size in SCREENS:
        _try_strongest(search, size)
    search.search_all_subsets(most_sets=most_sets)
    if not study.alpha_is_given:
        study = replace(study, alpha=search.control_false_discoveries(FALSE_DISCOVERIES))
    pattern = orient(study, mark_triples(study, replace(search.skeleton(), alpha=study.alpha)))
    for _ in range(MOST_ROUNDS):
        if (restored := restore_edges(study, pattern)) is not None:
            pattern = orient(study, mark_triples(study, restored))
        if (pruned := prune_edges(study, pattern, everywhere=restored is not None)) is not None:
            pattern = orient(study, mark_triples(study, pruned))
        if restored is None and pruned is None:
            break
    return pattern


def _try_strongest(search: AdjacencySearch, size: int) -> None:
    """One set for each end with many neighbours. This thins a dense graph with few tests, which share their sets."""
    edges, ends, _, candidates = search.sides(max(size, CROWDED))
    if len(edges):
        search.study.progress.start(f"Screening {search.alive.sum():,} edges given {size} neighbours")
        search.try_sets(edges, by_promise(candidates, search.strengths()[ends[:, None], candidates])[:, :size])
