"""Nonlinear mechanisms, some of which follow a driving force (Huang et al. 2017, the simulations)."""

from collections.abc import Callable, Collection
from itertools import accumulate
from typing import Literal

import numpy as np

from driftgraph.graph.random_dags import Parents
from driftgraph.numerics.arrays import standardise

Change = Literal["smooth", "sudden", "domains", "none"]
Mechanism = Literal["additive", "skewed", "heavy-tailed", "transformed", "multiplicative"]
Curve = Callable[[np.ndarray], np.ndarray]
Noise = Callable[[np.random.Generator, int], np.ndarray]

NOISE_SCALE = 0.6
LINKS: tuple[Curve, ...] = (lambda x: x, lambda x: np.sin(1.3 * x), lambda x: x * (x + 0.8))
WARPS: tuple[Curve, ...] = (np.exp, lambda x: x + x**3, np.tanh, lambda x: np.logaddexp(0, 2 * x))

# Each has mean 0 and variance 1.
LIGHT_NOISES: tuple[Noise, ...] = (lambda rng, n: rng.normal(size=n), lambda rng, n: rng.uniform(-1, 1, n) * 3**0.5)
OTHER_NOISES: dict[Mechanism, tuple[Noise, ...]] = {
    "skewed": (lambda rng, n: rng.exponential(size=n) - 1, lambda rng, n: (2 - rng.gamma(2, size=n)) / 2**0.5),
    "heavy-tailed": (lambda rng, n: rng.standard_t(3, n) / 3**0.5, lambda rng, n: rng.laplace(size=n) / 2**0.5),
}


def domain_of_rows(rows: int, domains: int) -> np.ndarray:
    return np.arange(rows) * domains // rows


def driving_force(rng: np.random.Generator, rows: int, change: Change, domains: int) -> np.ndarray:
    """One value for each row, spanning [0, 1]."""
    if change == "smooth":
        # Random Fourier features of a Gaussian process with a squared exponential kernel.
        time, length_scale = np.linspace(0, 1, rows), rng.uniform(0.06, 0.15)
        knots = np.linspace(0, 1, min(rows, 2000))
        waves = np.cos(np.outer(knots, rng.normal(size=64) / length_scale) + rng.uniform(0, 2 * np.pi, 64))
        force = np.interp(time, knots, waves @ rng.normal(size=64))
    elif change == "sudden":
        lengths = rng.uniform(1, 4, rng.integers(4, 9))
        block = np.searchsorted(lengths.cumsum() / lengths.sum(), np.arange(rows) / rows)
        force = rng.normal(size=len(lengths))[block]
    else:
        force = rng.normal(size=domains)[domain_of_rows(rows, domains)]
    return (force - force.min()) / np.ptp(force)


def drifting_values(
    rng: np.random.Generator,
    rows: int,
    parents: Parents,
    forces: dict[int, np.ndarray],
    gain_changes: Collection[int],
    noise_changes: Collection[int],
    mechanism: Mechanism,
    memory: float,
) -> np.ndarray:
    """Variables x rows. A force scales the effect of the parents (or shifts a root), the noise, or both."""
    values, noises = np.empty((len(parents), rows)), OTHER_NOISES.get(mechanism, LIGHT_NOISES)
    for child, causes in enumerate(parents):
        effects = (rng.choice([-1, 1]) * standardise(LINKS[rng.integers(len(LINKS))](values[i])) for i in causes)
        signal = sum(effects, np.zeros(rows)) / np.sqrt(max(len(causes), 1))
        noise = NOISE_SCALE * noises[rng.integers(len(noises))](rng, rows)
        if child in gain_changes and child in forces:
            signal = signal * (0.3 + 1.5 * forces[child]) if causes else 2 * forces[child]
        if child in noise_changes and child in forces:
            noise *= 0.4 + 1.6 * forces[child]
        if mechanism == "multiplicative":
            noise *= 0.3 + np.logaddexp(0, signal)
        values[child] = standardise(_remembering(signal + noise, memory))
    if mechanism == "transformed":
        for variable in values:
            # arcsinh tames the polynomial links' outliers, which would overflow or saturate a warp.
            variable[:] = standardise(WARPS[rng.integers(len(WARPS))](2 * np.arcsinh(variable / 2)))
    return values


def _remembering(shocks: np.ndarray, memory: float) -> np.ndarray:
    """An AR(1) series, started at its stationary mean and spread."""
    if not memory:
        return shocks
    centred = shocks - shocks.mean()
    centred[0] /= np.sqrt(1 - memory**2)
    return np.fromiter(accumulate(centred.tolist(), lambda past, shock: memory * past + shock), float)
