"""Bayesian online change-point detection (Adams and MacKay 2007): a baseline that sees only a variable's marginal."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from driftgraph.errors import DataError, SpecError
from driftgraph.numerics.arrays import Floats, Ints, standardise

MOST_RUNS = 500  # only the likeliest are kept, which makes the time linear in the rows
PRIOR = (0.0, 1.0, 1.0, 1.0)  # a normal-gamma's mean, count, shape and rate, for a standardised series


def bayesian_change_points(series: Floats, expected_run: float = 250) -> list[int]:
    """The first row of each new run, traced back from the end by the likeliest start of each run.

    A run is Gaussian with a mean and a variance of its own, and lasts `expected_run` rows on average.
    """
    series = np.asarray(series, dtype=float)
    if series.ndim != 1 or not series.size or not np.isfinite(series).all():
        raise DataError("Change points need one series of finite numbers. Drop its missing cells first.")
    if not 1 < expected_run < np.inf:
        raise SpecError(f"expected_run must be a number of rows above 1, not {expected_run}.")
    likeliest = [int(starts[p.argmax()]) for starts, p in run_posteriors(standardise(series), 1 / expected_run)]
    places, end = [], len(series)
    while end := likeliest[end - 1]:
        places.append(end)
    return places[::-1]


def run_posteriors(series: Floats, hazard: float) -> Iterator[tuple[Ints, Floats]]:
    """Algorithm 1. After each row: the rows at which its run may have started, and their log probabilities."""
    from scipy.special import gammaln

    starts, log_p, runs = np.empty(0, dtype=int), np.empty(0), np.empty((4, 0))
    for row, value in enumerate(series):
        starts, log_p = np.append(starts, row), np.append(log_p + np.log1p(-hazard), np.log(hazard))
        mean, count, shape, rate = np.column_stack([runs, PRIOR])
        share = count / (count + 1)
        new_rate = rate + share * (value - mean) ** 2 / 2
        # Student's t, as the ratio of the normalising constants after and before this row.
        log_p += gammaln(shape + 0.5) - gammaln(shape) + shape * np.log(rate / new_rate) + np.log(share / new_rate) / 2
        log_p -= np.logaddexp.reduce(log_p)
        runs = np.array([value + share * (mean - value), count + 1, shape + 0.5, new_rate])
        yield starts, log_p
        if len(starts) > MOST_RUNS:
            kept = np.arange(len(starts)) != log_p.argmin()
            starts, log_p, runs = starts[kept], log_p[kept], runs[:, kept]
