"""The Very Conservative SGS algorithm with Edge Estimation (Spirtes and Zhang 2014; Wang and Spirtes)."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Options, Study
from driftgraph.search import AdjacencySearch, all_others, neighbours, orient
from driftgraph_plugins.algorithms.vcsgs.estimation import estimate_edges
from driftgraph_plugins.algorithms.vcsgs.markov import MarkovCheck, check_markov
from driftgraph_plugins.algorithms.vcsgs.populated_tester import PopulatedTester
from driftgraph_plugins.algorithms.vcsgs.steps import Marking, mark_conservatively

MOST_VARIABLES_LINEAR = 18
MOST_VARIABLES = 12  # with any other test, since each answer takes a pass over the rows
MOST_VARIABLES_NEIGHBOURS = 500
FEW_ROWS = 500


class VCSGSOptions(Options):
    variant: Literal["full", "neighbours"] = Field(
        "full", description="Condition on all subsets of the variables, or of each end's neighbours only (VCPC)."
    )
    margin: float = Field(
        0.05, ge=0, le=1, description="By how much effect sizes must differ to mark a triple. 0 voids the guarantee."
    )
    smoothness: float | None = Field(
        None, gt=0, description="L of TV smoothness, on the rank scale. A steeper estimate becomes unknown."
    )
    most_patterns: int = Field(4096, ge=1, description="The most disambiguations that the Markov check tries.")


class VCSGS(Algorithm):
    """Very conservative SGS, for independent rows: it estimates effects where it can, and says where it can't tell."""

    name = "vcsgs"
    Options = VCSGSOptions
    capabilities = Capabilities(contexts=())
    default_test = "minimax-l1"

    def default_alpha(self, table: Table) -> float:
        """One set removes an edge, so errors do not pile up over the sets. Consistency needs a level that falls."""
        return min(0.01, 0.2 / len(table.variables)) * min(1.0, 5000 / table.rows) ** 0.5

    def check(self, table: Table, test: Capabilities) -> None:
        if table.context:
            raise SpecError(
                "context: the guarantee of 'vcsgs' needs independent rows from one distribution, and a context says "
                f"that it shifts with {listing(table.context.columns)}. Use 'cdnod', or run 'vcsgs' on one domain or "
                "one stable period, with that column under `ignore`."
            )
        if len(table.variables) > MOST_VARIABLES_NEIGHBOURS:
            raise DataError(
                f"'vcsgs' takes at most {MOST_VARIABLES_NEIGHBOURS} variables, even with variant = \"neighbours\", "
                f"and the table has {len(table.variables):,}. Use 'pc', or leave some out with `ignore`."
            )
        self._check_size(table, MOST_VARIABLES_LINEAR if test.linear else MOST_VARIABLES)

    def run(self, study: Study) -> Discovery:
        options, able = self.options, study.tester.test.capabilities
        most = MOST_VARIABLES_LINEAR if able.linear else MOST_VARIABLES
        if "continuous" not in able.columns:
            study = replace(study, tester=PopulatedTester(study.tester))
        neighbours_only = options.variant == "neighbours"

        search = AdjacencySearch(study, False, neighbours if neighbours_only else all_others)  # step 1
        self._check_effect_sizes(study, search)
        finished = search.search_all_subsets(most - 2)  # step 2
        marking = mark_conservatively(study, search.skeleton(), options.margin, neighbours_only, most - 2)  # step 3
        pattern = orient(study, marking.skeleton)  # step 4
        check = check_markov(study, pattern, options.most_patterns)  # step 5
        estimates = estimate_edges(study, pattern.graph, check, options.smoothness)

        warnings = [] if check.confirmed else [f"The graph is not confirmed, so nothing is estimated. {check.reason}"]
        if check.confirmed and study.table.rows < FEW_ROWS and not able.oracle:
            warnings.append(
                f"With {study.table.rows} rows the tests miss all but strong edges, and the Markov check misses the "
                "same ones. An estimate may lack parents."
            )
        if not finished:
            warnings.append(f"The search stopped at sets of {most - 2}: edges may be extra.")
        if crowded := [" - ".join(study.table.names(pair)) for pair in sorted(marking.crowded)]:
            warnings.append(f"The triples of {listing(crowded)} stay ambiguous: an end has over {most - 2} neighbours.")
        marks = sorted(marking.skeleton.triples.items())
        findings = {
            "triples": [{"nodes": study.table.names(triple), "mark": test.mark} for triple, test in marks],
            "markov_confirmed": check.confirmed,
            "markov_check": _described(study, marking, check),
            "estimates": {name: estimate.model_dump(mode="json") for name, estimate in estimates.items()},
        }
        return Discovery(pattern, tuple(warnings), variant=options.variant, findings=findings)

    def _check_size(self, table: Table, most: int) -> None:
        if self.options.variant == "full" and len(table.variables) > most:
            raise DataError(
                f"'vcsgs' tries all subsets, so it takes at most {MOST_VARIABLES} variables ({MOST_VARIABLES_LINEAR} "
                f"with 'fisher-z'), and the table has {len(table.variables)}. For larger graphs use "
                'algorithm = { name = "vcsgs", variant = "neighbours" }.'
            )

    def _check_effect_sizes(self, study: Study, search: AdjacencySearch) -> None:
        answers = study.tester.ask(search.a, search.b, search.fixed_sets(search.a, search.b))
        if self.options.margin and np.any(np.isnan(answers.effect) & ~np.isnan(answers.p_value)):
            raise SpecError(
                f"test: {study.tester.test.name!r} gives no effect sizes, which the margin of 'vcsgs' compares. Choose "
                'another test, or give up the guarantee with algorithm = { name = "vcsgs", margin = 0 }.'
            )


def _described(study: Study, marking: Marking, check: MarkovCheck) -> dict[str, Any]:
    """The check, and which pairs without an edge are definitely so."""
    graph, settled = marking.skeleton.graph, marking.definite | study.knowledge.excluded()
    pairs: dict[str, list[list[str]]] = {"definitely_nonadjacent": [], "apparently_nonadjacent": []}
    for a, b in combinations(study.table.variables, 2):
        if b not in graph.neighbours[a]:
            sure = check.confirmed or (a, b) in settled
            pairs["definitely_nonadjacent" if sure else "apparently_nonadjacent"].append(study.table.names((a, b)))
    return {"reason": check.reason, "patterns": check.patterns, "tests": check.tests, "p_value": check.p_value, **pairs}
