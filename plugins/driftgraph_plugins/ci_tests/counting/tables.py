"""Tables of X by Y within the strata of Z, and the statistics of conditional independence that they give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import is_dense, joint_codes, owners

FEWEST_FOR_U = 4  # U is a mean over the sets of four rows in a stratum
ROWS_A_FREEDOM = 5  # with fewer, a test misses all but the strongest dependence


@dataclass(frozen=True, eq=False)
class Counts:
    """The occupied cells of several tables. A cell has a row and a column, these a stratum, and that a table.

    Every statistic is a sum over the occupied cells and the margins, and has one entry for each table.
    """

    observed: np.ndarray  # (cells,): counts, or counts with an adjustment that keeps the margins
    row: Ints  # (cells,)
    column: Ints  # (cells,)
    row_stratum: Ints  # (rows,)
    column_stratum: Ints  # (columns,)
    stratum_table: Ints  # (strata,)
    levels: tuple[int, int]  # of X and of Y

    @classmethod
    def of_array(cls, tables: Ints) -> Counts:
        """From (tables, strata, levels of X, levels of Y) counts."""
        count, strata, height, width = tables.shape
        cells, stratum = np.flatnonzero(tables), np.arange(count * strata)
        row = cells // width
        column = cells + (row // height - row) * width
        margins = stratum.repeat(height), stratum.repeat(width), np.arange(count).repeat(strata)
        return cls(tables.ravel()[cells], row, column, *margins, (height, width))

    @classmethod
    def of_sorted(cls, keys: Ints, height: int, width: int) -> Counts:
        """From (tables, rows) ascending numbers of the rows' cells, by stratum, X and Y. A row left out has -1."""
        starts = np.flatnonzero(np.diff(keys, axis=1, prepend=-2))
        observed, kept = np.diff(starts, append=keys.size), keys.ravel()[starts] >= 0
        table, (rest, y) = starts[kept] // keys.shape[1], np.divmod(keys.ravel()[starts[kept]], width)
        new_table = np.diff(table, prepend=-1) > 0
        new_row, new_stratum = (new_table | (np.diff(own, prepend=-1) != 0) for own in (rest, rest // height))
        stratum = np.cumsum(new_stratum) - 1
        margins = stratum[new_row], np.arange(stratum[-1] + 1).repeat(width), table[new_stratum]
        return cls(observed[kept], np.cumsum(new_row) - 1, stratum * width + y, *margins, (height, width))

    @cached_property
    def row_totals(self) -> Floats:
        return np.rint(_sums(self.row, self.observed, len(self.row_stratum)))

    @cached_property
    def column_totals(self) -> Floats:
        return np.rint(_sums(self.column, self.observed, len(self.column_stratum)))

    @cached_property
    def sizes(self) -> Floats:
        """Of the strata."""
        return self._over_rows(self.row_totals)

    @cached_property
    def totals(self) -> Floats:
        return self._over_strata(self.sizes)

    @cached_property
    def expected(self) -> Floats:
        """The count of each occupied cell under independence."""
        return self._shares[0][self.row] * self.column_totals[self.column]

    @cached_property
    def stratum_freedom(self) -> Floats:
        """Each stratum's degrees of freedom, without its empty rows and columns."""
        height, width = self._over_rows(self.row_totals > 0), self._over_columns(self.column_totals > 0)
        return np.maximum(height - 1, 0) * (width - 1)

    def freedom(self) -> Floats:
        return self._over_strata(self.stratum_freedom)

    def pearson(self) -> Floats:
        # The empty cells add their expected counts, and with those the expected sum to the observed.
        return np.maximum(self._over_cells(self.observed * (self.observed / self.expected - 1)), 0)

    def likelihood_ratio(self) -> Floats:
        observed = np.maximum(self.observed, 1e-300)
        return np.maximum(2 * self._over_cells(observed * np.log(observed / self.expected)), 0)

    def epsilon(self) -> Floats:
        """The L1 distance between the observed p(x, y, z) and p(x | z) p(y | z) p(z): twice the excess."""
        return 2 * self._over_cells(np.maximum(self.observed - self.expected, 0)) / np.maximum(self.totals, 1)

    def null_epsilon(self) -> Floats:
        """The mean of `epsilon` under independence, taking each cell's hypergeometric count to be normal."""
        row_shares, column_shares = self._shares
        rows = self._over_rows(np.sqrt(self.row_totals * (1 - row_shares)))
        columns = self._over_columns(np.sqrt(self.column_totals * (1 - column_shares)))
        spread = self._over_strata(rows * columns / np.sqrt(np.maximum(self.sizes - 1, 1)))
        return np.sqrt(2 / np.pi) * spread / np.maximum(self.totals, 1)

    def u_statistics(self, weighted: bool = True) -> Floats:
        """Each stratum's unbiased estimate of the squared L2 distance from independence; zero below four rows.

        This is the closed form of the fourth-order U-statistic of Neykov, Balakrishnan and Wasserman (2021).
        """
        r, c, s = self.row_totals, self.column_totals, np.maximum(self.sizes, FEWEST_FOR_U)
        u, v = (1 / (1 + weighted * levels * share) for levels, share in zip(self.levels, self._shares, strict=True))
        crossed = ((c - 1) * v)[self.column] * ((r - 1) * 2 / (s - 2)[self.row_stratum])[self.row]
        cells = self.observed * (v[self.column] * (self.observed - 1) - crossed)
        margins = self._over_rows(u * r * (r - 1)) * self._over_columns(v * c * (c - 1)) / ((s - 1) * (s - 2))
        total = self._over_rows(u * _sums(self.row, cells, len(r))) + margins
        return np.where(self.sizes >= FEWEST_FOR_U, total / (s * (s - 3)), 0)

    def minimax(self) -> Floats:
        """T, the weighted sum of the strata's U-statistics."""
        scale = np.sqrt(np.minimum(self.sizes, self.levels[0]) * np.minimum(self.sizes, self.levels[1]))
        return self._over_strata(self.sizes * scale * self.u_statistics())

    @cached_property
    def _shares(self) -> tuple[Floats, Floats]:
        """Each row's and each column's share of its stratum."""
        sizes = np.maximum(self.sizes, 1)
        return self.row_totals / sizes[self.row_stratum], self.column_totals / sizes[self.column_stratum]

    @cached_property
    def _cell_table(self) -> Ints:
        return self.stratum_table[self.row_stratum][self.row]

    def _over_cells(self, values: np.ndarray) -> Floats:
        return _sums(self._cell_table, values, len(self.totals))

    def _over_rows(self, values: np.ndarray) -> Floats:
        return _sums(self.row_stratum, values, len(self.stratum_table))

    def _over_columns(self, values: np.ndarray) -> Floats:
        return _sums(self.column_stratum, values, len(self.stratum_table))

    def _over_strata(self, values: Floats) -> Floats:
        return _sums(self.stratum_table, values, 0)


def _sums(groups: Ints, values: np.ndarray, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)


def debiased(epsilon: Floats, null_epsilon: Floats) -> Floats:
    """Signal and noise in an absolute value add roughly as squares do, so a strong dependence keeps its size."""
    return np.sqrt(np.maximum(epsilon**2 - null_epsilon**2, 0))


class Crosstab:
    """The rows of one table as compact codes, ready to be counted as they are or with Y shuffled.

    With `cells` that are finer than the strata, the counts are net of the dependence that those cells explain. Left
    in, it would hide a true dependence of the opposite sign.
    """

    def __init__(self, x: Ints, y: Ints, strata: Ints, cells: Ints | None = None) -> None:
        self.levels = int(x.max()) + 1, int(y.max()) + 1
        self.strata = int(strata.max()) + 1
        self.row, self.column = (joint_codes([strata, side], len(side)) for side in (x, y))
        self._row_stratum, self._column_stratum = owners(self.row, strata), owners(self.column, strata)
        self._first_column = np.searchsorted(self._column_stratum, np.arange(self.strata))
        self.y = self.column - self._first_column[strata]  # numbered within its stratum
        self._width = int(self.y.max()) + 1
        self._dense = is_dense(len(self._row_stratum) * self._width, len(x))
        self._explained = None
        if cells is not None and cells.max() > strata.max() and self._dense:
            self._explained = self._expected(cells) - self._expected(strata)

    def count(self, ys: Ints | None = None) -> Counts:
        """One table for each of the (tables, rows) arrangements of `self.y` within the strata."""
        ys = self.y[None] if ys is None else ys
        table, rows, columns = np.arange(len(ys))[:, None], len(self._row_stratum), len(self._column_stratum)
        keys = ys + self.row * self._width
        keys += table * (rows * self._width)
        if self._dense:
            tally = np.bincount(keys.ravel(), minlength=len(ys) * rows * self._width).reshape(len(ys), -1)
            net = tally if self._explained is None else tally - self._explained
            observed = net.ravel()[cells := np.flatnonzero(net)]
        else:
            cells, observed = np.unique(keys, return_counts=True)
        row, y = np.divmod(cells, self._width)
        column = (table * columns + self._first_column[self._row_stratum]).ravel()[row] + y
        row_stratum, column_stratum = (
            (table * self.strata + own).ravel() for own in (self._row_stratum, self._column_stratum)
        )
        return Counts(observed, row, column, row_stratum, column_stratum, table.repeat(self.strata), self.levels)

    def _expected(self, groups: Ints) -> Floats:
        """The mean counts when Y is shuffled within these groups."""
        sizes = np.bincount(groups)
        shares = (np.bincount(groups, self.y == y) / sizes for y in range(self._width))
        return np.column_stack([_sums(self.row, share[groups], 0) for share in shares]).ravel()
