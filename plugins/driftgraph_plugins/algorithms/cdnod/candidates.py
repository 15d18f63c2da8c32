"""The default search's policy for conditioning sets."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Bools, Ints
from driftgraph.plugin import NOBODY
from driftgraph.search import AdjacencySearch
from driftgraph.search.policies import Sides, neighbours

MOST_NEIGHBOURS = 48


def neighbours_on_other_paths(search: AdjacencySearch, edges: Ints, size: int) -> Sides:
    """Only a neighbour on another path between the two ends can help to separate them.

    Paths through the context count where it is an end. Paths from the past are not all known, so any may matter.
    """
    table, sides = search.study.table, neighbours(search, edges, size, strongest=MOST_NEIGHBOURS)
    inner, to_context = np.isin(search.b, table.variables), search.b == table.context_node
    looped = np.ones((3, len(table.nodes) + 1), dtype=bool)
    for paths, kept in zip(looped, (search.alive & inner, search.alive & (inner | to_context)), strict=False):
        paths[:] = on_loops(search.a[kept], search.b[kept], len(paths))
    kind = np.where(inner, 0, np.where(to_context, 1, 2))[sides.edges]
    sides.candidates[~(looped[kind[:, None], sides.candidates] & looped[kind, sides.others][:, None])] = NOBODY
    return sides.only(np.count_nonzero(sides.candidates != NOBODY, axis=1) >= size)


def on_loops(a: Ints, b: Ints, count: int) -> Bools:
    """Which nodes of the graph with edges (a, b) are left once leaves have been pruned for as long as there are any."""
    while True:
        inner = np.bincount(np.concatenate([a, b]), minlength=count) > 1
        if (keep := inner[a] & inner[b]).all():
            return inner
        a, b = a[keep], b[keep]
