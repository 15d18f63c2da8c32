"""The arrows of a linear score search. It ignores the skeleton, so an edge that the tests missed cannot mislead it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from math import log

import numpy as np

from driftgraph.data import Table
from driftgraph.graph import Pair
from driftgraph.plugin import GraphBackend
from driftgraph.search.equivalence import true_pattern
from driftgraph.search.orders import best_parents
from driftgraph_plugins.scores.bic import BIC

MOST_VARIABLES = 30  # of one connected part. A larger one would cost more than all the other signs


def arrows_by_score(table: Table, edges: Collection[Pair], backend: GraphBackend) -> frozenset[Pair]:
    """Those on which all the graphs agree that score best, on normal scores, in each part that the edges connect."""
    parts = [
        sorted(part) for part in backend.components(len(table.variables), edges) if 1 < len(part) <= MOST_VARIABLES
    ]
    if not parts:
        return frozenset()
    values = [table.scores(node) for node in table.nodes_with("variable", "lag")] + list(
        table.values[list(table.exogenous)]
    )
    score = BIC(replace(table, values=np.nan_to_num(values)))
    outside = {variable: (*table.past.get(variable, ()), *table.exogenous) for variable in table.variables}
    arrows = [
        (cause, variable)
        for part in parts
        for variable, causes in best_parents(score, part, outside=outside, edge_cost=log(len(table.variables))).items()
        for cause in causes
    ]
    return true_pattern(len(table.nodes), arrows, [arrow for arrow in arrows if arrow[0] not in table.variables]).arrows
