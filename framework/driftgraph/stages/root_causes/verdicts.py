"""Whether one mechanism, fitted to the usual rows, still holds in the incident."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np

from driftgraph.findings.shifts import Aspect
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import evenly
from driftgraph.models.mechanism.terms import Observed, fit_module, module_terms, observe
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.chance import Chance, Yardstick
from driftgraph.stages.root_causes.rows import Split

EXTRAPOLATION_ERROR = 0.25  # of whatever a mechanism predicts beyond the parents' usual range
FEWEST_FOR_A_GAIN = 8  # rows
OUTER_QUANTILES = np.array([0.01, 0.08, 0.3, 0.7, 0.92, 0.99])
LARGEST_Z = 1e6
CLEAR = 1e-3


class Evidence(NamedTuple):
    z: float
    p_value: float
    aspect: Aspect
    size: float | None
    stamp: int | None = None  # where it is that of a single time


class Fitted(NamedTuple):
    """One column of a variable."""

    mechanism: Mechanism
    level: Chance  # of its residual
    shift: float  # the incident's mean residual, less the baseline
    noise: Floats  # some of the usual residuals, centred and in order of size
    values: Floats  # (inputs, rows) in the incident
    residual: Floats  # there, less the baseline

    def learning(self, changed_level: bool) -> Fitted:
        """Where the mechanism holds in the incident, but for its level, those rows show it beyond its range."""
        before, features = self.mechanism, self.mechanism.features(self.values)
        after = before.updated(self.values, self.residual, inf if changed_level else self.level.variance)
        return self._replace(
            mechanism=after, shift=self.shift - float((after.weights - before.weights) @ features.mean(axis=1))
        )


class Verdict(NamedTuple):
    """The clearest way in which the incident differs. The p-value allows for all the ways that were tried."""

    evidence: Evidence | None  # None where the rows are too few
    column: int
    fits: list[Fitted]
    only_level: bool = False  # nothing else about it changed
    vagueness: float = 0.0  # the log of its level's standard error: a mechanism that allows anything explains nothing

    @property
    def z(self) -> float:
        return self.evidence.z if self.evidence else 0.0

    @property
    def p_value(self) -> float:
        return self.evidence.p_value if self.evidence else 1.0


class Verdicts:
    """Call it with a variable and its parents."""

    def __init__(self, found: FittedGraph, split: Split) -> None:
        assert found.table.context
        self.found, self.table, self.split, self._context = found, found.table, split, found.table.context
        self._kept: dict[tuple[int, frozenset[int] | None], Verdict] = {}

    def __call__(self, variable: int, parents: frozenset[int] | None) -> Verdict:
        """With None for the parents, not even the seasons are held."""
        if (variable, parents) not in self._kept:
            self._kept[variable, parents] = self._judge(variable, parents)
        return self._kept[variable, parents]

    def _judge(self, variable: int, parents: frozenset[int] | None) -> Verdict:
        table, context, breaks = self.table, self._context, self.found.breaks(variable)
        observed = observe(
            self.found.models, variable, [] if parents is None else module_terms(table, variable, sorted(parents))
        )
        usual, inside = (observed.where(rows[observed.rows]) for rows in (self.split.usual, self.split.inside))
        held = breaks if variable in self.found.changing else None
        if not len(inside.rows) or not (mechanisms := fit_module(self.found.models, variable, usual, held)):
            return Verdict(None, 0, [])
        if self.split.domain is None:
            yardstick = Yardstick(
                context.stamp[usual.rows], len(inside.rows), len(np.unique(context.stamp[inside.rows])), breaks
            )
        else:
            yardstick = Yardstick(context.domain[usual.rows], len(inside.rows), None)
        fits, found, errors = [], [], []
        for column, mechanism in enumerate(mechanisms):
            comparison = _Comparison(self, mechanism, usual, inside, column, yardstick)
            fits.append(comparison.fitted)
            errors.append(comparison.level_error)
            found += [(evidence, column) for evidence in comparison.evidence()]
        # The size of the whole incident says more than that of its worst time.
        lasting = [each for each in found if each[0].stamp is None and each[0].p_value < CLEAR]
        best, column = max(lasting or found, key=lambda each: each[0].z)
        only_level = all(evidence.aspect == "level" for evidence, _ in lasting) and best.stamp is None
        p_value = min(min(evidence.p_value for evidence, _ in found) * len(found), 1.0)
        return Verdict(
            best._replace(z=max(each.z for each, _ in found), p_value=p_value),
            column,
            fits,
            only_level,
            log(max(errors)),
        )


class _Comparison:
    def __init__(
        self,
        verdicts: Verdicts,
        mechanism: Mechanism,
        usual: Observed,
        inside: Observed,
        column: int,
        yardstick: Yardstick,
    ) -> None:
        context = verdicts.table.context
        assert context
        self._yardstick, self._mechanism = yardstick, mechanism
        features = mechanism.features(inside.values)
        self._usual_fit, self._fit = mechanism.predict(usual.values), mechanism.mean + mechanism.weights @ features
        self._usual, self._inside = usual.targets[column] - self._usual_fit, inside.targets[column] - self._fit
        self._has_spread = len(np.unique(usual.targets[column, evenly(len(usual.rows))])) > 2
        self._times = Groups(context.stamp[inside.rows])
        if verdicts.split.domain is None and context.has_domains:  # each unit is compared with itself
            units, count = context.domain[usual.rows], len(context.domains)
            levels = np.bincount(units, self._usual, count) / np.maximum(np.bincount(units, minlength=count), 1)
            self._usual -= levels[units]
            self._inside -= levels[context.domain[inside.rows]]
        level = yardstick(self._usual)
        # A constant has no noise to measure a departure by, so the last digits of its values stand in.
        self._least = (1e-7 * max(float(np.abs(inside.targets[column]).max()), abs(mechanism.mean), 1e-100)) ** 2
        beyond = _beyond(mechanism, inside.values, self._fit)
        plain = mechanism.covariances.matrices[0]
        self._row_errors = beyond**2 + np.einsum("ir,ir->r", plain @ features, features)
        self._mean_error = float(beyond.mean() ** 2 + mechanism.covariances.variances(features.mean(axis=1))[:2].max())
        self.level_error = (level.variance + self._mean_error + self._least) ** 0.5
        noise = np.sort(self._usual[evenly(len(self._usual))])
        self.fitted = Fitted(
            mechanism,
            level,
            float(self._inside.mean()) - level.baseline,
            noise - noise.mean(),
            inside.values,
            self._inside - level.baseline,
        )

    def evidence(self) -> Iterator[Evidence]:
        level, shift = self.fitted.level, self.fitted.shift
        yield _evidence(shift, level, self._mean_error + self._least, "level", shift)
        if self._yardstick.is_over_time and len(self._times) > 1:
            yield self._peak()
        if (rows := len(self._inside)) < 2 or not self._has_spread:
            return
        usual, inside = self._yardstick.centred(self._usual), self._inside - self._inside.mean()
        error = float(self._row_errors.mean())
        spread = self._yardstick(np.abs(usual))
        if spread.baseline > 0:
            ratio = float(np.abs(inside).mean()) * (rows / (rows - 1)) ** 0.5 / spread.baseline
            # Noise often grows with the signal, and a mechanism that is carried far errs more.
            allowed = max(1 + error / spread.baseline**2, 1) ** 0.5 * self._growth
            beyond = ratio / min(max(ratio, min(allowed, 1)), max(allowed, 1))
            # The cube root makes a mean of sizes nearly normal (Wilson and Hilferty 1931).
            moved = 3 * (beyond ** (1 / 3) - 1) * spread.baseline * ((rows - 1) / rows) ** 0.5
            yield _evidence(moved, spread, self._least, "spread", ratio)
        if (
            rows >= FEWEST_FOR_A_GAIN
            and (scale := self._usual_fit.std()) > 1e-9 * self._mechanism.noise + self._least**0.5
        ):
            signal = (self._fit - self._fit.mean()) / max(scale, self._fit.std())
            gain = self._yardstick(usual * self._yardstick.centred(self._usual_fit) / scale)
            louder = max(float(inside @ inside) / rows / (float(usual.var()) + self._least) - 1, 0)
            moved = float(inside @ signal) / rows - gain.baseline
            yield _evidence(moved, gain, error + self._least + louder * gain.variance, "gain", None)

    def _peak(self) -> Evidence:
        """The worst single time. A fault may fill only part of the incident, and its own past soon explains a step."""
        chance, count = self._yardstick(self._usual, 1), len(self._times)
        jumps = self._times.means(self._inside) - chance.baseline
        variances = chance.variance * max(self._growth, 1) ** 2 + self._times.means(self._row_errors) + self._least
        worst = int(np.argmax(jumps**2 / variances))
        z = min(abs(jumps[worst]) / variances[worst] ** 0.5, LARGEST_Z)
        p_value = min(count * chance.p_value(z), 1.0)
        z = max(z * z - 2 * log(count), 0) ** 0.5 * (1 - p_value)
        return Evidence(z, p_value, "level", float(jumps[worst]), int(self._times.keys[worst]))

    @cached_property
    def _growth(self) -> float:
        """How much larger the usual rows' noise would be at the incident's predicted values."""
        signal, sizes = self._usual_fit - self._usual_fit.mean(), np.abs(self._yardstick.centred(self._usual))
        covariance, squares = float(signal @ (sizes - sizes.mean())), float(signal @ signal)
        if covariance**2 <= 9 * squares * float(sizes.var()):
            return 1.0
        return max(
            1 + covariance / squares * float(self._fit.mean() - self._usual_fit.mean()) / float(sizes.mean()), 0.1
        )


def _evidence(moved: float, chance: Chance, error: float, aspect: Aspect, size: float | None) -> Evidence:
    z = min(abs(moved) / (chance.variance + error) ** 0.5, LARGEST_Z)
    return Evidence(z, chance.p_value(z), aspect, size)


def _beyond(mechanism: Mechanism, values: Floats, predicted: Floats) -> Floats:
    """How far each prediction may err because a parent is outside its usual range, where curves run on straight.

    That is a share of what the excess adds, and all that the curve's last bend would add if it went on.
    """
    inputs, squares = mechanism.inputs, np.zeros(len(predicted))
    ordered = np.sort(inputs.sample, axis=1)
    marks = ordered[:, (OUTER_QUANTILES * ordered.shape[1]).astype(int)].T * inputs.scales + inputs.centres
    outside = (values.min(axis=1) < marks[0]) | (values.max(axis=1) > marks[-1])
    by_parent = defaultdict(list)  # a parent and its past move together
    for (node, _), span in inputs.places.items():
        if span.start in inputs.ordered and span.start not in inputs.own_lags and outside[span.start]:
            by_parent[node].append(span.start)
    for places in by_parent.values():
        within = values.copy()
        within[places] = values[places].clip(marks[0, places, None], marks[-1, places, None])
        squares += (EXTRAPOLATION_ERROR * (predicted - mechanism.predict(within))) ** 2
        if not mechanism.basis.is_linear:
            place, along = places[0], inputs.centres[:, None].repeat(len(marks), axis=1)
            along[place] = points = marks[:, place]
            slopes = np.diff(mechanism.predict(along)) / np.maximum(np.diff(points), 0.1 * inputs.scales[place])
            bends = np.diff(slopes) / np.maximum(points[2:] - points[:-2], 0.2 * inputs.scales[place])
            excess = values[place] - within[place]
            squares += (np.where(excess < 0, bends[0], bends[-1]) * excess**2) ** 2
    return np.sqrt(squares)
