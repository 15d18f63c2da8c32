"""Is a series steady or does it drift? Whittle's likelihood of its slow cosines, under many spectra of each sort.

A steady series is white noise plus memory that fades within a small part of its length, or a random walk. A drifting
one has a slower part on top. Each sort's evidence is the mean likelihood over its spectra, so it pays for its freedom.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats

SPANS_PER_MEMORY = 25
USUAL_MEMORY = 10  # steps. Even a short series may have this much, up to a sixth of its length
MOST_DOUBT = 4.0  # nats
FEWEST_WAVES = 96  # where the series is that long. Longer ones give an eighth of their cosines


class Evidence(NamedTuple):
    """For each series. The logs are up to a constant that all share."""

    steady: Floats
    drifting: Floats
    weights: Floats  # (series, bands): the precisions under the likeliest spectrum, of which the largest is 1
    variance: Floats  # (series, 1): of a coefficient that has that weight


class Spectra:
    """The spectra of series of one length, averaged over bands of frequencies."""

    def __init__(self, length: int) -> None:
        self.waves = min(length - 1, max(length // 8, FEWEST_WAVES))
        self._starts = np.unique(np.geomspace(1, self.waves + 1, 44)[:-1].astype(int)) - 1
        self._sizes = np.diff(self._starts, append=self.waves)
        wave = self._starts + (self._sizes + 1) / 2
        speed = 2 * np.sin(np.pi * wave / (2 * length))

        longest = max(length / SPANS_PER_MEMORY, min(length / 6, USUAL_MEMORY))
        memory = np.geomspace(0.7, longest, 7)[:, None]
        fading = np.vstack([1 / (1 + (speed * memory) ** 2), 1 / (1 + (speed * memory / 2) ** 2) ** 3])
        remembering = 1 + np.geomspace(0.7, 3000, 7)[:, None, None] * fading
        steady = np.vstack([np.ones_like(wave), *remembering])
        prior = np.r_[0.5, np.full(len(steady) - 1, 0.5 / (len(steady) - 1))]
        # The cosines of a smooth curve end in a tail, since its two ends have a slope.
        reach = np.array([[1], [2.5], [5], [10]])
        shapes = np.exp(-((wave / reach) ** 2) / 2) + 0.02 / (1 + (wave / reach) ** 4)
        drifts = (np.geomspace(3, 1e5, 7)[:, None, None] * np.vstack([shapes, wave**-2.0])).reshape(-1, len(wave))
        # A steep trend is all tail, and far stronger than any of those.
        drifts = np.vstack([drifts, np.geomspace(1e4, 1e7, 3)[:, None] * wave**-4.0])
        drift_prior = np.repeat(0.7 ** np.arange(8), 5)[: len(drifts)]
        drifting = (steady[:, None] + steady[:, None, :1] * drifts).reshape(-1, len(wave))
        walks = np.vstack([1 / speed**2, *(spectrum / speed**2 for spectrum in fading[7:10])])

        spectra = np.vstack([steady, walks, drifting])
        priors = np.r_[prior, np.full(len(walks), 0.02), np.outer(prior, drift_prior / drift_prior.sum()).ravel()]
        self._steady_count, self._precisions = len(steady) + len(walks), (1 / spectra).T.astype(np.float32, order="C")
        self._least = spectra.min(axis=1, keepdims=True)
        self._weights = (self._least / spectra).astype(np.float32)
        lasting = steady[:, 0] > 2 * steady[:, -1]
        self._has_memory = np.r_[lasting, np.ones(len(walks), dtype=bool), lasting.repeat(len(drifts))]
        self._offsets = (np.log(priors) - np.log(spectra) @ self._sizes / 2).astype(np.float32)

    def coefficients(self, series: Floats) -> Floats:
        """(series, length) -> (series, waves), without the constant."""
        from scipy.fft import dct

        return dct(series, norm="ortho")[..., 1 : self.waves + 1]

    def doubt_of_memory(self, series: Floats) -> float:
        """The nats by which one series speaks against any memory."""
        logs = self._logs(self.coefficients(series[None]), None, self._steady_count)[0][0]
        against = log_sum(logs) - np.log(2) - log_sum(logs[self._has_memory[: len(logs)]])
        return float(np.clip(against, 0, MOST_DOUBT))

    def evidence(self, coefficients: Floats, doubts: Floats | None = None) -> Evidence:
        """`doubts` (series, 1) are the nats that speak against a memory in each series, from elsewhere."""
        logs, scales = self._logs(coefficients, doubts)
        best, count = logs.argmax(axis=1), self._steady_count
        variances = scales[np.arange(len(logs)), best, None].astype(float)
        return Evidence(
            log_sum(logs[:, :count]), log_sum(logs[:, count:]), self._weights[best], variances * self._least[best]
        )

    def weights(self, coefficients: Floats, doubts: Floats) -> Floats:
        """Those of `evidence` alone."""
        return self._weights[self._logs(coefficients, doubts)[0].argmax(axis=1)]

    def by_band(self, values: Floats) -> Floats:
        """(..., waves) -> their sums, (..., bands)."""
        return np.add.reduceat(values, self._starts, axis=-1)

    def by_wave(self, values: Floats) -> Floats:
        """(..., bands) -> (..., waves)."""
        return values.repeat(self._sizes, axis=-1)

    def _logs(self, coefficients: Floats, doubts: Floats | None, count: int | None = None) -> tuple[Floats, Floats]:
        """For the first spectra, the log of prior times likelihood, and the overall scale that fits best."""
        powers = self.by_band(coefficients * coefficients) / self.waves + 1e-14
        scales = powers.astype(np.float32) @ self._precisions[:, :count]
        logs = np.log(scales)
        logs *= -self.waves / 2
        logs += self._offsets[:count]
        if doubts is not None:
            logs -= doubts * self._has_memory
        return logs, scales


def log_sum(logs: Floats) -> Floats:
    """log(sum(exp(logs))) along the last axis. scipy's takes longer to check its input than this to run."""
    most = np.maximum.reduce(logs, axis=-1)
    shares = np.exp(np.maximum(logs - most[..., None], -50), dtype=np.float32)
    return most + np.log(np.add.reduce(shares, axis=-1), dtype=float)


@lru_cache(maxsize=16)
def spectra(length: int) -> Spectra:
    return Spectra(length)
