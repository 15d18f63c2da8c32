"""The covariance of Gaussian columns with missing cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints

MOST_ROUNDS = 50
SETTLED = 0.01  # standard errors
NUMBERS_AT_ONCE = 2**21


def likeliest_covariance(values: Floats, beyond: Callable[[Floats], Floats]) -> Floats:
    """Of standardised (columns, rows) values `beyond` some regression, by EM (Dempster and others 1977)."""
    (size, rows), missing = values.shape, np.isnan(values)
    filled, groups = np.where(missing, 0, values), list(_alike(missing))
    unseen, covariance = np.diag(missing.sum(axis=1, dtype=float)), np.zeros((size, size))
    for _ in range(MOST_ROUNDS):
        left = beyond(filled)
        before, covariance = covariance, (left @ left.T + unseen) / rows
        if not groups or np.abs(covariance - before).max() < SETTLED / rows**0.5:
            break
        precision, unseen = np.linalg.inv(covariance + 1e-8 * np.eye(size)), np.zeros((size, size))
        for own, patterns, pattern in groups:
            cells, block = (patterns[pattern], own[:, None]), (patterns[:, :, None], patterns[:, None, :])
            spreads = np.linalg.inv(precision[block])
            pull = np.take_along_axis(left[:, own].T @ precision, cells[0], axis=1)
            filled[cells] -= np.einsum("rij,rj->ri", spreads[pattern], pull)
            np.add.at(unseen, block, spreads * np.bincount(pattern)[:, None, None])
    return covariance


def _alike(missing: Bools) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Rows that lack equally many cells, the distinct sets of columns that they lack, and each row's set."""
    counts = missing.sum(axis=0)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        for own in np.array_split(rows, min(len(rows), 1 + len(rows) * count**2 // NUMBERS_AT_ONCE)):
            lacking = missing[:, own].T.nonzero()[1].reshape(-1, count)
            patterns, pattern = np.unique(lacking, axis=0, return_inverse=True)
            yield own, patterns, pattern.ravel()  # numpy 2.0.0 gives it a second axis
