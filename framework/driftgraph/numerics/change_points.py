"""Jumps in a series that smooth drift does not explain."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, project_out
from driftgraph.numerics.bases import cosines

SHORTEST_SEGMENT = 8
MOST_WAVES = 48
CLEARLY = 4.0


def drift_basis(rows: int, size: int) -> Floats:
    """The constant and `size` cosines over evenly spaced rows: orthonormal."""
    waves = cosines((np.arange(rows) + 0.5) / rows, size).astype(float)
    return np.vstack([np.ones(rows), waves]) / np.sqrt(rows)


def find_jumps(series: Floats, drift: Floats, allowed: Bools, threshold: float, most: int, joint: bool) -> list[int]:
    """Add steps to an orthonormal `drift` basis, greedily, while one removes more than `threshold`.

    `series` is (features, rows), with noise of unit variance. A step counts what it removes from all the features
    if `joint`, and from the one that it suits best if not. Cumulative sums score every place at once.
    The result is the first row after each jump, clearest first.
    """
    rows = series.shape[1]
    left = project_out(series, drift)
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
        places.append(last + 1)
    return places


def change_points(series: Floats, allowed: Bools) -> list[int]:
    """The jumps in (features, rows) with unit noise, if they explain it clearly better than any smooth drift.

    Jumps are sought on top of no drift, a little and a lot. Each model is then scored as twice its log evidence.
    """
    features, rows = series.shape
    series = series - series.mean(axis=1, keepdims=True)
    drift = drift_basis(rows, min(rows // 4, MOST_WAVES))
    jump_cost = 2.3 * np.log(rows) + features  # for its place and its sizes
    best, best_places = _smooth_evidence(series @ drift[1:].T) + CLEARLY, []
    for size in (0, 4, 16):
        if size > rows / 16 or not (places := find_jumps(series, drift[: size + 1], allowed, jump_cost, 20, True)):
            continue
        stairs = (np.arange(rows) >= np.array(places)[:, None]).astype(float)
        apart = project_out(stairs, drift[: size + 1])
        left = series - np.linalg.solve(apart @ apart.T, apart @ series.T).T @ (stairs - stairs.mean(axis=1)[:, None])
        explained = np.vdot(series, series) - np.vdot(left, left)
        if (value := explained + _smooth_evidence(left @ drift[1:].T) - jump_cost * len(places)) > best:
            best, best_places = value, places
    return sorted(best_places)


def _smooth_evidence(waves: Floats) -> float:
    """Twice the log evidence of the best Gaussian process for each feature's (features, waves) cosine coefficients."""
    reaches, heights = np.geomspace(1, 16, 9)[:, None, None], np.geomspace(0.5, 1e5, 14)[:, None]
    variances = (heights * np.exp(-((np.arange(1, waves.shape[1] + 1) / reaches) ** 2) / 2)).reshape(-1, waves.shape[1])
    evidence = waves**2 @ (variances / (1 + variances)).T - np.log1p(variances).sum(axis=1)
    return float(np.maximum(evidence.max(axis=1), 0).sum())
