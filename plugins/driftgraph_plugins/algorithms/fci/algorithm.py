"""Fast causal inference (Spirtes, Glymour and Scheines 2000), with the rules of Zhang (2008)."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.errors import SpecError, listing
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Settings, Study
from driftgraph.search import AdjacencySearch, mark_triples
from driftgraph.stages import with_time_structure
from driftgraph_plugins.algorithms.fci.distant_sets import try_distant_sets
from driftgraph_plugins.algorithms.fci.marks import partial_ancestral_graph
from driftgraph_plugins.algorithms.pc import PCOptions


class FCIOptions(PCOptions):
    most_sets: int = Field(
        256, ge=1, description="For each edge, how many sets of each size to try from beyond the neighbours."
    )


class FCI(Algorithm):
    """FCI, which allows for hidden causes. A circle at the end of an edge says that the data leave that end open."""

    name = "fci"
    wants_changes = True
    Options = FCIOptions
    default_orientation = ()

    def prepare(self, table: Table, settings: Settings, test: Capabilities) -> Table:
        return with_time_structure(table, settings, test)

    def run(self, study: Study) -> Discovery:
        if study.strategies:
            raise SpecError("orientation: the strategies assume no hidden causes, so 'fci' takes none. Leave it out.")
        largest, warnings = self.options.largest_set, []
        # 1. The adjacencies, as in PC. The context, which has no causes, is in every set.
        search = AdjacencySearch(study, exogenous=True)
        if not search.search_all_subsets(largest):
            warnings.append(f"The search stopped at sets of {largest}, so some edges may be extra.")
        # 2. The colliders, which say where else a separating set may lie.
        skeleton, edges = mark_triples(study, search.skeleton(), textbook=True), np.count_nonzero(search.alive)
        # 3. Remove the edges that a subset of Possible-D-SEP separates.
        if untried := try_distant_sets(search, skeleton, largest, self.options.most_sets):
            pairs = listing(" - ".join(study.table.names(pair)) for pair in untried)
            warnings.append(f"Not every set was tried on {pairs}, which may be extra. See the algorithm's options.")
        if np.count_nonzero(search.alive) < edges:
            skeleton = mark_triples(study, search.skeleton(), textbook=True)
        # 4. Start again from circles, and apply the rules.
        return Discovery(partial_ancestral_graph(study, skeleton), tuple(warnings))
