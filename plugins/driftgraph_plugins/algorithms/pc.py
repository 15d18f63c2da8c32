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
    reports_changes = False

    def run(self, study: Study) -> Discovery:
        largest, context = self.options.largest_set, study.table.context
        warnings = [f"'pc' ignores the context {listing(context.columns)}; 'cdnod' makes use of it."] if context else []
        search = AdjacencySearch(study, exogenous=False)
        if not search.search_all_subsets(largest):
            warnings.append(f"The search stopped at sets of {largest}, so some edges may be extra.")
        pattern = orient(study, mark_triples(study, search.skeleton(), textbook=True))
        return Discovery(pattern, tuple(warnings))
