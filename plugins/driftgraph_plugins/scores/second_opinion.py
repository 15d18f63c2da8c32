"""The graph of a linear score search. It uses no skeleton, so an edge that the tests missed cannot mislead it."""

from __future__ import annotations

from functools import partial
from math import log

from driftgraph.plugin import Skeleton, Study
from driftgraph.search.orders import best_parents
from driftgraph_plugins.scores.bic import BIC
from driftgraph_plugins.scores.overlap import in_numbers


def parents_by_score(study: Study, skeleton: Skeleton, most_variables: int) -> dict[int, frozenset[int]]:
    """In a causal order. Of more than `most_variables`, only the groups that go together and are no larger."""
    table, kept, count = study.table, study.models.get_or_compute, len(study.table.variables)
    parts = [table.variables] if count <= most_variables else study.backend.components(count, skeleton.graph.lines)
    outside = {variable: (*table.structure.past.get(variable, ()), *table.exogenous) for variable in table.variables}
    score, parents = kept(BIC, lambda: BIC(in_numbers(study.models))), dict[int, frozenset[int]]()
    search = partial(best_parents, score, outside=outside, edge_cost=log(count), seed=study.seed)
    for part in map(sorted, parts):
        if 1 < len(part) <= most_variables:
            parents |= kept((best_parents, *part), partial(search, part))
    return parents
