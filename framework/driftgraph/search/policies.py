"""From which candidates each end of an edge draws its conditioning sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from driftgraph.errors import DataError
from driftgraph.numerics.arrays import Bools, Ints
from driftgraph.plugin import NOBODY
from driftgraph.search.subsets import grouped, without

if TYPE_CHECKING:
    from driftgraph.search.adjacency import AdjacencySearch

MOST_CANDIDATES = 60_000_000  # over all the edges' ends: about 2 GiB while they are ranked


class Sides(NamedTuple):
    """One entry for each end that has sets to try."""

    edges: Ints  # into the search's `a` and `b`
    ends: Ints
    others: Ints  # the edge's other end
    candidates: Ints  # (sides, most candidates), padded with NOBODY

    def only(self, which: Bools) -> Sides:
        return Sides(*(column[which] for column in self))


Policy = Callable[["AdjacencySearch", Ints, int], Sides]  # (search, its open edges, the size of the sets)


def all_others(search: AdjacencySearch, edges: Ints, size: int) -> Sides:
    """Any other node may separate a pair, as in SGS."""
    a, b = search.a[edges], search.b[edges]
    sides = Sides(edges, a, b, without(without(np.tile(search.candidates, (len(edges), 1)), a), b))
    return sides.only(np.count_nonzero(sides.candidates != NOBODY, axis=1) >= size)


def neighbours(search: AdjacencySearch, edges: Ints, size: int) -> Sides:
    """Each end tries its own neighbours, as in PC."""
    is_candidate = np.zeros(len(search.study.table.nodes), dtype=bool)
    is_candidate[search.candidates] = True
    inner = np.flatnonzero(search.alive & is_candidate[search.b])
    both = np.column_stack([search.a[inner], search.b[inner]])
    around = grouped(both.ravel(), both[:, ::-1].ravel(), len(is_candidate))
    if both.size * around.shape[1] > MOST_CANDIDATES:
        raise DataError(
            f"{len(inner):,} pairs of variables are dependent, too many for this search. Use fewer columns, or the "
            "default algorithm, which is made for dense graphs."
        )
    flipped = edges[is_candidate[search.b[edges]]]
    ends = np.concatenate([search.a[edges], search.b[flipped]])
    others = np.concatenate([search.b[edges], search.a[flipped]])
    enough = np.count_nonzero(around != NOBODY, axis=1)[ends] - is_candidate[others] >= size
    ends, others = ends[enough], others[enough]
    return Sides(np.concatenate([edges, flipped])[enough], ends, others, without(around[ends], others))
