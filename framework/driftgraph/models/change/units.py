"""From a mechanism's own scale to the data's units, and never to a value that the variable cannot have."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from driftgraph.models.mechanism.scores import Scores
from driftgraph.numerics.arrays import Floats

LASTING = 0.99  # a memory from which a push builds up without end


class DataUnits:
    """In logs, a slope or a spread is that at the geometric means."""

    def __init__(self, scores: Scores) -> None:
        self._mechanism, inputs = scores.mechanism, scores.mechanism.inputs
        self._target, self._bounds, self._gains = inputs.target, inputs.bounds, scores.slopes
        self.typical = float(np.exp(scores.mechanism.mean)) if scores.mechanism.in_logs else 1.0
        parents = [
            1 if inputs.columns[place].floor is None else np.exp(inputs.centres[place]) for place in scores.places
        ]
        self.slopes = self.typical / (inputs.scales[scores.places] * parents)  # of one unit of each term

    @cached_property
    def _memory(self) -> float:
        return self._mechanism.memory

    def level(self, band: Floats, mean: float, usual: float = 0.0) -> tuple[Floats, float | None]:
        """A (low, size, high) shift of rows that have this `mean`, and what it settles at if there is a memory."""
        (low, high), settles = self._bounds, 0 < abs(self._memory) < LASTING
        shifts = np.append(band, band[1] / (1 - self._memory) if settles else 0)
        if self._mechanism.in_logs:
            shifts = np.exp(mean - band[1]) * np.expm1(shifts.clip(max=50))
        else:
            shifts = shifts.clip(mean - high, mean - low)  # without the shift, these rows had a possible mean
            if np.isfinite(high - low):  # a straight line is a poor model of a share
                before = np.clip(self._mechanism.mean + usual, low, high)
                shifts = shifts.clip(low - before, high - before)
        return shifts[:3], float(shifts[3]) if settles else None

    def course(self, aspect: str, gain: int | None, usual: float, band: Floats) -> tuple[float, Floats]:
        """A mean at average parents can lie far from all rows. Where it is surely impossible, it is left untold."""
        band = np.where(np.isfinite(band[0]), band, np.nan)
        if aspect == "gain":
            fitted, unit = self._gains[gain], self.slopes[gain]
            return float((fitted + usual) * unit), (fitted + band) * unit
        if aspect == "spread":
            return float(np.exp(usual)) * self.typical, np.exp(band.clip(max=300)) * self.typical
        band = self._target.inverse(self._mechanism.mean + band).clip(*self._bounds)
        band[:, band[0] == band[2]] = np.nan
        return float(np.clip(self._target.inverse(np.array(self._mechanism.mean + usual)), *self._bounds)), band
