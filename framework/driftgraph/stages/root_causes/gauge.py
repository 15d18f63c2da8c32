"""One fitted mechanism, with all that it takes to say how unusual a further row is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Any, NamedTuple

import numpy as np

from driftgraph.models.mechanism.fitted import PENALTY, Mechanism
from driftgraph.models.mechanism.uncertainty import Covariances
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.traces import Limits

FOLDS = 4  # stretches of the usual rows, each held out in turn
EXTRAPOLATION_ERROR = 0.25  # of whatever is predicted beyond the usual range of the parents, or of the time
UNIT_ROOT = 14  # Dickey and Fuller's 5% limit for rows x (1 - memory)
RESOLUTION = 1e-7  # of its values: the noise of a constant
NORMAL_MAD = 1.4826
LEAST_CHANCE = 0.01


class Level(NamedTuple):
    """What the usual rows add to the mechanism, as they end."""

    by_domain: dict[str, float]
    typical: float  # for any other domain,
    scatter: float  # give or take this
    slope: float  # for each step on the clock,
    since: float  # from this one


class Departures(NamedTuple):
    """For each row, on the mechanism's scale."""

    target: Floats
    predicted: Floats
    allowance: Floats  # how far the prediction may be off, with no change
    z: Floats  # what exceeds that, in deviations. It is 0 where the target is missing

    @property
    def residual(self) -> Floats:
        return self.target - self.predicted


@dataclass(frozen=True)
class Gauge:
    mechanism: Mechanism
    level: Level
    scale: float  # of the held-out residuals
    pull: float  # towards its mean, if it may as well be a random walk
    limits: Limits
    errors: list[float]  # how far the slope on each standardised input may be off, beyond its range
    misfit: float  # minus the mean log density of the usual rows, up to a constant
    exact_rows: int  # how many usual rows there were, if they had no noise, as a constant or a sum has none

    @classmethod
    def of(cls, mechanism: Mechanism, usual: Records, regime: Ints, spans: Sequence[int]) -> Gauge:
        """From complete rows. `regime` counts the mechanism's jumps before each."""
        inputs = mechanism.inputs
        scores = mechanism.scores(usual.read(inputs.columns), usual.read([inputs.target])[0], ())
        domain, clock = usual.domain[usual.rows], usual.clock[usual.rows]
        groups = Groups(domain * (regime.max() + 1) + regime)
        level, residual = _level(scores.residual, groups, domain, clock, regime == regime.max(), usual)
        residual = _held_out(residual, scores.features - groups.fitted(scores.features))
        residual *= groups.each_row(np.sqrt((groups.sizes + 1) / np.maximum(groups.sizes - 1, 1)))
        least = RESOLUTION * (float(np.abs(scores.target).max()) or 1.0)
        scale = max(float(np.sqrt(np.mean(residual**2))), least)
        pull = abs(1 - mechanism.memory) if inputs.own_lags else 0.0
        wanders = pull * len(residual) < UNIT_ROOT * len(groups)
        limits = Limits.of(residual / scale, usual.age, spans)
        errors = _slope_errors(mechanism, scores.features)
        misfit = _misfit(mechanism, scores.target, residual, len(usual.labels.get(inputs.target.name, ())))
        return cls(mechanism, level, scale, pull * wanders, limits, errors, misfit, len(residual) * (scale == least))

    def departures(self, records: Records) -> Departures:
        mechanism, level, inputs = self.mechanism, self.level, self.mechanism.inputs
        values = inputs.standardised(records.read(inputs.columns))
        missing = np.isnan(values)
        values[missing] = 0
        fitted = mechanism.weights @ mechanism.basis(values)
        allowance = np.abs(mechanism.weights[: len(values)]) @ missing + self._beyond(values, fitted)
        offsets = np.array([level.by_domain.get(str(label), np.nan) for label in records.domains])
        offsets = offsets[records.domain[records.rows]]
        trend = level.slope * (records.clock[records.rows] - level.since)
        allowance += 2 * level.scatter * np.isnan(offsets) + EXTRAPOLATION_ERROR * np.abs(trend)
        predicted = fitted + mechanism.mean - mechanism.weights @ mechanism.mean_features
        predicted += trend + np.where(np.isnan(offsets), level.typical, offsets)
        target = inputs.target.forward(records.read([inputs.target])[0])
        residual = np.where(np.isnan(target), 0, target - predicted)
        z = (residual - residual.clip(-allowance, allowance)) / np.hypot(self.scale, allowance)
        return Departures(target, predicted, allowance, z)

    def _beyond(self, values: Floats, fitted: Floats) -> Floats:
        """How far a prediction may err where standardised inputs leave their range, and curves run on straight."""
        mechanism, inputs = self.mechanism, self.mechanism.inputs
        excess = np.zeros_like(values)
        for place in inputs.ordered:
            excess[place] = values[place] - values[place].clip(*inputs.quantiles[place, [0, -1]])
        own = list(inputs.own_lags)
        allowance = self.pull * inputs.scales[own] @ np.abs(excess[own]) / max(len(own), 1)
        excess[own] = 0
        if not excess.any():
            return allowance
        allowance += np.array(self.errors) @ np.abs(excess)
        added = np.abs(fitted - mechanism.weights @ mechanism.basis(values - excess))
        # A curve may go on bending, and then errs by the square of the distance.
        bent = [place for place in inputs.ordered if {place, -1} & set(mechanism.basis.bent.tolist())]
        return allowance + added * (EXTRAPOLATION_ERROR + (np.abs(excess[bent]).max(axis=0, initial=0) / 2) ** 2)

    def to_dict(self) -> dict[str, Any]:
        """Without what only intervals need. Of each input it keeps the range."""
        mechanism = replace(self.mechanism, covariances=Covariances(np.empty(0), np.empty(0))).to_dict()
        mechanism["inputs"]["quantiles"] = self.mechanism.inputs.quantiles[:, [0, -1]].tolist()
        parts = {"level": self.level._asdict(), "limits": self.limits._asdict()}
        return vars(self) | {"mechanism": mechanism, **parts}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Gauge:
        mechanism, level = Mechanism.from_dict(saved["mechanism"]), Level(**saved["level"])
        return cls(**{**saved, "mechanism": mechanism, "level": level, "limits": Limits(**saved["limits"])})


