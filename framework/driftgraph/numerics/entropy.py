"""How far a sample is from Gaussian."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from driftgraph.numerics.arrays import Floats, normal_quantiles


def entropy_deficit(values: Floats) -> Floats:
    """The entropy of a standard normal less that of the values, along the last axis, from the spacings of quantiles.

    The same estimate on the normal's own quantiles is subtracted, which cancels most of its bias.
    """
    count = values.shape[-1]
    if count < 8:
        return np.zeros(values.shape[:-1])
    places, shares, reference = _grid(count)
    spacings = np.diff(np.sort(values, axis=-1)[..., places], axis=-1)
    # Tied values would have no entropy at all.
    return reference - np.log(np.maximum(spacings, 0.02 * shares)) @ shares


def clear_deficit(values: Floats) -> float:
    """The deficit of one sample of unit variance, less what chance would give a Gaussian one. Mostly zero for that."""
    cells = len(_grid(max(len(values), 8))[1])
    return max(float(entropy_deficit(values)) - (cells / 2 + 2 * (cells / 2) ** 0.5) / len(values), 0.0)


@lru_cache(maxsize=64)
def _grid(count: int) -> tuple[np.ndarray, Floats, float]:
    angles = np.linspace(0, np.pi, int(min(count**0.5 / 1.2, 60)) + 2)
    places = np.unique(np.round((1 - np.cos(angles)) / 2 * (count - 1)).astype(int))  # finer in the tails
    shares = np.diff(places) / (count - 1)
    return places, shares, float(np.log(np.diff(normal_quantiles(count)[places])) @ shares)
