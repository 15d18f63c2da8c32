"""A mechanism's level, gains, spread and shape in each group of rows, with their errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.scores import Scores
from driftgraph.models.mechanism.uncertainty import persistence
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.groups import Groups

PRIOR_ROWS = 6  # the weight of the common spread in each group's, at least
MANY_GROUPS = 50
ROWS_PER_SLOPE = 4
ROWS_FOR_A_SHAPE = 40
STILL = 1e-6  # of the residual's size: noise below this is rounding


class Estimates(NamedTuple):
    """One number for each group."""

    values: Floats
    variances: Floats  # infinite where the group cannot tell
    freedom: Floats


class GroupFits:
    """In each group, a regression of the residual on the terms."""

    def __init__(self, scores: Scores, residual: Floats, groups: Groups, in_time: bool) -> None:
        self._scores, self._groups, self._in_time = scores, groups, in_time
        self.mean_terms, count = groups.means(scores.terms), len(scores.terms)
        self._terms = scores.terms - groups.fitted(scores.terms)
        noise = residual - groups.fitted(residual)
        self._inverses, told = _inverse_grams(self._terms, groups)
        gains, self._noise = self._regressed(noise)
        self._spare = np.maximum(groups.sizes - 1 - (groups.trend is not None) * (groups.sizes > 3) - told.sum(0), 0)
        squares = groups.sums(self._noise**2)
        self._floor = STILL**2 * float(residual @ residual) / len(residual) + 1e-300
        # A constant may leave a residual, where the mechanism of the other rows is curved.
        moves = groups.sums((scores.target - groups.each_row(groups.means(scores.target))) ** 2)
        self.is_still = np.minimum(squares, moves) <= self._floor * groups.sizes
        common = max(_middle_variance(squares, self._spare), self._floor)
        prior = _prior_rows(squares, self._spare)
        self.deviation = common**0.5
        self._variances = (squares + prior * common) / (self._spare + prior)
        self._scaled = self._noise / groups.each_row(np.sqrt(self._variances))
        products = np.concatenate([self._scaled[None], self._terms * self._scaled])
        lasting = self._persistence(products)
        # Noise that grows with a parent makes that parent's slope less sure.
        squared = np.vecdot(products, products)
        uneven = squared[1:] * len(noise) / (np.vecdot(self._terms, self._terms) * squared[0] + 1e-300)
        self._inflation, self._freedom = lasting[1:] * np.maximum(uneven, 1), self._spare / lasting[0] + prior
        self.level = Estimates(groups.means(residual), self._variances / groups.sizes * lasting[0], self._freedom)
        errors = self._inverses[:, range(count), range(count)].T * self._variances * self._inflation[:, None]
        self.gains = [
            Estimates(*each, self._freedom) for each in zip(gains, np.where(told, errors, np.inf), strict=True)
        ]

    def spread(self) -> Estimates:
        """The logarithm of the noise's standard deviation, from its mean size, which outliers sway less."""
        groups, spare, prior = self._groups, np.maximum(self._spare, 1), 5 * PRIOR_ROWS
        fitted = self._scores.slopes @ self._scores.terms
        size, unsure = _evened(np.abs(self._noise) + self._floor**0.5, fitted, groups)
        mean_size = groups.means(size)
        relative = size / groups.each_row(mean_size) - 1
        scatter = max(float(relative @ relative) / spare.sum(), 0.1)
        scatters = np.maximum((groups.sums(relative * relative) + prior * scatter) / (spare + prior), scatter)
        variances = (scatters / spare + scatter * unsure) * self._persistence(relative[None])
        moving = self._scaled[np.abs(self._scaled) > STILL]
        per_size = float(moving @ moving * len(moving)) ** 0.5 / float(np.abs(moving).sum()) if len(moving) else 1.0
        values = np.log(per_size * mean_size * np.sqrt(groups.sizes / spare))
        return Estimates(values, np.where(spare >= ROWS_PER_SLOPE, variances, np.inf), self._freedom)

    def bend(self, gain: int) -> tuple[Estimates, float]:
        """The weight of a parabola in this parent beyond the terms, and the root mean square of one unit of it."""
        groups = self._groups
        curve = np.arcsinh(self._scores.features[self._scores.places[gain]]) ** 2
        curve = self._regressed(curve - groups.fitted(curve))[1]
        squares = groups.sums(curve * curve) + 1e-100
        products = curve * self._scaled
        inflation = max(float(products @ products) / squares.sum(), self._inflation[gain])
        variances = np.where(groups.sizes >= ROWS_FOR_A_SHAPE, self._variances * inflation / squares, np.inf)
        estimates = Estimates(groups.sums(curve * self._noise) / squares, variances, self._freedom)
        return estimates, (squares.sum() / len(curve)) ** 0.5

    def noise_forms(self) -> list[Estimates]:
        """The noise's peak and its lean, each about how far its quantiles move, in standard deviations."""
        groups = self._groups
        noise = self._scaled / groups.each_row(groups.means(np.abs(self._scaled)) + 1e-100)
        bell = np.exp(-noise * noise)
        forms, slopes = np.array([bell, bell * noise]), np.array([-2 * bell * noise, bell * (1 - 2 * noise * noise)])
        # Less what the errors of each group's level and spread do to them.
        forms -= np.outer(slopes.mean(axis=1), noise) + np.outer(slopes @ noise / len(noise), np.abs(noise))
        forms = standardise(forms) / 2
        means = groups.means(forms)
        within = forms - groups.each_row(means)
        scatter = np.maximum(groups.means(within * within), 1 / 4) * self._persistence(within)[:, None]
        variances = np.where(groups.sizes >= ROWS_FOR_A_SHAPE, scatter / groups.sizes, np.inf)
        return [Estimates(*each, self._freedom) for each in zip(means, variances, strict=True)]

    def _persistence(self, series: Floats) -> Floats:
        return persistence(series) if self._in_time else np.ones(len(series))

    def _regressed(self, values: Floats) -> tuple[Floats, Floats]:
        """The (terms, groups) slopes of some values on the terms, and what these leave."""
        slopes = np.vecdot(self._inverses, self._groups.sums(self._terms * values).T[:, None]).T
        return slopes, values - (self._groups.each_row(slopes) * self._terms).sum(axis=0)


