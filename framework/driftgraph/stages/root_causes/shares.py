"""Shapley's division of an outcome's shift among the changed mechanisms (Budhathoki et al. 2021).

Each world is the incident as it was, with its own noise, except that some of the mechanisms are put back as usual.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import comb, inf

import numpy as np

from driftgraph.data import Label
from driftgraph.models.mechanism.inputs import evenly
from driftgraph.numerics.arrays import WILD, Bools, Floats, Ints
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.judging import Judgement
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.traces import KINDS, NORMAL_TAIL

MOST_EXACT = 7  # changed mechanisms
SAMPLED_WORLDS = 256
DRAWS = 40
CELLS = 20_000  # worlds x rows, for each variable
FEWEST_ROWS = 12
MOST_SWEEPS = 100
SETTLED = 2e-3

Moved = dict[tuple[str, Label | None, int], Floats]  # (name, category, lag) -> (worlds, rows)


def mean_error(gauge: Gauge, rows: int, usual_rows: int) -> float:
    """The standard error of a mean residual over so many rows. The slowest trace shows what memory adds."""
    return gauge.scale * gauge.limits.starts[-KINDS] / NORMAL_TAIL[0] * (1 / rows + 1 / usual_rows) ** 0.5


class Worlds:
    def __init__(self, judged: Mapping[str, Judgement], usual: Records, outcome: str, seed: int) -> None:
        self._judged, self._usual, self._outcome = judged, usual, outcome
        self._rng = np.random.default_rng(seed)
        self.ancestors: list[str] = []  # causes first, as far as lags allow
        waiting, seen = [outcome], {outcome}
        while waiting:
            inputs = (column.name for gauge in judged[waiting[-1]].gauges for column in gauge.mechanism.inputs.columns)
            if (parent := next((name for name in inputs if name in judged and name not in seen), None)) is None:
                self.ancestors.append(waiting.pop())
            else:
                waiting.append(parent)
                seen.add(parent)

    def contributions(self, changed: list[str]) -> Floats:
        """Exact for a few mechanisms. For more, over random orders and their reverses."""
        count = len(changed)
        if count <= MOST_EXACT:
            mended = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
            weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0])
            sizes = mended.sum(axis=1, keepdims=True)
            return self._outcomes(changed, mended) @ np.where(mended, -weights[sizes - 1], weights[sizes])
        turns = np.array([self._rng.permutation(count) for _ in range(max(SAMPLED_WORLDS // (2 * count), 2))])
        turns = np.concatenate([turns, count - 1 - turns])
        mended = turns[:, None, :] < np.arange(count + 1)[:, None]
        steps = -np.diff(self._outcomes(changed, mended.reshape(-1, count)).reshape(len(turns), -1))
        return np.take_along_axis(steps, turns, axis=1).mean(axis=0)

    def errors(self, changed: list[str]) -> Floats:
        """(draws, mechanisms): how the contributions scatter with the errors of the fits and of the changes' sizes."""
        alone = np.tile(np.eye(len(changed), dtype=bool), (DRAWS, 1))
        outcomes = self._outcomes(changed, alone, DRAWS).reshape(DRAWS, -1)
        return outcomes.mean(axis=0) - outcomes

    def _outcomes(self, changed: list[str], mended: Bools, draws: int = 0) -> Floats:
        """For (worlds, changed), how far the outcome's mean lies from the incident's own."""
        records = self._judged[self._outcome].records
        some = evenly(len(records.rows), max(CELLS // len(mended), FEWEST_ROWS))
        rng, replays = self._rng if draws else None, {}
        for name in self.ancestors:
            off = mended[:, changed.index(name)] if name in changed else np.zeros(len(mended), dtype=bool)
            for column, gauge in enumerate(self._judged[name].gauges):
                key = name, gauge.mechanism.inputs.target.category
                replays[key] = Replay(self._judged[name], column, self._usual, some, off, rng)
        lagged = {term for replay in replays.values() for term in replay.terms if term[2] and term[:2] in replays}
        earlier = {lag: _earlier(records, some, lag) for *_, lag in lagged}
        moved: Moved = {}
        before = np.zeros(len(replays))
        for _ in range(MOST_SWEEPS):  # each carries the differences one lag further
            for name in self.ancestors:
                keys = [key for key in replays if key[0] == name]
                each = np.array([replays[key].differences(moved) for key in keys])
                if len(keys) == len(records.labels.get(name, ())) > 1:
                    each -= each.mean(axis=0)  # the shares of all its categories add up to one
                moved |= {(*key, 0): differences for key, differences in zip(keys, each, strict=True)}
            totals = np.array([np.abs(moved[*key, 0]).sum() for key in replays])
            if not (np.abs(totals - before) > SETTLED * totals).any():
                break
            for name, category, lag in lagged:
                moved[name, category, lag] = np.where(earlier[lag] < 0, 0, moved[name, category, 0][:, earlier[lag]])
            before = totals
        return moved[self._outcome, self._judged[self._outcome].gauges[0].mechanism.inputs.target.category, 0].mean(1)


def _earlier(records: Records, some: Ints, lag: int) -> Ints:
    """The place among the rows of each one's past, or -1. In a sample of the rows, each stands for its own."""
    if len(some) < len(records.rows):
        return np.arange(len(some))
    place = np.full(len(records.line) + 1, -1)
    place[records.rows] = some
    return place[records.earlier(lag)]


class Replay:
    """One column in (worlds, rows). Where `mended`, its noise is the usual one. With `rng`, its fit errs too."""

    def __init__(
        self, judged: Judgement, column: int, usual: Records, some: Ints, mended: Bools, rng: np.random.Generator | None
    ) -> None:
        gauge, found = judged.gauges[column], judged.departures[column]
        inputs, records = gauge.mechanism.inputs, judged.records.only(evenly(len(judged.records.rows)))
        self.terms = [(each.name, each.category, each.lag) for each in inputs.columns]
        error = mean_error(gauge, len(judged.records.rows), len(usual.rows))
        mechanism, values = gauge.mechanism, _filled(gauge, records)
        residual = found.residual[evenly(len(found.z))]
        present = ~np.isnan(residual)
        if present.any() and not gauge.exact_rows and (not mended.any() or judged.described()["aspect"] == "level"):
            # Where the mechanism holds, but for its level, the incident shows it beyond its usual range.
            mechanism = mechanism.updated(values[:, present], residual[present], inf if mended.any() else error**2)
            residual = residual - (mechanism.weights - gauge.mechanism.weights) @ mechanism.features(values)
        shift = float(residual[present].mean()) if present.any() else 0.0
        self._mechanism, self._values = mechanism, _filled(gauge, judged.records.only(some))
        self._target = np.where(np.isnan(found.target), found.predicted, found.target)[some]
        self._low, self._high = _plausible(gauge, usual, found.target)
        features, excess = mechanism.features(self._values), np.full((len(mended), len(some)), shift)
        if mended.any() and inputs.target.category is None:
            # Each row keeps its rank among the residuals, and gets the usual residual of that rank.
            noise = gauge.departures(usual.only(evenly(len(usual.rows)))).residual
            own = self._target - found.predicted[some] - (mechanism.weights - gauge.mechanism.weights) @ features
            own -= np.nanquantile(noise, (own.argsort().argsort() + 0.5) / len(own))
            excess += own - own.mean()
        errors: Floats = np.zeros((len(mended), len(features)))
        if rng:
            errors = mechanism.covariances.draws(rng, DRAWS).repeat(len(mended) // DRAWS, axis=0)
            excess += error * rng.normal(size=(len(mended), 1)) - errors @ features
        self._weights = mechanism.weights + errors
        self._as_it_was = self._weights @ features + mended[:, None] * excess

    def differences(self, moved: Moved) -> Floats:
        """(worlds, rows) from the incident's own values, given those of its parents. NaN where they run away."""
        values = self._values[:, None].repeat(len(self._weights), axis=1)
        for place, term in enumerate(self.terms):
            values[place] += moved.get(term, 0)
        inputs, worlds, rows = values.shape
        features = self._mechanism.features(values.reshape(inputs, worlds * rows))
        now = np.einsum("wk,kwr->wr", self._weights, features.reshape(len(features), worlds, rows))
        inverse, replayed = self._mechanism.inputs.target.inverse, self._target + now - self._as_it_was
        replayed[(replayed < self._low) | (replayed > self._high)] = np.nan
        return inverse(replayed) - inverse(self._target)


def _plausible(gauge: Gauge, usual: Records, target: Floats) -> tuple[float, float]:
    """On the mechanism's scale. Fed its own output, a curve that fits the rows can still leave them far behind."""
    inputs = gauge.mechanism.inputs
    if not inputs.own_lags:
        return -inf, inf
    seen = np.append(usual.read((inputs.target,)), inputs.target.inverse(target))
    low, high = np.nanmin(seen), np.nanmax(seen)
    bounds = inputs.target.forward(np.array([low, high]) + WILD * (high - low) * np.array([-1, 1]))
    return float(bounds[0]), float(bounds[1])


def _filled(gauge: Gauge, records: Records) -> Floats:
    """(inputs, rows), with the usual mean in each missing cell."""
    inputs = gauge.mechanism.inputs
    centres = np.array([column.inverse(centre) for column, centre in zip(inputs.columns, inputs.centres, strict=True)])
    values = records.read(inputs.columns)
    return np.where(np.isnan(values), centres[:, None], values)
