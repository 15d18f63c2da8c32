"""The kernel conditional independence test on explicit low-rank features: linear in the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.data.features import Features, features_of
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.null import trace_moments, weighted_chi_square_tail
from driftgraph.plugin import Answer, Answers, CITest, Options, Queries, Query
from driftgraph_plugins.ci_tests.kci.features import tested_sides
from driftgraph_plugins.ci_tests.kci.regression import Regression

FIRST_ROWS = 700
GROWTH = 4
ROWS_FOR_THREADS = 3000
DECISIVE = 1e-9
RESOLUTION = 0.025  # the correlation that such errors are allowed to reach
FEWEST_SPARE_ROWS = 8
FEW_ROWS = 300
PRODUCT_SHARE = 0.75
WIDEST_PRODUCT = 256


class KCIOptions(Options):
    most_rows: int = Field(50_000, ge=100, description="Longer tables are thinned evenly to about this many rows.")


class KCI(CITest):
    """Kernel test for any columns and any shape of dependence, linear in the rows.

    The statistic of Zhang, Peters, Janzing and Schölkopf (2011): the squared norm of the cross-covariance of kernel
    features of X and of Y, after both are regressed on kernel features of Z.
    """

    name = "kci"
    Options = KCIOptions

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        most = min(table.rows, self.options.most_rows)
        self.piece_size = int(np.clip(700_000 // most, 24, 1024))
        self.threads = most >= ROWS_FOR_THREADS
        sizes = [size for step in range(12) if 2 * (size := FIRST_ROWS * GROWTH**step) <= most]
        self._samples = [features_of(table.thinned(size)) for size in (*sizes, most)]

    def test(self, query: Query) -> Answer:
        return self._answer([query]).at(0)

    def test_batch(self, queries: Queries) -> Answers:
        return self._answer(list(queries))

    def _answer(self, queries: Sequence[Query]) -> Answers:
        """Start with a few of the rows. A dependence that is beyond doubt there needs no more."""
        answers, pending = np.empty((4, len(queries))), np.arange(len(queries))
        for sample in self._samples:
            answers[:, pending] = _test_all(sample, [queries[index] for index in pending.tolist()])
            if not len(pending := pending[~(answers[0, pending] < DECISIVE)]):
                break
        return Answers(*answers)


def _test_all(features: Features, queries: Sequence[Query]) -> Floats:
    """(4, queries), with one regression for all the queries that share a conditioning set and complete rows."""
    table, groups = features.table, defaultdict(list)
    gaps = set(np.flatnonzero(table.incomplete).tolist())
    for index, (x, y, given) in enumerate(queries):
        groups[tuple(sorted(given)), frozenset(gaps.intersection((*x, *y, *given)))].append(index)
    sums, (rows, spare, explained) = np.zeros((4, len(queries))), np.zeros((3, len(queries)))
    for (given, incomplete), members in groups.items():
        complete = np.flatnonzero(table.complete(incomplete)) if incomplete else None
        rows[members] = table.rows if complete is None else len(complete)
        if rows[members[0]] >= 2 * FEWEST_SPARE_ROWS:
            regression = Regression(features, given, complete)
            if regression.spare_rows >= FEWEST_SPARE_ROWS:
                spare[members] = regression.spare_rows
                sides = tested_sides(regression, [queries[index] for index in members])
                sums[:, members] = _cross_covariances([(x.features, y.features) for x, y in sides])
                explained[members] = [max(x.explained, 0) * max(y.explained, 0) for x, y in sides]
    # Regression uses up rows, and shrinks each product of residuals more than it shrinks their sum.
    inflation = rows / np.maximum(spare, 1)
    # Where the set all but determines both a variable and the context, what is left is partly the regression's own
    # error. No number of rows averages that away, so it widens the null.
    about_change = [table.context_node in x + y for x, y, _ in queries]
    inflation *= 1 + rows * RESOLUTION**2 * explained**3 * about_change
    squared_norm, moments = sums[0], sums[1:] * inflation ** np.arange(1, 4)[:, None]
    size = np.sqrt(np.maximum(squared_norm - moments[0], 0)) / np.maximum(rows, 1)
    effect = size / (1 + size**6) ** (1 / 6)  # several features together can pass 1; this keeps their order
    return np.array([weighted_chi_square_tail(squared_norm, moments), squared_norm / np.maximum(rows, 1), effect, rows])


def _cross_covariances(pairs: list[tuple[Floats, Floats]]) -> Floats:
    """(4, pairs): |sum of w|^2, and the moments of the covariance of w, where w is each row's outer product."""
    sums, shapes = np.zeros((4, len(pairs))), defaultdict(list)
    for index, (x, y) in enumerate(pairs):
        shapes[len(x) * len(y)].append(index)
    rows = pairs[0][0].shape[1]
    # A few rows estimate that covariance badly, and a true dependence inflates it. So it leans on its product form.
    trust = PRODUCT_SHARE * max(1 - rows / FEW_ROWS, 0)
    for width, members in shapes.items():
        if width > WIDEST_PRODUCT:  # many categories on both sides: take the covariance to factorise
            for index in members:
                x, y = pairs[index]
                sums[0, index] = np.sum((x @ y.T).astype(float) ** 2)
                sums[1:, index] = trace_moments(x @ x.T) * trace_moments(y @ y.T / rows)
        elif width:
            products = np.ones((width + 1, rows), dtype=np.float32)  # the last row, of ones, gives the sums
            grams = np.empty((len(members), width + 1, width + 1), dtype=np.float32)
            for index, gram in zip(members, grams, strict=True):
                x, y = pairs[index]
                np.multiply(x[:, None], y, out=products[:-1].reshape(len(x), len(y), rows))
                np.matmul(products, products.T, out=gram)
                if trust:
                    gram[:-1, :-1] += trust * (np.kron(x @ x.T, y @ y.T / rows) - gram[:-1, :-1])
            sums[0, members] = np.sum(grams[:, -1, :-1].astype(float) ** 2, axis=1)
            sums[1:, members] = trace_moments(grams[:, :-1, :-1])
    return sums
