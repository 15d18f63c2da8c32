"""One mechanism compared across domains, or across windows of time, in every aspect."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from driftgraph.findings.shifts import Aspect
from driftgraph.mechanisms.groups import Groups
from driftgraph.mechanisms.uncertainty import t_quantile
from driftgraph.numerics.arrays import Floats
from driftgraph.stages.changes.aspects import Aspects, Estimates, Remainder
from driftgraph.stages.changes.usual import Departures, departures

PIVOT_ERROR = 0.25  # relative, of a gain carried on to where its parent is zero


class Difference(NamedTuple):
    """A change, by the numbers of its first and last group and of its gain."""

    first: int
    last: int
    aspect: Aspect
    gain: int | None
    size: float
    low: float
    high: float
    strength: float
    p_value: float


class Track(NamedTuple):
    """A course, by group."""

    aspect: Aspect
    gain: int | None
    usual: float
    band: Floats  # (3, groups): low, value and high. Not finite where the group cannot tell


class Comparison:
    """`level` is the chance of a false change that this comparison may spend, which its tests share equally."""

    def __init__(
        self,
        remainder: Remainder,
        residual: Floats,
        groups: Groups,
        in_time: bool,
        jumps: Collection[int] | None,
        level: float,
    ) -> None:
        self._mechanism, self._remainder, self._groups, self._jumps = remainder.mechanism, remainder, groups, jumps
        self._aspects = aspects = Aspects(remainder, residual, groups, in_time)
        stretches = len(groups) if jumps is None else len(groups) * (len(groups) + 1) / 2
        self._level = level / (stretches * (3 + len(aspects.gains)))
        self._noise = aspects.variance**0.5
        self.differences: list[Difference] = []
        self.tracks: list[Track] = []
        self._usual_gains, self._tilts = np.zeros(len(aspects.gains)), np.zeros((len(aspects.gains), len(groups)))
        for gain in range(len(aspects.gains)):
            self._compare_gain(gain)
        self._compare_level()
        reshaped = self._compare_shape()
        if remainder.has_spread:
            self._compare_spread(reshaped)

    def _clear(self, found: Departures) -> Iterator[tuple[int, int, Floats, float]]:
        """The first and last group, (low, size, high) and p-value of each departure that chance does not explain."""
        p_values = found.p_values
        if len(clear := np.flatnonzero(p_values < self._level)):
            bands = _band(Estimates(found.sizes[clear], found.errors[clear] ** 2, found.freedom[clear])).T
            yield from zip(
                found.first[clear].tolist(), found.last[clear].tolist(), bands, p_values[clear].tolist(), strict=True
            )

    def _add(
        self, first: int, last: int, aspect: Aspect, gain: int | None, band: Floats, strength: float, p: float
    ) -> None:
        low, size, high = sorted(band.tolist())
        self.differences.append(Difference(first, last, aspect, gain, size, low, high, strength, p))

    def _compare_gain(self, gain: int) -> None:
        estimates, term, slope = self._aspects.gains[gain], self._remainder.terms[gain], self._remainder.slopes[gain]
        usual, _, found = departures(estimates, self._groups.sizes, self._jumps)
        self._usual_gains[gain] = usual
        for first, last, band, p_value in self._clear(found):
            self._tilts[gain, first : last + 1] = band[1]
            self._add(first, last, "gain", gain, band * slope, abs(band[1]) * term.std() / self._noise, p_value)
        fitted = self._remainder.fitted_gains[gain]
        self.tracks.append(
            Track("gain", gain, (fitted + usual) * slope, np.sort((fitted + _band(estimates)) * slope, axis=0))
        )

    def _compare_level(self) -> None:
        mechanism, groups, aspects = self._mechanism, self._groups, self._aspects
        estimates = aspects.level._replace(values=aspects.level.values - self._usual_gains @ aspects.mean_terms)
        usual, members, found = departures(estimates, groups.sizes, self._jumps)
        # Where a stretch has parents unlike the usual rows', the error of the mechanism itself counts too.
        sums = np.concatenate(
            [np.zeros((len(mechanism.weights), 1)), groups.sums(self._remainder.features).cumsum(axis=1)], axis=1
        )
        rows = np.append(0, groups.sizes.cumsum())
        means = (sums[:, found.last + 1] - sums[:, found.first]) / (rows[found.last + 1] - rows[found.first])
        away = means.T - np.diff(sums) @ members / max(groups.sizes @ members, 1)
        found = found.widened(mechanism.covariances.variances(away)[:, 0])
        for first, last, band, p_value in self._clear(found):
            if not self._is_a_tilt(first, last, band):
                self._add(first, last, "level", None, band, abs(band[1]) / self._noise, p_value)
        self.tracks.insert(0, Track("level", None, mechanism.mean + usual, mechanism.mean + _band(estimates)))

    def _is_a_tilt(self, first: int, last: int, band: Floats) -> bool:
        """Whether a changed gain explains the level: the curves meet at zero, or in the parents' range."""
        span, remainder = slice(first, last + 1), self._remainder
        weights = self._groups.sizes[span] / self._groups.sizes[span].sum()
        if not (tilts := self._tilts[:, span] @ weights).any():
            return False
        ends = np.array([remainder.terms.min(axis=1), remainder.terms.max(axis=1), remainder.at_zero])
        reach = (ends - self._aspects.mean_terms[:, span] @ weights) * tilts
        at_zero, slack = reach[2].sum(), 2 * (band[2] - band[1])
        if abs(band[1] + at_zero) <= slack + PIVOT_ERROR * abs(at_zero):
            return True
        return bool(reach[:2].min(axis=0).sum() <= -band[1] <= reach[:2].max(axis=0).sum())

    def _compare_shape(self) -> set[int]:
        sizes, errors, p_values = self._aspects.shapes()
        found = np.flatnonzero((p_values < self._level) & ~self._tilts.any(axis=0))
        for group in found.tolist():
            band = np.maximum(sizes[group] + errors[group] * np.array([-1.96, 0, 1.96]), 0)
            self._add(group, group, "shape", None, band, sizes[group] / self._noise, float(p_values[group]))
        return set(found.tolist())

    def _compare_spread(self, reshaped: set[int]) -> None:
        estimates, scale = self._aspects.spread, self._aspects.deviation_per_size
        usual, _, found = departures(estimates, self._groups.sizes, self._jumps)
        for first, last, band, p_value in self._clear(found):
            if band[1] < 0 or not reshaped.issuperset(range(first, last + 1)):
                self._add(first, last, "spread", None, np.exp(band), 2**0.5 * abs(band[1]), p_value)
        self.tracks.insert(1, Track("spread", None, scale * np.exp(usual), scale * np.exp(_band(estimates))))


def _band(estimates: Estimates) -> Floats:
    reach = np.sqrt(estimates.variances) * t_quantile(estimates.freedom)
    return np.array([estimates.values - reach, estimates.values, estimates.values + reach])
