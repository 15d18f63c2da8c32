"""The sets that the Gram matrix nominates to separate a pair."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin import NOBODY, Study, padded
from driftgraph_plugins.algorithms.cdnod.proposals import gram_of
from driftgraph_plugins.algorithms.cdnod.questioner import Questioner

MOST_MEMBERS = 4
FEW = 5  # neighbours, among whose subsets few separate by chance
HOPELESS = 4.0  # the z-score past which the test is not asked
STILL_APART = 2.0  # and that up to which a set with one more member still separates
MOST_FAILURES = 0.4  # the share of such sets that may not
CLOSE, BEYOND_CHANCE = 0.6, 10.0  # the correlation and the z-score of a close pair
VISIBLE = 3.0  # the z-score that a true edge would keep given a set, for that set to tell anything
MOSTLY_EXPLAINED = 0.6  # of a pair's z-score, if the other parents leave less
SOME = 7  # neighbours, up to which a triangle is doubted where gains may vary
CLEAR = 6.0  # the z-score of an edge that no set hides by chance

Members = frozenset[int]


def neighbours(parents: Mapping[int, set[int]]) -> dict[int, set[int]]:
    """Each variable's, within a row."""
    around: dict[int, set[int]] = {variable: set() for variable in parents}
    for variable, own in parents.items():
        for parent in own & around.keys():
            around[variable].add(parent)
            around[parent].add(variable)
    return around


