"""A mechanism's level, gains and spread in each group of rows, with their errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.uncertainty import persistence
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.groups import Groups
from driftgraph.stages.changes.remainder import Remainder

PRIOR_ROWS = 6  # the weight of the common spread in each group's, at least
MANY_GROUPS = 50
ROWS_PER_SLOPE = 4


class Estimates(NamedTuple):
    """One number for each group."""

    values: Floats
    variances: Floats  # infinite where the group cannot tell
    freedom: Floats


class Aspects:
    """In each group, a regression of the residual on the terms."""

    def __init__(self, remainder: Remainder, residual: Floats, groups: Groups, in_time: bool) -> None:
        self.groups, self._in_time, self._fitted, count = groups, in_time, remainder.fitted, len(remainder.terms)
        stack = np.concatenate([remainder.terms, remainder.bends, residual[None]])
        means = groups.means(stack)
        self.mean_terms = means[:count]
        for row in stack if stack.size > 2**19 else [stack]:
            row -= groups.fitted(row)
        terms, self._noise = stack[:count], stack[-1]
        self.large = np.flatnonzero(groups.sizes >= ROWS_PER_SLOPE * (count + 2) if count else [])
        self.grams = _grams(stack, groups, self.large.tolist())
        gains, unit_variances = self._slopes(count)
        self._noise -= (groups.each_row(gains) * terms).sum(axis=0)
        fitted = 1 + (groups.trend is not None) * (groups.sizes > 3) + np.isfinite(unit_variances).sum(axis=0)
        self._spare, squares = np.maximum(groups.sizes - fitted, 0), groups.sums(self._noise**2)
        self._floor = 1e-12 * float(residual @ residual) / len(residual) + 1e-300
        self.usual_variance = max(_pooled(squares, self._spare), self._floor)
        prior = _prior_rows(squares, self._spare)
        variances = np.maximum((squares + prior * self.usual_variance) / (self._spare + prior), self._floor)
        self.variances, self.scaled = variances, self._noise / groups.each_row(np.sqrt(variances))
        scores = np.concatenate([self.scaled[None], terms * self.scaled])
        lasting = self.persistence(scores)
        # Noise that grows with a parent makes that parent's slope less sure.
        uneven = np.vecdot(scores[1:], scores[1:]) / (np.vecdot(terms, terms) * np.mean(self.scaled**2) + 1e-300)
        self.inflation, self.freedom = lasting[1:] * np.maximum(uneven, 1), self._spare / lasting[0] + prior
        self.level = Estimates(means[-1], variances / groups.sizes * lasting[0], self.freedom)
        self.gains = [
            Estimates(gain, unit * variances * inflation, self.freedom)
            for gain, unit, inflation in zip(gains, unit_variances, self.inflation, strict=True)
        ]

    def persistence(self, series: Floats) -> Floats:
        return persistence(series) if self._in_time else np.ones(len(series))

    def spread(self) -> Estimates:
        """The logarithm of the noise's standard deviation, from its mean size, which outliers sway less."""
        groups, spare, prior = self.groups, np.maximum(self._spare, 1), 5 * PRIOR_ROWS
        size, unsure = _evened(np.abs(self._noise) + self._floor**0.5, self._fitted, groups)
        mean_size = groups.means(size)
        relative = size / groups.each_row(mean_size) - 1
        scatter = max(float(relative @ relative) / spare.sum(), 0.1)
        scatters = np.maximum((groups.sums(relative * relative) + prior * scatter) / (spare + prior), scatter)
        variances = (scatters / spare + scatter * unsure) * self.persistence(relative[None])
        per_size = float(np.mean(self.scaled**2)) ** 0.5 / (float(np.abs(self.scaled).mean()) or 1) or 1
        values = np.log(per_size * mean_size * np.sqrt(groups.sizes / spare))
        return Estimates(values, np.where(spare >= ROWS_PER_SLOPE, variances, np.inf), self.freedom)

    def _slopes(self, count: int) -> tuple[Floats, Floats]:
        """(terms, groups), and their variances under unit noise. A term may be constant in a group."""
        gains, variances = np.zeros((count, len(self.groups))), np.full((count, len(self.groups)), np.inf)
        if len(self.large):
            inverses = np.linalg.inv(self.grams[:, :count, :count])
            unit = inverses.diagonal(axis1=1, axis2=2)
            told = unit * self.grams.diagonal(axis1=1, axis2=2)[:, :count].max(axis=0) < 1e6
            told &= unit < 1e12 / len(self._fitted)
            gains[:, self.large] = ((inverses @ self.grams[:, :count, -1:])[:, :, 0] * told).T
            variances[:, self.large] = np.where(told, unit, np.inf).T
        return gains, variances


def _grams(stack: Floats, groups: Groups, chosen: list[int]) -> Floats:
    """(chosen, features, features), made invertible."""
    size = len(stack)
    grams = np.array([(part := stack[:, groups.rows_of(group)]) @ part.T for group in chosen]).reshape(-1, size, size)
    diagonal = np.arange(size)
    grams[:, diagonal, diagonal] += 1e-9 * grams[:, diagonal, diagonal].max(axis=0, initial=0) + 1e-100
    return grams


def _pooled(squares: Floats, freedom: Floats) -> float:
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
