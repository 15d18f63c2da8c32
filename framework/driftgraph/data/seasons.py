"""Seasons as functions of the clock, so that they carry on to new rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats

REDUNDANT = 1e-4  # of the strongest direction's variance: a weaker one is rounding, or repeats other waves


def waves(clock: Floats, frequencies: Sequence[float]) -> Floats:
    """(2 x frequencies, times): the cosines, then the sines. Frequencies are in cycles per step."""
    turns = np.outer(frequencies, clock)
    turns -= np.floor(turns)
    angles = np.float32(2 * np.pi) * turns.astype(np.float32)
    return np.vstack([np.cos(angles), np.sin(angles)])


class Modulation(NamedTuple):
    """A pattern that repeats while its size drifts. Beyond the knots it keeps its last size."""

    frequencies: list[float]
    pattern: list[float]  # the weights of their `waves`
    knots: list[float]  # times on the clock,
    gains: list[float]  # and the pattern's size at each

    def at(self, clock: Floats) -> Floats:
        pattern = np.array(self.pattern, dtype=np.float32) @ waves(clock, self.frequencies)
        return pattern * np.interp(clock, self.knots, self.gains).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Seasons:
    """Features of the time: `mixing` times the waves and the modulations, less their `means`."""

    frequencies: tuple[float, ...]
    modulations: tuple[Modulation, ...]
    means: Floats  # (waves and modulations,)
    mixing: Floats  # (features, waves and modulations)

    @classmethod
    def whitened(
        cls, frequencies: Sequence[float], modulations: Sequence[Modulation], clock: Floats, periods: Iterable[float]
    ) -> tuple[Seasons, dict[float, int]]:
        """With features that are centred, uncorrelated and of unit variance at these times.

        The harmonics of shorter `periods` come first, and each period gets the count of features that span it.
        """
        functions = functions_at(frequencies, modulations, clock)
        means = functions.mean(axis=1, dtype=float).astype(np.float32)
        functions -= means[:, None]
        gram, periods = (functions @ functions.T).astype(float) / len(clock), sorted(periods)
        least = REDUNDANT * max(np.linalg.eigvalsh(gram)[-1], REDUNDANT)
        # What is no harmonic of any period, such as a wandering phase, goes with the first.
        shortest = [next((k for k, p in enumerate(periods) if _is_harmonic(f, p)), 0) for f in frequencies]
        group = np.array(2 * shortest + [0] * len(modulations))
        mixing, counts = np.empty((0, len(gram))), []
        for members in (group == place for place in range(max(len(periods), 1))):
            beyond = np.eye(len(gram))[members] - gram[members] @ mixing.T @ mixing
            variances, directions = np.linalg.eigh(beyond @ gram @ beyond.T)
            kept = np.flatnonzero(variances > least)[::-1]
            mixing = np.vstack([mixing, (directions[:, kept] / np.sqrt(variances[kept])).T @ beyond])
            counts.append(len(mixing))
        seasons = cls(tuple(frequencies), tuple(modulations), means, mixing.astype(np.float32))
        return seasons, dict(zip(periods, counts, strict=False))

    def at(self, clock: Floats) -> Floats:
        """(features, times), for times in steps as in `Context.clock`."""
        functions = functions_at(self.frequencies, self.modulations, clock)
        functions -= self.means[:, None]
        return self.mixing @ functions

    def to_dict(self) -> dict[str, Any]:
        return {
            "frequencies": list(self.frequencies),
            "modulations": [modulation._asdict() for modulation in self.modulations],
            "means": self.means.tolist(),
            "mixing": self.mixing.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Seasons:
        modulations = tuple(Modulation(**fields) for fields in saved["modulations"])
        means, mixing = (np.array(saved[name], dtype=np.float32) for name in ("means", "mixing"))
        return cls(tuple(saved["frequencies"]), modulations, means, mixing)


def _is_harmonic(frequency: float, period: float) -> bool:
    return abs(round(frequency * period) / frequency - period) < 0.01  # periods are given to two decimals


def functions_at(frequencies: Sequence[float], modulations: Sequence[Modulation], clock: Floats) -> Floats:
    """(waves and modulations, times)."""
    steady = waves(clock, frequencies)
    return np.vstack([steady, *(modulation.at(clock) for modulation in modulations)]) if modulations else steady
