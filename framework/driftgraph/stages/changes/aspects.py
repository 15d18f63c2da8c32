"""A mechanism's level, spread, gains and shape in each group of rows, with their errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftgraph.mechanisms.fitted import Mechanism
from driftgraph.mechanisms.groups import Groups
from driftgraph.mechanisms.uncertainty import persistence
from driftgraph.numerics.arrays import Floats, standardise

PRIOR_ROWS = 6  # the weight of the common spread in each group's
ROWS_PER_SLOPE = 4


class Estimates(NamedTuple):
    """One number for each group."""

    values: Floats
    variances: Floats  # infinite where the group cannot tell
    freedom: Floats


@dataclass(frozen=True)
class Remainder:
    """What one fixed mechanism leaves of some rows, and the part that each parent with a gain played in them."""

    mechanism: Mechanism
    has_spread: bool  # that of two values follows from their level
    residual: Floats
    terms: Floats  # (gains, rows)
    bends: Floats  # (features, rows): other functions of the same parents
    features: Floats  # the mechanism's
    fitted: Floats
    slopes: Floats  # (gains,): a term's typical slope, so that a gain of the term is one in the data's units
    fitted_gains: Floats  # (gains,): the mechanism's own
    at_zero: Floats  # (gains,): the term where its parent is zero

    @classmethod
    def of(cls, mechanism: Mechanism, values: Floats, target: Floats, places: list[int]) -> Remainder:
        features, weights, owners = mechanism.features(values), mechanism.weights, mechanism.basis.owners
        own = np.array([weights * (owners == place) for place in places]).reshape(len(places), len(weights))
        # A straight term is the parent itself, so that a gain that averages to nothing can still be seen.
        gains = np.ones(len(places))
        for gain, place in enumerate(places):
            if np.count_nonzero(owners == place) == 1:
                gains[gain], own[gain, place] = weights[place], 1
        terms, parents = own @ features, features[places]
        slopes = np.sqrt(np.vecdot(terms, terms) / (np.vecdot(parents, parents) + 1e-300))
        slopes *= np.where(np.vecdot(terms, parents) < 0, -1, 1) / mechanism.inputs.scales[places]
        bounded = np.tanh(features[[place for place in places if place in mechanism.inputs.ordered]])
        squared, fitted = bounded * bounded, weights @ features
        at_zero = own @ mechanism.features(np.zeros((len(values), 1)))[:, 0]
        bends = np.concatenate([squared, squared * bounded])
        has_spread = bool(((target > target.min()) & (target < target.max())).any())
        return cls(
            mechanism,
            has_spread,
            target - mechanism.mean - fitted,
            terms,
            bends,
            features,
            fitted,
            slopes,
            gains,
            at_zero,
        )


class Aspects:
    """In each group, a regression of the residual on the terms, and then of what is left on the bends."""

    def __init__(self, remainder: Remainder, residual: Floats, groups: Groups, in_time: bool) -> None:
        self.groups, sizes, count = groups, groups.sizes, len(remainder.terms)
        stack = np.concatenate([remainder.terms, remainder.bends, residual[None]])
        means = groups.means(stack)
        self.mean_terms = means[:count]
        stack -= groups.fitted(stack)
        terms, noise = stack[:count], stack[-1]
        gains, unit_variances, self._bent, self._bends = _regressions(stack, groups, count)
        noise -= (groups.each_row(gains) * terms).sum(axis=0)
        sloped = np.isfinite(unit_variances)
        freedom = np.maximum(sizes - 1 - (groups.trend is not None) * (sizes > 3) - sloped.sum(axis=0), 0)
        squares = groups.sums(noise * noise)
        floor = 1e-12 * float(residual @ residual) / len(residual) + 1e-300
        # The rows' median, so that a few loud groups do not set it.
        self.variance = max(_pooled(squares, freedom), floor)
        self._variances = np.maximum((squares + PRIOR_ROWS * self.variance) / (freedom + PRIOR_ROWS), floor)
        scaled = noise / groups.each_row(np.sqrt(self._variances))
        size = _evened(np.abs(noise), remainder.fitted, groups, floor**0.5)
        mean_size = groups.means(size)
        relative = size / groups.each_row(mean_size) - 1
        scores = np.concatenate([scaled[None], relative[None], terms * scaled])
        lasting = persistence(scores) if in_time else np.ones(len(scores))
        # Noise that grows with a parent makes that parent's slope less sure.
        uneven = np.vecdot(scores[2:], scores[2:]) / (np.vecdot(terms, terms) * np.mean(scaled * scaled) + 1e-300)
        self._inflation = lasting[2:] * np.maximum(uneven, 1)
        self._freedom = freedom / lasting[0] + PRIOR_ROWS
        self.level = Estimates(means[-1], self._variances / sizes * lasting[0], self._freedom)
        self.gains = [
            Estimates(gain, unit * self._variances * inflation, self._freedom)
            for gain, unit, inflation in zip(gains, unit_variances, self._inflation, strict=True)
        ]
        scatter = max(float(relative @ relative) / max(freedom.sum(), 1), 0.1)
        own_scatter = (groups.sums(relative * relative) + 5 * PRIOR_ROWS * scatter) / (freedom + 5 * PRIOR_ROWS)
        self.spread = Estimates(  # its logarithm
            np.log(mean_size * np.sqrt(sizes / np.maximum(freedom, 1))),
            np.where(
                freedom >= ROWS_PER_SLOPE,
                np.maximum(own_scatter, scatter) * lasting[1] / np.maximum(freedom, 1),
                np.inf,
            ),
            self._freedom,
        )
        self.deviation_per_size = float(np.sqrt(scaled @ scaled * len(scaled))) / (float(np.abs(scaled).sum()) or 1)

    def shapes(self) -> tuple[Floats, Floats, Floats]:
        """In each group: the root mean square of the bend beyond chance, its standard error, and its p-value."""
        from scipy.special import fdtrc

        variances, sizes = self._variances * self._inflation.max(initial=1), self.groups.sizes
        p_values = fdtrc(np.maximum(self._bends, 1), self._freedom, self._bent / variances / np.maximum(self._bends, 1))
        return (
            np.sqrt(np.maximum(self._bent - self._bends * variances, 0) / sizes),
            np.sqrt(variances / sizes),
            p_values,
        )


def _regressions(stack: Floats, groups: Groups, count: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The (terms, groups) slopes and their variances under unit noise; the squares that the bends add, and how many."""
    gains, variances = np.zeros((count, len(groups))), np.full((count, len(groups)), np.inf)
    bent, bends = np.zeros(len(groups)), np.zeros(len(groups))
    if not count or not len(large := np.flatnonzero(groups.sizes >= ROWS_PER_SLOPE * (count + 2))):
        return gains, variances, bent, bends
    grams = np.array([(part := stack[:, groups.rows_of(group)]) @ part.T for group in large.tolist()])
    diagonal = np.arange(len(stack))
    least = (
        1e-9 * grams[:, diagonal, diagonal].max(axis=0) + 1e-18 * stack.shape[1] * (diagonal < len(stack) - 1) + 1e-300
    )
    grams[:, diagonal, diagonal] += least
    inverses = np.linalg.inv(grams[:, :count, :count])
    unit = inverses[:, diagonal[:count], diagonal[:count]]
    told = unit * least[:count] < 1e-3
    gains[:, large] = ((inverses @ grams[:, :count, -1:])[:, :, 0] * told).T
    variances[:, large] = np.where(told, unit, np.inf).T
    roomy = groups.sizes[large] >= 2 * ROWS_PER_SLOPE * len(stack)
    bent[large] = (np.linalg.cholesky(grams)[:, -1, count:-1] ** 2).sum(axis=1) * roomy
    bends[large] = (len(stack) - count - 1) * roomy
    return gains, variances, bent, bends


def _pooled(squares: Floats, freedom: Floats) -> float:
    """The variance of the middle row's group or, where the groups are too small for that, of all together."""
    if freedom.mean() < 2 * PRIOR_ROWS:
        return float(squares.sum() / max(freedom.sum(), 1))
    variances = squares / np.maximum(freedom, 1)
    order = np.argsort(variances)
    middle = variances[order[np.searchsorted(freedom[order].cumsum(), freedom.sum() / 2)]]
    return float(middle or squares.sum() / freedom.sum())


def _evened(size: Floats, fitted: Floats, groups: Groups, floor: float) -> Floats:
    """The noise's size, less the way in which it follows the parents within groups. Their shift is no new spread."""
    size = size + floor
    if not fitted.any():
        return size
    bounded = np.arcsinh(standardise(fitted))
    trends = np.array([bounded, bounded * bounded])
    within = trends - groups.each_row(groups.means(trends))
    relative = size / groups.each_row(groups.means(size)) - 1
    slopes = np.linalg.solve(within @ within.T + 1e-6 * len(size) * np.eye(2), moments := within @ relative)
    if slopes @ moments < np.mean(relative * relative) * 2 * np.log(len(size)):
        return size
    return size / np.exp((trend := slopes @ trends) - trend.mean())
