"""The default way to a pattern: a thrifty search, the arrows, and a second look at the edges that were deleted."""

from __future__ import annotations

from dataclasses import replace

from driftgraph.plugin import Pattern, Study
from driftgraph.search.adjacency import AdjacencySearch
from driftgraph.search.orient import orient
from driftgraph.search.recheck import prune_edges, restore_edges
from driftgraph.search.triples import mark_triples

MOST_SETS = 12
MOST_ROUNDS = 3
FALSE_DISCOVERIES = 0.1
CROWDED = 6  # neighbours, past which a few large sets are tried before the many small ones
SCREENS = (2, 3, 4, 6, 8)


def screened_pattern(study: Study, exogenous: bool, most_sets: int = MOST_SETS) -> Pattern:
    """Each end of an edge tries its `most_sets` most promising sets of each size. An oracle tries them all."""
    search = AdjacencySearch(study, exogenous, thrifty=True)
    search.search_subsets(1, most_sets=2)
    for size in SCREENS:
        search.screen(size, fewest_neighbours=max(size, CROWDED))
    search.search_all_subsets(most_sets=None if study.tester.test.capabilities.oracle else most_sets)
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
