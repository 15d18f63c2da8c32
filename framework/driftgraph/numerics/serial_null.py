"""A null for rows whose neighbours are alike: regression with autoregressive errors (Cochrane and Orcutt 1949).

Rows that are merely sorted by one end, or by a column that is held, leave white errors, and nothing is tested again.
"""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, orthonormal, project_out
from driftgraph.numerics.least_squares import Ridge, cholesky, sequential_effects, solve

LONGEST = 12  # rows, over which a likeness is sought and removed
HARMLESS = 1.2  # the factor by which it may raise the variance of a correlation
ITERATIONS = 3


def serial_p_value(a: Floats, b: Floats, held: Floats) -> float:
    """Of the dependence between two sets of (features, rows), given a third. Zero where the rows' order is harmless.

    It looks at the two leading features and at the most correlated pair of sums, and takes the clearer.
    """
    held = orthonormal(np.vstack([np.ones((1, a.shape[1])), held]))
    a, b = project_out(a, held), project_out(b, held)
    first, second = orthonormal(a), orthonormal(b)
    if not (len(first) and len(second)):
        return 0.0
    left, _, right = np.linalg.svd(first @ second.T)
    sums = left[:, 0] @ first, right[0] @ second
    errors = [project_out(sums[0], second), project_out(sums[1], first)]
    memories = [autocorrelations(each) for each in errors]
    inflation = 1 + 2 * memories[0] @ memories[1]  # Bartlett's formula
    if inflation < HARMLESS or not all(map(has_alike_neighbours, errors)):
        return 0.0
    # The end with the whiter errors loses least by being whitened.
    side = int(np.argmin([np.sum(memory**2) for memory in memories]))
    own, other = ((a, b), (b, a))[side]
    leading = _tail(own[0], other[:1], held, 1)
    if len(first) == len(second) == 1:
        return leading
    return min(2 * leading, 2 * _tail(sums[side], other, held, len(first) + len(second) - 1), 1.0)


def autocorrelations(series: Floats) -> Floats:
    """Of a centred series, from lag 1."""
    longest = _longest(len(series))
    padded = np.concatenate([series[1:], np.zeros(longest, dtype=series.dtype)])
    return np.correlate(padded, series) / (series @ series + 1e-30)


def has_alike_neighbours(series: Floats) -> bool:
    """Whether some autocorrelation is positive beyond chance, at about 0.01 / lag."""
    correlations = autocorrelations(series)
    lags = np.arange(1, len(correlations) + 1)
    return bool(np.any(correlations * len(series) ** 0.5 > np.sqrt(2 * np.log(15 * lags))))


def autoregression(series: Floats) -> Floats:
    """The filter (1, -weight at lag 1, ...) that whitens a series, of the order that BIC chooses."""
    longest = _longest(len(series))
    windows = np.lib.stride_tricks.sliding_window_view(series, longest + 1)[:, ::-1].T
    windows = windows - windows.mean(axis=1, keepdims=True)
    gram, cross = windows[1:] @ windows[1:].T, windows[1:] @ windows[0]
    order = best_order(gram, cross, windows[0])
    return np.append(1, -solve(cholesky(gram[:order, :order]), cross[:order])) if order else np.ones(1)


def _tail(response: Floats, features: Floats, held: Floats, freedom: int) -> float:
    """Of the score test with a sandwich variance, once all is filtered by the errors' autoregression.

    The iteration starts from the null. From the plain fit, two trends would stay explained by each other.
    """
    from scipy.special import chdtrc

    columns, errors = np.vstack([response, features, held]), response
    for _ in range(ITERATIONS):
        weights = autoregression(errors)
        filtered = np.array([np.convolve(column, weights, "valid") for column in columns])
        filtered -= filtered.mean(axis=1, keepdims=True)
        errors = response - Ridge(filtered[1:]).coefficients(filtered[:1])[0] @ columns[1:]
    size = 1 + len(features)
    tested = Ridge(filtered[size:]).residuals(filtered[:size])
    scores = tested[1:] * tested[0]
    return float(chdtrc(freedom, np.sum(Ridge(scores).effects(np.ones(scores.shape[1])) ** 2)))


def _longest(rows: int) -> int:
    return int(np.clip(rows // 10, 1, LONGEST))


def best_order(gram: Floats, cross: Floats, target: Floats) -> int:
    """How many of these regressors, in their order, the Bayesian information criterion keeps."""
    effects = sequential_effects(cholesky(gram), cross)
    left = np.maximum(target @ target - np.append(0, np.cumsum(effects**2)), 1e-12)
    return int(np.argmin(len(target) * np.log(left) + np.log(len(target)) * np.arange(len(left))))
