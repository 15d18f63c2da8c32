"""Least squares by the Cholesky factor of a Gram matrix."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats

COLLINEAR = 1e-11  # of each regressor's squares: a penalty that only lets regressors repeat each other


def cholesky(gram: Floats, penalty: Floats | float | None = None) -> Floats:
    """The lower factor of gram + diag(penalty), in double precision."""
    from scipy.linalg.lapack import dpotrf

    matrix = gram.astype(float)
    if penalty is None:
        penalty = COLLINEAR * matrix.diagonal() + 1e-12
    matrix.flat[:: len(matrix) + 1] += penalty
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:  # single-precision rounding can leave a Gram matrix slightly indefinite
        if not np.isfinite(gram).all():
            raise np.linalg.LinAlgError("a Gram matrix is not finite")
        return cholesky(gram, 10 * penalty + 1e-6 * np.abs(gram).max())
    return factor


def solve(factor: Floats, cross: Floats) -> Floats:
    """The coefficients, from the regressors' products with the responses."""
    from scipy.linalg.lapack import dpotrs

    return dpotrs(factor, cross, lower=True)[0] if len(factor) else cross


def inverse(factor: Floats) -> Floats:
    """Of the Gram matrix."""
    return solve(factor, np.eye(len(factor)))


def sequential_effects(factor: Floats, cross: Floats) -> Floats:
    """For each regressor, the signed root of the squares that it explains beyond those before it."""
    from scipy.linalg.lapack import dtrtrs

    return dtrtrs(factor, cross, lower=True)[0] if len(factor) else cross


def coefficients_of_effects(factor: Floats, effects: Floats) -> Floats:
    """The coefficients that have these sequential effects."""
    from scipy.linalg.lapack import dtrtrs

    return dtrtrs(factor, effects, lower=True, trans=True)[0]


def log_determinant(factor: Floats) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


class Ridge:
    """Regression of many responses on one (features, rows) design."""

    def __init__(self, design: Floats, penalty: Floats | float | None = None) -> None:
        self.design = design
        self.factor = cholesky(design @ design.T, penalty)

    def coefficients(self, responses: Floats) -> Floats:
        """(responses, rows) -> (responses, features)."""
        return solve(self.factor, self.design @ responses.T).T.astype(self.design.dtype)

    def effects(self, response: Floats) -> Floats:
        return sequential_effects(self.factor, self.design @ response)

    def fitted(self, responses: Floats) -> Floats:
        return self.coefficients(responses) @ self.design

    def residuals(self, responses: Floats) -> Floats:
        return responses - self.fitted(responses)
