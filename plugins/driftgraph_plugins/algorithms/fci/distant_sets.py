"""Separating sets that hold more than an end's neighbours: Possible-D-SEP (Spirtes, Glymour and Scheines 2000)."""

from __future__ import annotations

from math import comb

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import NOBODY, Skeleton, padded
from driftgraph.search import AdjacencySearch
from driftgraph.search.subsets import by_promise, ranked_subsets


def try_distant_sets(search: AdjacencySearch, skeleton: Skeleton, most_size: int | None, most_sets: int) -> list[Pair]:
    """Delete the edges that such a set separates. Returns those that are left with sets untried."""
    required, around, pools = search.study.knowledge.required, skeleton.graph.undirected, {}
    for edge, (a, b) in enumerate(zip(search.a.tolist(), search.b.tolist(), strict=True)):
        if (a, b) not in skeleton.graph.lines or (a, b) in required or (b, a) in required:
            continue
        # D-SEP of either end separates a pair. So both must reach past the neighbours, and one is enough to search.
        if (
            min(len(around[a]), len(around[b])) > 1
            and (from_a := _possible_d_sep(skeleton, a, b)) - around[a]
            and (from_b := _possible_d_sep(skeleton, b, a)) - around[b]
        ):
            pools[edge] = [pool for pool in (from_a, from_b) if len(pool) == min(len(from_a), len(from_b))]
    if not pools:
        return []
    search.study.progress.start(f"Testing {len(pools):,} edges given more distant variables")
    edges = np.array([edge for edge, sides in pools.items() for _ in sides])
    members = padded(pool for sides in pools.values() for pool in sides)
    members = by_promise(members, _promise(search, edges, members))
    counts, cut = np.count_nonzero(members != NOBODY, axis=1), np.zeros(len(edges), dtype=bool)
    # A set with no distant member has been tried, and a distant member only matters along with a neighbour.
    for size in range(2, members.shape[1] + 1):
        if not (sides := np.flatnonzero(search.alive[edges] & (counts >= size))).size:
            break
        if most_size is not None and size > most_size:
            cut[sides] = True
            break
        cut[sides] |= [comb(count, size) > most_sets for count in counts[sides].tolist()]
        subsets = ranked_subsets(size, 0, min(comb(int(counts[sides].max()), size), most_sets))
        side, subset = (subsets[:, -1] < counts[sides, None]).nonzero()
        search.try_sets(edges[sides[side]], members[sides[side, None], subsets[subset]])
    return [(int(search.a[edge]), int(search.b[edge])) for edge in np.unique(edges[cut & search.alive[edges]])]


def _possible_d_sep(skeleton: Skeleton, end: int, other: int) -> set[int]:
    """The end's neighbours, and all that paths of possible colliders reach, as these lead on from other - end.

    If the neighbours cannot separate a pair, neither end is an ancestor of the other, and D-SEP's paths leave the end
    for an ancestor of the other. No minimal set that separates those two holds the end, so it passes for a collider.
    """
    around, triples = skeleton.graph.undirected, skeleton.triples
    steps, seen = [(other, end)], set()
    for before, here in steps:
        for after in around[here] - {before, end, other}:
            test = triples.get((before, here, after) if before < after else (after, here, before))
            if (here, after) not in seen and (test is None or test.mark != "noncollider"):
                steps.append((here, after))
                seen.add((here, after))
    return {node for _, node in seen} | around[end] - {other}


def _promise(search: AdjacencySearch, edges: Ints, members: Ints) -> Floats:
    """Candidates that depend on the ends go first."""
    strengths = search.strengths()
    return strengths[search.a[edges, None], members] + strengths[search.b[edges, None], members]
