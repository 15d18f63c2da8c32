"""The framework's side of a CI test: it asks each query once, and trusts no answer unchecked."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain

import numpy as np

from driftgraph.errors import PluginError
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin.answer_store import AnswerStore
from driftgraph.plugin.base import blamed_on
from driftgraph.plugin.contracts.ci_test import Answer, Answers, CITest, Queries, Query
from driftgraph.plugin.progress import Progress

NOBODY = -1  # pads a conditioning set
PIECES_FOR_THREADS = 8

# Answers pieces of a batch, in order. It may do so elsewhere.
Dispatch = Callable[[CITest, list[Queries]], Iterable[Answers]]


def in_this_thread(test: CITest, pieces: list[Queries]) -> Iterable[Answers]:
    return map(test.test_batch, pieces)


def padded(sets: Iterable[Iterable[int]]) -> Ints:
    """Conditioning sets of any sizes as one matrix."""
    rows = list(map(tuple, sets))
    sizes = np.fromiter(map(len, rows), dtype=int, count=len(rows))
    matrix = np.full((len(rows), sizes.max(initial=0)), NOBODY)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = list(chain.from_iterable(rows))
    return matrix


@lru_cache(maxsize=16)
def _member_keys(nodes: int) -> Ints:
    """A set's key is the sum of its members' random keys. The last one, zero, is NOBODY's."""
    return np.append(np.random.default_rng(0).integers(-(2**63), 2**63, nodes), 0)


class Tester:
    """Algorithms put all their queries here."""

    __test__ = False  # pytest would collect it by its name

    def __init__(self, test: CITest, progress: Progress | None = None, dispatch: Dispatch = in_this_thread) -> None:
        self.test = test
        self.store = AnswerStore()
        self.computed = self.untestable = self.largest_set = 0
        self.least_p = 1.0  # of all the answers
        self._progress, self._dispatch = progress or Progress(), dispatch
        self._about_sets: dict[Query, Answer] = {}
        self._keys = _member_keys(len(test.table.nodes))

    def resume(self, keys: Ints, answers: Floats, counts: list[int]) -> None:
        """Take over the answers and counts of an earlier tester of the same test."""
        self.store.put(keys, answers)
        self.computed, self.untestable, self.largest_set = counts
        self.least_p = float(np.fmin.reduce(answers[0], initial=1))

    def ask(self, x: Ints, y: Ints, given: Ints) -> Answers:
        """Answer many queries. Each row of `given` holds distinct nodes in any order, padded with NOBODY."""
        x, y = np.minimum(x, y), np.maximum(x, y)
        keys = x.astype(np.int64) * len(self._keys) + y
        for members in given.T:
            keys += self._keys[members]
        back = None
        if (keys[1:] <= keys[:-1]).any():
            # In the order of their keys, the queries that share a conditioning set lie together.
            order = keys.argsort()
            keys, begins, back = keys[order], np.ones(len(keys), dtype=bool), np.empty(len(keys), dtype=int)
            np.not_equal(keys[1:], keys[:-1], out=begins[1:])
            back[order], first = begins.cumsum() - 1, order[begins]
            keys, x, y, given = keys[begins], x[first], y[first], given[first]
        known, answers = self.store.get(keys)
        given, width = np.sort(given, axis=1) if given.shape[1] > 1 else given, given.shape[1]
        if not known.any() and not (given[:, :1] == NOBODY).any():
            answers = self._compute(Queries(x, y, given), keys)
        else:
            sizes = np.where(known, -1, (given != NOBODY).sum(axis=1))
            for size in np.bincount(sizes + 1)[1:].nonzero()[0].tolist():
                new = (sizes == size).nonzero()[0]
                answers[:, new] = self._compute(Queries(x[new], y[new], given[new, width - size :]), keys[new])
        return Answers(*(answers.copy() if back is None else answers.take(back, axis=1)))

    def answer(self, query: Query) -> Answer:
        """Answer one query, whose X and Y may be sets. A test without sets is asked about each pair (Bonferroni)."""
        x, y, given = (tuple(sorted(set(nodes))) for nodes in query)
        if len(x) == len(y) == 1 or not self.test.capabilities.sets:
            xs, ys = np.repeat(x, len(y)), np.tile(y, len(x))
            answers = self.ask(xs, ys, padded([given] * len(xs)))
            least = answers.at(int(np.argmin(answers.p_value)))  # NaN wins: one untestable pair settles nothing
            return least._replace(p_value=float(np.minimum(least.p_value * len(xs), 1)))
        query = Query(min(x, y), max(x, y), given)
        if query not in self._about_sets:
            with blamed_on(self.test):
                answers = Answers.of([self.test.test(query)])
            self._about_sets[query] = Answers(*self._validated(answers, 1, len(given))).at(0)
        return self._about_sets[query]

    def _compute(self, queries: Queries, keys: Ints) -> Floats:
        """Work in pieces, so that progress shows and an interruption loses little."""
        spans, answers, done = list(self._spans(queries)), np.empty((4, len(queries))), 0
        self._progress.expect(len(queries))
        try:
            with blamed_on(self.test):
                pieces = self._dispatch(self.test, [queries[span] for span in spans])
                for span, piece in zip(spans, pieces, strict=True):
                    answers[:, span] = self._validated(piece, span.stop - span.start, queries.given.shape[1])
                    done = span.stop
                    self._progress.advance(span.stop - span.start)
        finally:
            self.store.put(keys[:done], answers[:, :done])
        return answers

    def _spans(self, queries: Queries) -> Iterator[slice]:
        """Pieces depend on the queries alone, so answers are the same however the pieces are spread."""
        start, size, count = 0, self.test.piece_size, len(queries)
        # Threads want several pieces, which cost nothing extra where they end between conditioning sets.
        ends = np.flatnonzero(np.diff(queries.given, axis=0).any(axis=1)) + 1 if self.test.threads else ()
        while start < count:
            early = bisect_left(ends, start + count // PIECES_FOR_THREADS + 1)
            stop = min(start + size, count, *ends[early : early + 1])
            yield slice(start, start := int(stop))

    def _validated(self, answers: Answers, count: int, size: int) -> Floats:
        values = np.array(answers, dtype=float)
        if values.shape != (4, count):
            raise PluginError(f"The test {self.test.name!r} did not give one answer for each of {count} queries.")
        least = np.fmin.reduce(values, axis=1, initial=0)  # which passes over NaN
        if least[0] < 0 or np.fmax.reduce(values[0], initial=0) > 1:
            wrong = (values[0] < 0) | (values[0] > 1)
            raise PluginError(f"The test {self.test.name!r} gave the p-value {values[0, wrong][0]}, outside [0, 1].")
        if least[2] < 0 or not values[3].min(initial=0) >= 0:
            raise PluginError(f"The test {self.test.name!r} gave a negative effect size, or no count of rows.")
        untestable = int(np.count_nonzero(np.isnan(values[0])))
        self.least_p = float(np.fmin.reduce(values[0], initial=self.least_p))
        self.computed += count
        self.untestable += untestable
        self.largest_set = max(self.largest_set, size if untestable < count else 0)
        return values
