"""CD-NOD (Huang, Zhang, Zhang, Sanchez-Romero, Glymour and Schölkopf 2017)."""

from __future__ import annotations

from pydantic import Field

from driftgraph.plugin import Algorithm, Discovery, Options, Study
from driftgraph.search import recheck_changes, screened_pattern
from driftgraph.search.screened import MOST_SETS


class CDNODOptions(Options):
    most_sets: int = Field(
        MOST_SETS, ge=1, description="For each end of an edge, how many sets of each size to try, most promising first."
    )


class CDNOD(Algorithm):
    """Finds the graph and the mechanisms that change, over time or across domains."""

    name = "cdnod"
    Options = CDNODOptions
    default_orientation = ("weighed",)
    uses_lags = True
    wants_forces = True  # Algorithm 2, which the engine runs on the modules found here

    def run(self, study: Study) -> Discovery:
        """Algorithm 1 starts from the complete graph on the variables and C, and deletes V - C (step 2) or V - W
        (step 3) where a set of neighbours separates them. C is never an effect, so it is in every set of step 3.
        The strategies then orient the skeleton: Algorithm 3 is `independent-change`.
        """
        pattern = screened_pattern(study, exogenous=True, most_sets=self.options.most_sets)
        return Discovery(recheck_changes(study, pattern))
