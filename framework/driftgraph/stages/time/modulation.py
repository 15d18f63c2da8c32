"""Seasons that fade or swell. Fixed waves leave their changing part in every series that has them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from driftgraph.data.seasons import Modulation, waves
from driftgraph.numerics.arrays import Floats, orthonormal, project_out
from driftgraph.numerics.least_squares import Ridge

MOST_KNOTS = 8  # too few to rise and fall four times, which is a season of its own, as a week is to a day
MOST_MODULATIONS = 4  # of one season


def modulations_of(series: Floats, clock: Floats, frequencies: Sequence[float], level: float) -> list[Modulation]:
    """Those of one season's frequencies that some of the centred (series, rows) show at this level, clearest first."""
    from scipy.special import chdtri

    cycles = np.ptp(clock) * min(frequencies)
    knots = np.linspace(clock.min(), clock.max(), int(np.clip(cycles / 2, 2, MOST_KNOTS)))
    hats = _hats(clock, knots)
    harmonics = waves(clock, frequencies)
    left = project_out(series, orthonormal(harmonics, 1e-4))
    patterns = series - left
    needed = chdtri(len(knots) - 1, level / len(series))
    found: list[Modulation] = []
    candidates = np.arange(len(series))
    while len(found) < MOST_MODULATIONS and len(candidates):
        chi_squares = np.array([_chi_square(left[each], hats * patterns[each]) for each in candidates])
        clearest = candidates[chi_squares.argmax()]
        if chi_squares.max() < needed:
            break
        found.append(_fitted(series[clearest], patterns[clearest], clock, frequencies, knots))
        left = project_out(left, orthonormal(np.vstack([harmonics, *(each.at(clock) for each in found)]), 1e-4))
        candidates = candidates[(chi_squares > needed) & (candidates != clearest)]
    return found


def _fitted(values: Floats, pattern: Floats, clock: Floats, frequencies: Sequence[float], knots: Floats) -> Modulation:
    """Values = gain(time) x pattern(time) + noise, by alternating least squares from a first guess at the pattern.

    The gain is linear between the knots, and may jump once.
    """
    knots = np.union1d(knots, _likeliest_jump(values, pattern, clock))
    hats, harmonics = _hats(clock, knots), waves(clock, frequencies)
    gain = _fit(values, hats * pattern) @ hats
    weights = _fit(values, harmonics * gain)
    pattern = weights @ harmonics
    gains = _fit(values, hats * pattern)
    gains /= (gains @ hats * pattern).std() + 1e-12
    return Modulation(list(frequencies), weights.tolist(), knots.tolist(), gains.tolist())


def _likeliest_jump(values: Floats, pattern: Floats, clock: Floats) -> Floats:
    """The two times between which one change of gain explains most."""
    order = np.argsort(clock, kind="stable")
    values, pattern = _prewhitened(values, pattern[None])
    order = order[order > 0]
    products, squares = np.cumsum(np.vstack([values * pattern, pattern * pattern])[:, order - 1], axis=1, dtype=float)
    before = products**2 / (squares + 1e-9)
    after = (products[-1] - products) ** 2 / (squares[-1] - squares + 1e-9)
    place = int(np.argmax((before + after)[:-1]))
    return clock[order[place : place + 2]]


def _hats(clock: Floats, knots: Floats) -> Floats:
    """(knots, rows): the functions whose weighted sums are linear between the knots."""
    return np.array([np.interp(clock, knots, unit) for unit in np.eye(len(knots))], dtype=np.float32)


def _fit(values: Floats, design: Floats) -> Floats:
    """On differences from what the last row foretells, so that a wandering level does not drown the season."""
    values, design = _prewhitened(values, design)
    return _ridge(design).coefficients(values[None])[0]


def _chi_square(noise: Floats, design: Floats) -> float:
    noise, design = _prewhitened(noise, design)
    return float(np.sum(_ridge(design).effects(noise) ** 2) / (noise.var() + 1e-12))


def _ridge(design: Floats) -> Ridge:
    return Ridge(design, 1e-4 * float(np.vdot(design, design)) / len(design) + 1e-12)  # for a stretch without rows


def _prewhitened(values: Floats, design: Floats) -> tuple[Floats, Floats]:
    memory = values[1:] @ values[:-1] / (values @ values + np.float32(1e-12))
    return values[1:] - memory * values[:-1], design[:, 1:] - memory * design[:, :-1]
