"""Removing the bias that free levels put into a regression on a variable's own past (Nickell 1981).

A group's level is fitted to the same noise that the later rows of the past contain. The expected overlap is known, so
it can be added back to the normal equations.
"""

from __future__ import annotations

import numpy as np

from driftgraph.models.mechanism.inputs import Inputs
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups

LONGEST_ECHO = 48  # steps
STEPS = 6
MOST_WIDENING = 5


def corrected_for_levels(
    inputs: Inputs, groups: Groups, gram: Floats, plain: Floats, squares: float, freedom: int
) -> tuple[Floats, Floats]:
    """From least-squares weights and the squares that they leave: unbiased weights, and the bread of their sandwich."""
    places, lags = list(inputs.own_lags), np.array(list(inputs.own_lags.values()))
    scales, length = inputs.scales[places], int(min(groups.sizes.max(), LONGEST_ECHO))
    overlap = _overlap(groups, length + 2 * lags.max())
    ahead = np.arange(length)
    weights, bread = plain, np.linalg.inv(gram)
    narrowest = bread.diagonal()[places]
    for _ in range(STEPS):  # Newton's
        if (slopes := weights[places] / scales).sum() >= 1:
            break
        echo, moved = _echo(dict(zip(lags.tolist(), slopes.tolist(), strict=True)), length), weights - plain
        variance = (squares + moved @ gram @ moved) / freedom
        per_variance = np.zeros(len(plain))
        per_variance[places] = overlap[lags[:, None] + ahead] @ echo / scales
        jacobian = gram - np.outer(per_variance, 2 * gram @ moved / freedom)
        second = overlap[lags[:, None, None] + lags[:, None] + ahead] @ np.convolve(echo, echo)[:length]
        jacobian[np.ix_(places, places)] -= variance * second / np.outer(scales, scales)
        inverse = np.linalg.inv(jacobian)
        # Near a random walk the equations may have no solution. This stops where they come closest.
        if not (0 < (widening := inverse.diagonal()[places] / narrowest).min() <= widening.max() < MOST_WIDENING):
            break
        bread, step = inverse, inverse @ (variance * per_variance - gram @ moved)
        weights = weights + step * min((1 - slopes.sum()) / max((step[places] / scales).sum(), 1e-9), 1)
        if np.abs(step[places] / scales).max() < 0.02:  # the next would be of the order of its square
            break
    return weights, bread


def _echo(slopes: dict[int, float], length: int) -> Floats:
    """The response to one unit of noise, step by step."""
    echo = [1.0]
    for step in range(1, length):
        echo.append(sum(slope * echo[step - lag] for lag, slope in slopes.items() if lag <= step))
    return np.array(echo)


def _overlap(groups: Groups, length: int) -> Floats:
    """For each distance, the sum of the projection's entries between rows so far apart."""
    sizes, counts = np.unique(groups.sizes, return_counts=True)
    size, apart = sizes[:, None].astype(float), np.arange(length)
    entries = np.maximum(size - apart, 0) / size
    if groups.trend is not None:
        entries *= 1 + (size > 3) * (size**2 - 2 * size * apart - 2 * apart**2 - 1) / np.maximum(size**2 - 1, 1)
    return counts @ entries
