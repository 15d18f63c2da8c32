"""PC-stable (Colombo and Maathuis 2014)."""

from __future__ import annotations

from pydantic import Field

from driftgraph.errors import listing
from driftgraph.plugin import Algorithm, Discovery, Options, Study
from driftgraph.search import AdjacencySearch, mark_triples, orient


class PCOptions(Options):
    largest_set: int | None = Field(None, ge=0, description="The most variables to condition on. Default: no limit.")


class PC(Algorithm):
    """PC-stable, for independent rows from one distribution."""

    name = "pc"
    Options = PCOptions

    def run(self, study: Study) -> Discovery:
        search = AdjacencySearch(study, exogenous=False)
        finished = search.search_all_subsets(self.options.largest_set)
        pattern = orient(study, mark_triples(study, search.skeleton(), textbook=True))
        warnings = (
            [] if finished else [f"The search stopped at sets of {self.options.largest_set}: edges may be extra."]
        )
        if context := study.table.context:
            warnings.append(f"'pc' ignores the context {listing(context.columns)}; 'cdnod' makes use of it.")
        return Discovery(pattern, tuple(warnings))
