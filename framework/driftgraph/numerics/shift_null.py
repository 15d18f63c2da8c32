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
TINY = np.float32(1e-12)


def shift_p_value(a: Floats, b: Floats, nearest: int, level: float = 1.0) -> float:
    """Of the dependence between two sets of centred (features, places), against shifts of more than `nearest` places.

    It looks at the two leading features alone and at all together, and takes the clearer. Above `level`, it may
    return a lower bound.
    """
    a, b = a.astype(np.float32, copy=False), b.astype(np.float32, copy=False)
    # A shift does not see a variance that the two share. The products of the rows do, so each null must reject.
    by_rows = _row_tails(a, b)
    if (bound := 2 * float(by_rows.min())) > level:
        return min(bound, 1.0)
    statistics = shifted_statistics(a, b, nearest)
    by_shifts = _tails(statistics[:, 0] / _rhythm(a[0], b[0]), statistics[:, 1:])
    return min(2 * float(np.maximum(by_shifts, by_rows).min()), 1.0)


def shifted_statistics(a: Floats, b: Floats, nearest: int) -> Floats:
    """(2, 1 + far shifts), unshifted first: the leading features' squared product, and the weighted sum of all.

    Each square is over its mean in the far shifts.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(a.shape[1], real=True)
    nearest = min(nearest, size // 4)
    spectra, weights = rfft(b, size).conj(), _weights(len(a), len(b))
    statistics = np.zeros((2, size - 2 * nearest))
    for index, spectrum in enumerate(rfft(a, size)):
        products = irfft(spectrum * spectra, size)
        products[:, nearest] = products[:, 0]
        squares = products[:, nearest : size - nearest] ** 2
        variances = squares[:, 1:].sum(axis=1) / (squares.shape[1] - 1) + TINY
        if not index:
            statistics[0] = squares[0] / variances[0]
        statistics[1] += weights[index] / variances @ squares
    return statistics


@lru_cache(maxsize=64)
def _weights(first: int, second: int) -> Floats:
    weights = np.array([1, *[FURTHER_WEIGHT] * max(first, second)], np.float32)
    return np.outer(weights[:first], weights[:second])


def _row_tails(a: Floats, b: Floats) -> Floats:
    """Of the same two statistics, with each square over the sum of the rows' own squared products."""
    chi_squares = (a @ b.T) ** 2 / ((a * a) @ _with_neighbours(b * b).T + TINY)
    weights = _weights(len(a), len(b))
    moments = np.array([[1, (weights**power).sum()] for power in (1, 2, 3)], dtype=float)
    return weighted_chi_square_tail(np.array([chi_squares[0, 0], np.vdot(weights, chi_squares)], dtype=float), moments)


def _rhythm(a: Floats, b: Floats) -> float:
    """How much more two series can go together by chance in step than out of it, as where both move once an hour."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(len(a), real=True)
    spectra = rfft(np.array([a * a, b * b]), size)
    variances = irfft(spectra[0] * spectra[1].conj(), size)[1 : min(size // 3, 60 * LONGEST_RHYTHM)]
    in_step, counts = _multiples(len(variances))
    least = in_step @ variances / counts - 3 * variances.std() / np.sqrt(counts)
    return max(float(least.max() / (variances.mean() + TINY)), 1.0)


@lru_cache(maxsize=8)
def _multiples(count: int) -> tuple[Floats, Floats]:
    """(rhythms, shifts): whether the shift is a multiple of the rhythm. And how many are."""
    in_step = (np.arange(1, count + 1) % np.arange(2, LONGEST_RHYTHM + 1)[:, None] == 0).astype(np.float32)
    return in_step, np.maximum(in_step.sum(axis=1), 1)


def _with_neighbours(squares: Floats) -> Floats:
    """A shared variance lasts longer than one row, and a rare event's own effect should not count as noise.

    A zero is a gap, and not a neighbour without variance.
    """

    def summed(values: Floats) -> Floats:
        around = np.concatenate([values[:, -1:], values, values[:, :1]], axis=1)
        return around[:, :-2] + values + around[:, 2:]

    present = np.sign(squares.max(axis=0, keepdims=True))
    return summed(squares) * (present / np.maximum(summed(present), 1))


def _tails(observed: Floats, null: Floats) -> Floats:
    """The larger of the share of draws beyond each value, and the tail of a gamma with their three moments."""
    draws = null.shape[1]
    mean = null.sum(axis=1) / draws
    centred = null - mean[:, None]
    squares = centred * centred
    second = squares.sum(axis=1) / (2 * draws)
    third = np.maximum(np.vecdot(squares, centred) / (8 * draws), second**2 / (mean + 1e-12))
    fitted = np.fmin(weighted_chi_square_tail(observed, np.array([mean, second, third])), 1)
    return np.maximum(fitted, (null >= 0.999 * observed[:, None]).sum(axis=1) / draws)
