"""Seasons: sharp peaks in a series' spectrum."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

import numpy as np

from driftgraph.numerics.arrays import Floats, orthonormal, project_out

FALSE_ALARMS = 1e-3
FEWEST_CYCLES = 4  # slower waves are drift
MOST_FREQUENCIES = 12
LONGEST_WHOLE_PERIOD = 24
SHARP = 12
WINDOW = 32  # frequencies over which the background is taken to be level


def regular_clock(times: Floats) -> Floats:
    """Distinct, ascending times, in units of the usual step. Calendar months count as equal steps."""
    gaps = np.diff(times)
    gaps = gaps / np.median(gaps)
    whole = np.round(gaps)
    return np.concatenate([[0], np.cumsum(whole if np.all((np.abs(gaps - whole) < 0.15) & (whole > 0)) else gaps)])


def waves(clock: Floats, frequencies: list[float]) -> Floats:
    angles = 2 * np.pi * np.outer(frequencies, clock)
    return np.vstack([np.cos(angles), np.sin(angles)])


def find_frequencies(series: Floats, clock: Floats) -> dict[float, list[int]]:
    """Frequencies, in cycles per step, at which some of the centred (series, rows) peak, with those series."""
    found: dict[float, list[int]] = {}
    slots = np.round(clock - clock.min()).astype(int)
    length = int(slots.max()) + 1
    if not WINDOW <= length <= 50 * len(clock):
        return found
    # About twice the resolution, at a length that the transform is quick for and that holds the frequency 1/2.
    unit = 2 ** max(length.bit_length() - 3, 1)
    size = -(-2 * length // unit) * unit
    while len(found) < MOST_FREQUENCIES:
        spectrum = np.fft.rfft(np.array([np.bincount(slots, row, length) for row in series], dtype=np.float32), size)
        power = spectrum.real**2 + spectrum.imag**2
        height = power / _background(power)
        height[:, -2:] /= 2  # a real coefficient varies more
        _keep_sharp_peaks(height[:, : 4 * WINDOW], power)
        # The background is itself estimated, which lengthens the exponential tail.
        threshold = 1.5 * np.log(length * len(series) / FALSE_ALARMS)
        if height.max() < threshold:
            break
        which, peak = np.unravel_index(np.argmax(np.where(height >= threshold, power, 0)), power.shape)
        frequency = _sharpened(series[which], clock, peak / size, 1 / size)
        frequency = _snapped(frequency, 1.2 / (length * height[which, peak] ** 0.5))
        if frequency in found:
            break
        found[frequency] = np.flatnonzero(height[:, peak] > np.log(len(series) / FALSE_ALARMS)).tolist()
        series = project_out(series, orthonormal(waves(clock, list(found))))
    return found


def _keep_sharp_peaks(height: Floats, power: Floats) -> None:
    """Drift has its power at the lowest frequencies, in a broad hump. A slow season stands far above both its sides."""
    places = np.arange(height.shape[1])[:, None]
    sides = np.abs(places + np.array([-7, -6, -5, -4, 4, 5, 6, 7]))
    around = power[:, np.minimum(sides, power.shape[1] - 1)].mean(axis=2)
    height[power[:, : len(places)] < SHARP * around] = 0
    height[:, : 2 * FEWEST_CYCLES] = 0


def _background(power: Floats) -> Floats:
    """The mean power around each frequency, from medians, which a peak does not move. Memory makes it slope."""
    count = power.shape[1]
    edges = [0]
    while edges[-1] < count:
        edges.append(edges[-1] + max(WINDOW, edges[-1] // 2))
    edges[-2:] = [count] if len(edges) > 2 else [0, count]
    levels = np.array([np.partition(power[:, a:b], (b - a) // 2)[:, (b - a) // 2] for a, b in pairwise(edges)])
    # The higher of a band and its slower neighbour, so that a steep slope is no peak.
    levels[1:] = np.maximum(levels[1:], np.sqrt(levels[1:] * levels[:-1]))
    background = np.repeat(levels.T, np.diff(edges), axis=1) / np.log(2) + 1e-12
    slope = np.maximum(levels[0] / (levels[min(1, len(levels) - 1)] + 1e-12), 1) ** 0.5
    background[:, : WINDOW // 2] *= slope[:, None] ** np.linspace(4, 1, WINDOW // 2)
    return background


def _snapped(frequency: float, error: float) -> float:
    """A harmonic of a short whole period, such as 7 or 12, if one is within the estimate's error."""
    simple = float(Fraction(frequency).limit_denominator(LONGEST_WHOLE_PERIOD))
    return simple if abs(simple - frequency) < error else frequency


def _sharpened(series: Floats, clock: Floats, frequency: float, width: float) -> float:
    if frequency > 0.5 - width / 2:
        return 0.5
    for _ in range(4):
        trials = frequency + width * np.linspace(-1, 1, 7)
        angles = 2 * np.pi * np.outer(trials, clock)
        frequency, width = (
            float(trials[np.argmax(np.hypot(np.cos(angles) @ series, np.sin(angles) @ series))]),
            width / 3,
        )
    return frequency
