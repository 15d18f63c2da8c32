"""Jumps in a series that smooth drift does not explain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, project_out
from driftgraph.numerics.bases import cosines

SHORTEST_SEGMENT = 8


class Jumps(NamedTuple):
    places: list[int]  # the first row after each jump, clearest first
    explained: float  # the sum of squares that the drift and the jumps remove together


def drift_basis(rows: int, size: int) -> Floats:
    """The constant and `size` cosines over evenly spaced rows: orthonormal."""
    waves = cosines((np.arange(rows) + 0.5) / rows, size).astype(float)
    return np.vstack([np.ones(rows), waves]) / np.sqrt(rows)


def find_jumps(series: Floats, drift: Floats, allowed: Bools, threshold: float, most: int, joint: bool) -> Jumps:
    """Add steps to an orthonormal `drift` basis, greedily, while one removes more than `threshold`.

    `series` is (features, rows), with noise of unit variance. A step counts what it removes from all the features
    if `joint`, and from the one that it suits best if not. Cumulative sums score every place at once.
    """
    rows = series.shape[1]
    left = project_out(series, drift)
    explained = float(np.vdot(series, series) - np.vdot(left, left))
    sums, basis, basis_sums = np.cumsum(left, axis=1), drift, np.cumsum(drift, axis=1)
    norms = np.arange(1, rows + 1) - np.einsum("ij,ij->j", basis_sums, basis_sums)
    open_after = np.append(allowed[1:], False)
    open_after[: SHORTEST_SEGMENT - 1] = open_after[-SHORTEST_SEGMENT:] = False
    places: list[int] = []
    while len(places) < most:
        squares = sums * sums
        gains = (squares.sum(axis=0) if joint else squares.max(axis=0)) * (open_after / np.maximum(norms, 0.5))
        if gains[last := int(gains.argmax())] <= threshold:
            break
        length = np.sqrt(max(norms[last], 0.5))
        step = ((np.arange(rows) <= last) - basis_sums[:, last] @ basis) / length
        step_sums = np.cumsum(step)
        sums -= np.outer(sums[:, last] / length, step_sums)
        norms -= step_sums**2
        basis, basis_sums = np.vstack([basis, step]), np.vstack([basis_sums, step_sums])
        open_after[max(last - SHORTEST_SEGMENT + 1, 0) : last + SHORTEST_SEGMENT] = False
        explained += float(gains[last])
        places.append(last + 1)
    return Jumps(places, explained)


def change_points(series: Floats, allowed: Bools) -> list[int]:
    """The jumps of the best model, by penalised fit, among those with no drift, a little and a lot."""
    features, rows = series.shape
    jump_cost = 2.2 * np.log(rows) + 2 * features
    sizes = [size for size in (0, 2, 5, 10, 18, 30) if size <= rows / 16]
    drift = drift_basis(rows, sizes[-1])
    fits = [find_jumps(series, drift[: size + 1], allowed, jump_cost, 20, joint=True) for size in sizes]
    wave_cost = features + 2.0
    values = [
        fit.explained - jump_cost * len(fit.places) - wave_cost * size for fit, size in zip(fits, sizes, strict=True)
    ]
    return sorted(fits[int(np.argmax(values))].places)
