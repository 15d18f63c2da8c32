"""The search for a separating set for each pair, on whole arrays of edges at a time."""

from __future__ import annotations

from itertools import count
from math import comb

import numpy as np

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.plugin import NOBODY, Answers, Skeleton, Study, Witness, padded
from driftgraph.search.policies import Policy, Sides, neighbours
from driftgraph.search.subsets import by_promise, ranked_subsets, union, without

MOST_QUERIES_A_ROUND = 2_000_000


class AdjacencySearch:
    """Starts from the complete graph and deletes edges. The order of the columns never matters (as in PC-stable).

    Edge e joins the variable `a[e]` to `b[e]`: a later variable, a lagged node or the context. With `exogenous`,
    every set also holds the context, the seasons and the likely lagged causes of both ends. Without, those are ignored,
    unless `context_is_node` lets the context have edges and be a candidate like any variable.
    The `policy` says from which candidates each end draws its sets.
    """

    def __init__(
        self, study: Study, exogenous: bool, policy: Policy = neighbours, context_is_node: bool = False
    ) -> None:
        table, knowledge = study.table, study.knowledge
        self.study, self._variables = study, len(table.variables)
        self._policy, self._chosen = policy, np.ones(1, dtype=bool)
        self.candidates = list(table.nodes_with("variable", "context") if context_is_node else table.variables)
        self._base = table.exogenous if exogenous else ()
        self._past = table.structure.past if exogenous else {}
        outer = [(v, lagged) for v, causes in self._past.items() for lagged in causes]
        # Every nominee stays in the sets, edge or not: the past is never an effect, and it may confound.
        self._lagged = padded(self._past.get(node, ()) for node in range(len(table.nodes)))
        self._last_value = np.full(len(table.nodes) + 1, NOBODY)
        for v, causes in self._past.items():
            self._last_value[v] = next((c for c in causes if table.nodes[c].name == table.nodes[v].name), NOBODY)
        if (exogenous or context_is_node) and table.context_node is not None:
            outer += [(v, table.context_node) for v in table.variables]
        outer_ends = np.array([e for e in outer if knowledge.allows(e[1], e[0])], dtype=int).reshape(-1, 2).T
        inner_ends = np.triu_indices(self._variables, 1)
        self.a, self.b = (np.concatenate(ends) for ends in zip(inner_ends, outer_ends, strict=True))
        self.alive = np.ones(len(self.a), dtype=bool)
        self._test_all_pairs()

    def search_subsets(self, size: int) -> bool:
        """Try each end's neighbours, `size` at a time, most promising first. False if no end has that many."""
        edges, ends, others, candidates = self.sides(size)
        if not len(edges):
            return False
        self.study.progress.start(f"Testing {np.count_nonzero(self.alive):,} edges given {size} neighbours")
        # A separator lies between the two ends, so it depends on both.
        flat, nodes = self._marginal.ravel(), len(self._marginal)
        promise = np.minimum(*(flat.take(end[:, None] * nodes + candidates) for end in (ends, others)))
        candidates, fixed = by_promise(candidates, promise), self.fixed_sets(self.a[edges], self.b[edges])
        counts, start = (candidates != NOBODY).sum(axis=1), 0
        # Rounds grow, so that an edge which falls early costs few tests.
        while (sides := self.alive[edges].nonzero()[0]).size:
            last = comb(int(counts[sides].max()), size)
            if start >= last:
                break
            cheap = self.study.tester.test.piece_size // 16  # so many tests cost less than a further round
            step = min(max(3 * start, cheap // len(sides)), MOST_QUERIES_A_ROUND // len(sides))
            stop = min(last, start + step + 1)
            subsets, start = ranked_subsets(size, start, stop), stop
            side, subset = (subsets[:, -1] < counts[sides, None]).nonzero()
            side = sides[side]
            self._test(edges[side], np.concatenate([fixed[side], candidates[side[:, None], subsets[subset]]], axis=1))
        return True

    def search_all_subsets(self, most_size: int | None = None, edges: Bools | None = None) -> bool:
        """Sets of one, two and more, until no end has enough candidates. False if `most_size` cut that short.

        `edges` keeps the search to some of them.
        """
        self._chosen = np.ones(1, dtype=bool) if edges is None else edges
        for size in count(1):
            if most_size is not None and size > most_size:
                return not len(self.sides(size)[0])
            if not self.search_subsets(size):
                break
        return True

    def try_sets(self, edges: Ints, members: Ints) -> None:
        """Test each of these edges given its own padded row of members, and whatever is always held."""
        self._test(edges, np.hstack([self.fixed_sets(self.a[edges], self.b[edges]), members]))

    def strengths(self) -> Floats:
        """(nodes, nodes): the dependence left in each pair's closest test so far."""
        return self._matrix(np.nan_to_num(self._answers[2]))

    def fixed_sets(self, a: Ints, b: Ints) -> Ints:
        """What every test of these pairs conditions on."""
        base = np.full((len(a), len(self._base)), self._base, dtype=int)
        if not self._past:
            return without(base, b)
        return without(union(base, self._lagged[a], self._lagged[b]), b)

    def skeleton(self) -> Skeleton:
        pairs = list(zip(self.a.tolist(), self.b.tolist(), strict=True))
        edges = [pair for pair, alive in zip(pairs, self.alive.tolist(), strict=True) if alive]
        graph = MixedGraph(
            len(self.study.table.nodes),
            arrows=frozenset((b, a) for a, b in edges if b >= self._variables),
            lines=frozenset((a, b) for a, b in edges if b < self._variables),
        )
        given = np.sort(self._given, axis=1)
        skips = np.count_nonzero(given == NOBODY, axis=1).tolist()
        p_values, _, effects, rows = self._answers.tolist()
        witnesses = {
            pair: Witness(tuple(members[skip:]), p_value, effect, int(used))
            for pair, members, skip, p_value, effect, used in zip(
                pairs, given.tolist(), skips, p_values, effects, rows, strict=True
            )
        }
        return Skeleton(graph, witnesses, self._base, self._first_p_values)

    def _test_all_pairs(self) -> None:
        """The first round, after which only the edges with something to record are kept."""
        self.study.progress.start("Testing all pairs")
        self._given = self.fixed_sets(self.a, self.b)
        self._answers = np.array(self.study.tester.ask(self.a, self.b, self._given))
        p_values, effects = self._answers[0], self._answers[2]
        # A test with no effect size is ranked by its p-values.
        self._marginal = self._matrix(np.where(np.isnan(effects), np.nan_to_num(1 - p_values), effects))
        self._first_p_values = self._matrix(p_values)[: self._variables, : self._variables]
        knowledge = self.study.knowledge
        self._required = self._among({unordered(*arrow) for arrow in knowledge.required})
        excluded = self._among(knowledge.excluded())
        self.alive = (~(p_values > self.study.alpha) | self._required) & ~excluded
        keep = self.alive | (self.b >= self._variables)
        if self._past:
            keep |= (np.count_nonzero(self._given != NOBODY, axis=1) > len(self._base)) & ~excluded
        kept = np.flatnonzero(keep)
        self.a, self.b, self.alive, self._required = self.a[kept], self.b[kept], self.alive[kept], self._required[kept]
        self._given, self._answers = self._given[kept], self._answers[:, kept]
        # How near each edge came to independence: its largest p-value or, where all are tiny, less its least effect.
        self._record = self._closeness(self._answers[0], self._answers[2])

    def _among(self, pairs: set[Pair]) -> Bools:
        size = len(self.study.table.nodes)
        return np.isin(self.a * size + self.b, [a * size + b for a, b in pairs]) if pairs else np.zeros_like(self.alive)

    def _matrix(self, values: Floats) -> Floats:
        matrix = np.zeros((len(self.study.table.nodes),) * 2, dtype=np.float32)
        matrix[self.a, self.b] = values
        return matrix + matrix.T

    def sides(self, size: int) -> Sides:
        """The ends of the open edges that have at least `size` candidates."""
        return self._policy(self, np.flatnonzero(self.alive & ~self._required & self._chosen), size)

    def _test(self, edges: Ints, given: Ints) -> None:
        """Keep each edge's largest p-value so far, and delete the edge where that exceeds alpha."""
        if self._past:  # what a member adds may be its change, so it comes with its own last value
            given = without(union(given, self._last_value[given]), self.b[edges])
        answers: Answers = self.study.tester.ask(self.a[edges], self.b[edges], given)
        # Strong dependences all have p-values of zero; their effect sizes still rank them.
        closeness = self._closeness(answers[0], answers[2])
        before = self._record[edges]
        np.maximum.at(self._record, edges, closeness)
        closest = ((closeness > before) & (closeness == self._record[edges])).nonzero()[0]
        best = closest[np.unique(edges[closest], return_index=True)[1]]
        if (extra := given.shape[1] - self._given.shape[1]) > 0:
            self._given = np.hstack([self._given, np.full((len(self._given), extra), NOBODY)])
        improved = edges[best]
        self._given[improved] = NOBODY
        self._given[improved, : given.shape[1]] = given[best]
        self._answers[:, improved] = [column[best] for column in answers]
        self.alive[improved[answers.p_value[best] > self.study.alpha]] = False

    def _closeness(self, p_values: Floats, effects: Floats) -> Floats:
        decisive = min(self.study.alpha, 1e-6)
        closeness = np.where((p_values > decisive) | np.isnan(effects), p_values, -effects)
        return np.where(np.isnan(p_values), -np.inf, closeness)
