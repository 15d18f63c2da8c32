"""The default search from end to end: the skeleton, the mechanisms that change, and the marks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.errors import listing
from driftgraph.models import Models
from driftgraph.plugin import Discovery, Pattern, Proposal, Skeleton, Study
from driftgraph.search import AdjacencySearch, mark_triples, orient
from driftgraph.stages.changes import with_changing
from driftgraph_plugins.algorithms.cdnod.skeleton_search import SkeletonSearch


def screened_search(study: Study, most_sets: int = 12, shift_test: bool = True, separators: bool = True) -> Discovery:
    if study.tester.test.capabilities.oracle:  # the rows say nothing of its answers, so nothing can be proposed
        search = AdjacencySearch(study, exogenous=True)
        search.search_all_subsets()
        skeleton = search.skeleton()
    else:
        skeleton = SkeletonSearch(study, most_sets, shift_test, separators).run()
        study.models.make_room()
        study = replace(study, alpha=skeleton.alpha or study.alpha)
        skeleton = _with_context_edges(study, skeleton)
    return Discovery(orient(study, mark_triples(study, skeleton)), tuple(_untested(study, skeleton)))


def _with_context_edges(study: Study, skeleton: Skeleton) -> Skeleton:
    """Each mechanism is tested for change given its proposed parents, which may yet be its effects."""
    graph = skeleton.graph.marked(dict.fromkeys(skeleton.graph.lines, "o-o"))
    likelier = {arrow: Proposal(*arrow, 1.0, "score") for arrow in skeleton.proposed}
    with study.stopwatch.stage("change tests"):
        pattern = with_changing(study, Pattern(skeleton, graph, likelier))
    return replace(pattern.skeleton, graph=replace(skeleton.graph, arrows=pattern.graph.arrows))


def _untested(study: Study, skeleton: Skeleton) -> list[str]:
    """Why some pairs have no edge, though they may be linked."""
    table = study.table
    pairs = [(a, b) for (a, b), own in skeleton.witnesses.items() if np.isnan(own.p_value) and b in table.variables]
    pairs = [(a, b) for a, b in pairs if b not in skeleton.graph.neighbours[a]]
    fixed = {v for v in {end for pair in pairs for end in pair} if _follows_from_context(study.models, v)}
    warnings = [
        f"{name!r} is a function of the context alone. Its effects cannot be told from "
        "other changes, so it has no edge, and they show as changes of the variables that it acts on."
        for name in table.names(sorted(fixed))
    ]
    if short := [" - ".join(table.names(pair)) for pair in pairs if fixed.isdisjoint(pair)]:
        warnings.append(
            f"The rows are too few to test {listing(short)}, so these have no edge, though they may be linked."
        )
    return warnings


def _follows_from_context(models: Models, variable: int) -> bool:
    regression = models.regression(models.table.exogenous, [variable])
    left = regression.residualize(regression.on_rows(models.basis(variable)))
    has_room = regression.spare_rows > regression.count / 2
    return has_room and bool(np.all(np.vecdot(left, left) < 1e-4 * regression.count))
