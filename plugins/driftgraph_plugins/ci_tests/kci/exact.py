"""The dense kernel test of Zhang, Peters, Janzing and Schölkopf (2011): the reference."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Bools, Floats, standardise
from driftgraph.numerics.kernels import gaussian_kernel
from driftgraph.numerics.null import trace_moments, weighted_chi_square_tail
from driftgraph.plugin import Answer, Capabilities, CITest, Options, Query

FEWEST_ROWS = 16
TIME_WIDTH = 0.25  # in standard deviations of time: mechanisms change faster than they bend


class ExactKCIOptions(Options):
    width: float = Field(1.2, gt=0, description="The Gaussian kernel's width on normal scores.")
    ridge: float = Field(0.05, gt=0, description="The penalty of the kernel regression on the conditioning set.")


class ExactKCI(CITest):
    """The dense kernel test: cubic in the rows, and limited to 5,000 of them (about 1.5 GiB)."""

    name = "kci-exact"
    Options = ExactKCIOptions
    capabilities = Capabilities(most_rows=5000)
    piece_size = 2

    def test(self, query: Query) -> Answer:
        rows = self.table.complete((*query.x, *query.y, *query.given))
        if (count := int(rows.sum())) < FEWEST_ROWS:
            return Answer.untestable(count)
        # The residual-maker of kernel ridge regression on Z, with an intercept.
        centring = np.eye(count) - 1 / count
        leaving = centring
        if query.given:
            k_z = self._kernel(query.given, rows)
            k_z = k_z - k_z.mean(axis=0) - k_z.mean(axis=1, keepdims=True) + k_z.mean()
            leaving = self.options.ridge * np.linalg.solve(k_z + self.options.ridge * np.eye(count), centring)
        k_x, k_y = (leaving @ self._kernel(side, rows) @ leaving for side in (query.x, query.y))
        statistic = np.vdot(k_x, k_y)
        # The null's weights are the eigenvalues of the pointwise product, corrected for the rows that Z uses up.
        overlap = leaving @ leaving
        inflation = np.vdot(overlap, overlap) / np.sum(overlap.diagonal() ** 2)
        moments = trace_moments(k_x * k_y * inflation)
        scale = np.sqrt(np.vdot(k_x, k_x) * np.vdot(k_y, k_y))
        effect = np.sqrt(np.clip((statistic - moments[0]) / scale, 0, 1)) if scale > 0 else np.nan
        return Answer(float(weighted_chi_square_tail(np.asarray(statistic), moments)), statistic / count, effect, count)

    def _kernel(self, nodes: tuple[int, ...], rows: Bools) -> Floats:
        points = np.vstack([self._coordinates(node) for node in nodes])[:, rows].T
        return gaussian_kernel(points, points, self.options.width * len(nodes) ** 0.5)

    def _coordinates(self, node: int) -> Floats:
        table = self.table
        if table.nodes[node].kind in ("continuous", "discrete"):
            return table.scores(node)[None]
        coordinates = 2 * table.numeric(node)
        if node == table.context_node and table.context and table.context.has_time:
            coordinates[0] = standardise(coordinates[0]) / TIME_WIDTH
        return coordinates
