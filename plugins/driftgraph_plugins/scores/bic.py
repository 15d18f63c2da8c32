"""The Bayesian information criterion of a linear Gaussian model (Schwarz 1978)."""

from __future__ import annotations

import numpy as np

from driftgraph.plugin import Capabilities, Score


class BIC(Score):
    """The likelihood of a linear Gaussian regression, less half the log of the rows for each parent."""

    name = "bic"
    capabilities = Capabilities(columns=("continuous", "discrete"), contexts=(), missing=False)

    def local(self, node: int, parents: frozenset[int]) -> float:
        family, rows = [*sorted(parents), node], self.table.rows
        spread = np.linalg.cholesky(self.table.correlation[np.ix_(family, family)])[-1, -1]
        return float(-rows * np.log(spread) - len(parents) * np.log(rows) / 2)
