from pydantic import Field

from driftgraph.plugin import Algorithm, Discovery, Options
from driftgraph.search import AdjacencySearch, mark_triples, orient


class ShallowOptions(Options):
    largest_set: int = Field(2, ge=0, description="The most neighbours to condition on.")


class ShallowSearch(Algorithm):
    """An adjacency search over small conditioning sets, each with the context, and then the study's strategies."""

    name = "old-algorithm"
    Options = ShallowOptions
    uses_lags = True
    wants_forces = True

    def run(self, study):
        search = AdjacencySearch(study, exogenous=True)
        finished = search.search_all_subsets(self.options.largest_set)
        pattern = orient(study, mark_triples(study, search.skeleton()))
        return Discovery(pattern, warnings=() if finished else ("Larger sets were not tried: edges may be extra.",))
