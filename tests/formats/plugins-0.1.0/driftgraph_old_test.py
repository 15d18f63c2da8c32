import numpy as np
from scipy import linalg, stats

from driftgraph.plugin import Answer, CITest


class RankPolynomials(CITest):
    """Covariances of polynomials in the ranks of X and of Y, after regression on those of each member of Z."""

    name = "old-test"

    def test(self, query):
        x, y, z = (stats.rankdata(side, axis=0) for side in self.table.arrays(*query))  # each (rows, features)
        if (rows := len(x)) < 20 + 6 * z.shape[1]:
            return Answer.untestable(rows)
        z = linalg.orth(np.column_stack([np.ones(rows), *((z / rows) ** k for k in range(1, 7))]), rcond=1e-8)
        x, y = (np.hstack([side / rows, (side / rows) ** 2]) for side in (x, y))
        x, y = (side - z @ (z.T @ side) for side in (x, y))
        products = linalg.orth((x[:, :, None] * y[:, None, :]).reshape(rows, -1), rcond=1e-8)
        statistic = np.sum(products.sum(axis=0) ** 2)  # under the null, every product has mean zero
        return Answer(stats.chi2.sf(statistic, products.shape[1]), statistic, np.sqrt(statistic / rows), rows)
