"""The default search: few sets, a null from the data, and a second look at every verdict given the parents found."""

from __future__ import annotations

from dataclasses import replace
from math import comb

import numpy as np

from driftgraph.data import Table
from driftgraph.errors import listing
from driftgraph.graph import MixedGraph, unordered
from driftgraph.models import Models
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import Discovery, Pattern, Skeleton, Study
from driftgraph.search import AdjacencySearch, draft, mark_triples, settle
from driftgraph.search.subsets import by_promise
from driftgraph.stages.changes import with_changing
from driftgraph_plugins.algorithms.cdnod.candidates import neighbours_on_other_paths
from driftgraph_plugins.algorithms.cdnod.proposals import with_proposals
from driftgraph_plugins.algorithms.cdnod.recheck import prune_edges, recheck_lags, restore_edges
from driftgraph_plugins.algorithms.cdnod.shift_test import CircularShiftTest

MOST_SETS = 12
MOST_ROUNDS = 3
CROWDED = 6  # neighbours, past which a few large sets are tried before the many small ones
SCREENS = (2, 3, 4, 6, 8)


def working_level(table: Table) -> float:
    """The level that the false discovery rate would give if there were as many edges as variables."""
    count = len(table.variables)
    return false_discovery_rate(table.rows) * min(count / max(comb(count, 2), 1), 1)


def screened_search(study: Study, most_sets: int = MOST_SETS) -> Discovery:
    """Each end of an edge tries its `most_sets` most promising sets of each size."""
    search = AdjacencySearch(study, exogenous=True, policy=neighbours_on_other_paths)
    search.search_subsets(1, most_sets=2)
    for size in SCREENS:
        _try_strongest(search, size)
    # A lagged cause gets no more sets here: it is tested again given its effect's parents.
    search.search_all_subsets(most_sets=most_sets, edges=~np.isin(search.b, study.table.nodes_with("lag")))
    guard = CircularShiftTest(study)
    skeleton = _credible(study, search.skeleton(), guard)
    study = replace(study, alpha=skeleton.alpha or study.alpha)
    pattern = draft(study, mark_triples(study, with_proposals(study, skeleton, guard)))
    for _ in range(MOST_ROUNDS):
        if (restored := restore_edges(study, pattern, guard)) is not None:
            pattern = draft(study, mark_triples(study, restored))
        if (pruned := prune_edges(study, pattern, everywhere=restored is not None)) is not None:
            pattern = draft(study, mark_triples(study, pruned))
        if restored is None and pruned is None:
            break
    pattern = settle(study, with_changing(study, recheck_lags(study, pattern)))
    return Discovery(pattern).with_findings(*_untested(study, pattern))


def _try_strongest(search: AdjacencySearch, size: int) -> None:
    """One set for each end with many neighbours. This thins a dense graph with few tests, which share their sets."""
    edges, ends, _, candidates = search.sides(max(size, CROWDED))
    if len(edges):
        search.study.progress.start(f"Screening {search.alive.sum():,} edges given {size} neighbours")
        search.try_sets(edges, by_promise(candidates, search.strengths()[ends[:, None], candidates])[:, :size])


def _credible(study: Study, skeleton: Skeleton, guard: CircularShiftTest) -> Skeleton:
    """Without the edges that could not be tested, that the data's own null explains, or that the rate does not allow.

    An edge's largest p-value is a p-value for its absence.
    """
    graph, witnesses = skeleton.graph, dict(skeleton.witnesses)
    required = {unordered(*arrow) for arrow in study.knowledge.required}
    study.progress.start("Checking the edges against shifted rows")
    for pair in sorted(graph.lines):
        own = witnesses[pair]
        witnesses[pair] = own._replace(p_value=float(np.maximum(own.p_value, guard.p_value(*pair, own.given))))
    level = study.alpha
    if not study.alpha_is_given:
        p_values, pairs = (
            np.array([witnesses[pair].p_value for pair in graph.lines]),
            comb(len(study.table.variables), 2),
        )
        level = min(level, level_for(p_values, pairs, false_discovery_rate(study.table.rows)))

    def stands(a: int, b: int) -> bool:
        return unordered(a, b) in required or witnesses[unordered(a, b)].p_value <= level

    arrows, lines = (frozenset(edge for edge in edges if stands(*edge)) for edges in (graph.arrows, graph.lines))
    return replace(skeleton, graph=MixedGraph(graph.size, arrows, lines), witnesses=witnesses, alpha=level)


def _untested(study: Study, pattern: Pattern) -> list[str]:
    """Why some pairs have no edge, though they may be linked."""
    table, graph, witnesses = study.table, pattern.graph, pattern.skeleton.witnesses
    pairs = [(a, b) for (a, b), own in witnesses.items() if np.isnan(own.p_value) and b in table.variables]
    pairs = [(a, b) for a, b in pairs if b not in graph.neighbours[a]]
    fixed = {v for v in {end for pair in pairs for end in pair} if _follows_from_context(study.models, v)}
    short = [" - ".join(table.names(pair)) for pair in pairs if fixed.isdisjoint(pair)]
    warnings = [
        f"{name!r} is a function of the context alone. Its effects cannot be told from "
        "other changes, so it has no edge, and they show as changes of the variables that it acts on."
        for name in table.names(sorted(fixed))
    ]
    if short:
        warnings.append(
            f"The rows are too few to test {listing(short)}, so these have no edge, though they may be linked."
        )
    return warnings


def _follows_from_context(features: Models, variable: int) -> bool:
    regression = features.regression(features.table.exogenous, [variable])
    left = regression.residualize(regression.on_rows(features.basis(variable)))
    return regression.spare_rows > regression.count / 2 and bool(
        np.all(np.vecdot(left, left) < 1e-4 * regression.count)
    )
