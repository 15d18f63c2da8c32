"""Curves of a weighted sum of several variables: projection pursuit (Friedman and Stuetzle 1981) on top of a fit.

An additive basis with products cannot hold them, and what it leaves in two variables passes for dependence.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.bases import kernel_features
from driftgraph.numerics.least_squares import Ridge, cholesky

MOST_CURVES = 3
FIRST_LOOK = 6  # features
NEGLIGIBLE = 0.005  # a share of what is left
NEWTON_STEPS = 3

Residuals = Callable[[Floats], Floats]


class IndexCurves:
    """For (members, rows), and the residual-maker of a fit that holds them. `left` is what it leaves of `values`."""

    def __init__(self, members: Floats, residuals: Residuals) -> None:
        self._rows, self._residuals = members.shape[1], residuals
        self._size = int(np.clip(1.35 * np.log(self._rows) - 1.5, 4, 12))
        factor = cholesky(members @ members.T / self._rows, 1e-4)
        self._white = np.linalg.inv(factor).astype(np.float32) @ members

    def misfit(self, values: Floats, left: Floats) -> float:
        """At a first look, the share of what is left that such curves explain, beyond chance."""
        basis = np.vstack(
            [kernel_features(start @ self._white, FIRST_LOOK)[1:] for start in self._starts(values, left)]
        )
        fitted = Ridge(self._residuals(basis), 1e-5 * self._rows).fitted(left[None])[0]
        return max(float(fitted @ fitted / (left @ left + 1e-12)) - len(basis) / self._rows, 0.0)

    def removed(self, values: Floats, left: Floats) -> Floats:
        """What is left without the curves that are clear."""
        for start in self._starts(values, left):
            left = self._without_curve(start, left)
        return left

    def _starts(self, values: Floats, left: Floats) -> list[Floats]:
        """The sum along which the values rise, and those along which they bend, as an even curve does (Li 1992)."""
        white, rows = self._white, self._rows
        slopes = white @ values / rows
        bends, directions = np.linalg.eigh((white * (values - values.mean() - slopes @ white)) @ white.T / rows)
        starts, least = [slopes / (np.linalg.norm(slopes) + np.float32(1e-12))], 8 * (left @ left) ** 0.5 / rows
        for which in np.argsort(-np.abs(bends))[: MOST_CURVES - 1]:
            direction = directions[:, which]
            # The fit holds the curves of single members already.
            if abs(bends[which]) > least and (direction @ starts[0]) ** 2 < 0.8 and np.abs(direction).max() < 0.95:
                starts.append(direction)
        return starts

    def _without_curve(self, direction: Floats, left: Floats) -> Floats:
        """Gauss-Newton steps on the direction, for as long as they pay."""
        white, rows, size, best = self._white, self._rows, self._size, left
        for _ in range(NEWTON_STEPS):
            direction = (direction / (np.linalg.norm(direction) + 1e-12)).astype(np.float32)
            index = direction @ white
            basis = kernel_features(index, size)
            curve = Ridge(self._residuals(basis), 1e-5 * rows)
            weights = curve.coefficients(left[None])[0]
            fitted = weights @ curve.design
            if best is left and fitted @ fitted < max((2 * size + 6) / rows, NEGLIGIBLE) * (left @ left):
                break
            slope = weights @ (kernel_features(index + np.float32(0.01), size) - basis) * np.float32(100)
            both = Ridge(np.vstack([curve.design, self._residuals(slope * white)]), 1e-5 * rows)
            weights = both.coefficients(left[None])[0]
            trial = left - weights @ both.design
            gain = (best @ best - trial @ trial) / (trial @ trial + 1e-12)
            best, direction = trial if gain > 0 else best, direction + weights[size:]
            if gain < max(len(white) / rows, NEGLIGIBLE):
                break
        return best
