"""Gaussian kernels, dense and as low-rank factors."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats


def squared_distances(points: Floats, others: Floats) -> Floats:
    """(n, d) and (m, d) -> (n, m)."""
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths - 2 * points @ others.T, 0)


def gaussian_kernel(points: Floats, others: Floats, width: float) -> Floats:
    return np.exp(squared_distances(points, others) / (-2 * width**2))


def median_distance(points: Floats, most: int = 200) -> float:
    """The root of the median positive squared distance, among evenly spread points. 1 if they all coincide."""
    sample = points[:: -(-len(points) // most)]
    sample = sample - sample.mean(axis=0)
    squares = squared_distances(sample, sample)
    positive = squares[squares > 1e-10 * squares.max(initial=0)]
    return float(np.sqrt(np.partition(positive, len(positive) // 2)[len(positive) // 2])) if len(positive) else 1.0


def gaussian_factor(points: Floats, width: float, tolerance: float, most: int) -> Floats:
    """(rank, n) with factor' factor close to the Gaussian kernel of (n, d) points, strongest direction first.

    Pivoted Cholesky, until the mean error on the diagonal is below `tolerance` or the rank is `most`.
    """
    count = len(points)
    scaled = np.ascontiguousarray(((points - points.mean(axis=0)) / width).T)
    halves = np.einsum("ij,ij->j", scaled, scaled) / 2
    factor, left = np.empty((min(most, count), count)), np.ones(count)
    rank, pivot = 0, int(halves.argmin())
    while rank < len(factor) and left.sum() > tolerance * count:
        column = np.exp(scaled[:, pivot] @ scaled - halves - halves[pivot]) - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = column = column / np.sqrt(left[pivot])
        left -= column * column
        rank, pivot = rank + 1, int(left.argmax())
    return strongest_first(factor[:rank])


def strongest_first(factor: Floats) -> Floats:
    """A (rank, n) factor of the same Gram matrix, with orthogonal rows of falling energy."""
    return np.linalg.eigh(factor @ factor.T)[1][:, ::-1].T @ factor