def _inverse_grams(terms: Floats, groups: Groups) -> tuple[Floats, np.ndarray]:
    """(groups, terms, terms), and which (terms, groups) have a slope. A term may be constant in a group."""
    count = len(terms)
    inverses, told = np.zeros((len(groups), count, count)), np.zeros((count, len(groups)), dtype=bool)
    large = groups.sizes >= ROWS_PER_SLOPE * (count + 2)
    if count and large.any():
        grams = np.array([groups.sums(terms * term) for term in terms]).T[large]
        most = grams.diagonal(axis1=1, axis2=2).max(axis=0)
        found = np.linalg.inv(grams + np.diag(1e-9 * most + 1e-100))
        unit = found.diagonal(axis1=1, axis2=2)
        varies = (unit * most < 1e6) & (unit < 1e12 / terms.shape[1])
        inverses[large], told[:, large] = found * varies[:, :, None], varies.T
    return inverses, told


def _middle_variance(squares: Floats, freedom: Floats) -> float:
    """The variance of the middle row's group, so that a few loud ones do not set it. Small groups are pooled."""
    pooled = float(squares.sum() / max(freedom.sum(), 1))
    if freedom.mean() < 2 * PRIOR_ROWS:
        return pooled
    variances = squares / np.maximum(freedom, 1)
    order = np.argsort(variances)
    return float(variances[order[np.searchsorted(freedom[order].cumsum(), freedom.sum() / 2)]]) or pooled


def _prior_rows(squares: Floats, freedom: Floats) -> float:
    """The more alike many groups' spreads are, the more each can lean on the others (Smyth 2004)."""
    from scipy.special import digamma, polygamma

    if (told := (freedom > 1) & (squares > 0)).sum() < max(MANY_GROUPS, 0.9 * (freedom > 1).sum()):
        return PRIOR_ROWS
    halves, places = np.unique(freedom[told] / 2, return_inverse=True)
    logs, by_chance = np.log(squares[told]) - digamma(halves)[places], float(polygamma(1, halves)[places].mean())
    excess = max(float(logs.var()) - by_chance, 0) + 2 * by_chance / len(logs) ** 0.5
    return float(np.clip(2 / excess, PRIOR_ROWS, 10 * PRIOR_ROWS))


def _evened(size: Floats, fitted: Floats, groups: Groups) -> tuple[Floats, Floats | float]:
    """The noise's size, less the way in which it follows the parents within groups: their shift is no new spread.

    Also gives each group's variance from that correction, under unit noise.
    """
    if not fitted.any():
        return size, 0.0
    bounded = np.arcsinh(standardise(fitted))
    means = groups.means(trends := np.array([bounded, bounded * bounded]))
    within, relative = trends - groups.each_row(means), size / groups.each_row(groups.means(size)) - 1
    inverse = np.linalg.inv(within @ within.T + 1e-6 * len(size) * np.eye(2))
    slopes = inverse @ (moments := within @ relative)
    away = means - np.median(means, axis=1, keepdims=True)
    unsure = (inverse @ away * away).sum(axis=0)
    if slopes @ moments < np.mean(relative * relative) * np.log(len(size)):
        return size, unsure
    return size / np.exp((trend := slopes @ trends) - trend.mean()), unsure
