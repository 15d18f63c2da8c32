"""Null distributions."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats


def trace_moments(matrices: Floats) -> Floats:
    """(..., d, d) symmetric -> (3, ...): the sums of the eigenvalues, of their squares and of their cubes."""
    matrices = matrices.astype(float)
    squares = np.einsum("...ij,...ij->...", matrices, matrices)
    cubes = np.einsum("...ij,...ij->...", matrices @ matrices, matrices)
    return np.array([np.einsum("...ii->...", matrices), squares, cubes])


def weighted_chi_square_tail(statistic: Floats, moments: Floats) -> Floats:
    """P(sum of weight * chi-square(1) > statistic), by the shifted gamma with the same three moments.

    `moments` is `trace_moments` of the weights. Where they are all zero there is no distribution, and this is NaN.
    """
    from scipy.special import chdtrc

    with np.errstate(divide="ignore", invalid="ignore"):
        scale = moments[2] / moments[1]
        freedom = moments[1] / scale**2
        return chdtrc(freedom, np.maximum(freedom + (statistic - moments[0]) / scale, 0))
