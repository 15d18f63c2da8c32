"""The likelihood of a variable with ties: each value stands for an interval of a Gaussian quantity behind it.

That is probit regression for a flag, ordered probit for levels and counts, and Tobit regression for a clipped or
zero-inflated amount. The ends of the intervals are those at which the model gives each value its share of the rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, normal_quantiles, standardise
from driftgraph_plugins.likelihood.block_regression import Block, Design

MOST_STEPS = 6
CONVERGED = 1.0  # nats
STRAY = 1e-3  # the share of the rows that may ignore the parents, so that no single row costs much
FAR = 40.0  # stands for the open end of the first and last interval


class Fit(NamedTuple):
    log_evidence: float  # in nats, up to a constant of the variable
    noise: Floats
    cost: float = 0.0  # the nats that the coefficients took: how intricate the mechanism had to be
    change: float = 0.0  # the nats that it owes to the context
    shape: float = 0.0  # and to noise that is not Gaussian, or to another scale


class Levels(NamedTuple):
    code: Ints  # each row's rank among the distinct values
    shares: Floats  # of the rows, for each distinct value

    @classmethod
    def of(cls, values: Floats) -> Levels:
        _, code, counts = np.unique(values, return_inverse=True, return_counts=True)
        return cls(code, counts / len(values))


class Latent(NamedTuple):
    """The model at one set of means. The noise of the Gaussian quantity has variance 1."""

    log_likelihood: float  # less that of the shares alone
    noise: Floats  # each row's expected noise, which is also the log likelihood's slope in its mean
    weight: Floats  # and its curvature


def fit_censored(levels: Levels, design: Design, of_parents: list[int], gains: list[Block]) -> Fit:
    """By Newton's steps. `design` holds the constant, groups of the sizes `of_parents`, and then the offsets."""
    mean, parents = np.zeros(len(levels.code)), slice(1, 1 + sum(of_parents))
    latent = best = _latent(levels, mean)
    fit = Fit(0.0, latent.noise)
    for step in range(MOST_STEPS if len(design.features) > 1 and len(levels.shares) > 1 else 0):
        root = np.sqrt(latent.weight).astype(np.float32)
        working = mean + latent.noise / latent.weight
        weights, cost, worth = design.weighted(root).posterior((working * root).astype(np.float32))
        mean = (weights @ design.features).astype(float)
        left = latent.weight * (working - mean)
        mean /= np.clip(left @ left / latent.weight.sum(), 1e-4, 1.5) ** 0.5
        latent = _latent(levels, mean)
        if (gain := latent.log_likelihood - cost - fit.log_evidence) > 0:
            best, fit = latent, Fit(fit.log_evidence + gain, latent.noise, cost, sum(worth[1 + len(of_parents) :]))
        if step == 0 and of_parents and gains:
            signal = standardise(weights[parents] @ design.features[parents])
            design = design.extended([(features * signal, sizes) for features, sizes in gains])
        elif gain < CONVERGED:
            break
    spread = _changing_spread(best, gains)
    return Fit(fit.log_evidence + spread, standardise(fit.noise), fit.cost, fit.change + spread)


def _latent(levels: Levels, mean: Floats) -> Latent:
    from scipy.special import ndtr

    cuts = _cuts(levels.shares, mean)
    ends = np.array([cuts[levels.code], cuts[levels.code + 1]]) - mean
    shares, density = levels.shares[levels.code], np.exp(-0.5 * np.minimum(ends * ends, 200)) / (2 * np.pi) ** 0.5
    chance = (1 - STRAY) * np.diff(ndtr(ends), axis=0)[0] + STRAY * shares
    noise = (density[0] - density[1]) / chance
    weight = noise * noise + (ends[1] * density[1] - ends[0] * density[0]) / chance
    # Stray rows bend the likelihood the wrong way. They get the weight that keeps their step small.
    return Latent(float(np.log(chance / shares).sum()), noise, np.clip(weight, 1e-3 + np.abs(noise) / 5, 1))


def _cuts(shares: Floats, mean: Floats) -> Floats:
    """The ends of the intervals: quantiles of the means plus the noise."""
    from scipy.special import ndtr, ndtri

    typical = np.sort(mean)[((np.arange(96) + 0.5) / 96 * len(mean)).astype(int)]
    grid = np.sort([*(typical[0] - np.arange(1, 5)), *typical[::4], *(typical[-1] + np.arange(5))])
    grid = np.union1d(grid, typical[48] + normal_quantiles(8) * (1 + typical.std()))
    scores = ndtri(ndtr(grid[:, None] - typical).mean(axis=1))
    return np.concatenate(
        [[mean.min() - FAR], np.interp(ndtri(shares[:-1].cumsum()), scores, grid), [mean.max() + FAR]]
    )


def _changing_spread(latent: Latent, gains: list[Block]) -> float:
    """The nats that a spread which varies with the context would add, to second order."""
    if not gains:
        return 0.0
    slope = standardise(np.clip(latent.noise * latent.noise - latent.weight, -1, 6)).astype(np.float32)
    return sum(Design.constant(len(slope)).extended(gains).posterior(slope).worth)
