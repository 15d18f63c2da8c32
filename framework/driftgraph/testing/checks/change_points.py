"""The checks of a segmentation, on Gaussian noise with or without steps. Each trace has unit variance in all."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.testing.subject import Check, Subject, require

FEATURES, TIMES = 3, 400
SHAPES = ((1, 20), (2, 21), (3, 75), (1, 1000))
STEP = 3.0  # in deviations of the noise
REACH = 8  # the times by which a point may miss its jump
TRIALS = 30
MOST_FALSE, LEAST_FOUND = 0.2, 0.8


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    for check in (places, determinism, leaves_traces, signs, calm, steps):
        yield check.__name__.replace("_", "-"), check


def places(subject: Subject) -> None:
    rng = subject.rng("places")
    for features, times in SHAPES:
        for traces in (rng.normal(size=(features, times)), _with_jumps(rng, features, times)[0]):
            found = _find(subject, traces)
            require(all(isinstance(place, Integral) for place in found), f"{found!r:.60} are not whole numbers")
            in_order = found == sorted(set(found)) and all(0 < place < times for place in found)
            require(in_order, f"{found!r:.60} do not ascend from at least 1 to at most {times - 1}")


def determinism(subject: Subject) -> None:
    for traces, _ in _trials(subject):
        require(_find(subject, traces) == _find(subject, traces), "a second call gives other places")


def leaves_traces(subject: Subject) -> None:
    traces, _ = next(_trials(subject))
    subject.plugin(subject.options).find(given := traces.copy())
    require(np.array_equal(given, traces), "it writes into the traces")


def signs(subject: Subject) -> None:
    for traces, _ in _trials(subject):
        rising, falling = _find(subject, traces), _find(subject, -traces)
        require(rising == falling, f"it finds {rising}, but {falling} with the traces upside down")


def calm(subject: Subject) -> str:
    rng = subject.rng("calm")
    false = sum(bool(_find(subject, rng.normal(size=(FEATURES, TIMES)))) for _ in range(TRIALS))
    require(false <= MOST_FALSE * TRIALS, measured := f"it finds a jump in {false} of {TRIALS} traces of noise")
    return measured


def steps(subject: Subject) -> str:
    dated = claimed = jumps = 0
    for traces, true in _trials(subject):
        found = _find(subject, traces)
        dated += sum(any(abs(place - jump) <= REACH for place in found) for jump in true)
        claimed, jumps = claimed + len(found), jumps + len(true)
    measured = f"it dates {dated} of {jumps} clear steps, with {claimed} points"
    require(dated >= LEAST_FOUND * max(jumps, claimed), measured)
    return measured


def _find(subject: Subject, traces: Floats) -> list[int]:
    return list(subject.plugin(subject.options).find(traces.copy()))


def _trials(subject: Subject) -> Iterator[tuple[Floats, list[int]]]:
    rng = subject.rng("steps")
    return (_with_jumps(rng, FEATURES, TIMES) for _ in range(TRIALS))


def _with_jumps(rng: np.random.Generator, features: int, times: int) -> tuple[Floats, list[int]]:
    """Two steps, each in one feature, and the first place after each."""
    traces, jumps = rng.normal(size=(features, times)), [int(times * rng.uniform(low, low + 0.2)) for low in (0.2, 0.6)]
    for jump in jumps:
        traces[rng.integers(features), jump:] += STEP * rng.choice([-1, 1])
    return standardise(traces), jumps
