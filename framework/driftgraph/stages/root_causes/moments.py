"""How the variables go together in the usual rows, by straight fits to their normal scores."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from driftgraph.data import Table
from driftgraph.models.mechanism.inputs import evenly
from driftgraph.numerics.arrays import Bools, Floats, normal_scores


class UsualMoments:
    def __init__(self, table: Table, usual: Bools) -> None:
        rows = np.flatnonzero(usual)
        sample = table.values[:, rows[evenly(len(rows))]]
        scores = np.nan_to_num([values if np.isnan(values).all() else normal_scores(values) for values in sample])
        self._rows = scores.shape[1]
        self._moments = scores @ scores.T / self._rows

    def left(self, nodes: list[int], given: Collection[int]) -> Floats:
        """The nodes' covariances once `given` is held."""
        held = sorted(given)
        across = self._moments[np.ix_(held, nodes)]
        slopes = np.linalg.solve(self._moments[np.ix_(held, held)] + 1e-6 * np.eye(len(held)), across)
        return self._moments[np.ix_(nodes, nodes)] - across.T @ slopes

    def evidence(self, variable: int, others: list[int], given: Collection[int]) -> Floats:
        """The chi-square of the variable's partial correlation with each of the others."""
        left = self.left([variable, *others], given)
        return self._rows * left[0, 1:] ** 2 / np.maximum(left[0, 0] * left.diagonal()[1:], 1e-12)
