"""Fisher's z test of a vanishing partial correlation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import DETERMINED, Floats, Ints, project_out, standardise, varying_basis
from driftgraph.plugin import Answer, Answers, Capabilities, CITest, Queries, Query
from driftgraph_plugins.ci_tests.fisher_z.sums import Gaps, Moments, Sums

LARGEST = 1 - 1e-15  # of a correlation


class FisherZ(CITest):
    """Partial correlation, for linear Gaussian data. It sees a context's changes of level only."""

    name = "fisher-z"
    capabilities = Capabilities(columns=("continuous", "discrete"), linear=True)
    piece_size = 8192

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._gaps = Gaps(table) if table.incomplete.any() else None
        self._sums: dict[frozenset[int], Sums] = {}

    def test(self, query: Query) -> Answer:
        """Sets and the context get Wilks' lambda, with Bartlett's approximation."""
        exogenous = set(self.table.exogenous)
        gaps = frozenset(node for nodes in query for node in nodes if self.table.incomplete[node])
        rows = self.table.complete(gaps)
        x, y = sorted(query[:2], key=lambda side: not exogenous.isdisjoint(side))
        if (count := int(rows.sum())) < 4 or exogenous.intersection(x):
            return Answer.untestable(count)
        left, used = self._beyond(standardise(self.table.values[list(x)][:, rows]), query.given, gaps)
        basis = varying_basis(left)
        left, used_with_y = self._beyond(basis, (*query.given, *y), gaps)
        if not len(basis):
            return Answer.untestable(count)
        canonical = np.linalg.svd(basis - left, compute_uv=False)[:, None]
        return _wilks(canonical, *np.array([[used_with_y - used], [count], [used]], dtype=float)).at(0)

    def test_batch(self, queries: Queries) -> Answers:
        nodes, exogenous = np.column_stack([queries.given, queries.x, queries.y]), self.table.exogenous
        if not exogenous:
            return self._of_variables(nodes, frozenset())
        # Exogenous nodes come last in a table, so they do in each set, and in each pair once that is sorted.
        nodes[:, -2:].sort(axis=1)
        kinds = np.maximum(nodes - exogenous[0] + 1, 0)
        keys, answers = kinds @ np.random.default_rng(0).integers(2**62, size=nodes.shape[1]), np.empty((4, len(nodes)))
        for key in set(keys.tolist()):
            own = np.flatnonzero(keys == key)
            is_held, first = kinds[own[0]] > 0, nodes[own[0]]
            held, ordinary = frozenset(first[:-2][is_held[:-2]].tolist()), nodes[own][:, ~is_held]
            if is_held[-2]:
                answers[:, own] = super().test_batch(queries[own])
            elif is_held[-1]:
                answers[:, own] = self._against_exogenous(ordinary, held, int(first[-1]))
            else:
                answers[:, own] = self._of_variables(ordinary, held)
        return Answers(*answers)

    def _of_variables(self, nodes: Ints, held: frozenset[int]) -> Answers:
        ((var_x, shared), (_, var_y)), rows, used = self._left(nodes, held, 2)
        spread = np.sqrt(np.where(np.minimum(var_x, var_y) > DETERMINED, var_x * var_y, np.nan))
        return _fisher(np.abs(shared) / spread, rows, used)

    def _against_exogenous(self, nodes: Ints, held: frozenset[int], other: int) -> Answers:
        ((before,),), rows, used = self._left(nodes, held, 1)
        ((after,),), _, used_after = self._left(nodes, held | {other}, 1)
        canonical = np.sqrt(np.maximum(1 - after / np.where(before > DETERMINED, before, np.nan), 0))
        return _wilks(canonical[None], used_after - used, rows, used)

    def _left(self, nodes: Ints, held: frozenset[int], last: int) -> Moments:
        """Of each query's last nodes, given its others. Gaussian elimination, on all the queries at once."""
        if held not in self._sums:
            self._sums[held] = Sums(self.models, held, self._gaps)
        covariances, rows, used = self._sums[held].of(nodes)
        while len(covariances) > last:
            varies, shared = covariances[0, 0] > DETERMINED, covariances[0, 1:]
            slopes = shared * (varies / np.maximum(covariances[0, 0], DETERMINED))
            covariances, used = covariances[1:, 1:], used + varies
            covariances -= slopes[:, None] * shared
        return Moments(covariances, rows, used)

    def _beyond(self, values: Floats, nodes: Iterable[int], gaps: frozenset[int]) -> tuple[Floats, int]:
        """The residuals on these nodes, and the degrees of freedom that they take."""
        table, members = self.table, frozenset(nodes)
        design = self.models.context_design(members.intersection(table.exogenous), gaps, float)
        others = self.models.on_rows(table.values[sorted(members.difference(table.exogenous))], gaps)
        basis = varying_basis(design.residualize(standardise(others)))
        return project_out(design.residualize(values), basis), design.size - 1 + len(basis)


def _fisher(size: Floats, rows: Floats, used: Floats) -> Answers:
    from scipy.special import erfc

    size, spare = np.minimum(size, LARGEST), rows - used - 3
    z = np.arctanh(size) * np.sqrt(np.where(spare > 0, spare, np.nan))
    return Answers(erfc(z * 0.5**0.5), z, size, np.full(len(z), rows))


def _wilks(canonical: Floats, width: Floats, rows: Floats, used: Floats) -> Answers:
    """From (features of X, queries) canonical correlations with `width` features of Y."""
    from scipy.special import chdtrc

    canonical, spare = np.minimum(canonical, LARGEST), rows - used - 1 - (len(canonical) + width + 1) / 2
    statistic = -np.where((spare >= 1) & (width > 0), spare, np.nan) * np.log1p(-(canonical**2)).sum(axis=0)
    single = _fisher(canonical[0], rows, used)
    many = single._replace(p_value=chdtrc(len(canonical) * width, statistic), statistic=statistic)
    return Answers(*np.where((len(canonical) == 1) & (width == 1), single, many))
