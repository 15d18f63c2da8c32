"""Jumps in a series that smooth drift does not explain."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, project_out
from driftgraph.numerics.bases import cosines

SHORTEST_SEGMENT = 8


def drift_basis(rows: int, size: int) -> Floats:
    """The constant and `size` cosines over evenly spaced rows: orthonormal."""
    waves = cosines((np.arange(rows) + 0.5) / rows, size).astype(float)
    return np.vstack([np.ones(rows), waves]) / np.sqrt(rows)


def find_jumps(series: Floats, drift: Floats, costs: Floats, most: int, joint: bool) -> list[int]:
    """Add steps to an orthonormal `drift` basis, greedily, while one removes more than its place costs.

    `series` is (features, rows), with noise of unit variance. A step counts what it removes from all the features
    if `joint`, and from the one that it suits best if not. Cumulative sums score every place at once.
    The result is the first row after each jump, clearest first.
    """
    rows = series.shape[1]
    left = project_out(series, drift)
    sums, basis, basis_sums = np.cumsum(left, axis=1), drift, np.cumsum(drift, axis=1)
    norms = np.arange(1, rows + 1) - np.einsum("ij,ij->j", basis_sums, basis_sums)
    cost_after = np.append(costs[1:], np.inf)
    cost_after[: SHORTEST_SEGMENT - 1] = cost_after[-SHORTEST_SEGMENT:] = np.inf
    places: list[int] = []
    while len(places) < most:
        squares = sums * sums
        gains = (squares.sum(axis=0) if joint else squares.max(axis=0)) / np.maximum(norms, 0.5) - cost_after
        if gains[last := int(gains.argmax())] <= 0:
            break
        length = np.sqrt(max(norms[last], 0.5))
        step = ((np.arange(rows) <= last) - basis_sums[:, last] @ basis) / length
        step_sums = np.cumsum(step)
        sums -= np.outer(sums[:, last] / length, step_sums)
        norms -= step_sums**2
        basis, basis_sums = np.vstack([basis, step]), np.vstack([basis_sums, step_sums])
        cost_after[max(last - SHORTEST_SEGMENT + 1, 0) : last + SHORTEST_SEGMENT] = np.inf
        places.append(last + 1)
    return places
