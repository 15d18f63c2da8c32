"""A guard for searches over all subsets, where one powerless test among thousands would delete a true edge."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Ints
from driftgraph.numerics.binning import joint_codes, level_codes
from driftgraph.plugin import NOBODY, Answer, Answers, Query, Tester
from driftgraph_plugins.ci_tests.counting.tables import FEWEST_FOR_U, ROWS_A_FREEDOM


class PopulatedTester(Tester):
    """Calls a query untestable where its conditions leave too few rows in each stratum.

    For the classical tests of discrete columns, whose large p-values there would pass for independence.
    """

    def __init__(self, inner: Tester) -> None:
        super().__init__(inner.test)
        self._inner, table = inner, inner.test.table
        self._codes = [level_codes(np.nan_to_num(values, nan=np.nanmin(values))) for values in table.values]
        self._freedom = np.array([codes.max() for codes in self._codes])
        self._strata: dict[tuple[int, ...], tuple[int, int]] = {}

    def ask(self, x: Ints, y: Ints, given: Ints) -> Answers:
        sets = np.sort(given, axis=1).tolist()
        strata, rows = np.reshape([self._populated(tuple(members)) for members in sets], (-1, 2)).T
        fit = (strata == 1) | ((strata > 0) & (rows >= ROWS_A_FREEDOM * strata * self._freedom[x] * self._freedom[y]))
        answers = np.tile(np.array(Answer.untestable())[:, None], len(x))
        answers[:, fit] = self._inner.ask(x[fit], y[fit], given[fit])
        skipped = int(np.count_nonzero(~fit))
        self._inner.computed += skipped
        self._inner.untestable += skipped
        return Answers(*answers)

    def answer(self, query: Query) -> Answer:
        return super().answer(query) if len(query.x) == len(query.y) == 1 else self._inner.answer(query)

    def _populated(self, members: tuple[int, ...]) -> tuple[int, int]:
        """How many strata have several rows, and how many rows these hold; zeros if that is under half."""
        if members not in self._strata:
            rows = self.test.table.rows
            sizes = np.bincount(joint_codes((self._codes[v] for v in members if v != NOBODY), rows))
            sizes = sizes[sizes >= FEWEST_FOR_U]
            self._strata[members] = (len(sizes), int(sizes.sum())) if 2 * sizes.sum() >= rows else (0, 0)
        return self._strata[members]
