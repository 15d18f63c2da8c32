"""Conditioning sets as padded matrices."""

from __future__ import annotations

from functools import lru_cache
from math import comb

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import NOBODY


@lru_cache(maxsize=256)
def ranked_subsets(size: int, start: int, stop: int) -> Ints:
    """Subsets of 0, 1, 2, ... numbered `start` to `stop`, in the order where those of the first k numbers come first.

    This is the combinatorial number system: subset {a < b < c} has the number C(a, 1) + C(b, 2) + C(c, 3).
    """
    left, members = np.arange(start, stop), []
    for place in range(size, 0, -1):
        counts = [0]
        while counts[-1] < stop:
            counts.append(comb(len(counts), place))
        members.append(np.searchsorted(counts, left, side="right") - 1)
        left = left - np.array(counts)[members[-1]]
    return np.column_stack(members[::-1])


def grouped(owners: Ints, members: Ints, count: int) -> Ints:
    """(count, most members): the members of each owner, in their given order, padded with NOBODY."""
    order = np.argsort(owners, kind="stable")
    owners, members = owners[order], members[order]
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    matrix = np.full((count, places.max(initial=-1) + 1), NOBODY)
    matrix[owners, places] = members
    return matrix


def by_promise(candidates: Ints, promise: Floats) -> Ints:
    """Each row sorted from its most promising member down, with the padding last."""
    # A sort of packed keys is several times quicker than an argsort. Floats that are not negative order as their bits.
    keys = (promise.astype(np.float32).view(np.int32).astype(np.int64) + 1 << 32) - candidates
    keys[candidates == NOBODY] = -NOBODY
    keys = -keys
    keys.sort(axis=1)
    return keys.astype(np.int32)


def without(sets: Ints, nodes: Ints) -> Ints:
    """Each row without its own one of `nodes`."""
    return np.where(sets == nodes[:, None], NOBODY, sets)


def union(*sets: Ints) -> Ints:
    """Row by row, with no member twice."""
    joined = np.sort(np.hstack(sets), axis=1)
    joined[:, :-1][joined[:, :-1] == joined[:, 1:]] = NOBODY
    return joined
