"""Intervals that hold under uneven noise, memory and clustered units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.data import Context
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups

FEWEST_CLUSTERS = 8
FEWEST_STRETCHES = 12


def t_quantile(freedom: Floats | float, share: float = 0.975) -> Floats:
    from scipy.special import stdtrit

    return stdtrit(freedom, share)


def two_sided(z: Floats | float, freedom: Floats | float) -> Floats:
    """The p-value under Student's t."""
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(z))


class Covariances(NamedTuple):
    """Of the same coefficients under each of several accounts of the noise. The widest interval counts."""

    matrices: Floats  # (accounts, features, features), the plain one first
    quantiles: Floats  # (accounts,), of Student's t

    def variances(self, contrasts: Floats) -> Floats:
        """(..., features) -> (..., accounts)."""
        return np.maximum(np.stack([np.vecdot(contrasts @ matrix, contrasts) for matrix in self.matrices], axis=-1), 0)

    def draws(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, features) errors of the coefficients, under the account that has the largest."""
        matrix = max(self.matrices, key=np.trace)
        variances, directions = np.linalg.eigh(matrix)
        return rng.normal(size=(count, len(matrix))) * np.sqrt(variances.clip(0)) @ directions.T

    def half_widths(self, contrasts: Floats) -> Floats:
        return (np.sqrt(self.variances(contrasts)) * self.quantiles).max(axis=-1)


def covariances(
    bread: Floats, gram: Floats, scores: Floats, noise: float, freedom: int, clusters: Sequence[Groups]
) -> Covariances:
    """The plain covariance, White's sandwich, and a sandwich for each clustering. `scores` are (features, rows)."""
    meats, freedoms = [noise**2 * gram, scores @ scores.T * (scores.shape[1] / freedom)], [freedom, freedom]
    for groups in clusters:
        sums = groups.sums(scores)
        sums -= sums.sum(axis=1, keepdims=True) * (groups.sizes / scores.shape[1])
        meats.append(sums @ sums.T * (len(groups) / (len(groups) - 1)))
        freedoms.append(len(groups) - 1)
    return Covariances(bread @ np.array(meats) @ bread.T, t_quantile(np.array(freedoms, dtype=float)))


def clusterings(context: Context | None, rows: Ints | slice) -> list[Groups]:
    """The ways in which rows may depend on each other: within a stretch of time, and within a domain."""
    if context is None:
        return []
    stamps = len(context.stamps)
    stretches = min(max(round(0.5 * stamps**0.5), FEWEST_STRETCHES), stamps)
    keys = [context.stamp[rows] * stretches // stamps] * context.has_time + [context.domain[rows]] * context.has_domains
    return [groups for groups in map(Groups, keys) if len(groups) >= FEWEST_CLUSTERS]


def persistence(series: Floats, block: int = 4) -> Floats:
    """For centred (series, rows) in time order: how many times the variance of a long mean exceeds independent rows'.

    Short memory shows within blocks of rows. Between blocks it is taken to fade geometrically.
    """
    blocks = series[:, : series.shape[1] // block * block].reshape(len(series), -1, block) @ np.ones(block)
    squares = np.vecdot(blocks, blocks) + 1e-300
    carried = (np.vecdot(blocks[:, 1:], blocks[:, :-1]) / squares).clip(0, 0.9)
    return np.maximum(squares / (np.vecdot(series, series) + 1e-300) * (1 + carried) / (1 - carried), 1)
