"""A null for rows whose neighbours are alike.

Rows that are merely sorted by one end, or by a column that is held, leave white errors, and nothing is tested again.
"""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, moving_mean, orthonormal, project_out, standardise
from driftgraph.numerics.least_squares import Ridge, cholesky, sequential_effects

LONGEST = 12  # rows, over which a likeness is sought and removed
HARMLESS = 1.2  # the factor by which it may raise the variance of a correlation
FEWEST_STRETCHES = 6  # independent ones. With fewer, series wander or trend, and a correlation says nothing


def serial_p_value(a: Floats, b: Floats, held: Floats) -> float:
    """Of the dependence between two sets of (features, rows), given a third. Zero where the rows' order is harmless.

    It looks at the rows as they are and at their innovations, in each at the leading features and at all, and takes
    the clearest.
    """
    from scipy.special import chdtrc

    basis = orthonormal(np.vstack([np.ones((1, a.shape[1])), held]))
    left_a, left_b = project_out(a, basis), project_out(b, basis)
    span_a, span_b = orthonormal(left_a), orthonormal(left_b)
    if not (len(span_a) and len(span_b)):
        return 0.0
    weights_a, _, weights_b = np.linalg.svd(span_a @ span_b.T)
    sum_a, sum_b = weights_a[:, 0] @ span_a, weights_b[0] @ span_b  # the first canonical pair
    pairs = (sum_a, sum_b), (left_a[0], left_b[0])
    if not any(_order_matters(project_out(first, span_b), project_out(second, span_a)) for first, second in pairs):
        return 0.0
    new_a, new_b = np.split(_innovations(np.vstack([a, b]), [0, len(a)], held), [len(a)])
    # The innovations of two curves would go together wherever both series move at the same times.
    chi_squares = np.append(_chi_squares(new_a[0], new_b), _chi_squares(new_b[0], new_a)[1:])
    tails = [bartlett_tail(left_a[0], left_b[0]), chdtrc(1, chi_squares[0])]
    if (freedom := len(chi_squares)) > 1:
        tails += [bartlett_tail(sum_a, sum_b, len(a) * len(b)), chdtrc(freedom, chi_squares.sum())]
    return float(min(len(tails) * min(tails), 1))


def has_alike_neighbours(series: Floats) -> bool:
    """Whether some autocorrelation of a centred series is positive beyond chance, at about 0.01 / lag."""
    correlations = _autocorrelations(series)
    lags = np.arange(1, len(correlations) + 1)
    return bool(np.any(correlations * len(series) ** 0.5 > np.sqrt(2 * np.log(15 * lags))))


def bartlett_tail(a: Floats, b: Floats, fitted: int = 1) -> float:
    """Of the F test of a correlation, with as many rows as the two series' autocorrelations leave (Bartlett 1935)."""
    from scipy.fft import irfft, next_fast_len, rfft
    from scipy.special import fdtrc

    series = standardise(np.array([a, b]))
    size = next_fast_len(2 * len(a), real=True)
    memories = irfft(np.abs(rfft(series, size)) ** 2, size)[:, 1 : len(a) // 4] / len(a)
    # Estimates of two long memories can cancel, so the lesser one is the least that counts.
    overlaps = memories @ memories.T
    freedom = len(a) / (1 + 2 * max(overlaps[0, 1], overlaps.diagonal().min())) - FEWEST_STRETCHES
    if freedom <= 0:
        return 1.0
    explained = min((series[0] @ series[1] / len(a)) ** 2, 1 - 1e-12)
    return float(fdtrc(fitted, freedom, freedom / fitted * explained / (1 - explained)))


def best_order(gram: Floats, cross: Floats, target: Floats) -> int:
    """How many of these regressors, in their order, the Bayesian information criterion keeps."""
    effects = sequential_effects(cholesky(gram), cross)
    left = np.maximum(target @ target - np.append(0, np.cumsum(effects**2)), 1e-12)
    return int(np.argmin(len(target) * np.log(left) + np.log(len(target)) * np.arange(len(left))))


def _order_matters(*errors: Floats) -> bool:
    """Of what each end leaves of the other."""
    inflation = 1 + 2 * _autocorrelations(errors[0]) @ _autocorrelations(errors[1])
    return bool(inflation > HARMLESS) and all(map(has_alike_neighbours, errors))


def _chi_squares(series: Floats, features: Floats) -> Floats:
    """Of its product with what each feature adds to those before it, over a variance like Newey and West's."""
    reach = _longest(len(series)) // 2
    products = series * sequential_effects(cholesky(features @ features.T), features)
    local = moving_mean(products - products.mean(axis=1, keepdims=True), reach)
    variances = np.maximum((2 * reach + 1) * np.vecdot(local, local), np.vecdot(products, products))
    return products.sum(axis=1) ** 2 / (variances + 1e-300)


def _innovations(features: Floats, leads: list[int], held: Floats) -> Floats:
    """What is left given the row before, the held features, and as many rows as each lead's autoregression needs."""
    longest = _longest(features.shape[1])
    design = [features[:, longest - 1 : -1], held[:, longest:], held[:, longest - 1 : -1]]
    for lead in leads:
        windows = np.lib.stride_tricks.sliding_window_view(features[lead], longest + 1)[:, ::-1].T
        windows = windows - windows.mean(axis=1, keepdims=True)
        order = best_order(windows[1:] @ windows[1:].T, windows[1:] @ windows[0], windows[0])
        design.append(windows[2 : order + 1])
    return Ridge(standardise(np.vstack(design))).residuals(standardise(features[:, longest:]))


def _autocorrelations(series: Floats) -> Floats:
    """From lag 1."""
    padded = np.concatenate([series[1:], np.zeros(_longest(len(series)), dtype=series.dtype)])
    return np.correlate(padded, series) / (series @ series + 1e-30)


def _longest(rows: int) -> int:
    return int(np.clip(rows // 10, 1, LONGEST))
