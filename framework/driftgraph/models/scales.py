"""Rising maps of a column onto values of zero mean and unit variance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftgraph.numerics.arrays import Floats, tame_range

SKEWED = 2.0
SHIFTS = (0.003, 0.03, 0.2, 0.6)  # the quantiles that are tried as the offset of a logarithm


@dataclass(frozen=True)
class Scale:
    """x, or sign * log(sign * (x - origin)), standardised. Wild values are pulled in to `bounds` first."""

    kind: Literal["identity", "log"]
    bounds: tuple[float, float]
    centre: float = 0.0
    spread: float = 1.0
    origin: float = 0.0
    sign: float = 1.0
    log_jacobian: float = 0.0  # the mean log slope, which makes likelihoods on different scales comparable

    @classmethod
    def identity(cls, ordered: Floats) -> Scale:
        """Of ascending values."""
        bounds = tame_range(ordered)
        tame = np.clip(ordered, *bounds)
        spread = float(tame.std()) or 1.0
        return cls("identity", bounds, float(tame.mean()), spread, log_jacobian=-float(np.log(spread)))

    @classmethod
    def log(cls, ordered: Floats, origin: float = 0.0, sign: float = 1.0) -> Scale:
        logs = np.log(sign * (ordered - origin))
        spread = float(logs.std()) or 1.0
        bounds = float(ordered[0]), float(ordered[-1])
        return cls("log", bounds, sign * float(logs.mean()), spread, origin, sign, -float(logs.mean() + np.log(spread)))

    @classmethod
    def unskewing(cls, ordered: Floats, skewness: float) -> Scale | None:
        """The shifted logarithm under which skewed values are likeliest Gaussian (Box and Cox 1964)."""
        if abs(skewness) < SKEWED:
            return None
        sign = float(np.sign(skewness))
        ordered = np.clip(ordered, *tame_range(ordered))
        from_short_end = ordered[:: int(sign)]
        gaps = np.abs(from_short_end[(np.array(SHIFTS) * len(ordered)).astype(int)] - from_short_end[0])
        origins = from_short_end[0] - sign * np.maximum(gaps, 1e-9 * np.abs(ordered[[0, -1]]).max())
        return max((cls.log(ordered, origin, sign) for origin in origins.tolist()), key=lambda each: each.log_jacobian)

    def forward(self, values: Floats) -> Floats:
        values = np.clip(values, *self.bounds)
        if self.kind == "log":
            values = self.sign * np.log(self.sign * (values - self.origin))
        return (values - self.centre) / self.spread


@dataclass(frozen=True)
class RankScale:
    """Normal scores, interpolated between those of some of the values."""

    values: Floats
    scores: Floats
    log_jacobian: float

    def forward(self, values: Floats) -> Floats:
        order, scores = np.argsort(values, axis=None), np.empty(values.size)
        scores[order] = np.interp(values.take(order), self.values, self.scores)  # with the sort, three times as fast
        return scores.reshape(values.shape)
