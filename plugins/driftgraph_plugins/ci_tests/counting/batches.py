"""The tables of many queries at once. Small ones are counted 64 rows at a time, as bits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import prod

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Ints
from driftgraph.numerics.binning import joint_codes
from driftgraph_plugins.ci_tests.counting.columns import columns_of
from driftgraph_plugins.ci_tests.counting.tables import Counts

MOST_CELLS_BY_BITS = 128  # past this, one pass over the rows is cheaper than one over the bits for each cell
MOST_LEVELS_BY_BITS = 16
WORDS_AT_ONCE = 2**16  # stays in the processor's cache
CELLS_AT_ONCE = ROWS_AT_ONCE = 2**16


class CodedColumns:
    """(columns, rows) compact codes, in which -1 is a missing cell."""

    def __init__(self, codes: Ints) -> None:
        self.codes, self.levels = codes, np.maximum(codes.max(axis=1), 0).astype(int) + 1
        self._incomplete = codes.min(axis=1) < 0
        kept = np.where(self.levels <= MOST_LEVELS_BY_BITS, self.levels, 0)
        self._first_bitmap = np.cumsum(kept) - kept
        bitmaps = np.zeros((kept.sum(), -(-codes.shape[1] // 64) * 8), dtype=np.uint8)
        for column, first, levels in zip(codes, self._first_bitmap, kept, strict=True):
            packed = np.packbits(column == np.arange(levels, dtype=codes.dtype)[:, None], axis=1)
            bitmaps[first : first + levels, : packed.shape[1]] = packed
        self._bitmaps = bitmaps.view(np.uint64)  # for each level of each column, the rows that have it
        # A matrix product adds faster than `sum`, and single precision holds whole numbers up to 2^24 exactly.
        self._adder = np.ones(self._bitmaps.shape[1], dtype=np.float32 if codes.shape[1] <= 2**24 else float)

    @classmethod
    def of(cls, table: Table, nodes: Iterable[int]) -> CodedColumns:
        """A column for each of the table's nodes. Only these, which must have levels, are filled in."""
        codes = np.full(table.values.shape, -1, dtype=np.int16 if table.rows < 2**15 else np.int32)
        for node in nodes:
            rows = table.complete([node]) if table.incomplete[node] else slice(None)
            codes[node, rows] = columns_of(table, [node], rows).discrete[0]
        return cls(codes)

    def tables(self, queries: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Each row of `queries` names the columns of Z, then X, then Y.

        Yields some queries' places with their (queries, strata, levels of X, levels of Y) counts. A query with more
        cells than rows is left out.
        """
        shapes = self.levels[queries]
        alike = joint_codes(shapes.T, len(queries))
        for group in np.split(np.argsort(alike, kind="stable"), np.cumsum(np.bincount(alike))[:-1]):
            shape = shapes[group[0]].tolist()
            if (cells := prod(shape)) <= max(self.codes.shape[1], MOST_CELLS_BY_BITS):
                small = cells <= MOST_CELLS_BY_BITS and max(shape) <= MOST_LEVELS_BY_BITS
                for places in _in_parts(group, CELLS_AT_ONCE // cells):
                    counts = (self._by_bits if small else self._by_rows)(queries[places], shape)
                    yield places, counts.reshape(len(places), -1, *shape[-2:])

    def sparse_tables(self, queries: Ints) -> Iterator[tuple[Ints, Counts]]:
        """Like `tables`, for any number of cells: sorting each query's rows gives the occupied ones.

        A query is left out if it has no complete row, if X and Y alone have more cells than rows, or if its cells
        are too many to number.
        """
        levels, rows = self.levels[queries], self.codes.shape[1]
        for places in _in_parts(np.flatnonzero(np.log2(levels).sum(axis=1) < 40), ROWS_AT_ONCE // rows):
            height, width = levels[places, -2:].max(axis=0).tolist()
            if height * width > rows:
                continue
            keys, complete = np.zeros((len(places), rows), dtype=np.int64), np.ones((len(places), rows), dtype=bool)
            for columns, count in zip(
                queries[places].T, (*levels[places, :-2].T[..., None], height, width), strict=True
            ):
                keys *= count
                keys += (codes := self.codes[columns])
                if self._incomplete[columns].any():
                    complete &= codes >= 0
            if (some := complete.any(axis=1)).any():
                keys[~complete] = -1
                yield places[some], Counts.of_sorted(np.sort(keys[some], axis=1), height, width)

    def _by_bits(self, queries: Ints, shape: list[int]) -> Ints:
        counts, words = [], self._bitmaps.shape[1]
        for part in _in_parts(queries, WORDS_AT_ONCE // (prod(shape) * words)):
            both, *others = (
                self._bitmaps[np.arange(levels)[:, None] + self._first_bitmap[columns]]
                for columns, levels in zip(part.T, shape, strict=True)
            )
            for bitmaps in others:
                both = (both[:, None] & bitmaps).reshape(-1, len(part), words)
            ones = np.bitwise_count(both).reshape(-1, words).astype(self._adder.dtype)
            counts.append((ones @ self._adder).reshape(-1, len(part)).T)
        return np.concatenate(counts).astype(int)

    def _by_rows(self, queries: Ints, shape: list[int]) -> Ints:
        counts = np.empty((len(queries), prod(shape)), dtype=int)
        width = np.int16 if prod(shape) < 2**15 else np.int64
        for place, columns in enumerate(queries):
            codes = self.codes[columns]
            if self._incomplete[columns].any():
                codes = codes[:, codes.min(axis=0) >= 0]
            keys = codes[0].astype(width)
            for column, levels in zip(codes[1:], shape[1:], strict=True):
                keys *= levels
                keys += column
            counts[place] = np.bincount(keys, minlength=counts.shape[1])
        return counts


def _in_parts(items: Ints, size: int) -> Iterator[Ints]:
    size = max(size, 1)
    return (items[start : start + size] for start in range(0, len(items), size))
