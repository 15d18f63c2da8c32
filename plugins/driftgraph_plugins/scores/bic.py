"""The Bayesian information criterion of a linear Gaussian model (Schwarz 1978)."""

from __future__ import annotations

from functools import cached_property
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Floats, Ints, standardise
from driftgraph.numerics.missing import likeliest_covariance
from driftgraph.plugin import Capabilities, Score

RIDGE = 1e-9  # keeps the score finite where the parents determine a variable


class Left(NamedTuple):
    """The nodes after regression on some exogenous ones."""

    covariance: Floats
    cost: float  # of those regressors, in nats


class BIC(Score):
    """The likelihood of a linear Gaussian regression, less half the log of the rows for each parent."""

    name = "bic"
    capabilities = Capabilities(columns=("continuous", "discrete"), linear=True)
    equivalent = True

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._exogenous, self._helds = frozenset(table.exogenous), dict[frozenset[int], Left]()
        # With nearly as many parents as rows, each further one would seem to explain much.
        self._most_parents = table.rows / log(table.rows)

    def local(self, node: int, parents: frozenset[int]) -> float:
        from scipy.linalg.lapack import dpotrf

        (covariance, cost), family = self._held(parents), [*(parents - self._exogenous), node]
        if len(family) - 1 > self._most_parents:
            return -inf
        spread = dpotrf(covariance.take(family, 0).take(family, 1))[0][-1, -1]
        return float(-self.table.rows * log(spread) - cost - self._costs[node].take(family[:-1]).sum())

    def toggled(self, node: int, parents: frozenset[int], others: Ints) -> Floats:
        """One regression of every node on the parents gives the variance left after each addition and removal."""
        from scipy.linalg.lapack import dpotrf, dtrtri

        (covariance, cost), members = self._held(parents), np.array([*(parents - self._exogenous)], dtype=int)
        if len(members) + 1 > self._most_parents:
            return super().toggled(node, parents, others)
        shared, spreads, costs = covariance[node], covariance.diagonal(), self._costs[node]
        if len(members):
            cross = covariance.take(members, 0)
            inverse = dtrtri(dpotrf(cross.take(members, 1), lower=True)[0], lower=True)[0]
            cross = inverse @ cross
            shared, spreads = shared - cross[:, node] @ cross, spreads - np.vecdot(cross.T, cross.T)
        left = shared[node] - shared * shared / np.maximum(spreads, RIDGE)
        if len(members):
            left[members] = shared[node] + (cross[:, node] @ inverse) ** 2 / np.vecdot(inverse.T, inverse.T)
            cost, costs = cost + (own := costs.take(members)).sum(), costs.copy()
            costs[members] = -own
        scores = np.log(np.maximum(left, RIDGE)) * (-self.table.rows / 2) - costs - cost
        for held in self._exogenous:
            scores[held] = self.local(node, parents ^ {held})
        return scores.take(others)

    def _held(self, parents: frozenset[int]) -> Left:
        if (held := parents & self._exogenous) not in self._helds:
            table = self.table
            if not held and not table.incomplete.any():
                covariance, cost = table.correlation, 0.0
            else:
                fixed = self.models.context_design(held, frozenset(), float)
                covariance = likeliest_covariance(standardise(table.values), fixed.residualize)
                cost = self._cost(fixed.size - 1)
            self._helds[held] = Left(covariance + RIDGE * np.eye(len(covariance)), cost)
        return self._helds[held]

    def _cost(self, features: int) -> float:
        """The context is many features, yet one parent: it costs what chance would gain as rarely as for one."""
        from scipy.special import chdtrc, chdtri

        return float(chdtri(features, chdtrc(1, log(self.table.rows)))) / 2 if features else 0.0

    @cached_property
    def _costs(self) -> Floats:
        """(nodes, nodes). An edge's cost grows with its chance gain, as complete rows get rare.

        Those need both ends and a node between them, which is taken to be as often missing.
        """
        table = self.table
        if not table.incomplete.any():
            return np.full((len(table.nodes),) * 2, log(table.rows) / 2)
        present = (~np.isnan(table.values)).astype(np.float32)
        return log(table.rows) / 2 * np.maximum((present @ present.T).astype(float) / table.rows, 1e-6) ** -1.5
