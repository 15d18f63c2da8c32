"""One mechanism compared across domains, or across windows of time, in every aspect."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import numpy as np

from driftgraph.models.change.departures import Departures, Usual, commonest, contrasts, joined, regimes
from driftgraph.models.change.estimates import Estimates, GroupFits
from driftgraph.models.change.units import DataUnits
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.scores import Scores
from driftgraph.models.mechanism.uncertainty import t_quantile
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups

Aspect = Literal["level", "spread", "gain", "shape", "trend"]
Axis = Literal["time", "domain"]

PIVOT_ERROR = 0.25  # relative, of a gain carried on to where the curves meet


class Candidate(NamedTuple):
    """Some consecutive groups against the usual, in the data's units."""

    aspect: Aspect
    parent: Term | None
    first: int
    last: int
    size: float
    low: float
    high: float
    strength: float
    p_value: float
    settled: float | None = None


class Track(NamedTuple):
    """One aspect in each group."""

    aspect: Aspect
    gain: int | None
    estimates: Estimates
    strength: float  # of one unit, in standard deviations of the noise
    usual: Usual
    first: Ints  # the groups at which its regimes begin


class Comparison:
    """Over time, `jumps` are the windows that begin at a change point."""

    def __init__(
        self,
        scores: Scores,
        residual: Floats,
        groups: Groups,
        in_time: bool,
        axis: Axis,
        jumps: Collection[int] = (),
    ) -> None:
        self._axis, self._jumps = axis, jumps
        self._rows, self._parents = groups.sizes, scores.parents
        self._mechanism, self._units = scores.mechanism, DataUnits(scores)
        self._feature_sums, self._target_sums = groups.sums(scores.features), groups.sums(scores.target)
        fits = GroupFits(scores, residual, groups, in_time)
        self._noise, self._mean_terms, self._is_still = fits.deviation, fits.mean_terms, fits.is_still
        at_zero = scores.term_weights @ scores.mechanism.features(np.zeros((len(scores.mechanism.inputs.scales), 1)))
        self._term_ends = np.array([scores.terms.min(axis=1), scores.terms.max(axis=1), at_zero[:, 0]])
        self.tracks: list[Track] = []
        for gain, (estimates, spread) in enumerate(zip(fits.gains, scores.terms.std(axis=1), strict=True)):
            if scores.places[gain] in scores.mechanism.inputs.own_lags:
                # Each short group understates a memory. The mechanism's own slope is corrected for that.
                shortfall = Usual.of(estimates, np.ones(len(groups), dtype=bool)).value
                estimates = estimates._replace(values=estimates.values - shortfall)
            self._add("gain", gain, estimates, spread / self._noise)
        usual_gains = np.array([track.usual.value for track in self.tracks])
        level = fits.level._replace(values=fits.level.values - usual_gains @ fits.mean_terms)
        self._add("level", None, level, 1 / self._noise)
        for gain, place in enumerate(scores.places):
            if place in scores.mechanism.inputs.ordered:
                estimates, size = fits.bend(gain)
                self._add("shape", gain, estimates, size / self._noise)
        if scores.has_spread:
            self._add("spread", None, fits.spread(), 2**0.5)
        if axis == "domain" and (scores.target % 1).any():  # the form of a count's noise follows from its level
            for estimates in fits.noise_forms():
                self._add("shape", None, estimates, 1.0)

    def _add(self, aspect: Aspect, gain: int | None, estimates: Estimates, strength: float) -> None:
        first: Ints = np.arange(len(self._rows))
        eligible = ~(self._is_still & (aspect == "spread"))  # nothing is a multiple of no spread
        if self._axis == "domain":
            usual = Usual.of(estimates, commonest(estimates, self._rows * eligible))
        else:
            usual, first = regimes(estimates, self._rows, self._jumps, eligible)
        self.tracks.append(Track(aspect, gain, estimates, float(strength), usual, first))

    def clear(self, level: float) -> list[Candidate]:
        """The departures that chance does not explain, at a chance `level` of any false one, each under one aspect."""
        count = len(self._rows)
        stretches = count if self._axis != "time" else count * (count + 1) / 2
        level /= stretches * len(self.tracks)
        tilts = np.zeros((len(self._parents), count))
        explained = {aspect: np.zeros(count) for aspect in ("gain", "shape", "any")}
        found = []
        for track in self.tracks:
            departures, p_values = self._departures(track, track.first)
            for index in np.flatnonzero(p_values < level).tolist():
                each = self._candidate(track, departures, index, p_values[index])
                span, size = slice(each.first, each.last + 1), departures.sizes[index]
                if track.aspect == "level" and self._is_a_tilt(span, tilts, size, departures.errors[index]):
                    continue
                # A new gain bends a curve a little, a new bend widens the noise, and anything alters the noise's form.
                if track.aspect == "shape" and track.gain is not None and explained["gain"][span].max() > each.strength:
                    continue
                if track.aspect == "spread" and size > 0 and explained["shape"][span].all():
                    continue
                if track.aspect == "shape" and track.gain is None and explained["any"].any():
                    continue
                if track.aspect == "gain":
                    tilts[track.gain, span] = size
                for key in {track.aspect, "any"} & explained.keys():
                    explained[key][span] += each.strength
                found.append(each)
        return found

    def candidates(self) -> Iterator[Candidate]:
        """The clearest departure in each aspect."""
        for track in self.tracks:
            departures, p_values = self._departures(track, track.first)
            if np.isfinite(departures.errors[index := int(p_values.argmin())]):
                yield self._candidate(track, departures, index, p_values[index])

    def beside(self, jump: int) -> tuple[float, Candidate]:
        """The clearest contrast at a jump, and in that aspect the less usual of the two stretches that meet there."""
        first = np.array(sorted({0, *self._jumps}))
        after = int(first.searchsorted(jump))
        steps = [contrasts(joined(track.estimates, self._rows, first))[after - 1] for track in self.tracks]
        track = self.tracks[int(np.argmax(steps))] if max(steps) else self.tracks[len(self._parents)]
        departures, p_values = self._departures(track, first)
        index = after - int(abs(departures.sizes[after - 1]) > abs(departures.sizes[after]))
        return max(steps), self._candidate(track, departures, index, p_values[index])

    def courses(self) -> Iterator[tuple[Aspect, Term | None, float, Floats]]:
        """Each aspect's usual value and its (low, value, high) by group, which are not finite where it cannot tell."""
        for aspect in ("level", "spread", "gain"):
            for track in (track for track in self.tracks if track.aspect == aspect):
                values, variances, freedom = track.estimates
                band = _band(values, np.sqrt(variances), freedom)
                usual, band = self._units.course(track.aspect, track.gain, track.usual.value, band)
                yield track.aspect, self._parent(track), usual, band

    def _departures(self, track: Track, first: Ints) -> tuple[Departures, Floats]:
        """With their p-values."""
        found = track.usual.departures(track.estimates, self._rows, first)
        if track.aspect != "level" or not len(self._feature_sums):
            return found, found.p_values
        # Where a stretch has parents unlike the usual rows', the error of the mechanism itself counts too.
        means = np.add.reduceat(self._feature_sums, first, axis=1) / np.add.reduceat(self._rows, first)
        members, mechanism = track.usual.members, self._mechanism
        away = means.T - self._feature_sums @ members / max(self._rows @ members, 1)
        # Its own past is unlike the usual only if it did change, so that error widens the interval but not the test.
        others = np.array([owner not in mechanism.inputs.own_lags for owner in mechanism.basis.owners.tolist()])
        whole, tested = (
            found._replace(
                errors=np.sqrt(found.errors**2 + np.vecdot(part @ mechanism.covariances.matrices[0], part).clip(0))
            )
            for part in (away, away * others)
        )
        return whole, tested.p_values

    def _candidate(self, track: Track, found: Departures, index: int, p_value: float) -> Candidate:
        first, last, size, error, freedom = (part[index].item() for part in found)
        span, strength, settled = slice(first, last + 1), abs(size) * track.strength, None
        band = _band(size, error, freedom)
        if track.aspect == "level":
            mean = self._target_sums[span].sum() / self._rows[span].sum()
            band, settled = self._units.level(band, mean, track.usual.value)
        elif track.aspect == "spread":
            band = np.zeros(3) if self._is_still[span].all() else np.exp(band)
            strength = min(strength, 5.0) if size < 0 else strength  # a ratio near 0 says little more
        elif track.aspect == "gain":
            band = band * self._units.slopes[track.gain]
        else:
            band = np.maximum(band * np.sign(size), 0) * track.strength * self._noise * self._units.typical
        low, size, high = sorted(band.tolist())
        parent = self._parent(track)
        return Candidate(track.aspect, parent, first, last, size, low, high, strength, float(p_value), settled)

    def _parent(self, track: Track) -> Term | None:
        return self._parents[track.gain] if track.aspect == "gain" and track.gain is not None else None

    def _is_a_tilt(self, span: slice, tilts: Floats, size: float, error: float) -> bool:
        """Whether a changed gain explains the level: the curves meet at zero, or in the parents' range."""
        weights = self._rows[span] / self._rows[span].sum()
        if not (mean_tilts := tilts[:, span] @ weights).any():
            return False
        reach = (self._term_ends - self._mean_terms[:, span] @ weights) * mean_tilts
        lowest, highest, at_zero = reach[:2].min(axis=0).sum(), reach[:2].max(axis=0).sum(), reach[2].sum()
        slack = 4 * error + PIVOT_ERROR * abs(size)
        return bool(abs(size + at_zero) <= slack or lowest - slack <= -size <= highest + slack)


def _band(values: Floats | float, errors: Floats | float, freedom: Floats | float) -> Floats:
    reach = errors * t_quantile(freedom)
    return np.array([values - reach, values, values + reach])
