"""Fisher's z test of a vanishing partial correlation."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from driftgraph.data.drift import context_basis
from driftgraph.numerics.arrays import Floats, Ints, orthonormal, project_out, standardise
from driftgraph.plugin import Answer, Answers, Capabilities, CITest, Queries, Query

DETERMINED = 1e-12  # a variance this small is rounding


class FisherZ(CITest):
    """Partial correlation, for linear Gaussian data. It sees a context's changes of level only."""

    name = "fisher-z"
    capabilities = Capabilities(columns=("continuous", "discrete"), linear=True)
    piece_size = 8192

    def test(self, query: Query) -> Answer:
        """Sets and the context get Wilks' lambda, with Bartlett's approximation."""
        from scipy.special import chdtrc

        rows = self.table.complete((*query.x, *query.y, *query.given))
        if (count := int(rows.sum())) < 4:
            return Answer.untestable(count)
        x, y, given = (
            standardise(np.vstack([np.empty((0, len(rows))), *map(self._features, s)])[:, rows]) for s in query
        )
        given = orthonormal(given, DETERMINED)
        x, y = (project_out(side, given) for side in (x, y))
        x, y = (orthonormal(side[np.mean(side**2, axis=1) > DETERMINED], DETERMINED) for side in (x, y))
        spare = count - len(given) - 1 - (len(x) + len(y) + 1) / 2
        if not (len(x) and len(y)) or spare < 1:
            return Answer.untestable(count)
        canonical = np.minimum(np.linalg.svd(x @ y.T, compute_uv=False), 1 - 1e-15)
        if len(x) == len(y) == 1:
            return _fisher(canonical, count, len(given)).at(0)
        statistic = -spare * np.log1p(-(canonical**2)).sum()
        return Answer(chdtrc(len(x) * len(y), statistic), statistic, canonical[0], count)

    def test_batch(self, queries: Queries) -> Answers:
        table, exogenous = self.table, self.table.exogenous
        if not exogenous and not table.incomplete.any():
            return self._from_correlations(queries, table.correlation, 0)
        # Complete variables, given all or none of what is exogenous, share a correlation matrix.
        answers, nodes = np.empty((4, len(queries))), np.column_stack([queries.x, queries.y, queries.given])
        held = np.isin(nodes, exogenous)
        plain = ~table.incomplete[nodes].any(axis=1) & ~held[:, :2].any(axis=1)
        bare = plain & ~held.any(axis=1)
        answers[:, bare] = self._from_correlations(queries[bare], table.correlation, 0)
        if (full := plain & ~bare & (held.sum(axis=1) == len(exogenous))).any():
            rest = Queries(queries.x[full], queries.y[full], queries.given[full, : -len(exogenous)])
            answers[:, full] = self._from_correlations(rest, *self._beyond_context)
        answers[:, ~(bare | full)] = super().test_batch(queries[~(bare | full)])
        return Answers(*answers)

    def _from_correlations(self, queries: Queries, correlation: Floats, used: int) -> Answers:
        partial = _partial_correlations(correlation, [*queries.given.T, queries.x, queries.y])
        return _fisher(np.abs(partial), self.table.rows, used + queries.given.shape[1])

    def _features(self, node: int) -> Floats:
        return self._context if node == self.table.context_node else self.table.numeric(node)

    @cached_property
    def _context(self) -> Floats:
        assert self.table.context
        return context_basis(self.table.context)

    @cached_property
    def _beyond_context(self) -> tuple[Floats, int]:
        """The correlations after regression on the context and the seasons, and the rows that this uses up."""
        basis = orthonormal(standardise(np.vstack([self._features(node) for node in self.table.exogenous])), DETERMINED)
        left = standardise(project_out(np.nan_to_num(standardise(self.table.values)), basis))
        return left @ left.T / self.table.rows, len(basis)


def _partial_correlations(correlation: Floats, nodes: list[Ints]) -> Floats:
    """Of the last two nodes given the others. Gaussian elimination, with each entry an array over the queries."""
    flat, offsets = correlation.ravel(), [column * len(correlation) for column in nodes]
    lower = [[*(flat.take(offsets[i] + nodes[j]) for j in range(i)), np.ones(len(nodes[0]))] for i in range(len(nodes))]
    for pivot in range(len(nodes) - 2):
        variance = lower[pivot][pivot]
        inverse = (variance > DETERMINED) / np.maximum(variance, DETERMINED)
        for i in range(pivot + 1, len(nodes)):
            slope = lower[i][pivot] * inverse
            for j in range(pivot + 1, i + 1):
                lower[i][j] -= slope * lower[j][pivot]
    var_x, var_y = lower[-2][-1], lower[-1][-1]
    return lower[-1][-2] / np.sqrt(np.where(np.minimum(var_x, var_y) > DETERMINED, var_x * var_y, np.nan))


def _fisher(size: Floats, rows: int, given: int) -> Answers:
    from scipy.special import erfc

    size = np.minimum(size, 1 - 1e-15)
    z = np.arctanh(size) * (np.sqrt(rows - given - 3) if rows - given > 3 else np.nan)
    return Answers(erfc(z * 0.5**0.5), z, size, np.full(len(z), float(rows)))
