"""The kernel statistic and its null, from the products of X's and Y's features in each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.null import trace_moments

FEW_ROWS = 300
PRODUCT_SHARE = 0.75
WIDEST_PRODUCT = 256


class Sums(NamedTuple):
    """Over the rows, of the (x, y) products w and of their squares."""

    cross: Floats  # (x, y)
    # (x, y, x, y): the sum of w w'. With many categories on both sides it is taken to factorise, as (x, x) and (y, y).
    squares: tuple[Floats, ...]
    rows: int


def row_product_sums(pairs: Sequence[tuple[Floats, Floats]]) -> list[Sums]:
    """For each pair of (features, rows)."""
    sums = []
    for x, y in pairs:
        width, rows = len(x) * len(y), x.shape[1]
        if width > WIDEST_PRODUCT:
            sums.append(Sums(x @ y.T, (x @ x.T, y @ y.T), rows))
            continue
        products = (x[:, None] * y).reshape(width, rows)
        squares = products @ products.T
        # A few rows estimate this badly, and a true dependence inflates it. So it leans on its product form.
        if rows < FEW_ROWS:
            squares += PRODUCT_SHARE * (1 - rows / FEW_ROWS) * (np.kron(x @ x.T, y @ y.T / rows) - squares)
        sums.append(Sums(x @ y.T, (squares.reshape(len(x), len(y), len(x), len(y)),), rows))
    return sums


def leading(sums: Sums, widths: tuple[int | None, int | None]) -> Sums:
    """Of so many first features of each side. None is all."""
    x, y = map(slice, widths)
    if len(sums.squares) > 1:
        return Sums(sums.cross[x, y], (sums.squares[0][x, x], sums.squares[1][y, y]), sums.rows)
    return Sums(sums.cross[x, y], (sums.squares[0][x, y, x, y],), sums.rows) if sums.cross.size else sums


def added(folds: Sequence[Sums]) -> Sums:
    """A fold in which a rare value never occurs lacks the last features."""
    if len(folds) < 2:
        return folds[0] if folds else Sums(np.empty((0, 0)), (np.empty(0),), 0)

    def total(arrays: Sequence[Floats]) -> Floats:
        result = np.zeros(np.max([array.shape for array in arrays], axis=0))
        for array in arrays:
            result[tuple(map(slice, array.shape))] += array
        return result

    alike = [fold for fold in folds if len(fold.squares) == max(len(each.squares) for each in folds)]
    squares = tuple(map(total, zip(*(fold.squares for fold in alike), strict=True)))
    return Sums(total([fold.cross for fold in alike]), squares, sum(fold.rows for fold in alike))


def norms_and_moments(sums: Sequence[Sums]) -> Floats:
    """(4, pairs): |sum of w|^2, and the moments of the covariance of w."""
    found, by_width = np.zeros((4, len(sums))), defaultdict(list)
    for index, (cross, squares, rows) in enumerate(sums):
        if len(squares) > 1:
            found[:, index] = (
                np.sum(cross.astype(float) ** 2),
                *(trace_moments(squares[0]) * trace_moments(squares[1] / rows)),
            )
        elif cross.size:
            by_width[cross.size].append(index)
    for width, members in by_width.items():
        found[0, members] = np.sum(np.array([sums[k].cross.ravel() for k in members], dtype=float) ** 2, axis=1)
        found[1:, members] = trace_moments(np.array([sums[k].squares[0].reshape(width, width) for k in members]))
    return found
