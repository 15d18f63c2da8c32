"""The likelihood of a variable with ties: each value stands for an interval of a Gaussian quantity behind it.

That is probit regression for a flag, ordered probit for levels and counts, and Tobit regression for a clipped or
zero-inflated amount. The ends of the intervals are those at which the model gives each value its share of the rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import Bools, Floats, Ints, standardise
from driftgraph_plugins.likelihood.block_regression import Block, Design, Fit, Regressors

MOST_CATEGORIES = 5  # that are fitted; the rarer ones count as one
MOST_STEPS = 6
CONVERGED = 1.0  # nats
NEARLY_LINEAR = 0.01  # nats a row. After a first step that gains less, a second finds next to nothing
STRAY = 1e-3  # the share of the rows that may ignore the parents, so that no single row costs much
FAR = 40.0  # stands for the open end of the first and last interval
BINS = (1 - np.cos(np.linspace(0, np.pi, 29))) / 2  # shares of the rows, finer in the tails. Each bin has one mean
TAILS = np.array([0.7, 2, 4.5])  # how far past the outermost means the distribution function is evaluated


class Latent(NamedTuple):
    """The model at one set of means. The noise of the Gaussian quantity has variance 1."""

    log_likelihood: float  # less that of the shares alone
    noise: Floats  # each row's expected noise, which is also the log likelihood's slope in its mean
    weight: Floats  # and its curvature


class Choice(NamedTuple):
    """One ordered outcome."""

    rows: Bools | None  # on which it is made, if not all
    code: Ints  # each row's rank among the distinct values
    shares: Floats  # of the rows, for each distinct value
    start: Latent  # without any regressor

    @classmethod
    def of(cls, values: Floats, rows: Bools | None = None) -> Choice:
        _, code, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares = counts / len(values)
        return cls(rows, code, shares, _latent(code, shares, np.zeros(len(values))))


@memoized
def choices(models: Models, variable: int) -> list[Choice]:
    """An ordered variable is one choice. Categories are asked for in turn, each on the rows still open."""
    node, present = models.table.nodes[variable], ~np.isnan(models.table.values[variable])
    if node.kind != "categorical":
        return [Choice.of(models.table.values[variable, present])]
    members = models.indicators(variable)[:MOST_CATEGORIES, present]
    left = [members[:k].sum(axis=0) == 0 for k in range(max(min(len(members), len(node.labels) - 1), 1))]
    return [Choice.of(members[k, rows], rows if k else None) for k, rows in enumerate(left) if rows.any()]


def fit_choices(chain: list[Choice], regressors: Regressors) -> Fit:
    evidence, noises, costs, changes = zip(*(_fit(choice, regressors) for choice in chain), strict=True)
    return Fit(sum(evidence), noises[0], sum(costs), sum(changes))


def _fit(choice: Choice, regressors: Regressors) -> Fit:
    """By Newton's steps."""
    design, of_parents, _, gains, _ = regressors
    if choice.rows is not None:
        design, gains = design.on(choice.rows), [(features[:, choice.rows], sizes) for features, sizes in gains]
    mean, parents = np.zeros(len(choice.code)), slice(1, 1 + sum(of_parents))
    latent = best = choice.start
    fit = Fit(0.0, latent.noise)
    for step in range(MOST_STEPS if len(design.features) > 1 and len(choice.shares) > 1 else 0):
        root = np.sqrt(latent.weight).astype(np.float32)
        working = mean + latent.noise / latent.weight
        weights, cost, worth, _ = design.weighted(root).posterior((working * root).astype(np.float32))
        mean = (weights @ design.features).astype(float)
        left = latent.weight * (working - mean)
        mean /= np.clip(left @ left / latent.weight.sum(), 1e-4, 1.5) ** 0.5
        latent = _latent(choice.code, choice.shares, mean)
        gain = latent.log_likelihood - cost - fit.log_evidence
        if gain > 0:
            best, fit = latent, Fit(fit.log_evidence + gain, latent.noise, cost, sum(worth[1 + len(of_parents) :]))
        if step == 0 and of_parents and gains:
            signal = standardise(weights[parents] @ design.features[parents])
            design = design.extended([(features * signal, sizes) for features, sizes in gains])
        elif gain < CONVERGED or (step == 0 and gain < NEARLY_LINEAR * len(mean)):
            break
    spread = _changing_spread(best, gains)
    return Fit(fit.log_evidence + spread, standardise(fit.noise), fit.cost, fit.change + spread)


def _latent(code: Ints, shares: Floats, mean: Floats) -> Latent:
    from scipy.special import ndtr

    cuts = _cuts(shares, mean)
    low, high, own = cuts[code] - mean, cuts[1:][code] - mean, shares[code]
    # An interval with one open end is a tail, which takes one evaluation of the distribution function instead of two.
    inside = ndtr(np.where(code, -low, high)) if len(shares) == 2 else ndtr(high) - ndtr(low)
    chance = ((1 - STRAY) * inside + STRAY * own).astype(np.float32)
    ends = np.array([low, high], dtype=np.float32 if len(shares) < len(code) ** 0.5 else float)  # or they may be close
    density = np.exp(-0.5 * np.minimum(ends * ends, 100)) / (2 * np.pi) ** 0.5
    noise = (density[0] - density[1]) / chance
    weight = noise * noise + (ends[1] * density[1] - ends[0] * density[0]) / chance
    log_likelihood = float(np.log(chance / own.astype(np.float32)).sum(dtype=float))
    # Stray rows bend the likelihood the wrong way. They get the weight that keeps their step small.
    return Latent(log_likelihood, noise, np.minimum(np.maximum(weight, 1e-3 + np.abs(noise) / 5), 1))


def _cuts(shares: Floats, mean: Floats) -> Floats:
    """The ends of the intervals: quantiles of the means plus the noise."""
    from scipy.special import ndtr, ndtri

    ordered = np.sort(mean)
    bounds = (BINS * len(mean)).astype(int)
    sizes = bounds[1:] - bounds[:-1]
    typical = np.add.reduceat(ordered, bounds[:-1]) / np.maximum(sizes, 1)
    low, high = typical[0], typical[-1]
    grid = np.concatenate([low - TAILS, typical[1::3], np.linspace(low, high, 8), high + TAILS])
    grid.sort()
    scores = ndtri(ndtr(grid[:, None] - typical) @ (sizes / len(mean)))
    inner = np.interp(ndtri(shares[:-1].cumsum()), scores, grid)
    return np.concatenate([[ordered[0] - FAR], inner, [ordered[-1] + FAR]])


def _changing_spread(latent: Latent, gains: list[Block]) -> float:
    """The nats that a spread which varies with the context would add, to second order."""
    if not gains:
        return 0.0
    slope = standardise(np.clip(latent.noise * latent.noise - latent.weight, -1, 6)).astype(np.float32)
    return sum(Design.constant(len(slope)).extended(gains).posterior(slope).worth)
