"""One mechanism compared across domains, or across windows of time, in every aspect."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from driftgraph.findings.shifts import Aspect
from driftgraph.models.mechanism.uncertainty import t_quantile
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups
from driftgraph.stages.changes.aspects import Aspects, Estimates
from driftgraph.stages.changes.remainder import Remainder
from driftgraph.stages.changes.shapes import Shapes, bends, noise_forms
from driftgraph.stages.changes.usual import Departures, departures

PIVOT_ERROR = 0.25  # relative, of a gain carried on to where the curves meet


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
        self._level = level / (stretches * (4 + len(aspects.gains)))
        self._noise = aspects.usual_variance**0.5
        self.differences: list[Difference] = []
        self.tracks: list[Track] = []
        self.moves: dict[int, float] = {}  # by window: the step into it, as a share of that aspect's largest
        self._usual_gains, self._tilts = np.zeros(len(aspects.gains)), np.zeros((len(aspects.gains), len(groups)))
        for gain in range(len(aspects.gains)):
            self._compare_gain(gain)
        self._compare_level()
        reshaped = self._compare_shape(bends(aspects), ("gain",))
        if remainder.has_spread:
            self._compare_spread(reshaped)
        if remainder.has_noise_shape and not self.differences:
            self._compare_shape(noise_forms(aspects), ())

    def _clear(self, found: Departures, tested: Departures | None = None) -> Iterator[tuple[int, int, Floats, float]]:
        """The first and last group, (low, size, high) and p-value of each departure that chance does not explain."""
        p_values = (tested or found).p_values
        if len(clear := np.flatnonzero(p_values < self._level)):
            largest = max(found.steps.values(), default=0) or 1
            self.moves |= {k: max(step / largest, self.moves.get(k, 0)) for k, step in found.steps.items()}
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
        # Its own past is unlike the usual only if it did change, so that error widens the interval but not the test.
        others = ~np.isin(mechanism.basis.owners, list(mechanism.inputs.own_lags))
        whole, tested = (found.widened(mechanism.covariances.variances(part)[:, 0]) for part in (away, away * others))
        for first, last, band, p_value in self._clear(whole, tested):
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
        lowest, highest, at_zero = reach[:2].min(axis=0).sum(), reach[:2].max(axis=0).sum(), reach[2].sum()
        slack = 2 * (band[2] - band[1]) + PIVOT_ERROR * abs(band[1])
        return bool(abs(band[1] + at_zero) <= slack or lowest - slack <= -band[1] <= highest + slack)

    def _compare_shape(self, shapes: Shapes | None, excuses: tuple[Aspect, ...]) -> set[int]:
        """A change of one of the `excuses` also bends a group's shape a little. Returns the groups that changed."""
        if shapes is None:
            return set()
        excused = np.zeros(len(self._groups))
        for each in (each for each in self.differences if each.aspect in excuses):
            excused[each.first : each.last + 1] += each.strength
        clear = np.flatnonzero((shapes.p_values < self._level) & (shapes.sizes / self._noise > excused[shapes.groups]))
        groups = shapes.groups[clear]
        begins = np.diff(groups, prepend=-2) > (self._jumps is not None)  # neighbouring windows are one change
        for run in np.split(clear, np.flatnonzero(begins))[1:]:
            size, error = shapes.sizes[run].mean(), shapes.errors[run].mean() / len(run) ** 0.5
            first, last = shapes.groups[run[[0, -1]]].tolist()
            band = np.maximum(size + error * np.array([-1.96, 0, 1.96]), 0)
            self._add(first, last, "shape", None, band, size / self._noise, float(shapes.p_values[run].min()))
        return set(groups.tolist())

    def _compare_spread(self, reshaped: set[int]) -> None:
        usual, _, found = departures(estimates := self._aspects.spread(), self._groups.sizes, self._jumps)
        for first, last, band, p_value in self._clear(found):
            if band[1] < 0 or not reshaped.issuperset(range(first, last + 1)):
                self._add(first, last, "spread", None, np.exp(band), 2**0.5 * abs(band[1]), p_value)
        self.tracks.insert(1, Track("spread", None, np.exp(usual), np.exp(_band(estimates))))


def _band(estimates: Estimates) -> Floats:
    reach = np.sqrt(estimates.variances) * t_quantile(estimates.freedom)
    return np.array([estimates.values - reach, estimates.values, estimates.values + reach])
