"""The baseline of Huang et al. (2017), Table I: direction from estimates of the mechanism in windows.

Both estimates in the score come from the same models of the windows, so that their errors cancel. With a separate
fit to all rows, the score measures which direction is easier to fit, and is right less often than a coin.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan, nan

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.kernels import gaussian_factor
from driftgraph.numerics.least_squares import Ridge, solve
from driftgraph.plugin import Doubt, Orientation, Pattern, Proposal, Study
from driftgraph_plugins.embeddings.window import CAUSE_WIDTH, MOST_FEATURES, MOST_ROWS, RIDGE, TOLERANCE, WindowOptions

FEWEST_ROWS = 10  # in a window
GRID = np.linspace(-5, 5, 81)[:, None]  # normal scores of the effect
LEAST_VARIANCE = 0.02  # a narrower density would fall between the grid's points


class WindowOrientation(Orientation):
    """A baseline: in the causal direction, the pooled P(effect | cause) is close to the mean of the windows'."""

    name = "window"
    Options = WindowOptions

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal | Doubt]:
        """Each line with a changing end points the way of the smaller score."""
        if study.table.context_node is None:
            return
        sample, changing = study.table.thinned(MOST_ROWS), pattern.graph.children[study.table.context_node]
        for a, b in sorted(line for line in pattern.graph.lines if changing.intersection(line)):
            if "categorical" in (sample.nodes[a].kind, sample.nodes[b].kind):
                yield Doubt(a, b, "the windows' Gaussian models do not fit a categorical column")
                continue
            forward, backward = self.score(sample, a, b), self.score(sample, b, a)
            if isnan(forward + backward):
                yield Doubt(a, b, f"fewer than two windows hold {FEWEST_ROWS} complete rows")
            elif forward != backward:
                (low, high), ends = sorted((forward, backward)), (a, b) if forward < backward else (b, a)
                why = f"Between windows, the mechanism varies by {low:.3g} this way and by {high:.3g} the other."
                yield Proposal(*ends, high / (low + high), self.name, low, (why,))

    def score(self, table: Table, cause: int, effect: int) -> float:
        """The mean of log(pooled estimate / mean of the windows' estimates) of P(effect | cause), under the former."""
        assert table.context
        rows, count = table.complete((cause, effect)), round(1 / self.options.width)
        window = (table.context.domain * count + (table.context.position * count).astype(int))[rows]
        windows = [window == index for index in np.flatnonzero(np.bincount(window) >= FEWEST_ROWS)]
        if len(windows) < 2:
            return nan
        x, y = table.scores(cause)[rows], table.scores(effect)[rows]
        features = gaussian_factor(x[:, None], CAUSE_WIDTH, TOLERANCE, MOST_FEATURES)
        shared = Ridge(features, RIDGE).fitted(y[None])[0]
        pooled, mean = np.zeros((2, len(GRID), len(x)))
        for inside in windows:
            conditional = inside.sum() * _predictive(features, y, shared, inside)
            pooled += conditional * _normal(x, x[inside].mean(), x[inside].var())
            mean += conditional
        pooled, mean = pooled / pooled.sum(axis=0), mean / mean.sum(axis=0)
        return max(float(np.sum(pooled * np.log(pooled / mean))) / len(x), 0.0)


def _predictive(features: Floats, y: Floats, prior_mean: Floats, inside: Bools) -> Floats:
    """(grid, rows): the density of Y at each row's X, from a Gaussian process fitted to the rows inside a window."""
    ridge, left = Ridge(features[:, inside], RIDGE), (y - prior_mean)[inside]
    shift = solve(ridge.factor, ridge.design @ left) @ features
    noise = np.mean((left - shift[inside]) * left)
    return _normal(GRID, prior_mean + shift, noise * (1 + np.sum(features * solve(ridge.factor, features), axis=0)))


def _normal(values: Floats, mean: Floats | float, variance: Floats | float) -> Floats:
    """The density, up to a constant, and never quite zero."""
    variance = np.maximum(variance, LEAST_VARIANCE)
    return np.exp((values - mean) ** 2 / (-2 * variance)) / np.sqrt(variance) + 1e-30
