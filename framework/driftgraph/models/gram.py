"""One Gram matrix of the encoded columns. An additive regression on any set is then a small factorisation."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from driftgraph.models.encoded import EncodedTable
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.least_squares import cholesky

MOST_FUNCTIONS = 6  # of an ordered node
MOST_INDICATORS = 8
ROWS_PER_FUNCTION = 30
MOST_FEATURES = 4000  # in all, past which the nodes get fewer curves
RIDGE = 1e-6  # single precision resolves no less of a variance
NUMBERS_AT_ONCE = 2**21


class Gram:
    """Of each variable's and lag's first functions, less the context, the seasons and the hidden factors.

    A node's functions are uncorrelated. `columns[node]` are their places in `matrix`, padded with the last place, which
    is all zeros. So is the last row of `columns`, which stands for no node.
    """

    def __init__(self, encoded: EncodedTable, curved: bool) -> None:
        table, nodes = encoded.table, encoded.table.nodes_with("variable", "lag")
        design = encoded.context_design(frozenset(table.exogenous), frozenset(), np.float32)
        self.rows = max(table.rows - design.size, 1)  # degrees of freedom
        most = int(np.clip(min(self.rows // ROWS_PER_FUNCTION, MOST_FEATURES // len(nodes)), 1, MOST_FUNCTIONS))
        blocks = [_functions(encoded, node, most if curved else 0) for node in nodes]
        self.widths = np.array([*map(len, blocks), 0])
        self.is_categorical = np.array([table.nodes[node].kind == "categorical" for node in nodes] + [False])
        starts, places = self.widths.cumsum() - self.widths, np.arange(max(self.widths.max(), 1))
        self.columns = np.where(places < self.widths[:, None], starts[:, None] + places, self.widths.sum())

        features = design.residualize(np.concatenate([*blocks, np.zeros((1, table.rows), dtype=np.float32)]))
        # Each node's functions are made uncorrelated again, in their order, now that the context is gone.
        own = features[self.columns[:-1]]
        factors = np.linalg.cholesky(own.astype(float) @ own.mT / table.rows + RIDGE * np.eye(len(places)))
        features[self.columns[:-1]] = np.linalg.inv(factors).astype(np.float32) @ own
        self.matrix = (features @ features.T).astype(float) / table.rows
        self.nbytes = self.matrix.nbytes

    def explained(self, node: int, others: Iterable[int]) -> float:
        """The share of the variance of a node's first function that the other nodes account for."""
        family = [*self.columns[[other for other in others if other != node]].ravel(), self.columns[node, 0]]
        return 1 - float(cholesky(self.matrix[np.ix_(family, family)], RIDGE)[-1, -1]) ** 2

    def dependence(self, a: Ints, b: Ints, given: Ints) -> Floats:
        """For many pairs, each with its padded set: a z-score of what an additive model leaves between the two."""
        size = (given.shape[1] + 2) * self.columns.shape[1]
        step = max(NUMBERS_AT_ONCE // size**2, 1)
        parts = [slice(start, start + step) for start in range(0, len(a), step)]
        return np.concatenate([np.empty(0), *(self._dependence(a[part], b[part], given[part]) for part in parts)])

    def _dependence(self, a: Ints, b: Ints, given: Ints) -> Floats:
        width = self.columns.shape[1]
        members = np.sort(self.columns[given].reshape(len(a), -1), axis=1)  # which puts the padding last
        places = np.hstack([members[:, : self.widths[given].sum(axis=1).max()], self.columns[a], self.columns[b]])
        joint = self.matrix.take(places[:, :, None] * len(self.matrix) + places[:, None, :])
        joint += 10 * RIDGE * np.eye(places.shape[1])
        last = np.linalg.cholesky(joint)[:, -width:, -2 * width :]
        squares = np.linalg.solve(np.linalg.cholesky(last @ last.mT), last[:, :, :width]) ** 2 * self.rows
        # The two as straight lines, and each as a curve of the other. All of a category's indicators lead.
        has_a, has_b = (np.arange(width) < self.widths[end, None] for end in (a, b))
        leads_a, leads_b = (
            has & (self.is_categorical[end, None] | (np.arange(width) == 0)) for has, end in ((has_a, a), (has_b, b))
        )
        looks = [(leads_b, leads_a), (leads_b, has_a), (has_b, leads_a)]
        scores = []
        for of_b, of_a in looks:
            cells = of_b[:, :, None] & of_a[:, None, :]
            freedom = np.maximum(cells.sum(axis=(1, 2)), 1)
            scores.append(np.sqrt(np.sum(squares, axis=(1, 2), where=cells)) - np.sqrt(freedom - 1))
        return np.max(scores, axis=0)


def _functions(encoded: EncodedTable, node: int, most: int) -> Floats:
    """With none, the plain values that a linear test sees."""
    if encoded.table.nodes[node].kind == "categorical":
        return encoded.basis(node)[:MOST_INDICATORS]
    if not most:
        return np.nan_to_num(encoded.plain(node)[None].astype(np.float32))
    return encoded.basis(node)[: most if encoded.table.may_bend(node) else 1]
