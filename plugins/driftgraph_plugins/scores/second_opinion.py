"""The graph of a linear score search. It uses no skeleton, so an edge that the tests missed cannot mislead it."""

from __future__ import annotations

from functools import partial
from math import log

from driftgraph.data.features import features_of
from driftgraph.data.overlap import in_numbers
from driftgraph.plugin import Skeleton, Study
from driftgraph.search.orders import best_parents
from driftgraph_plugins.scores.bic import BIC


def parents_by_score(study: Study, skeleton: Skeleton, most_variables: int) -> dict[int, frozenset[int]]:
    """In a causal order. Of more than `most_variables`, only the groups that go together and are no larger."""
    table, kept, count = study.table, features_of(study.table).kept, len(study.table.variables)
    parts = [table.variables] if count <= most_variables else study.backend.components(count, skeleton.graph.lines)
    outside = {variable: (*table.past.get(variable, ()), *table.exogenous) for variable in table.variables}
    score, parents = kept("bic", lambda: BIC(in_numbers(table))), dict[int, frozenset[int]]()
    search = partial(best_parents, score, outside=outside, edge_cost=log(count), seed=study.seed)
    for part in map(sorted, parts):
        if 1 < len(part) <= most_variables:
            parents |= kept(("parents by score", *part), partial(search, part))
    return parents
