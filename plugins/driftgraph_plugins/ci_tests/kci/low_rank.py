"""The kernel conditional independence test on explicit low-rank features: linear in the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.models import Models
from driftgraph.models.cache import briefly_memoized
from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.null import weighted_chi_square_tail
from driftgraph.plugin import Answer, Answers, CITest, Options, Queries, Query
from driftgraph_plugins.ci_tests.kci.products import Sums, added, leading, norms_and_moments
from driftgraph_plugins.ci_tests.kci.refits import measured

FIRST_ROWS = 600
GROWTH = 4
ROWS_PER_MEMBER = 80
ROWS_FOR_THREADS = 3000
DECISIVE = 1e-7
RESOLUTION = 0.025  # the correlation that such errors are allowed to reach
FEWEST_SPARE_ROWS = 8
FOLD_ROWS = 50_000
MUCH_EXPLAINED = 0.1  # the product of the shares of the two sides, from which the null has its whole floor
FUTILE = 0.2  # a p-value


class KCIOptions(Options):
    most_rows: int | None = Field(None, ge=100, description="Thin longer tables evenly to about this many rows.")


class KCI(CITest):
    """Kernel test for any columns and any shape of dependence, linear in the rows.

    The statistic of Zhang, Peters, Janzing and Schölkopf (2011): the squared norm of the cross-covariance of kernel
    features of X and of Y, after both are regressed on kernel features of Z.
    """

    name = "kci"
    Options = KCIOptions

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._most_rows = most = min(self.options.most_rows or table.rows, table.rows)
        self.piece_size = int(np.clip(700_000 // most, 24, 1024))
        self.threads = most >= ROWS_FOR_THREADS
        sizes = (most // GROWTH**step for step in range(10, 0, -1))
        self._sizes = [size for size in sizes if size >= FIRST_ROWS]  # of the samples that come first

    def test(self, query: Query) -> Answer:
        return self._answer([query]).at(0)

    def test_batch(self, queries: Queries) -> Answers:
        return self._answer(list(queries))

    def _answer(self, queries: Sequence[Query]) -> Answers:
        """Start with a few of the rows. A dependence that is beyond doubt there needs no more.

        Nor does one of which a fold's worth of rows show no trace, where the floor would hide anything weaker.
        """
        answers, needed = np.ones((5, len(queries))), np.array([ROWS_PER_MEMBER * len(given) for *_, given in queries])
        has_members = np.array([not set(given) <= set(self.table.exogenous) for *_, given in queries], dtype=bool)
        for step, rows in enumerate([*self._sizes, np.inf]):
            p_values, _, _, seen, explained = answers
            is_futile = has_members & (seen >= 0.9 * FOLD_ROWS) & (explained >= MUCH_EXPLAINED) & (p_values > FUTILE)
            # On too few rows for its set, a dependence may be what the regression could not fit.
            if pending := np.flatnonzero(~(p_values < DECISIVE) & ~is_futile & (needed <= rows)).tolist():
                folds = partial(self._rows_at, step)
                answers[:, pending] = _test_all(folds, [queries[k] for k in pending], self.models)
        return Answers(*answers[:4])

    def _rows_at(self, step: int, with_context: bool) -> list[Models]:
        """A long table is regressed fold by fold. Given the context, a fold is a stretch of it, which needs less."""
        models = self.models.thinned([*self._sizes, self._most_rows][step])
        return [models] if models.table.rows <= FOLD_ROWS else _folds(models, with_context)


@briefly_memoized
def _folds(models: Models, consecutive: bool) -> list[Models]:
    return list(map(models.part, models.table.folds(-(-models.table.rows // FOLD_ROWS), consecutive)))


def _test_all(folds: Callable[[bool], list[Models]], queries: Sequence[Query], whole: Models) -> Floats:
    """(5, queries): the answers and what the set explains. Queries that share a set and rows share a regression."""
    table = whole.table
    groups, has_gaps = defaultdict(list), bool(table.incomplete.any())
    for index, (x, y, given) in enumerate(queries):
        groups[tuple(sorted(given)), whole.gaps_among((*x, *y, *given) if has_gaps else ())].append(index)
    sums: list[list[Sums]] = [[] for _ in queries]
    rows, spare, explained = np.zeros((3, len(queries)))
    for with_context in {table.context_node in given for given, _ in groups}:
        alike = [group for group in groups.items() if (table.context_node in group[0][0]) == with_context]
        for models, ((given, gaps), members) in product(folds(with_context), alike):  # each fold is encoded once
            regression = Regression(models, given, gaps)
            rows[members] += regression.count
            if regression.count >= 2 * FEWEST_SPARE_ROWS and regression.spare_rows >= FEWEST_SPARE_ROWS:
                for index, fold in zip(members, measured(regression, [queries[k] for k in members]), strict=True):
                    sums[index].append(fold.sums)
                    spare[index] += fold.spare_rows
                    explained[index] += regression.count * fold.explained
    # Regression uses up rows, and shrinks each product of residuals more than it shrinks their sum.
    inflation, explained = rows / np.maximum(spare, 1), explained / np.maximum(rows, 1)
    # Where the set explains both sides, what is left is partly the regression's own error. No number of rows averages
    # that away, so it widens the null: beyond one fold's rows, and sooner where the context is a side.
    about_change = np.array([table.context_node in x + y for x, y, _ in queries])
    floor = np.maximum(rows / FOLD_ROWS - 1, 0) * np.minimum(explained / MUCH_EXPLAINED, 1)
    inflation *= 1 + floor + rows * RESOLUTION**2 * explained**3 * about_change
    totals, widening = list(map(added, sums)), inflation ** np.arange(1, 4)[:, None]
    found = norms_and_moments(totals)
    squared_norm, moments = found[0], found[1:] * widening
    p_values = weighted_chi_square_tail(squared_norm, moments)
    # Most effects only rise or fall, and the further features blur those. So the leading ones get a look of their own.
    widths = [(_leading_width(table, x), _leading_width(table, y)) for x, y, _ in queries]
    found = norms_and_moments(list(map(leading, totals, widths)))
    moments_of_leads = found[1:] * widening
    is_correlation = np.array([each == (1, 1) for each in widths])
    norm = np.where(is_correlation, _unbounded(found[0], moments_of_leads[0], spare), found[0])
    clearer = np.fmin(p_values, weighted_chi_square_tail(norm, moments_of_leads))
    p_values = np.where(np.array([any(each) for each in widths]) & ~about_change, clearer * (2 - clearer), p_values)
    for index in (k for k, own in enumerate(sums) if len(own) > 1 and not about_change[k]):
        # An effect that is confined to one fold need not pass the floor of the whole, only twice the fold's null.
        each = norms_and_moments(sums[index])
        least = np.nan_to_num(weighted_chi_square_tail(each[0] / 2, each[1:]), nan=1).min()
        p_values[index] = min(p_values[index], least * len(sums[index]))
    size = np.sqrt(np.maximum(squared_norm - moments[0], 0)) / np.maximum(rows, 1)
    effect = size / (1 + size**6) ** (1 / 6)  # several features together can pass 1; this keeps their order
    return np.array([p_values, squared_norm / np.maximum(rows, 1), effect, rows, explained])


def _unbounded(square: Floats, mean: Floats, spare_rows: Floats) -> Floats:
    """A squared correlation ends at 1, so in few rows its tail is far thinner than a chi-square's (Bartlett 1938)."""
    share = np.minimum(square / np.maximum(mean * spare_rows, 1e-30), 0.9)
    return np.maximum(square, -(spare_rows - 1.5) * np.log1p(-share) * mean)


def _leading_width(table: Table, side: tuple[int, ...]) -> int | None:
    """One feature follows an ordered node. Anything else needs all of its own."""
    return 1 if len(side) == 1 and table.nodes[side[0]].kind in ("continuous", "discrete") else None
