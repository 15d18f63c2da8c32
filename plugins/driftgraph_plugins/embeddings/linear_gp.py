"""The baseline of Huang et al. (2017), Fig. 2: a linear model whose coefficients are Gaussian processes over time."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Floats, Ints, row_products, standardise
from driftgraph.numerics.kernels import gaussian_factor
from driftgraph.plugin import Embedding, Options

MOST_ROWS = 4000
TIME_WIDTHS = (0.015, 0.03, 0.06, 0.12, 0.24)
RIDGES = np.geomspace(0.03, 1000, 10)


class LinearGPOptions(Options):
    time_width: float | None = Field(
        None, gt=0, description="The prior's length scale, as a share of the span. Default: by marginal likelihood."
    )
    ridge: float | None = Field(None, gt=0, description="The noise's variance over a coefficient's. Likewise.")


class LinearGP(Embedding):
    """A baseline: the posterior mean of a linear model's time-varying coefficients. Blind to changes in the noise."""

    name = "linear-gp"
    Options = LinearGPOptions

    def embed(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Floats:
        """How far the intercept and each slope lie from those of one fit to all rows."""
        sample, context, points = self.table.thinned(MOST_ROWS), self.context, self.context.points
        y, x = sample.arrays(children, parents)
        if sample.context is None or len(y) < 3:
            return np.zeros((len(points), 1))
        rows = sample.complete((*children, *parents))
        y, x = standardise(y.T), np.vstack([np.ones(len(x)), standardise(x.T)])
        y -= np.linalg.lstsq(x.T, y.T)[0].T @ x
        bounds = np.searchsorted(sample.context.domain[rows], np.arange(len(context.domains) + 1))
        positions = np.concatenate([context.position[points], sample.context.position[rows]])
        fits = []
        for width in [self.options.time_width] if self.options.time_width else TIME_WIDTHS:
            at_points, at_rows = np.hsplit(gaussian_factor(positions[:, None], width, 1e-4, 100), [len(points)])
            fits.append((*self._posterior(row_products(at_rows, x), y, bounds), at_points))
        _, weights, at_points = max(fits, key=lambda fit: fit[0])
        weights = weights.reshape(len(weights), len(at_points), -1)
        return np.vstack([at_points[:, context.domain[points] == d].T @ block for d, block in enumerate(weights)])

    def _posterior(self, design: Floats, y: Floats, bounds: Ints) -> tuple[float, Floats]:
        """The log marginal likelihood at the best ridge, and its (domains, features, responses) mean weights."""
        blocks = [(design[:, i:j], y[:, i:j]) for i, j in pairwise(bounds)]
        energy, directions = np.linalg.eigh([w @ w.T for w, _ in blocks])
        energy, cross = np.maximum(energy, 0)[..., None], directions.mT @ np.array([w @ f.T for w, f in blocks])

        def evidence(ridge: float) -> float:
            left = max(np.vdot(y, y) - np.sum(cross**2 / (energy + ridge)), 1e-12)
            return -float(y.shape[1] * np.log(left) + np.log1p(energy / ridge).sum()) / 2

        ridge = self.options.ridge or max(RIDGES, key=evidence)
        return evidence(ridge), directions @ (cross / (energy + ridge))
