"""Curves of a weighted sum of several variables: projection pursuit (Friedman and Stuetzle 1981) on top of a fit.

An additive basis with products cannot hold them, and what it leaves in two variables passes for dependence.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.bases import kernel_features
from driftgraph.numerics.ridge import Ridge

MOST_CURVES = 3
NEWTON_STEPS = 3

Residuals = Callable[[Floats], Floats]


def without_index_curves(members: Floats, values: Floats, left: Floats, residuals: Residuals) -> Floats:
    """`left` is `residuals` of the values, and `members` is (members, rows). A curve stays only if it is clear."""
    rows, straight = len(values), Ridge(members, 1e-4 * len(values))
    size = int(np.clip(1.35 * np.log(rows) - 1.5, 4, 12))
    white = np.linalg.inv(straight.factor / rows**0.5).astype(np.float32) @ members
    slopes = white @ values / rows
    # The first sum is the one along which the values rise. A curve that is even shows in how they bend (Li 1992).
    bends, directions = np.linalg.eigh((white * (values - values.mean() - slopes @ white)) @ white.T / rows)
    starts, least = [slopes], 8 * (left @ left) ** 0.5 / rows
    for which in np.argsort(-np.abs(bends))[: MOST_CURVES - 1]:
        if abs(bends[which]) > least and (directions[:, which] @ slopes) ** 2 < 0.8 * (slopes @ slopes):
            starts.append(directions[:, which])
    for start in starts:
        left = _without_curve(white, start, left, residuals, size)
    return left


def _without_curve(white: Floats, direction: Floats, left: Floats, residuals: Residuals, size: int) -> Floats:
    """Gauss-Newton steps on the direction, for as long as they pay."""
    rows, best = len(left), left
    for _ in range(NEWTON_STEPS):
        direction = (direction / (np.linalg.norm(direction) + 1e-12)).astype(np.float32)
        index = direction @ white
        basis = kernel_features(index, size)
        curve = Ridge(residuals(basis), 1e-5 * rows)
        weights = curve.coefficients(left[None])[0]
        fitted = weights @ curve.design
        if best is left and fitted @ fitted < (2 * size + 6) * (left @ left) / rows:
            break
        slope = weights @ (kernel_features(index + np.float32(0.01), size) - basis) * np.float32(100)
        both = Ridge(np.vstack([curve.design, residuals(slope * white)]), 1e-5 * rows)
        weights = both.coefficients(left[None])[0]
        trial = left - weights @ both.design
        gain = (best @ best - trial @ trial) * rows / (trial @ trial + 1e-12)
        best, direction = trial if gain > 0 else best, direction + weights[size:]
        if gain < len(white):
            break
    return best
