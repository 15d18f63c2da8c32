"""What CD-NOD does with an embedded module. An embedding is (points, rank): a factor of its linear Gram matrix."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.kernels import gaussian_factor, median_distance

UNCHANGING = 1e-12  # the share of an embedding's energy below which it does not vary


def gram_factor(embedding: Floats, gram: str, tolerance: float = 1e-3, most: int = 40) -> Floats:
    """(points, rank): a factor of the centred Gram matrix, linear (Eq. 3) or Gaussian (Eq. 4)."""
    centred = embedding - embedding.mean(axis=0)
    if np.vdot(centred, centred) <= UNCHANGING * np.vdot(embedding, embedding):
        return np.zeros((len(embedding), 1))
    if gram == "linear":
        return centred
    factor = gaussian_factor(centred, median_distance(centred), tolerance, most).T
    return factor - factor.mean(axis=0)


def principal_components(factor: Floats) -> tuple[Floats, Floats]:
    """Kernel PCA of a centred factor: (rank,) falling eigenvalues, and (rank, points) components of unit variance.

    Each component's sign is the one that skews it upward.
    """
    eigenvalues, directions = np.linalg.eigh(factor.T @ factor / len(factor))
    keep = np.flatnonzero(eigenvalues > 1e-10 * eigenvalues.max())[::-1]
    components = (directions[:, keep] / np.sqrt(eigenvalues[keep])).T @ factor.T
    skews = np.vecdot(components * components, components)
    return eigenvalues[keep], components * np.where(skews < -1e-6, -1, 1)[:, None]


def change_dependence(cause: Floats, effect: Floats) -> float:
    """Eq. 7, the normalised HSIC of two centred factors. NaN where either module does not change."""
    scale = np.vdot(cause, cause) * np.vdot(effect, effect)
    return float(np.sum((cause.T @ effect) ** 2) / scale) if scale > 0 else np.nan
