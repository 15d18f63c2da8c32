"""CD-NOD (Huang, Zhang, Zhang, Sanchez-Romero, Glymour and Schölkopf 2017)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from pydantic import Field

from driftgraph.graph import MixedGraph
from driftgraph.plugin import Algorithm, Discovery, Options, Pattern, Proposal, Skeleton, Study, Witness, padded
from driftgraph.search import AdjacencySearch, mark_triples, orient

RECHECK_STRICTNESS = 20  # the parents were chosen on the same rows, and may be wrong


class CDNODOptions(Options):
    most_sets: int | None = Field(
        12, ge=1, description="For each end of an edge, how many sets of each size to try, most promising first."
    )


class CDNOD(Algorithm):
    """Finds the graph and the mechanisms that change, over time or across domains."""

    name = "cdnod"
    Options = CDNODOptions
    default_orientation = ("colliders", "meek", "independent-change", "meek")
    uses_lags = True
    wants_forces = True

    def run(self, study: Study) -> Discovery:
        skeleton = self.skeleton(study)  # Algorithm 1
        pattern = orient(study, mark_triples(study, skeleton))  # Algorithm 3
        return Discovery(recheck_changes(study, pattern))

    def skeleton(self, study: Study) -> Skeleton:
        """Steps 2 and 3 in one search: V against C given V's neighbours, and pairs given their neighbours and C."""
        most_sets = None if study.tester.test.capabilities.oracle else self.options.most_sets
        search = AdjacencySearch(study, exogenous=True)
        search.search_subsets(1, most_sets=1)
        for size in (2, 3, 4, 6, 8):
            search.screen(size)
        search.search_all_subsets(most_sets=most_sets)
        return search.skeleton()


def recheck_changes(study: Study, pattern: Pattern) -> Pattern:
    """Test each variable against the context given its parents, which is what "its mechanism changes" means.

    A sign that flips leaves a variable independent of the context on its own, so the search takes it for stable.
    """
    table, graph, context = study.table, pattern.graph, study.table.context_node
    if context is None:
        return pattern
    changing = graph.children[context]
    # A neighbour that changes might be a child, and a child in the set would fake a change.
    variables = [
        v
        for v in table.variables
        if v not in changing and study.knowledge.allows(context, v) and not graph.undirected[v] & changing
    ]
    sets = [sorted({*graph.parents[v], *graph.undirected[v], *table.exogenous} - {context}) for v in variables]
    answers = study.tester.ask(np.array(variables, dtype=int), np.full(len(variables), context), padded(sets))
    witnesses, found = dict(pattern.skeleton.witnesses), {}
    for index in np.flatnonzero(answers.p_value < study.alpha / RECHECK_STRICTNESS).tolist():
        variable, answer = variables[index], answers.at(index)
        witnesses[variable, context] = Witness(tuple(sets[index]), answer.p_value, answer.effect, answer.rows)
        found[context, variable] = Proposal(context, variable, 1.0, "context")
    graph = MixedGraph(graph.size, graph.arrows.union(found), graph.lines)
    return Pattern(replace(pattern.skeleton, witnesses=witnesses), graph, {**pattern.reasons, **found}, pattern.doubts)