class Separators:
    """Among the `pool_size` closest neighbours of each end, in the graph of these parents."""

    def __init__(self, study: Study, questioner: Questioner, parents: Mapping[int, set[int]], pool_size: int) -> None:
        self._gram, self._held, self._parents = gram_of(study), questioner.held, parents
        self._gains_may_vary = study.table.context_node in study.table.exogenous
        around = neighbours(parents)
        firsts = questioner.first_p_values
        self._around = {v: set(sorted(own, key=firsts[v].__getitem__)[:pool_size]) for v, own in around.items()}

    def likeliest(self, pairs: Sequence[Pair]) -> list[Members]:
        return list(map(self._held, pairs, self._forward_selection(pairs, list(map(self._either, pairs)))[0]))

    def challenges(self, edges: Sequence[Pair], proposed: Mapping[int, Members]) -> list[tuple[Pair, Members]]:
        """The sets that may overturn these edges.

        Among many sets, some hide a true edge by chance, so a set counts only if it is stable. One with more than
        common neighbours is tried only on a close pair, or where the target's `proposed` parents explain much already.
        """
        alone = self._dependence(edges, [()] * len(edges))
        beside_parents = self._dependence(edges, [proposed[target] | self._parents[target] for _, target in edges])
        is_close = alone > max(CLOSE * self._gram.rows**0.5, BEYOND_CHANCE)
        is_doubted = is_close | (beside_parents < MOSTLY_EXPLAINED * alone)
        suspects = {edge: z for edge, z in zip(edges, alone, strict=True) if self._may_be_misordered(edge, z)}
        doubted = [edge for edge, is_so in zip(edges, is_doubted, strict=True) if is_so or edge in suspects]
        pairs, pools = [*edges, *doubted], [*map(self._both, edges), *map(self._either, doubted)]
        likeliest = list(zip(pairs, *self._forward_selection(pairs, pools), strict=True))
        found = self._telling(self._stable([(edge, members) for edge, members, z in likeliest if z < HOPELESS]))

        # Where gains vary, the Gram matrix leaves some dependence given the very set that separates.
        found += [(edge, members) for edge, members, z in likeliest if z < MOSTLY_EXPLAINED * suspects.get(edge, 0)]
        found += [(edge, frozenset([member])) for edge in suspects for member in self._both(edge)]

        # The Gram matrix is blind to causes that act jointly, so the test also sees all of a few neighbours at once.
        for edge in (edge for edge in edges if self._both(edge) and len(self._either(edge)) <= FEW):
            found += [(edge, self._both(edge)), (edge, self._either(edge))]
        return [(edge, self._held(edge, own)) for edge, own in found]

    def surroundings(self, edge: Pair) -> Hashable:
        """All on which the edge's challenges depend."""
        return edge, self._both(edge), self._either(edge), frozenset(self._parents[edge[1]])

    def _may_be_misordered(self, edge: Pair, z: float) -> bool:
        """The order search misses a gain that varies, and makes up for it with an edge that closes a triangle."""
        return self._gains_may_vary and z > CLEAR and bool(self._both(edge)) and len(self._either(edge)) <= SOME

    def _both(self, pair: Pair) -> Members:
        return frozenset(self._around[pair[0]] & self._around[pair[1]])

    def _either(self, pair: Pair) -> Members:
        return frozenset(self._around[pair[0]] | self._around[pair[1]]).difference(pair)

    def _dependence(self, pairs: Sequence[Pair], sets: Sequence[Collection[int]]) -> Floats:
        return self._gram.dependence(*_ends(pairs), padded(map(self._held, pairs, sets)))

    def _telling(self, separated: Sequence[tuple[Pair, Members]]) -> list[tuple[Pair, Members]]:
        """Without the sets that would hide a true edge too: in the noise of the target's other causes, or as a twin."""
        parents = self._parents
        quieter = [
            own | {u for u in parents[b] - parents[a] if u in parents and a not in parents[u]}
            for (a, b), own in separated
        ]
        scores = self._dependence([edge for edge, _ in separated], quieter)
        return [
            ((a, b), own)
            for ((a, b), own), z in zip(separated, scores, strict=True)
            if z < HOPELESS and not (self._stands_in(own, a, b) or self._stands_in(own, b, a))
        ]

    def _stands_in(self, members: Members, end: int, other: int) -> bool:
        """Whether a set leaves too little of one end for an effect to show, and adds nothing to that end."""
        gram, shared = self._gram, self._gram.explained(other, [end])
        if not members or gram.rows * shared * (1 - gram.explained(end, members)) > VISIBLE**2 * (1 - shared):
            return False
        pairs = [(member, other) for member in members]
        return bool(self._dependence(pairs, [members | {end}] * len(pairs)).max() < HOPELESS)

    def _stable(self, separated: Sequence[tuple[Pair, Members]]) -> list[tuple[Pair, Members]]:
        """Those that still separate with most of the other neighbours added, as paths that merely cancel would not."""
        trials = [
            (index, pair, members | {other})
            for index, (pair, members) in enumerate(separated)
            if len(self._either(pair)) > FEW
            for other in self._either(pair) - members
        ]
        owners = np.array([index for index, _, _ in trials], dtype=int)
        fails = self._dependence([pair for _, pair, _ in trials], [members for _, _, members in trials]) > STILL_APART
        tried, failed = (np.bincount(owners, weights, len(separated)) for weights in (None, fails))
        return [each for each, is_stable in zip(separated, failed <= MOST_FAILURES * tried, strict=True) if is_stable]

    def _forward_selection(self, pairs: Sequence[Pair], pools: Sequence[Members]) -> tuple[list[Members], Floats]:
        """For each pair, the members of its pool that leave least of its dependence, and the z-score of that."""
        (a, b), gram = _ends(pairs), self._gram
        given, pool = padded(self._held(pair, ()) for pair in pairs), padded(map(sorted, pools))
        least, sizes, start = gram.dependence(a, b, given), np.zeros(len(pairs), dtype=int), given.shape[1]
        for size in range(1, min(MOST_MEMBERS, pool.shape[1]) + 1):
            owner, place = np.nonzero(pool != NOBODY)
            scores = np.full(pool.shape, np.inf)
            trials = np.column_stack([given[owner], pool[owner, place]])
            scores[owner, place] = gram.dependence(a[owner], b[owner], trials)
            best = np.arange(len(pairs)), scores.argmin(axis=1)
            given = np.column_stack([given, pool[best]])
            pool[best] = NOBODY
            sizes[scores[best] < least] = size
            least = np.minimum(least, scores[best])
        return [frozenset(row[start : start + size]) for row, size in zip(given.tolist(), sizes, strict=True)], least


def _ends(pairs: Sequence[Pair]) -> tuple[Ints, Ints]:
    a, b = np.array(pairs, dtype=int).reshape(-1, 2).T
    return a, b
