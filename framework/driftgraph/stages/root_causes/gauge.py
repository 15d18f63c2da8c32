"""One fitted mechanism, with all that it takes to say how unusual a further row is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Any, NamedTuple

import numpy as np

from driftgraph.models.mechanism.fitted import PENALTY, Mechanism
from driftgraph.models.mechanism.uncertainty import Covariances
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.numerics.entropy import clear_deficit
from driftgraph.numerics.groups import Groups
from driftgraph.stages.root_causes.level import EXTRAPOLATION_ERROR, Level, level_of
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.traces import Limits, signals_of, streaks

FOLDS = 4  # stretches of the usual rows, each held out in turn
UNIT_ROOT = 14  # Dickey and Fuller's 5% limit for rows x (1 - memory)
RESOLUTION = 1e-7  # of its values: the noise of a constant
UNSEEN_MEMORY = 0.7  # over a unit's rows: the share by which a few of them understate how far the next may lie
LEAST_CHANCE = 0.01


class Departures(NamedTuple):
    """For each row, on the mechanism's scale."""

    target: Floats
    predicted: Floats
    allowance: Floats  # how far the prediction may be off, with no change
    z: Floats  # what exceeds that, in deviations. It is 0 where the target is missing
    drive: Floats  # what its parents add, in the deviations that this usually has

    @property
    def residual(self) -> Floats:
        return self.target - self.predicted


@dataclass(frozen=True)
class Gauge:
    mechanism: Mechanism
    level: Level
    scale: float  # of the held-out residuals
    drive: float  # the deviation of what its parents add
    pull: float  # towards its mean, if it may as well be a random walk
    limits: Limits
    ranges: list[list[float]]  # of the standardised inputs, without the thin ends
    errors: list[list[float]]  # the covariance of how far the slopes on the ordered inputs may be off, beyond those
    persistence: float  # the correlation of each usual residual with the one before
    misfit: float  # minus the mean log density of the usual rows, up to a constant
    exact_rows: int  # how many usual rows there were, if they had no noise, as a constant or a sum has none

    @classmethod
    def of(cls, mechanism: Mechanism, usual: Records, regime: Ints, spans: Sequence[int]) -> Gauge:
        """From complete rows. `regime` counts the mechanism's jumps before each."""
        inputs = mechanism.inputs
        scores = mechanism.scores(usual.read(inputs.columns), usual.read([inputs.target])[0], ())
        groups = Groups(usual.domain[usual.rows] * (regime.max() + 1) + regime)
        level, residual = level_of(scores.residual, groups, regime, usual)
        residual = _held_out(residual, scores.features - groups.fitted(scores.features))
        sizes = groups.sizes
        residual *= groups.each_row(np.sqrt((sizes + 1) / np.maximum(sizes - 1, 1)))
        least = RESOLUTION * (float(np.abs(scores.target).max()) or 1.0)
        scale = max(float(np.sqrt(residual @ residual / max(sizes[sizes > 1].sum(), 1))), least)
        pull = abs(1 - mechanism.memory) if inputs.own_lags else 0.0
        drive = _parents_part(mechanism) @ scores.features
        spread = float(drive.std()) or 1.0
        signals = signals_of(residual / scale, residual / scale, drive / spread)
        return cls(
            mechanism=mechanism,
            level=level,
            scale=scale,
            drive=spread,
            pull=pull if pull * len(residual) < UNIT_ROOT * len(groups) else 0.0,
            limits=Limits.of(signals, usual.age, spans, 1 + UNSEEN_MEMORY / float(sizes.mean())),
            ranges=inputs.quantiles[:, [1, -2]].tolist(),
            errors=_slope_errors(mechanism, scores.features),
            persistence=float(residual[1:] @ residual[:-1] / (scale**2 * len(residual))),
            misfit=_misfit(mechanism, scores.target, residual, len(usual.labels.get(inputs.target.name, ()))),
            exact_rows=len(residual) * (scale == least),
        )

    def departures(self, records: Records) -> Departures:
        mechanism, inputs = self.mechanism, self.mechanism.inputs
        values = inputs.standardised(records.read(inputs.columns))
        missing = np.isnan(values)
        values = _carried_on(values, missing, records.age)
        weights = np.array([mechanism.weights, _parents_part(mechanism)])
        fitted, drive = weights @ mechanism.basis(values)
        level, allowance = self.level.at(records)
        walked = self._walked(records)
        error, added = self._beyond(values, fitted, 4 * walked)
        allowance += np.abs(mechanism.weights[: len(values)]) @ missing + error
        noise = np.hypot(self.scale, walked * missing[list(inputs.own_lags)].any(axis=0))
        centre, usual_drive = weights @ mechanism.mean_features
        predicted = fitted + mechanism.mean - centre + level
        target = inputs.target.forward(records.read([inputs.target])[0])
        residual = np.where(np.isnan(target), 0, target - predicted)
        # The more noise there is, the more easily it hides that a line levels off.
        flattening = -added * self.scale**2 / (self.scale**2 + self.drive**2)
        excused = residual.clip(np.minimum(flattening, 0) - allowance, np.maximum(flattening, 0) + allowance)
        z = (residual - excused) / np.hypot(noise, allowance)
        return Departures(target, predicted, allowance, z, (drive - usual_drive) / self.drive)

    def surprise(self, found: Departures, age: Ints, is_strict: bool) -> Floats:
        """(traces, rows), in nats. A strict one makes no allowance."""
        whole = found.residual / self.scale
        return self.limits.surprise(signals_of(np.nan_to_num(whole) if is_strict else found.z, whole, found.drive), age)

    def _walked(self, records: Records) -> Floats | float:
        """The deviation of where a random walk may have gone since the usual rows."""
        if not self.pull:
            return 0.0
        inputs = self.mechanism.inputs
        place, lag = next(iter(inputs.own_lags.items()))
        steps = np.abs(records.clock[records.rows] - self.level.since)
        drift = abs(self.mechanism.mean - inputs.centres[place]) / lag - 2 * self.scale / self.level.span**0.5
        # It may as well return to its mean, so it is granted no more freedom than the usual rows had time to show.
        return self.scale * np.sqrt(np.minimum(steps, self.level.span) + 1) + max(drift, 0) * steps

    def _beyond(self, values: Floats, fitted: Floats, farthest: Floats | float) -> tuple[Floats, Floats]:
        """Where standardised inputs leave their range: how far a prediction may err, and what running on adds to it."""
        mechanism, inputs = self.mechanism, self.mechanism.inputs
        excess = np.zeros_like(values)
        for place in inputs.ordered:
            excess[place] = values[place] - values[place].clip(*self.ranges[place])
        own = list(inputs.own_lags)
        allowance = self.pull * np.minimum(inputs.scales[own] @ np.abs(excess[own]) / max(len(own), 1), farthest)
        excess[own] = 0
        if not excess.any():
            return allowance, np.zeros(len(fitted))
        far = excess[list(inputs.ordered)]
        allowance += np.sqrt(np.abs((np.array(self.errors) @ far * far).sum(axis=0)))
        added = fitted - mechanism.weights @ mechanism.basis(values - excess)
        # A curve may go on bending, and then errs by the square of the distance.
        bent = [place for place in inputs.ordered if {place, -1} & set(mechanism.basis.bent.tolist())]
        doubt = EXTRAPOLATION_ERROR + (np.abs(excess[bent]).max(axis=0, initial=0) / 2) ** 2
        return allowance + np.abs(added) * doubt, added

    def to_dict(self) -> dict[str, Any]:
        """Without what only intervals need. Of each input it keeps the range."""
        mechanism = replace(self.mechanism, covariances=Covariances(np.empty(0), np.empty(0))).to_dict()
        mechanism["inputs"]["quantiles"] = self.ranges
        parts = {"level": self.level._asdict(), "limits": self.limits._asdict()}
        return vars(self) | {"mechanism": mechanism, **parts}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Gauge:
        mechanism, level = Mechanism.from_dict(saved["mechanism"]), Level(**saved["level"])
        return cls(**{**saved, "mechanism": mechanism, "level": level, "limits": Limits(**saved["limits"])})


