"""What `g-square` and `chi-square` share: everything but the statistic."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools
from driftgraph.numerics.binning import joint_codes
from driftgraph.plugin import Answer, Answers, Capabilities, Queries, Query
from driftgraph_plugins.ci_tests.counting.batches import CodedColumns
from driftgraph_plugins.ci_tests.counting.binned import BinnedTest
from driftgraph_plugins.ci_tests.counting.tables import FEWEST_FOR_U, ROWS_A_FREEDOM, Counts, Crosstab, debiased

ROWS_A_FREEDOM_FOR_THE_LIMIT = 20
CLEARLY_DEPENDENT = 0.002


class ClassicalTest(BinnedTest):
    """A statistic with a chi-square limit. Empty rows and columns of a stratum take their degrees of freedom along.

    The limit fails for the sparse tables that sets and contexts make. Those queries are calibrated by permutation.
    """

    capabilities = Capabilities(columns=("discrete", "categorical"))
    piece_size = 4096
    _is_cautious = False

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        if table.context:
            self.piece_size = BinnedTest.piece_size

    def cautious(self) -> ClassicalTest:
        twin = copy(self)
        twin._is_cautious = True
        return twin

    def test(self, query: Query) -> Answer:
        nodes = [*query.x, *query.y, *query.given]
        if set(nodes).intersection(self.table.exogenous) or not (rows := self.table.complete(nodes)).any():
            return super().test(query)
        count = int(rows.sum())
        kept = slice(None) if count == len(rows) else rows
        counts = Crosstab(*(joint_codes(self._columns.codes[list(group)][:, kept], count) for group in query)).count()
        if len(query.x) + len(query.y) > 2 and count < ROWS_A_FREEDOM_FOR_THE_LIMIT * counts.freedom()[0]:
            return super().test(query)
        answer = self._answers(counts).at(0)
        return answer if answer.testable or query.given else self._by_permutation(query, counts)

    def _by_permutation(self, query: Query, counts: Counts) -> Answer:
        """One sparse table. With fewer rows than degrees of freedom, only a clear dependence means anything."""
        answer = super().test(query)
        enough = answer.rows >= counts.freedom()[0] or answer.p_value < CLEARLY_DEPENDENT
        return answer if enough else Answer.untestable(answer.rows)

    def test_batch(self, queries: Queries) -> Answers:
        answers, left = np.empty((4, len(queries))), np.ones(len(queries), dtype=bool)
        # In the order of their levels, more conditioning sets have the same shape.
        given = np.take_along_axis(queries.given, np.argsort(self._columns.levels[queries.given], axis=1), axis=1)
        nodes = np.column_stack([given, queries.x, queries.y])
        if (plain := np.flatnonzero(~np.isin(nodes, self.table.exogenous).any(axis=1))).size:
            for places, tables in self._columns.tables(nodes[plain]):
                answers[:, plain[places]], left[plain[places]] = self._answers(Counts.of_array(tables)), False
            plain = plain[left[plain]]
            for places, counts in self._columns.sparse_tables(nodes[plain]):
                answers[:, plain[places]], left[plain[places]] = self._answers(counts), False
        if not queries.given.size:
            left |= np.isnan(answers[0])
        answers[:, left] = super().test_batch(queries[left])
        return Answers(*answers)

    def _answers(self, counts: Counts) -> Answers:
        from scipy.special import chdtrc

        statistic, freedom = self.statistic(counts), counts.freedom()
        p_value = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1)
        effect = debiased(counts.epsilon(), counts.null_epsilon())
        p_value, statistic, effect = np.where(
            _has_power(counts) if self._is_cautious else counts.totals > 0, [p_value, statistic, effect], np.nan
        )
        return Answers(p_value, statistic, effect, counts.totals)

    @cached_property
    def _columns(self) -> CodedColumns:
        return CodedColumns.of(self.table, self.table.nodes_with("variable", "lag"))


def _has_power(counts: Counts) -> Bools:
    """Whether strata of several rows hold most of them, and enough for each degree of freedom."""
    large = counts.sizes >= FEWEST_FOR_U
    rows, freedom = (np.bincount(counts.stratum_table, large * each) for each in (counts.sizes, counts.stratum_freedom))
    return (freedom > 0) & (rows >= ROWS_A_FREEDOM * freedom) & (2 * rows >= counts.totals)