def _slope_errors(mechanism: Mechanism, features: Floats) -> list[float]:
    """A line's is known from the fit. A curve that ends flat may yet go on as steeply as it has run."""
    variances, owners = mechanism.covariances.matrices.max(axis=0).diagonal(), mechanism.basis.owners
    return [
        float((mechanism.weights[owners == place] @ features[owners == place]).std())
        if place in mechanism.basis.bent
        else 2 * max(float(variances[place]), 0) ** 0.5
        for place in range(len(mechanism.inputs.columns))
    ]


def _misfit(mechanism: Mechanism, target: Floats, residual: Floats, categories: int) -> float:
    """A normal density would reward a category or a flag without bound, so these count by their probabilities."""
    low, high = mechanism.inputs.bounds
    if not np.isfinite(high - low) or high == low:
        return log(mechanism.noise)
    is_on = target == high
    chance = ((target - residual - low) / (high - low)).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return -float(np.where(is_on, np.log(chance), np.log1p(-chance) * (categories <= 2)).mean())


def _level(
    residual: Floats, groups: Groups, domain: Ints, clock: Floats, latest: np.ndarray, usual: Records
) -> tuple[Level, Floats]:
    """Each domain's last level and a clear trend, and the residuals without all their levels and that trend."""
    centred, time = np.array([residual, clock]) - groups.fitted(np.array([residual, clock]))
    squares, product = time[latest] @ time[latest], time[latest] @ centred[latest]
    # Noise with a memory shows faint trends by chance.
    is_clear = product**2 > max(0.05, 12 / latest.sum()) * squares * (centred[latest] @ centred[latest])
    slope, since = float(product / squares) if is_clear else 0.0, float(clock.max())
    ends = groups.means(residual - slope * (clock - since)).tolist()
    codes = groups.means(domain.astype(float)).round().astype(int)
    by_domain = {str(usual.domains[code]): end for code, end in zip(codes, ends, strict=True)}
    levels = np.array(list(by_domain.values()))
    typical = float(np.median(levels))
    scatter = NORMAL_MAD * float(np.median(np.abs(levels - typical)))
    return Level(by_domain, typical, scatter, slope, since), centred - slope * time * latest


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
