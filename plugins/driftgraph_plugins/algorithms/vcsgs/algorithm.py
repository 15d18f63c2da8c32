"""The Very Conservative SGS algorithm with Edge Estimation (Spirtes and Zhang 2014; Wang and Spirtes)."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Any, Literal

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.findings.estimates import Estimate, Unknown
from driftgraph.plugin import Algorithm, Capabilities, Discovery, Options, Pattern, Study
from driftgraph.search import AdjacencySearch, all_others, neighbours, orient
from driftgraph_plugins.algorithms.vcsgs.estimation import estimate_edges
from driftgraph_plugins.algorithms.vcsgs.markov import MarkovCheck, check_markov
from driftgraph_plugins.algorithms.vcsgs.steps import Marking, mark_conservatively

MOST_VARIABLES_LINEAR = 18
MOST_VARIABLES = 12  # with any other test, since each answer takes a pass over the rows
MOST_VARIABLES_NEIGHBOURS = 500
FEW_ROWS = 500
SECONDS_A_PIECE = 0.1  # of a test's batch, for every 5,000 rows
MANY_ROWS = 5000  # from here on, the level and the margin shrink


class VCSGSOptions(Options):
    variant: Literal["full", "neighbours"] = Field(
        "full", description="Condition on all subsets of the variables, or of each end's neighbours only (VCPC)."
    )
    margin: float = Field(
        0.05,
        ge=0,
        le=1,
        description=f"By how much effect sizes must differ to mark a triple. Past {MANY_ROWS:,} rows it shrinks with "
        "their fourth root. 0 voids the guarantee.",
    )
    smoothness: float | None = Field(
        None, gt=0, description="L of TV smoothness, on the rank scale. A steeper estimate becomes unknown."
    )
    most_patterns: int = Field(4096, ge=1, description="The most disambiguations that the Markov check tries.")
    most_minutes: float = Field(
        10, gt=0, description="The full variant refuses a job that may take longer on one core."
    )


class VCSGS(Algorithm):
    """Very conservative SGS, for independent rows: it estimates effects where it can, and says where it can't tell."""

    name = "vcsgs"
    Options = VCSGSOptions
    capabilities = Capabilities(contexts=())
    default_test = "minimax-l1"

    def default_alpha(self, table: Table) -> float:
        """One set removes an edge, so errors do not pile up over the sets. Consistency needs a level that falls."""
        return min(0.01, 0.2 / len(table.variables)) * min(1.0, MANY_ROWS / table.rows) ** 0.5

    @property
    def cautious(self) -> bool:
        return True  # or one powerless test among thousands would delete a true edge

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
        self._check_work(study)
        neighbours_only = options.variant == "neighbours"
        # Any dependence exceeds it in the end, and yet the noise, which falls as the square root, ever more rarely.
        margin = options.margin * min(1.0, MANY_ROWS / study.table.rows) ** 0.25

        search = AdjacencySearch(study, False, neighbours if neighbours_only else all_others)  # step 1
        self._check_effect_sizes(study, search)
        finished = search.search_all_subsets(most - 2)  # step 2
        marking = mark_conservatively(study, search.skeleton(), margin, neighbours_only, most - 2)  # step 3
        pattern = orient(study, marking.skeleton)  # step 4
        check = check_markov(study, pattern, options.most_patterns)  # step 5
        estimates = estimate_edges(study, pattern.graph, check, options.smoothness)

        warnings = list(_why_nothing_is_answered(study, pattern, check, estimates))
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

    def _check_work(self, study: Study) -> None:
        """Every pair may be tested given every subset."""
        test, size, rows = study.tester.test, len(study.table.variables), study.table.rows
        if self.options.variant == "full" and not (test.capabilities.linear or test.capabilities.oracle):
            tests = comb(size, 2) * 2 ** (size - 2)
            if (
                minutes := tests / test.piece_size * SECONDS_A_PIECE * (0.2 + rows / 5000) / 60
            ) > self.options.most_minutes:
                raise DataError(
                    f"'vcsgs' may need {tests:,} tests of {rows:,} rows, which take {test.name!r} about {minutes:.0f} "
                    f"minutes, and its option `most_minutes` allows {self.options.most_minutes:g}. Raise that, or use "
                    'fewer columns, or algorithm = { name = "vcsgs", variant = "neighbours" }.'
                )

    def _check_effect_sizes(self, study: Study, search: AdjacencySearch) -> None:
        answers = study.tester.ask(search.a, search.b, search.fixed_sets(search.a, search.b))
        if self.options.margin and np.any(np.isnan(answers.effect) & ~np.isnan(answers.p_value)):
            raise SpecError(
                f"test: {study.tester.test.name!r} gives no effect sizes, which the margin of 'vcsgs' compares. Choose "
                'another test, or give up the guarantee with algorithm = { name = "vcsgs", margin = 0 }.'
            )


def _why_nothing_is_answered(
    study: Study, pattern: Pattern, check: MarkovCheck, estimates: dict[str, Estimate]
) -> Iterator[str]:
    """The step that stopped every estimate of an effect, and what would help."""
    graph, ambiguous = pattern.graph, [t for t, test in pattern.skeleton.triples.items() if test.mark == "ambiguous"]
    settled = [name for v, name in enumerate(estimates) if graph.parents[v] and not graph.undirected[v]]
    if not check.confirmed:
        advice = check.advice
        if check.patterns > 1:
            triples = listing(" - ".join(study.table.names(triple)) for triple in sorted(ambiguous))
            advice = f"Step 3 left {triples} ambiguous: more rows, or `knowledge` of those directions, would help."
        yield f"The graph is not confirmed by step 5, so nothing is estimated. {check.reason} {advice}"
    elif not graph.edges:
        yield "Step 2 left no edge, so there is no effect to estimate. More rows would show weaker ones."
    elif not settled:
        yield (
            "No effect is estimated: step 4 left an edge without a direction at every variable that may have a cause. "
            "Say which variables come first, with `knowledge.tiers`."
        )
    elif all(isinstance(estimates[name], Unknown) for name in settled):
        yield f"The graph is confirmed, but Edge Estimation gave up on {listing(settled)}. Their `estimates` say why."


def _described(study: Study, marking: Marking, check: MarkovCheck) -> dict[str, Any]:
    """The check, and which pairs without an edge are definitely so."""
    graph, settled = marking.skeleton.graph, marking.definite | study.knowledge.excluded()
    pairs: dict[str, list[list[str]]] = {"definitely_nonadjacent": [], "apparently_nonadjacent": []}
    for a, b in combinations(study.table.variables, 2):
        if b not in graph.neighbours[a]:
            sure = check.confirmed or (a, b) in settled
            pairs["definitely_nonadjacent" if sure else "apparently_nonadjacent"].append(study.table.names((a, b)))
    return {"reason": check.reason, "patterns": check.patterns, "tests": check.tests, "p_value": check.p_value, **pairs}
