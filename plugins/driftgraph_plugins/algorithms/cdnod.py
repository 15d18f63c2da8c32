"""CD-NOD (Huang, Zhang, Zhang, Sanchez-Romero, Glymour and Schölkopf 2017)."""

from __future__ import annotations

from pydantic import Field

from driftgraph.plugin import Algorithm, Discovery, Options, Skeleton, Study
from driftgraph.search import AdjacencySearch, mark_triples, orient, recheck_changes, restore_edges

CROWDED = 6  # neighbours, past which large sets are tried before the many small ones


class CDNODOptions(Options):
    most_sets: int = Field(
        12, ge=1, description="For each end of an edge, how many sets of each size to try, most promising first."
    )


class CDNOD(Algorithm):
    """Finds the graph and the mechanisms that change, over time or across domains."""

    name = "cdnod"
    Options = CDNODOptions
    default_orientation = ("weighed",)
    uses_lags = True
    wants_forces = True

    def run(self, study: Study) -> Discovery:
        skeleton = self.skeleton(study)  # Algorithm 1
        pattern = orient(study, mark_triples(study, skeleton))  # Algorithm 3
        if (restored := restore_edges(study, pattern)) is not None:
            pattern = orient(study, mark_triples(study, restored))
        return Discovery(recheck_changes(study, pattern))

    def skeleton(self, study: Study) -> Skeleton:
        """Steps 2 and 3 in one search: V against C given V's neighbours, and pairs given their neighbours and C."""
        most_sets = None if study.tester.test.capabilities.oracle else self.options.most_sets
        search = AdjacencySearch(study, exogenous=True)
        search.search_subsets(1, most_sets=2)
        for size in (2, 3, 4, 6, 8):
            search.screen(size, fewest_neighbours=max(size, CROWDED))
        search.search_all_subsets(most_sets=most_sets)
        return search.skeleton()
