"""Seasons of any shape: a sharp peak in some series' spectrum, with as many of its period's harmonics as matter."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import gcd
from typing import NamedTuple

import numpy as np

from driftgraph.data.seasons import Modulation, functions_at, waves
from driftgraph.numerics.arrays import Floats, Ints, orthonormal, project_out
from driftgraph.plugin import current_progress
from driftgraph.stages.time.modulation import modulations_of

FALSE_ALARMS = 1e-3
FEWEST_CYCLES = 4  # slower waves are drift
MOST_SEASONS = 8
MOST_FREQUENCIES = 100
HIGHEST_HARMONIC = 31  # that the strongest peak of a season may be
USUAL_PERIODS = (7, 12, 24, 48, 52, 96, 144, 168, 288, 365)  # of weeks, years and days, in the usual steps
TAIL_SLACK = 1.5  # the background is itself estimated, which lengthens the tail of the heights over it
LONGEST_SPIKY = 120  # steps, of a period that shows only in all its harmonics together
SHARP = 12  # times the power to each side, for a slow peak
WILD = 4  # deviations, past which a few values would flatten the spectrum
WINDOW = 32  # frequencies over which the background is taken to be level


class Cycles(NamedTuple):
    frequencies: list[float]  # in cycles per step
    modulations: list[Modulation]
    periods: dict[int, set[float]]  # for each series, in steps and without harmonics


def find_cycles(series: Floats, clock: Floats, declared: Sequence[float] | None, likely: Sequence[float]) -> Cycles:
    """Of (series, rows) without a trend, with each row's time in steps. A period near a `likely` one is that one."""
    found, slots = Cycles([], [], {}), np.round(clock - clock.min()).astype(int)
    length, room = int(slots.max()) + 1, min(MOST_FREQUENCIES, len(clock) // 10)
    if not WINDOW <= length <= 50 * len(clock):
        return Cycles([1 / period for period in declared or ()], [], {})
    present = series != 0
    turns = MOST_SEASONS if declared is None else len(declared)
    current_progress().start("Seeking seasons", turns)
    for turn in range(turns):
        tame = np.clip(series, -WILD, WILD)
        power = _power(tame, slots)
        if declared is None:
            period = _next_period(tame, clock, power, _heights(tame, slots, power, power), likely)
        else:
            period = declared[turn]
        if period is None:
            break
        heights = _harmonic_heights(tame, clock, slots, power, period)
        harmonics = (k / period for k in range(1, max(_harmonics_needed(heights), 1) + 1))
        new = [each for each in harmonics if all(abs(each - known) * length > 0.2 for known in found.frequencies)]
        if not new and declared is None:
            break
        new = new[: max(room - len(found.frequencies), 1)]
        found.frequencies.extend(new)
        seasonal = _record_periods(found.periods, heights, period, length, declared is not None)
        if new and seasonal:
            found.modulations.extend(modulations_of(series[seasonal], clock, new, FALSE_ALARMS))
        series = project_out(series, orthonormal(functions_at(found.frequencies, found.modulations, clock), 1e-4))
        series *= present
        current_progress().advance()
    return found


def _record_periods(
    periods: dict[int, set[float]], heights: Floats, period: float, length: int, is_declared: bool
) -> list[int]:
    """Adds what each series repeats with, by its heights at this period's harmonics. Returns those that do."""
    seasonal = []
    for index, own in enumerate(heights):
        new, earlier = _periods(own, period, heights.size), periods.get(index, set())
        # A season whose phase wanders has further peaks just beside its own. They are held, but are none.
        is_beside = length / period > WINDOW and any(
            abs(1 / period - max(round(p / period), 1) / p) * length <= FEWEST_CYCLES for p in earlier
        )
        if new and (is_declared or not is_beside):
            # Nor is a harmonic that the series shares with another's season.
            periods[index] = new | {p for p in earlier if p in USUAL_PERIODS or max(new) % p}
            seasonal.append(index)
    return seasonal


def _power(series: Floats, slots: Ints) -> Floats:
    """(series, frequencies from 0 to 1/2)."""
    from scipy.fft import rfft

    # About twice the resolution, at a length that the transform is quick for and that holds the frequency 1/2.
    length = int(slots.max()) + 1
    unit = 2 ** max(length.bit_length() - 3, 1)
    spectrum = rfft(np.array([np.bincount(slots, row) for row in series], np.float32), -(-2 * length // unit) * unit)
    return spectrum.real**2 + spectrum.imag**2


def _heights(series: Floats, slots: Ints, power: Floats, noise: Floats) -> Floats:
    """The power over the background of the spectrum `noise`."""
    height = power / _background(noise)
    height[:, -2:] /= 2  # a real coefficient varies more
    # A column that is filled only every few steps repeats its slow part at that rate, which is no season.
    for own, row in zip(height, series, strict=True):
        if (every := np.gcd.reduce(np.diff(slots[row != 0]))) > 1:
            own[len(own) // every + 1 :] = 0
    return height


def _harmonic_heights(series: Floats, clock: Floats, slots: Ints, power: Floats, period: float) -> Floats:
    """(series, harmonics). Many harmonics would raise the background, so that is taken without them."""
    harmonics = np.arange(1, min(int(period / 2 + 1e-9), MOST_FREQUENCIES, len(clock) // 8) + 1) / period
    basis = orthonormal(waves(clock, harmonics.tolist()), 1e-4)
    noise = _power(project_out(series.astype(np.float32), basis), slots) / max(1 - period / len(clock), 0.1) ** 1.5
    return _at_harmonics(_heights(series, slots, power, noise), period)[:, : len(harmonics)]


def _next_period(series: Floats, clock: Floats, power: Floats, height: Floats, likely: Sequence[float]) -> float | None:
    """That of the strongest peak, or the multiple of it whose further harmonics stand out too."""
    length, size, peaks = float(np.ptp(clock)) + 1, 2 * (power.shape[1] - 1), height.copy()
    _keep_sharp_peaks(peaks[:, : 4 * WINDOW], power)
    if peaks.max() < (threshold := TAIL_SLACK * np.log(length * len(series) / FALSE_ALARMS)):
        return _spiky_period(height, length)
    which, peak = np.unravel_index(np.argmax(np.where(peaks >= threshold, power, 0)), power.shape)
    frequency = _sharpened(series[which], clock, peak / size, 1 / size)
    error = 1.2 / (length * min(peaks[which, peak], 400) ** 0.5 * _narrowness(series[which], clock, frequency) ** 2)
    scores = {1 / frequency: -np.inf}
    for multiple in range(1, min(HIGHEST_HARMONIC, int(frequency * length / FEWEST_CYCLES)) + 1):
        round_ones = (
            p
            for p in (*(likely or USUAL_PERIODS), round(multiple / frequency))
            if abs(multiple / p - frequency) < error
        )
        if period := next(round_ones, 1 / frequency if multiple == 1 else None):
            # Each harmonic is silent, or has ten times the background.
            heights = np.minimum(_at_harmonics(height[[which]], period), 12)
            scores[period] = np.log(0.7 + 0.03 * np.exp(0.9 * heights)).sum() - 3 * np.log(multiple)
    return float(max(scores, key=scores.__getitem__))


def _spiky_period(height: Floats, length: float) -> float | None:
    """The whole period whose harmonics stand out together, though none does alone, as those of a brief spike."""
    from scipy.special import gammainccinv

    periods = np.arange(4, min(LONGEST_SPIKY, length // (2 * FEWEST_CYCLES)) + 1)
    if not len(periods):
        return None
    counts = periods // 2
    harmonics = np.concatenate(
        [np.arange(1, count + 1) / period for count, period in zip(counts, periods, strict=True)]
    )
    heights = height[:, np.round(harmonics * 2 * (height.shape[1] - 1)).astype(int)]
    # No one harmonic may carry the sum: a slow drift has a single high one.
    sums = np.add.reduceat(np.minimum(heights, SHARP), (counts.cumsum() - counts).astype(int), axis=1).max(axis=0)
    excess = sums / gammainccinv(counts, FALSE_ALARMS / (len(periods) * len(height)))
    return float(periods[excess.argmax()]) if excess.max() > TAIL_SLACK else None


def _at_harmonics(height: Floats, period: float) -> Floats:
    harmonics = np.arange(1, min(int(period / 2 + 1e-9), MOST_FREQUENCIES) + 1)
    return height[
        :, np.minimum(np.round(harmonics / period * 2 * (height.shape[1] - 1)).astype(int), height.shape[1] - 1)
    ]


def _harmonics_needed(heights: Floats) -> int:
    """So many that in no series the rest stand out, alone or together: what two series share passes for an edge."""
    rest, counts = np.cumsum(heights[:, ::-1], axis=1)[:, ::-1], np.arange(heights.shape[1], 0, -1)
    slack = 4 + np.log(len(heights))
    stand_out = (rest > counts + np.sqrt(2 * slack * counts) + slack) | (heights > slack + np.log(heights.shape[1]))
    needed = int(np.flatnonzero(stand_out.any(axis=0)).max(initial=-1)) + 1
    return heights.shape[1] if 2 * needed > heights.shape[1] else needed  # a sharp edge has them all, however faint


def _periods(heights: Floats, period: float, chances: int) -> set[float]:
    """What one series repeats with: its whole cycle, and a shorter whole one that is much the stronger."""
    from scipy.special import gammainccinv

    harmonics = np.flatnonzero(heights > np.log(chances / FALSE_ALARMS)) + 1
    repeats = gcd(*harmonics.tolist())
    others = np.delete(heights, np.s_[repeats - 1 :: repeats]) if repeats else heights
    if others.sum() > TAIL_SLACK * gammainccinv(max(len(others), 1), FALSE_ALARMS):  # they stand out together
        repeats = 1
    if not repeats:
        return set()
    periods, strongest = {period / repeats}, int(heights.argmax()) + 1
    if heights[strongest - 1] > 1.3 * heights[: strongest - 1].max(initial=0) and period / strongest in USUAL_PERIODS:
        periods.add(period / strongest)
    return {round(each, 2) for each in periods}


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
    levels = _medians(power, edges)
    # The higher of a band and its slower neighbour, so that a steep slope is no peak.
    levels[1:] = np.maximum(levels[1:], np.sqrt(levels[1:] * levels[:-1]))
    background = np.repeat(levels.T, np.diff(edges), axis=1) / np.log(2) + 1e-12
    slow, fast = levels[:2] if len(levels) > 1 else _medians(power, [0, count // 2, count])
    slope = np.maximum(slow / (fast + 1e-12), 1) ** 0.5
    background[:, : WINDOW // 2] *= slope[:, None] ** np.linspace(4, 1, WINDOW // 2)
    return background


def _medians(power: Floats, edges: list[int]) -> Floats:
    """(bands, series)."""
    return np.array([np.partition(power[:, a:b], (b - a) // 2)[:, (b - a) // 2] for a, b in pairwise(edges)])


def _sharpened(series: Floats, clock: Floats, frequency: float, width: float) -> float:
    if frequency > 0.5 - width / 2:
        return 0.5
    for _ in range(4):
        trials = frequency + width * np.linspace(-1, 1, 7)
        frequency = float(trials[_power_at(series, clock, trials.tolist()).argmax()])
        width /= 3
    return frequency


def _narrowness(series: Floats, clock: Floats, frequency: float) -> float:
    """The curvature of a peak, over that of a steady wave. A season that fills only a part of the time has less."""
    step = 0.25 / float(np.ptp(clock))
    below, at, above = _power_at(series, clock, [frequency - step, frequency, frequency + step])
    return float(np.clip((1 - (below + above) / (2 * at)) / (1 - np.sinc(0.25) ** 2), 0.25, 1))


def _power_at(series: Floats, clock: Floats, frequencies: Sequence[float]) -> Floats:
    return np.sum((waves(clock, frequencies) @ series).astype(float).reshape(2, -1) ** 2, axis=0)
