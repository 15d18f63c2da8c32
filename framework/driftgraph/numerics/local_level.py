"""The noise around a local level, whichever way that level moves."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, moving_mean

REACH = 10  # places to each side
FAR_BETTER = 2.0  # a ratio of squared errors
FEW_GROUPS = 2  # added to their number, since the variance of few means is itself unsure
OFFSET = 0.7  # mean sizes, added to the noise's size so that its logarithm has no long tail


def local_noise(series: Floats) -> Floats:
    """(series, length) less its local level, as far as that moves more than the mean of so few values would by chance.

    The error of a local level is shared by neighbours, and under skewed noise it would pass for a drift in their sizes.
    """
    noise = series - series.mean(axis=1, keepdims=True, dtype=float)
    means = moving_mean(noise, REACH)
    for own, level in zip(noise, means, strict=True):
        if _beyond_chance(own, level, 2 * REACH):
            lines = local_lines(own, level)
            own -= _beyond_chance(own, lines, 2 * REACH) * lines
    return noise


def noise_within(values: Floats, group: Ints) -> Floats:
    """(rows,) less the means of compact groups, as far as those differ by more than chance."""
    sizes, values = np.bincount(group), values - values.mean()
    means, sizes, count = (np.bincount(group, values) / sizes)[group], sizes[group], len(sizes)
    if not 1 < count < len(group):
        return values
    share = _beyond_chance(values, means, (len(group) - count) / (count + FEW_GROUPS))
    left = (values - share * means) / np.sqrt(1 - share * (2 - share) / np.maximum(sizes, 2))
    return np.where(sizes > 1, left, values)


def log_sizes(noise: Floats) -> Floats:
    """Of (series, length) around its medians, less their slope on the noise, so that no error in a level moves them."""
    middle = noise.shape[1] // 2
    noise = noise - np.partition(noise, middle)[:, [middle]]
    sizes = np.abs(noise)
    sizes += OFFSET * sizes.mean(axis=1, keepdims=True) + 1e-12
    return np.log(sizes) - np.mean(np.sign(noise) / sizes, axis=1, keepdims=True) * noise


def local_lines(values: Floats, means: Floats) -> Floats:
    """A line through the values around each, whose moving `means` these are, or through those to one side of it.

    A side serves where it fits far better: a window that spans a jump would smear it over its neighbours.
    """
    offsets, inner = np.arange(-REACH, REACH + 1), slice(REACH, -REACH)
    if len(values) < len(offsets):
        return means
    slopes = np.correlate(values, offsets / (offsets @ offsets))
    errors = moving_mean(values**2, REACH)[inner] - means[inner] ** 2 - slopes**2 * (offsets @ offsets / len(offsets))
    window = np.arange(-2 * REACH, len(values)).clip(0, len(slopes) - 1)  # that which ends at each place, and beyond
    errors = errors[window]
    before, around, after = errors[: -2 * REACH], errors[inner], errors[2 * REACH :]
    sides = (FAR_BETTER * np.minimum(before, after) < around) * np.where(before < after, -REACH, REACH)
    places = np.arange(len(values))
    chosen = window[places + REACH + sides]
    return means[inner][chosen] + slopes[chosen] * (places - REACH - chosen)


def _beyond_chance(values: Floats, level: Floats, ratio: float) -> float:
    """The share of the level's variance beyond twice that of chance, which leaves `ratio` times as much around it."""
    left = values - level
    return max(1 - float(2 * (left @ left) / ratio / (level @ level + 1e-300)), 0.0)
