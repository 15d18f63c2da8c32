"""Groups of rows, by which a regression holds the context at a cost that is linear in the rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, run_starts

MOST_SWEEPS = 30


class Groups:
    """The rows that share a key. With `along`, each group has a straight trend in that as well as a level."""

    def __init__(self, keys: Ints, along: Floats | None = None) -> None:
        self._order = None if (keys[1:] >= keys[:-1]).all() else np.argsort(keys, kind="stable")
        ordered = keys if self._order is None else keys[self._order]
        self.starts = run_starts(ordered)
        self.keys, self.sizes = ordered[self.starts], np.append(self.starts[1:], len(keys)) - self.starts
        self.codes = np.repeat(np.arange(len(self.keys)), self.sizes)
        if self._order is not None:
            self.codes[self._order] = self.codes.copy()
        self.trend: Floats | None = None  # of unit length in each group, or zero
        self.freedom = len(self.keys)
        if along is not None:
            centred = along - self.each_row(self.means(along))
            lengths = np.sqrt(self.sums(centred * centred))
            sloped = (lengths > 1e-9) & (self.sizes > 3)
            self.trend = centred * self.each_row(sloped / np.maximum(lengths, 1e-9))
            self.freedom += int(sloped.sum())

    def __len__(self) -> int:
        return len(self.keys)

    def rows_of(self, group: int) -> Ints | slice:
        span = slice(self.starts[group], self.starts[group] + self.sizes[group])
        return span if self._order is None else self._order[span]

    def sums(self, values: Floats) -> Floats:
        """(..., rows) -> (..., groups)."""
        return np.add.reduceat(values if self._order is None else values.take(self._order, -1), self.starts, axis=-1)

    def means(self, values: Floats) -> Floats:
        sums = self.sums(values)
        return sums / (self.sizes.astype(np.float32) if sums.dtype == np.float32 else self.sizes)

    def each_row(self, values: Floats) -> Floats:
        """(..., groups) -> (..., rows)."""
        return values.repeat(self.sizes, axis=-1) if self._order is None else values.take(self.codes, axis=-1)

    def fitted(self, values: Floats) -> Floats:
        levels = self.each_row(self.means(values))
        if self.trend is not None:
            levels += self.each_row(self.sums(values * self.trend)) * self.trend
        return levels


def within_groups(groupings: Sequence[Groups], values: Floats) -> Floats:
    """(features, rows) less their regression on all the groupings at once."""
    if len(groupings) == 1 and len(groupings[0]) == 1 and groupings[0].trend is None:
        return values - np.add.reduce(values, axis=-1, keepdims=True) / values.shape[-1]
    if len(groupings) == 1 and values.size <= 2**19:
        return values - groupings[0].fitted(values)
    left = values.copy()
    for part in left if left.size > 2**19 else [left]:  # long rows go one at a time
        for _ in range(MOST_SWEEPS):  # alternating projections
            for groups in groupings:
                fitted = groups.fitted(part)
                part -= fitted
            if len(groupings) == 1 or np.vdot(fitted, fitted) <= 1e-10 * np.vdot(part, part):
                break
    return left


def within_domains(values: Floats, domain: Ints) -> Floats:
    """(features, rows) less each domain's mean."""
    return within_groups([Groups(domain)], values)


def by_stamp(values: Floats, stamp: Ints) -> tuple[Ints, Floats]:
    """The stamps that occur, and the mean of each of (features, rows) at each."""
    if np.all(stamp[1:] > stamp[:-1]):
        return stamp, values
    counts = np.bincount(stamp)
    stamps = np.flatnonzero(counts)
    return stamps, np.array([np.bincount(stamp, row)[stamps] for row in values]) / counts[stamps]
