"""Jumps in a series that smooth drift does not explain."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, project_out
from driftgraph.numerics.bases import cosines

SHORTEST_SEGMENT = 8
MOST_WAVES = 40
MOST_JUMPS = 20
CLEARLY = 4.0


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


def change_points(series: Floats, allowed: Bools, hints: Sequence[int] = ()) -> list[int]:
    """The jumps in (features, rows) with unit noise, if they explain it clearly better than any smooth drift.

    Jumps are sought on top of no drift, a little and a lot. Each model is then scored as twice its log evidence.
    `hints` are rows at which other series jump: one of a few known places is cheaper than one of many.
    """
    features, rows = series.shape
    series = series - series.mean(axis=1, keepdims=True)
    drift = drift_basis(rows, min(rows // 4, MOST_WAVES))
    costs = np.where(allowed, 2.3 * np.log(rows) + features, np.inf)  # for a jump's place and its sizes
    costs[list(hints)] = 2 * np.log(len(hints) + 1) + features + 2
    waves = series @ drift[1:].T
    best, best_places = _smooth_evidence(waves) + CLEARLY, []
    for size in (size for size in (0, 4, 16) if size <= rows / 16):
        if not (places := find_jumps(series, drift[: size + 1], costs, MOST_JUMPS, joint=True)):
            continue
        stairs = (np.arange(rows) >= np.array(places)[:, None]).astype(float)
        stairs -= stairs.mean(axis=1, keepdims=True)
        gram, fits, stair_waves = stairs @ stairs.T, stairs @ series.T, stairs @ drift[1:].T
        for count in sorted({1, min(2, len(places)), len(places)}):  # the later jumps may only be patching up drift
            g, fit, wave = gram[:count, :count], fits[:count], stair_waves[:count]
            slow = wave[:, :size]
            heights = np.linalg.solve(g - slow @ slow.T, fit - slow @ waves[:, :size].T)
            explained = np.vdot(heights, 2 * fit - g @ heights) + _smooth_evidence(waves - heights.T @ wave)
            if (value := explained - costs[places[:count]].sum()) > best:
                best, best_places = value, places[:count]
    return sorted(best_places)


def _smooth_evidence(waves: Floats) -> float:
    """Twice the log evidence of the best Gaussian process for each feature's (features, waves) cosine coefficients."""
    shrinkage, cost = _priors(waves.shape[1])
    return float(np.maximum((waves**2 @ shrinkage.T - cost).max(axis=1), 0).sum())


@lru_cache(maxsize=8)
def _priors(count: int) -> tuple[Floats, Floats]:
    """Squared-exponential spectra of many widths and heights."""
    reaches, heights = np.geomspace(1, 8, 7)[:, None, None], np.geomspace(0.5, 1e5, 14)[:, None]
    variances = (heights * np.exp(-((np.arange(1, count + 1) / reaches) ** 2) / 2)).reshape(-1, count)
    return variances / (1 + variances), np.log1p(variances).sum(axis=1)
