"""Explicit features: functions of a variable, and of time, to regress on. All are (features, rows)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, standardise

# Under a standard normal, the eigenfunctions of a Gaussian kernel of width 1.2 are polynomials times this envelope
# (Rasmussen and Williams 2006, section 4.3.1).
ENVELOPE = 0.236
SKEWED = 2.0


def kernel_features(scores: Floats, count: int) -> Floats:
    """Features that span the Gaussian kernel's leading eigenfunctions, smoothest first."""
    features = np.empty((count, *scores.shape), dtype=scores.dtype)
    features[:1] = np.exp(-ENVELOPE * scores * scores)
    for k in range(1, count):  # Hermite's recurrence keeps them far from collinear
        features[k] = (1.39 / k**0.5) * scores * features[k - 1] - (
            ((k - 1) / k) ** 0.5 * features[k - 2] if k > 1 else 0
        )
    return features


def unskewed(values: Floats) -> tuple[Floats, float] | None:
    """Standardised, skewed values on the shifted log scale that makes them likeliest Gaussian (Box and Cox 1964).

    Also gives the mean log slope of the map. None if they are not skewed.
    """
    if abs(skew := float(np.mean(values * values * values))) < SKEWED:
        return None
    values = values * np.sign(skew)
    values -= values.min()
    logs = np.log(values + np.maximum(np.quantile(values, [0.003, 0.03, 0.2, 0.6]), 1e-9)[:, None])
    slopes = -logs.mean(axis=1) - np.log(logs.std(axis=1))
    return np.sign(skew) * standardise(logs[slopes.argmax()]), float(slopes.max())


def in_order(features: Floats, tolerance: float = 1e-4) -> Floats:
    """Centred, uncorrelated and of unit variance, each made from those before it. Redundant ones are dropped."""
    centred = features - features.mean(axis=1, keepdims=True)
    # In double precision, a piece at a time: a long table has no room for a second, wider copy.
    pieces = (piece.astype(float, copy=False) for piece in np.array_split(centred, centred.size // 2**18 + 1, axis=1))
    covariance = np.sum([piece @ piece.T for piece in pieces], axis=0) / features.shape[1]
    scale = np.sqrt(np.maximum(np.diag(covariance), 1e-20))
    factor = np.linalg.cholesky(covariance / np.outer(scale, scale) + tolerance / 10 * np.eye(len(scale)))
    if not (keep := np.diag(factor) ** 2 > tolerance * 3).all():
        return in_order(features[keep], tolerance) if keep.any() else features[:0]
    return (np.linalg.inv(factor) / scale).astype(features.dtype) @ centred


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
