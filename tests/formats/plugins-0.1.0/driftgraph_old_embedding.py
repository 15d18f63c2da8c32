import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import standardise
from driftgraph.plugin import Embedding, Options


class SmoothingOptions(Options):
    width: float = Field(0.04, gt=0, description="The smoothing kernel's width, as a share of the time span.")


class SmoothedResiduals(Embedding):
    """The local level and size of what one linear regression on the parents leaves."""

    name = "old-embedding"
    Options = SmoothingOptions

    def embed(self, children, parents):
        y, x = (standardise(side.T).T for side in self.table.arrays(children, parents))  # each (rows, features)
        residuals = y - x @ np.linalg.lstsq(x, y, rcond=1e-8)[0]
        features = np.hstack([residuals, np.abs(residuals) - np.abs(residuals).mean(axis=0)])
        rows, context, embedded = self.table.complete((*children, *parents)), self.context, []
        position, domain = context.position[rows], context.domain[rows]
        for point in context.points:
            distance = (position - context.position[point]) / self.options.width
            weights = np.exp(-(distance**2) / 2) * (domain == context.domain[point])
            embedded.append(weights @ features / (weights.sum() + 1))
        return np.array(embedded)  # (points, rank)
