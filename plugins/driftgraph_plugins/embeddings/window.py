"""The baseline that Eq. 3 replaces: estimate the module anew in a window that slides over time."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.kernels import gaussian_factor
from driftgraph.plugin import Embedding, Options

MOST_ROWS = 10_000
MOST_FEATURES = 24
TOLERANCE = 5e-3
RIDGE = 0.5
CAUSE_WIDTH, EFFECT_WIDTH = 1.6, 1.0  # of the Gaussian kernels, on normal scores


class WindowOptions(Options):
    width: float = Field(0.1, ge=0.005, le=1, description="A window's share of the time span. None crosses a domain.")


class WindowEmbedding(Embedding):
    """A baseline: the kernel embedding of the module from the rows in a sliding window, or in each domain."""

    name = "window"
    Options = WindowOptions

    def embed(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Floats:
        """Regress Y's features on X's in each window, and apply each fit to the distribution of X in all rows."""
        sample, context, points = self.table.thinned(MOST_ROWS), self.context, self.context.points
        rows = sample.complete((*children, *parents))
        if sample.context is None or rows.sum() < 3:
            return np.zeros((len(points), 1))
        x = gaussian_factor(coordinates(sample, parents, rows), CAUSE_WIDTH, TOLERANCE, MOST_FEATURES)
        y = gaussian_factor(coordinates(sample, children, rows), EFFECT_WIDTH, TOLERANCE, MOST_FEATURES)
        y -= y.mean(axis=1, keepdims=True)
        # The domains lie end to end on one axis, further apart than a window reaches.
        axis = (3 * sample.context.domain + sample.context.position)[rows]
        centres, reach = (3 * context.domain + context.position)[points], self.options.width / 2 + 1e-9
        windows = map(slice, np.searchsorted(axis, centres - reach), np.searchsorted(axis, centres + reach))
        penalty, pooled = RIDGE * np.eye(len(x)), x @ x.T / len(axis)
        fits = [np.linalg.solve(x[:, w] @ x[:, w].T + penalty, x[:, w] @ y[:, w].T) for w in windows]
        return (pooled @ np.array(fits)).reshape(len(points), -1)


def coordinates(table: Table, nodes: tuple[int, ...], rows: Bools) -> Floats:
    """(rows, features): normal scores and indicators, scaled so that a width suits any number of nodes."""
    columns = [table.numeric(v) if table.nodes[v].kind == "categorical" else table.scores(v)[None] for v in nodes]
    return np.vstack([np.empty((0, table.rows)), *columns])[:, rows].T / max(len(nodes), 1) ** 0.5
