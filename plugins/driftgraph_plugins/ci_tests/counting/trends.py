"""Dependence that has the same shape in every cell of Z. Tables of each stratum alone need far more rows to see it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import centred_within

FEWEST_CELLS = 20  # that contribute to a product, for its sum to be near normal
FIRST_SHARE = 0.6  # of the level, set aside for the product of the two first features: most dependence has a slope


class Trend(NamedTuple):
    p_value: float
    correlation: float  # less what chance gives


def common_trend(x: Floats, y: Floats, regressors: Floats, cells: Ints, strata: Ints, sloped: bool) -> Trend | None:
    """The strongest covariance of a feature of X with one of Y, within cells and beyond the regressors.

    All three are (features, rows), and the `strata` are coarser than the cells. None if too few cells say anything.
    `sloped` says that both first features are slopes, and not whichever category happens to be labelled first.
    """
    from scipy.special import erfc

    def left_within(groups: Ints) -> tuple[Floats, Floats, int]:
        both = centred_within(np.vstack([x, y]), groups)
        fits, used = fitted(both, centred_within(regressors, groups))
        both -= fits
        return both[: len(x)], both[len(x) :], max(len(groups) - int(groups.max()) - 1 - used, 1)

    (left_x, left_y, free), sizes = left_within(cells), np.bincount(cells)
    squares = [np.array([np.bincount(cells, feature * feature) for feature in side]) for side in (left_x, left_y)]
    # Each cell's variance under permutation within it. The regressors use up rows, as the cells' means do.
    spreads = squares[0] / np.maximum(sizes - 1, 1)
    variances = spreads @ squares[1].T * (len(cells) - len(sizes)) / free
    usable = (variances**2 >= FEWEST_CELLS * (spreads**2 @ squares[1].T ** 2)) & (variances > 1e-9 * len(cells))
    if not usable.any():
        return None
    # What the fits miss of Z shows more in coarser groups. As much as it falls from those to the cells may remain.
    coarse_x, coarse_y, coarse_free = left_within(strata)
    fine, coarse = left_x @ left_y.T, coarse_x @ coarse_y.T * free / coarse_free
    errors = np.sqrt(np.where(usable, variances, np.inf))
    fall = np.sign(fine) * (coarse - fine) / errors - max(1 - free / coarse_free, 0) ** 0.5  # beyond its own noise
    z = np.maximum(np.abs(fine) / errors - np.maximum(fall, 0), 0)
    # Each product gets a share of the level.
    first = FIRST_SHARE * (sloped and usable[0, 0])
    shares = usable / usable.sum() * (1 - first)
    shares[0, 0] += first
    z, shares = z[usable], shares[usable]
    correlation = (max(np.max(z * z - 1 + 2 * np.log(shares)), 0) / free) ** 0.5
    return Trend(min(map(least_of, erfc(z / 2**0.5), 1 / shares)), correlation)


def fitted(targets: Floats, regressors: Floats) -> tuple[Floats, int]:
    """The least-squares fits of (targets, rows) on (regressors, rows), and the rank of those."""
    weights, _, rank, _ = np.linalg.lstsq(regressors @ regressors.T, regressors @ targets.T, rcond=1e-8)
    return weights.T @ regressors, int(rank)


def least_of(p_value: float, count: float) -> float:
    """The chance that the least of so many p-values is this small (Sidak 1967)."""
    return float(-np.expm1(count * np.log1p(-p_value))) if p_value < 1 else 1.0
