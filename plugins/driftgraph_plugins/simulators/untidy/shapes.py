"""Random curves, noises and courses over time. Series are (units, steps); rows without a time are one unit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from driftgraph.numerics.arrays import Floats, standardise

Curve = Callable[[Floats], Floats]
Shape = tuple[int, ...]
Option = TypeVar("Option")


def pick(rng: Generator, chances: Mapping[Option, float]) -> Option:
    weights = np.array(list(chances.values()), dtype=float)
    return list(chances)[rng.choice(len(weights), p=weights / weights.sum())]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def scaled(values: Floats) -> Floats:
    """Standardised over all units together."""
    return standardise(values.ravel().astype(float)).reshape(values.shape)


def curve(rng: Generator, family: str) -> Curve:
    """A function of a standardised cause: `linear`, `monotone` or `any`."""
    rate, centre, side = rng.uniform(0.6, 1.6), rng.normal(0, 0.6), rng.choice([-1, 1])
    curves: list[Curve] = [
        lambda x: x,
        lambda x: np.tanh(rate * (x - centre)),
        lambda x: np.logaddexp(0, 2 * rate * side * (x - centre)),
        lambda x: np.exp(0.5 * rate * side * np.clip(x, -3, 3)),
        lambda x: x,
        lambda x: (np.clip(x, -4, 4) - 1.5 * centre) ** 2,
        lambda x: np.sin((0.4 + rate) * x + centre),
    ]
    return curves[rng.integers({"linear": 1, "monotone": 5, "any": 7}[family])]


def warp(rng: Generator) -> Curve:
    """A rising map from a natural scale to the one on which a quantity happens to be stated."""
    rate, side = rng.uniform(0.2, 1), rng.choice([-1, 1], p=[0.2, 0.8])
    warps: list[Curve] = [
        lambda x: side * np.exp(side * rate * np.clip(x, -5, 5)),
        lambda x: side * np.logaddexp(0, side * x + 2) ** (0.5 + 2.5 * rate),
        lambda x: np.tanh(rate * x + 0.3 * side),
    ]
    return warps[rng.integers(len(warps))]


def noise(rng: Generator, family: str, shape: Shape) -> Floats:
    """Independent draws: `gaussian`, `light` tails, or `any`."""
    draws: list[Callable[[], Floats]] = [
        lambda: rng.normal(size=shape),
        lambda: rng.beta(flatness := rng.uniform(0.9, 2), flatness, shape),
        lambda: rng.normal(size=shape),
        lambda: rng.standard_t(rng.uniform(3, 8), shape),
        lambda: rng.choice([-1, 1, 1]) * rng.gamma(log_uniform(rng, 0.8, 8), size=shape),
        lambda: rng.normal(size=shape) + rng.uniform(1.5, 4) * (rng.random(shape) < rng.uniform(0.03, 0.5)),
    ]
    return scaled(draws[rng.integers({"gaussian": 1, "light": 2, "any": 6}[family])]())


def remembered(shocks: Floats, *memories: float) -> Floats:
    """An autoregression with these roots."""
    from scipy.signal import lfilter

    return lfilter([1], np.poly(memories), shocks) if any(memories) else shocks


def smoothed(values: Floats, width: float) -> Floats:
    """A mean of the last few steps that rises and falls, as a slow instrument gives."""
    from scipy.signal import lfilter

    ages = np.arange(1, 6 * width + 2) / width
    return lfilter(ages**2 * np.exp(-2 * ages), [1], values)


def odd_course(rng: Generator, shocks: Floats) -> Floats:
    """A series that no short autoregression describes, scaled by the size of its steps."""
    time, period = np.arange(shocks.shape[1]), int(rng.choice([5, 7, 12, 24, 52]))
    slow = scaled(remembered(rng.normal(size=shocks.shape), rng.uniform(0.8, 0.98)))
    courses: list[Callable[[], np.ndarray]] = [
        lambda: (shocks + rng.choice([0, 0.1, 2])).cumsum(axis=1),
        lambda: np.exp(0.5 * scaled(shocks.cumsum(axis=1))),
        lambda: remembered(shocks, *rng.uniform(0.4, 0.95, 2)),
        lambda: slow + rng.uniform(0.3, 1.5) * shocks,
        lambda: shocks * np.exp(0.5 * slow),
        lambda: smoothed(shocks, rng.uniform(1, 6)),
        lambda: shocks[:, time - time % rng.integers(2, 10)],
        lambda: np.maximum(scaled(remembered(shocks, rng.uniform(0, 0.9))) - rng.uniform(-1, 2), 0),
        lambda: scaled(remembered(shocks, rng.uniform(0, 0.97))) > rng.uniform(0, 2),
        lambda: rng.poisson(np.exp(rng.uniform(-1, 2) + 0.5 * slow)),
        lambda: remembered(shocks, 0.5) + rng.uniform(0.5, 3) * rng.normal(size=period)[time % period],
        lambda: slow + 0.3 * shocks + rng.uniform(0.5, 3) * np.sin(2 * np.pi * time / period + rng.uniform(0, 6)),
    ]
    course = scaled(courses[rng.integers(len(courses))]())
    return course / (np.diff(course).std() or 1)
