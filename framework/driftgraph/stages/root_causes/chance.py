"""How far a mean over an incident strays by chance: as far as like stretches, or other domains, usually do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.uncertainty import two_sided
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups

FEWEST_TIMES = 20
FEWEST_STRETCHES = 10
LEAST_FREEDOM = 4.0
NORMAL_MAD = 1.4826


class Chance(NamedTuple):
    baseline: float
    variance: float  # of the incident's mean about it
    freedom: float
    strays: Floats  # how far the like stretches lay from their baselines, in standard deviations

    def p_value(self, z: float) -> float:
        return max(float(two_sided(z, self.freedom)), np.count_nonzero(self.strays >= abs(z)) / (len(self.strays) + 1))


class Yardstick:
    """For the usual rows with these stamps, or domains; and an incident of so many rows, at so many of them."""

    def __init__(self, keys: Ints, rows: int, times: int | None, breaks: Sequence[int] = ()) -> None:
        self._groups, self._rows = Groups(keys), rows
        self._times = times if len(self._groups) >= FEWEST_TIMES else None
        self.is_over_time = self._times is not None
        # A jump just before the incident is its own beginning.
        places = np.searchsorted(self._groups.keys, np.array(breaks, dtype=int))
        settled = places[places <= len(self._groups) - FEWEST_TIMES]
        self._regimes = (
            Groups(np.searchsorted(settled, np.arange(len(self._groups)), "right")) if len(settled) else None
        )

    def __call__(self, series: Floats, times: int | None = None) -> Chance:
        """`times` takes only so many of the incident's."""
        means = self._groups.means(series)
        if self._times is None:
            return self._between_groups(series, means)
        if self._regimes:
            means += self._regimes.means(means)[-1] - self._regimes.fitted(means)
        return _over_time(means, times or self._times)

    def centred(self, series: Floats) -> Floats:
        """About the mean of its own stretch or group, as the incident's rows are, with the lost freedom made good."""
        stretches = self._stretches
        return (series - stretches.fitted(series)) * stretches.each_row(
            np.sqrt(stretches.sizes / np.maximum(stretches.sizes - 1, 1))
        )

    @cached_property
    def _stretches(self) -> Groups:
        if self._times is None:
            return self._groups
        count = max(len(self._groups) // max(self._times, 2), 1)
        return Groups(self._groups.codes * count // len(self._groups))

    def _between_groups(self, series: Floats, means: Floats) -> Chance:
        groups, rows = self._groups, len(series)
        noise = series - groups.each_row(means)
        freedom = max(rows - len(groups), 1.0)
        within = float(noise @ noise) / freedom
        variance, middle = within * (1 / self._rows + 1 / rows), float(np.median(means))
        expected, apart = within * float(np.mean(1 / groups.sizes)), np.abs(means - middle)
        freedom = min(freedom, _tail_freedom(noise, self._rows))
        if len(groups) > 2 and (between := (NORMAL_MAD * float(np.median(apart))) ** 2 - expected) > expected:
            between *= 1 + 2 / len(groups)
            freedom = min(freedom, max(0.4 * len(groups) * (1 + variance / between) ** 2, LEAST_FREEDOM))
            return Chance(middle, variance + between, freedom, np.empty(0))
        alike = apart**2 <= 9 * within / groups.sizes
        baseline = float(np.average(means, weights=groups.sizes * (alike if alike.any() and len(groups) > 2 else 1)))
        return Chance(baseline, variance, freedom, np.empty(0))


def _over_time(series: Floats, times: int) -> Chance:
    """Against the whole past where that is steady, and against the latest stretch where it drifts."""
    count, mean = len(series), float(series.mean())
    length = min(times, count // FEWEST_STRETCHES)
    recent, sums = max(length, count // (2 * FEWEST_STRETCHES)), np.append(0, (series - mean).cumsum())
    stretches = (sums[length:] - sums[:-length]) / length
    steps = stretches[recent:] - ((sums[recent:] - sums[:-recent]) / recent)[:-length]
    steady, drifting = float(stretches @ stretches) / len(stretches), float(steps @ steps) / len(steps)
    if drifting < 0.7 * steady:
        baseline, strays, square = float(series[-recent:].mean()), steps, drifting
        variance, freedom = drifting * ((times + recent) / (length + recent)) ** 2, count / recent
    else:
        baseline, strays, square = mean, stretches, steady
        variance, freedom = steady / (1 - length / count) * length * (1 / times + 1 / count), 1.5 * count / length
    freedom = min(freedom, _tail_freedom(strays, 1), _tail_freedom(series - mean, times))
    return Chance(baseline, variance, freedom, np.abs(strays) / (square**0.5 or 1))


def _tail_freedom(centred: Floats, averaged: int) -> float:
    """That of the t distribution whose kurtosis a mean of so many of these values has."""
    squares = centred * centred
    total = float(squares.sum())
    excess = (float((squares / total) @ (squares / total)) * len(squares) - 3) / averaged if total else 0
    return LEAST_FREEDOM + 3 / max(excess, 1e-6)
