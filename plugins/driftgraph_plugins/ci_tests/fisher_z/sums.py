"""Sums of squares and products on each query's complete rows, without a pass over the rows.

They are those of all the rows, less what the incomplete rows add.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.models import ContextDesign, Models
from driftgraph.numerics.arrays import DETERMINED, Bools, Floats, Ints, run_starts, standardise

FEW_PATTERNS = 12  # of missing rows. With so few, as lags make, many queries share their complete rows
NUMBERS_AT_ONCE = 2**19
MOST_NUMBERS_KEPT = 2**25


class Moments(NamedTuple):
    covariances: Floats  # (nodes, nodes, queries): sums over the complete rows, divided by all the rows
    rows: Floats  # (queries,)
    used: Floats  # (queries,): the degrees of freedom that the held nodes take


class Gaps:
    """Where a table's cells are missing."""

    def __init__(self, table: Table) -> None:
        self._rows, self._bits = table.rows, np.packbits(np.isnan(table.values), axis=1)
        patterns = {bytes(self._bits.shape[1]): 0}
        numbers = np.array([patterns.setdefault(bits.tobytes(), len(patterns)) for bits in self._bits])
        # A bit for each node's pattern, where there are few.
        self.flags = (1 << numbers) >> 1 if len(patterns) <= FEW_PATTERNS else None

    def lacking(self, nodes: Ints) -> Bools:
        """(queries, nodes) -> (queries, rows)"""
        return np.unpackbits(np.bitwise_or.reduce(self._bits[nodes.T]), axis=1, count=self._rows).view(bool)


class Sums:
    """Of a table's nodes, after regression on some exogenous ones."""

    def __init__(self, models: Models, held: frozenset[int], gaps: Gaps | None) -> None:
        self._models, self._table = models, models.table
        self._nodes, self._gaps = held, gaps
        self._shared: dict[int, Moments] = {}

    def of(self, nodes: Ints) -> Moments:
        """`nodes` is (queries, nodes)."""
        if self._gaps is None:
            return _picked(self._whole, nodes)
        count, size = nodes.shape
        found = Moments(np.empty((size, size, count)), np.empty(count), np.empty(count))
        if self._gaps.flags is None:
            step = max(NUMBERS_AT_ONCE // (self._table.rows * (1 + len(self._held.basis) // 8)), 1)
            parts = [slice(start, start + step) for start in range(0, count, step)]
            moments = (self._without(nodes[part], self._gaps.lacking(nodes[part])) for part in parts)
        else:
            keys = np.bitwise_or.reduce(self._gaps.flags[nodes], axis=1)
            parts = [np.flatnonzero(keys == key) for key in set(keys.tolist())]  # type: ignore[misc]
            moments = (_picked(self._sharing(keys[part][0], nodes[part][:1]), nodes[part]) for part in parts)
        for part, own in zip(parts, moments, strict=True):
            found.covariances[..., part], found.rows[part], found.used[part] = own
        return found

    def _sharing(self, key: int, example: Ints) -> Moments:
        """Of all the nodes, on the rows that the example has."""
        assert self._gaps
        size = len(self._table.nodes)
        if key not in self._shared:
            if len(self._shared) * size * size > MOST_NUMBERS_KEPT:
                self._shared.clear()
            self._shared[key] = (
                self._without(np.arange(size)[None], self._gaps.lacking(example)) if key else self._whole
            )
        return self._shared[key]

    def _without(self, nodes: Ints, lacking: Bools) -> Moments:
        """The held basis goes along as further columns, since it is not orthogonal to the others on fewer rows."""
        held, rows, (count, size) = self._held, self._table.rows, nodes.shape
        query, row = np.divmod(np.flatnonzero(lacking), rows)
        lost, extra = np.bincount(query, minlength=count), len(held.basis)
        places = np.full((count, lost.max() + 1), rows)  # padded with a row of zeros
        places[is_lost := np.arange(places.shape[1]) < lost[:, None]] = row
        columns = np.hstack([nodes, np.tile(len(self._table.nodes) + np.arange(extra), (count, 1))])
        cells = self._columns.take(columns[:, :, None] * (rows + 1) + places[:, None, :])
        # A domain's mean moves when it loses rows. Their sum in the spare place, or a shift of each, accounts for that.
        used = np.full(count, held.size - 1.0)
        if len(self._sizes) == 1:
            cells[..., -1] = cells @ np.ones(places.shape[1]) / np.sqrt(np.maximum(rows - lost, 1))[:, None]
        else:
            domain = held.groupings[0].codes
            starts = run_starts(query * len(self._sizes) + domain[row])
            gone, had = np.diff(starts, append=len(row)), self._sizes[domain[row[starts]]]
            shift, by_row = ((had / np.maximum(had - gone, 1)) ** 0.5 - 1) / gone, cells.transpose(0, 2, 1)
            by_row[is_lost] += (np.add.reduceat(by_row[is_lost], starts) * shift[:, None]).repeat(gone, axis=0)
            used -= np.bincount(query[starts], gone == had, count)
        removed = np.vecdot(cells[:, :, None], cells[:, None]) if size + extra < 8 else cells @ cells.mT
        own = removed[:, :size, :size]
        if extra:
            inverse, unseen = _inverses(np.eye(extra) - removed[:, size:, size:])
            own, used = own + removed[:, :size, size:] @ inverse @ removed[:, size:, :size], used - unseen
        return Moments(_picked(self._whole, nodes).covariances - own.T / rows, rows - lost.astype(float), used)

    @cached_property
    def _held(self) -> ContextDesign:
        return self._models.context_design(self._nodes, frozenset(), float)

    @cached_property
    def _sizes(self) -> Ints:
        return self._held.groupings[0].sizes

    @cached_property
    def _residuals(self) -> Floats:
        values = standardise(self._table.values)
        values[np.isnan(values)] = 0
        return self._held.residualize(values)

    @cached_property
    def _columns(self) -> Floats:
        return np.pad(np.vstack([self._residuals, *self._held.basis]), [(0, 0), (0, 1)])

    @cached_property
    def _whole(self) -> Moments:
        table, rows = self._table, np.array([float(self._table.rows)])
        if not self._nodes:
            return Moments(table.correlation[..., None], rows, np.zeros(1))
        return Moments(
            (self._residuals @ self._residuals.T / rows)[..., None], rows, np.array([self._held.size - 1], float)
        )


def _inverses(grams: Floats) -> tuple[Floats, Ints]:
    """Of an orthonormal basis on some of its rows, and the number of its directions that those rows do not show."""
    inverses, unseen = np.linalg.inv(grams + DETERMINED * np.eye(grams.shape[1])), np.zeros(len(grams), dtype=int)
    # Only where a direction hardly shows, as after a long gap, does that ridge matter. Eigenvalues are slower.
    faint = np.trace(inverses, axis1=1, axis2=2) > DETERMINED**-0.5
    shares, directions = np.linalg.eigh(grams[faint])
    inverses[faint] = directions * ((shares > DETERMINED) / np.maximum(shares, DETERMINED))[:, None] @ directions.mT
    unseen[faint] = np.sum(shares <= DETERMINED, axis=1)
    return inverses, unseen


def _picked(everyone: Moments, nodes: Ints) -> Moments:
    """From the moments of all the nodes, those of each query's."""
    columns = np.ascontiguousarray(nodes.T)
    places = columns[:, None] * len(everyone.covariances) + columns
    return Moments(everyone.covariances.take(places), everyone.rows, everyone.used)
