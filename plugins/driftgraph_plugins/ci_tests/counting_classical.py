"""What `g-square` and `chi-square` share: everything but the statistic."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.binning import joint_codes, quantile_codes
from driftgraph.numerics.counting import Counts, Crosstab, debiased
from driftgraph.numerics.counting_batches import CodedColumns
from driftgraph.numerics.counting_null import Coded, permutation_test
from driftgraph.plugin import Answer, Answers, Capabilities, CITest, Queries, Query
from driftgraph_plugins.ci_tests.counting_binned import MOST_DRAWS, is_populated
from driftgraph_plugins.ci_tests.counting_columns import columns_of

ROWS_A_FREEDOM_FOR_THE_LIMIT = 20  # sets make sparse tables, in which the statistic is far from chi-square


class ClassicalTest(CITest):
    """A statistic with a chi-square limit. Empty rows and columns of a stratum take their degrees of freedom along."""

    capabilities = Capabilities(columns=("discrete", "categorical"))
    piece_size = 4096

    @staticmethod
    @abstractmethod
    def statistic(counts: Counts) -> Floats:
        """One for each table."""

    def test(self, query: Query) -> Answer:
        rows = self.table.complete((*query.x, *query.y, *query.given))
        if not (count := int(rows.sum())):
            return Answer.untestable()
        x, y, strata = (joint_codes(self._columns.codes[list(nodes)][:, rows], count) for nodes in query)
        counts = Crosstab(x, y, strata).count()
        if len(query.x) + len(query.y) == 2 or count >= ROWS_A_FREEDOM_FOR_THE_LIMIT * counts.freedom()[0]:
            return self._answers(counts).at(0)
        coded = Coded(*((x, y) if min(query.x) < min(query.y) else (y, x)), strata, strata)
        if not is_populated(coded, strictly=False):
            return Answer.untestable(count)
        return Answer(*permutation_test(coded, self.statistic, MOST_DRAWS, self.rng(query)), count)

    def test_batch(self, queries: Queries) -> Answers:
        answers, left = np.empty((4, len(queries))), np.ones(len(queries), dtype=bool)
        if len(queries):
            # In the order of their levels, more conditioning sets have the same shape.
            given = np.take_along_axis(queries.given, np.argsort(self._columns.levels[queries.given], axis=1), axis=1)
            for places, tables in self._columns.tables(np.column_stack([given, queries.x, queries.y])):
                answers[:, places], left[places] = self._answers(Counts.of_array(tables)), False
        answers[:, left] = super().test_batch(queries[left])
        return Answers(*answers)

    def _answers(self, counts: Counts) -> Answers:
        from scipy.special import chdtrc

        statistic, freedom = self.statistic(counts), counts.freedom()
        p_value = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1)
        effect = debiased(counts.epsilon(), counts.null_epsilon())
        return Answers(*np.where(counts.totals > 0, [p_value, statistic, effect], np.nan), counts.totals)

    @cached_property
    def _columns(self) -> CodedColumns:
        """One code for each node. Time gets the cube root of a domain's rows in bins, and the seasons share as many."""
        table = self.table
        domains = len(table.context.domains) if table.context else 1
        codes = np.full(table.values.shape, -1, dtype=np.int16 if table.rows < 2**15 or not table.context else np.int32)
        for node in range(len(table.nodes)):
            rows = table.complete([node]) if table.incomplete[node] else slice(None)
            discrete, continuous = columns_of(table, [node], rows)
            if continuous:
                bins = max(round((table.rows / domains) ** (1 / (3 * len(continuous)))), 2)
                binned = [quantile_codes(values, bins) for values in continuous]
                discrete = [joint_codes([*discrete, *binned], len(binned[0]))]
            codes[node, rows] = discrete[0]
        return CodedColumns(codes)