def _carried_on(values: Floats, missing: Bools, age: Ints) -> Floats:
    """Standardised (inputs, rows), in whose gaps stands the last value before, or else the usual mean."""
    for place in np.flatnonzero(missing.any(axis=1)):
        back = streaks(missing[place], age)
        values[place] = np.where(back > age, 0, values[place][np.arange(len(age)) - back])
    return values


def _parents_part(mechanism: Mechanism) -> Floats:
    """The weights, without those of the variable's own past and of the seasons."""
    columns = mechanism.inputs.columns
    others = [place for place, column in enumerate(columns) if column.feature is not None]
    return np.where(np.isin(mechanism.basis.owners, [*others, *mechanism.inputs.own_lags]), 0, mechanism.weights)


def _slope_errors(mechanism: Mechanism, features: Floats) -> list[list[float]]:
    """A line's is known from the fit. A curve that ends flat may yet go on as steeply as it has run.

    The errors of inputs that move together, such as a series and its past, cancel for as long as they do.
    """
    ordered, owners = list(mechanism.inputs.ordered), mechanism.basis.owners
    errors = 4 * max(mechanism.covariances.matrices[:, ordered][:, :, ordered], key=np.trace)
    for row in np.flatnonzero(np.isin(ordered, mechanism.basis.bent)):
        own = owners == ordered[row]
        errors[row], errors[:, row] = 0, 0
        errors[row, row] = (mechanism.weights[own] @ features[own]).var()
    return errors.tolist()


def _misfit(mechanism: Mechanism, target: Floats, residual: Floats, categories: int) -> float:
    """A normal density would reward a category or a flag without bound, so these count by their probabilities."""
    low, high = mechanism.inputs.bounds
    if not np.isfinite(high - low) or high == low:
        spread = max(float(residual.std()), mechanism.noise)
        return log(spread) - clear_deficit(residual / (residual.std() or 1))
    is_on = target == high
    chance = ((target - residual - low) / (high - low)).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return -float(np.where(is_on, np.log(chance), np.log1p(-chance) * (categories <= 2)).mean())


def _held_out(residual: Floats, features: Floats) -> Floats:
    """The residuals of each stretch, had the fit not seen it: the block form of the leave-one-out identity."""
    design = np.vstack([features, np.ones(len(residual))])
    gram, held_out = design @ design.T, residual.copy()
    # Like one row of each feature, this bounds a slope that only the stretch itself has shown.
    gram += np.diag(gram.diagonal() / len(residual) * 0.01 + PENALTY)
    for rows in np.array_split(np.arange(len(residual)), FOLDS):
        part = design[:, rows]
        held_out[rows] += np.linalg.solve(gram - part @ part.T, part @ residual[rows]) @ part
    return held_out
