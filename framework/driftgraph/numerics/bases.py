"""Explicit features: functions of a variable, and of time, to regress on. All are (features, rows)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.least_squares import cholesky, sequential_effects

# Under a standard normal, the eigenfunctions of a Gaussian kernel of width 1.2 are polynomials times this envelope
# (Rasmussen and Williams 2006, section 4.3.1).
ENVELOPE = 0.236
# The quantiles between which a curve may bend. Each pair refines those before it.
BEND_SPANS = np.array([
    (0.001, 0.5), (0.5, 0.999), (0.25, 0.5), (0.5, 0.75), (0.08, 0.25), (0.75, 0.92),
    (0.38, 0.5), (0.5, 0.62), (0.015, 0.08), (0.92, 0.985), (0.16, 0.25), (0.75, 0.84),
])  # fmt: skip
NARROWEST_BEND = 0.05  # in standard deviations
REDUNDANT = 3e-4  # the share of its variance that a feature must add to those before it


def bends(values: Floats, knots: Floats, widths: Floats) -> Floats:
    """(bends, rows). A bend's slope grows evenly from 0 at its knot to 1 a width further on.

    Their sums are quadratic splines that run on straight beyond the data. `values` has one row, or one for each bend.
    """
    beyond = values - knots[:, None]
    within = np.minimum(np.maximum(beyond, 0), widths[:, None])
    beyond -= 0.5 * within
    beyond *= within
    beyond *= (1 / widths)[:, None]
    return beyond


def kernel_features(scores: Floats, count: int) -> Floats:
    """Features that span the Gaussian kernel's leading eigenfunctions, smoothest first."""
    features = np.empty((count, *scores.shape), dtype=scores.dtype)
    features[:1] = np.exp(-ENVELOPE * scores * scores)
    for k in range(1, count):  # Hermite's recurrence keeps them far from collinear
        features[k] = (1.39 / k**0.5) * scores * features[k - 1] - (
            ((k - 1) / k) ** 0.5 * features[k - 2] if k > 1 else 0
        )
    return features


class Whitening(NamedTuple):
    """Makes features centred, uncorrelated and of unit variance, each from those before it. Redundant ones go."""

    means: Floats  # (features, 1)
    mixing: Floats  # (those kept, features)

    @classmethod
    def of(cls, features: Floats, shares: Floats | None = None, redundant: float = REDUNDANT) -> Whitening:
        """`shares` are the rows' weights, which sum to one."""
        if shares is None:
            shares = np.full(features.shape[1], 1 / features.shape[1])
        means = features @ shares
        weighted = (features - means[:, None]) * np.sqrt(shares)
        covariance = weighted @ weighted.T
        scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-20))
        correlation, kept = covariance / np.outer(scale, scale), np.arange(len(scale))
        while len(kept):
            factor = cholesky(correlation[np.ix_(kept, kept)], redundant / 100)
            adds = factor.diagonal() ** 2 > redundant
            if adds.all():
                return cls(means[:, None], sequential_effects(factor, np.diag(1 / scale)[kept]))
            kept = kept[adds]
        return cls(means[:, None], np.empty((0, len(scale))))

    def __call__(self, features: Floats) -> Floats:
        return self.mixing @ (features - self.means)


def gram_schmidt(features: Floats) -> Floats:
    """The features under their own `Whitening`."""
    return Whitening.of(features)(features).astype(features.dtype, copy=False)


def cosines(position: Floats, count: int) -> Floats:
    """The slowest cosines over positions in (0, 1), of unit variance. The constant is left out."""
    angles = np.outer(np.arange(1, count + 1, dtype=np.float32) * np.float32(np.pi), position.astype(np.float32))
    return np.float32(2**0.5) * np.cos(angles)


def steps(stamp: Ints | Floats, breaks: Sequence[int] | Floats) -> Floats:
    """For each break, one from that stamp on."""
    return (stamp >= np.array(breaks)[:, None]).astype(np.float32)


def drift_size(rows: int) -> int:
    """How many cosines smooth drift gets. More rows make a smaller residue matter."""
    return int(min(rows / 16, 0.55 * rows**0.5, 60))
