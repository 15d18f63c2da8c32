"""Ridge regression with one factorisation for many responses."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats


def cholesky(gram: Floats, penalty: Floats | float) -> Floats:
    """The lower factor of gram + diag(penalty), in double precision."""
    from scipy.linalg.lapack import dpotrf

    matrix = gram.astype(float)
    matrix.flat[:: len(matrix) + 1] += penalty
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:  # single-precision rounding can leave a Gram matrix slightly indefinite
        if not np.isfinite(gram).all():
            raise np.linalg.LinAlgError("a Gram matrix is not finite")
        return cholesky(gram, 10 * penalty + 1e-6 * gram.diagonal().max())
    return factor


def solve(factor: Floats, right: Floats) -> Floats:
    """The solution of (factor factor') x = right."""
    from scipy.linalg.lapack import dpotrs

    return dpotrs(factor, right, lower=True)[0]


def log_determinant(factor: Floats) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


class Ridge:
    """Regression on a (features, rows) design."""

    def __init__(self, design: Floats, penalty: Floats | float) -> None:
        self.design = design
        self.factor = cholesky(design @ design.T, penalty)

    def coefficients(self, responses: Floats) -> Floats:
        """(responses, rows) -> (responses, features)."""
        return solve(self.factor, self.design @ responses.T).T.astype(self.design.dtype)

    def effects(self, response: Floats) -> Floats:
        """For each feature, the root of the sum of squares that it explains beyond those before it."""
        from scipy.linalg.lapack import dtrtrs

        return dtrtrs(self.factor, self.design @ response, lower=True)[0]

    def fitted(self, responses: Floats) -> Floats:
        return self.coefficients(responses) @ self.design

    def residuals(self, responses: Floats) -> Floats:
        return responses - self.fitted(responses)
