"""A null that comes from the data: one series against the other at every circular shift.

A far shift keeps each series' memory, seasons, clusters and rare values, and breaks any link between the two.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.null import weighted_chi_square_tail

FURTHER_WEIGHT = 0.5  # of each feature after the first
LONGEST_RHYTHM = 60  # places


def shift_p_value(a: Floats, b: Floats, nearest: int) -> float:
    """Of the dependence between two sets of centred (features, places), against shifts of more than `nearest` places.

    It looks at the two leading features alone and at all together, and takes the clearer.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(a.shape[1], real=True)
    nearest = min(nearest, size // 4)
    a, b = a.astype(np.float32), b.astype(np.float32)
    spectra, weights = rfft(b, size).conj(), np.array([1, *[FURTHER_WEIGHT] * max(len(a), len(b))], np.float32)
    observed, null = np.zeros(2), np.zeros((2, size - 2 * nearest - 1))
    # A shift does not see a variance that the two share. The products of the rows do, so each null must reject.
    products, by_rows = (a * a) @ _with_neighbours(b * b).T + np.float32(1e-12), np.zeros((len(a), len(b)))
    for index, spectrum in enumerate(rfft(a, size)):
        squares = irfft(spectrum * spectra, size) ** 2
        far = squares[:, nearest + 1 : size - nearest]
        variances = far.mean(axis=1) + np.float32(1e-12)
        if not index:
            observed[0], null[0] = squares[0, 0] / variances[0], far[0] / variances[0]
        scaled = weights[index] * weights[: len(b)] / variances
        observed[1] += scaled @ squares[:, 0]
        null[1] += scaled @ far
        by_rows[index] = squares[:, 0] / products[index]
    both = np.outer(weights[: len(a)], weights[: len(b)]).astype(float)
    moments = np.array([[1, np.sum(both**power)] for power in (1, 2, 3)])
    row_tails = weighted_chi_square_tail(np.array([by_rows[0, 0], np.vdot(both, by_rows)]), moments)
    return min(2 * float(np.maximum(_tails(observed / _rhythm(a[0], b[0], size), null), row_tails).min()), 1.0)


def _rhythm(a: Floats, b: Floats, size: int) -> float:
    """How much more two series can go together by chance in step than out of it, as where both move once an hour."""
    from scipy.fft import irfft, rfft

    spectra = rfft(np.array([a * a, b * b]), size)
    variances = irfft(spectra[0] * spectra[1].conj(), size)[1 : min(size // 3, 60 * LONGEST_RHYTHM)]
    in_step = _multiples(len(variances))
    counts = np.maximum(in_step.sum(axis=1), 1)
    least = in_step @ variances / counts - 3 * variances.std() / np.sqrt(counts)
    return max(float(least.max() / (variances.mean() + 1e-12)), 1.0)


@lru_cache(maxsize=8)
def _multiples(count: int) -> Floats:
    return (np.arange(1, count + 1) % np.arange(2, LONGEST_RHYTHM + 1)[:, None] == 0).astype(np.float32)


def _with_neighbours(squares: Floats) -> Floats:
    """A shared variance lasts longer than one row, and a rare event's own effect should not count as noise."""
    around = np.concatenate([squares[:, -1:], squares, squares[:, :1]], axis=1)
    return (around[:, :-2] + squares + around[:, 2:]) / 3


def _tails(observed: Floats, null: Floats) -> Floats:
    """The larger of the share of draws beyond each value, and the tail of a gamma with their three moments."""
    mean = null.mean(axis=1)
    centred = null - mean[:, None]
    second = np.mean(centred * centred, axis=1) / 2
    third = np.maximum(np.mean(centred * centred * centred, axis=1) / 8, second**2 / (mean + 1e-12))
    fitted = np.nan_to_num(weighted_chi_square_tail(observed, np.array([mean, second, third])), nan=1)
    return np.maximum(fitted, np.mean(null >= 0.999 * observed[:, None], axis=1))
