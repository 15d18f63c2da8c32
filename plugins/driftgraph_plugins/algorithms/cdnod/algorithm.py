"""CD-NOD (Huang, Zhang, Zhang, Sanchez-Romero, Glymour and Schölkopf 2017)."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from pydantic import Field

from driftgraph.data import Table
from driftgraph.errors import DataError
from driftgraph.numerics.false_discoveries import false_discovery_rate
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Options, Settings, Study
from driftgraph.search import mark_triples, orient
from driftgraph.stages import with_factor_findings, with_hidden_factors
from driftgraph.stages.time.lags import with_lags
from driftgraph.stages.time.structure import with_seasons_and_breaks
from driftgraph_plugins.algorithms.cdnod.printed import algorithm_1, algorithm_1_by_pc
from driftgraph_plugins.algorithms.cdnod.screened import screened_search

MOST_VARIABLES_AS_PRINTED = 12


class CDNODOptions(Options):
    growth: bool = Field(True, description="Whether a series that moves by a share of its level is put on a log scale.")
    breaks: bool = Field(True, description="Whether the times at which some series jumps are held in every test.")
    hidden_factors: bool = Field(True, description="Whether to seek hidden factors that most variables follow.")
    search: Literal["screened", "printed", "pc"] = Field(
        "screened",
        description="`screened` has all the safeguards. `printed` is Algorithm 1 as the paper prints it, over all "
        f"subsets of at most {MOST_VARIABLES_AS_PRINTED} variables, and `pc` the same over each end's neighbours.",
    )
    separators: bool = Field(
        True,
        description="Whether an edge also faces the set likeliest to separate it, beside its target's other parents.",
    )
    most_sets: int = Field(
        12, ge=1, description="For each end of an edge, how many sets of each size are compared to find that one."
    )
    shift_test: bool = Field(
        True,
        description="Whether an edge between columns with memory or rare values must stand out among shifted rows.",
    )


class CDNOD(Algorithm):
    """Finds the graph and, over time or across domains, the mechanisms that change."""

    name = "cdnod"
    Options = CDNODOptions
    default_orientation = ("weighed",)
    wants_forces = wants_changes = wants_effects = True

    @property
    def wants_change_test(self) -> bool:
        return bool(self.options.search == "screened")

    @property
    def cautious(self) -> bool:
        return bool(self.options.search == "screened")

    def default_alpha(self, table: Table) -> float:
        """The default search finds its own levels. This is the most lenient that they can be."""
        return false_discovery_rate(table.rows) if self.options.search == "screened" else super().default_alpha(table)

    def check(self, table: Table, test: Capabilities) -> None:
        if self.options.search == "printed" and len(table.variables) > MOST_VARIABLES_AS_PRINTED:
            raise DataError(
                f"As printed, Algorithm 1 tries every subset, so it takes at most {MOST_VARIABLES_AS_PRINTED} "
                f'variables, and the table has {len(table.variables)}. The paper\'s experiments ran search = "pc".'
            )

    def prepare(self, table: Table, settings: Settings, test: Capabilities) -> Table:
        if self.options.search != "screened":
            return table
        table = with_seasons_and_breaks(table, settings, test, growth=self.options.growth, breaks=self.options.breaks)
        if self.options.hidden_factors:
            table = with_hidden_factors(table, test)
        return with_lags(table, settings, test)

    def run(self, study: Study) -> Discovery:
        """Algorithm 1, then the strategies (Algorithm 3 is `independent-change`), then Algorithm 2."""
        if self.options.search == "screened":
            switches = self.options.model_dump(include={"most_sets", "shift_test", "separators"})
            discovery = with_factor_findings(study, screened_search(study, **switches))
        else:
            skeleton = algorithm_1(study) if self.options.search == "printed" else algorithm_1_by_pc(study)
            discovery = Discovery(orient(study, mark_triples(study, skeleton, textbook=True)))
        return replace(discovery, variant=self.options.search)
