"""Groups of rows, by which a regression holds the context at a cost that is linear in the rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from driftgraph.data import Context
from driftgraph.numerics.arrays import Floats, Ints, run_starts

MOST_WINDOWS = 60
FEWEST_WINDOWS_IN_A_UNIT = 4
ROWS_FOR_A_LEVEL = 8  # from so many rows at each time, each time has a level of its own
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
        return self.sums(values) / self.sizes

    def each_row(self, values: Floats) -> Floats:
        """(..., groups) -> (..., rows)."""
        return values.repeat(self.sizes, axis=-1) if self._order is None else values.take(self.codes, axis=-1)

    def fitted(self, values: Floats) -> Floats:
        levels = self.each_row(self.means(values))
        if self.trend is not None:
            levels += self.each_row(self.sums(values * self.trend)) * self.trend
        return levels


def take_out(held: list[Groups], values: Floats) -> Floats:
    """Subtract from (features, rows), in place, their regression on all the groupings at once."""
    for part in values if values.size > 2**19 else [values] * bool(len(values)):  # long rows go one at a time
        for _ in range(MOST_SWEEPS if len(held) > 1 else 1):  # alternating projections
            for groups in held:
                part -= (fitted := groups.fitted(part))
            if len(held) > 1 and np.vdot(fitted, fitted) <= 1e-10 * np.vdot(part, part):
                break
    return values


def freedom_of(held: list[Groups]) -> int:
    """How many coefficients holding them takes. They share the constant."""
    return sum(groups.freedom - 1 for groups in held) + 1


def window_count(rows: float) -> int:
    return int(min(max(round(0.4 * rows**0.5), 1), MOST_WINDOWS))


def windows(stamps: int, count: int, breaks: Iterable[int] = ()) -> Ints:
    """Each stamp's window: about `count` of equal length, none of which spans a break."""
    starts = np.zeros(stamps, dtype=int)
    for first, end in pairwise(sorted({0, *breaks, stamps})):
        pieces = min(max(round(count * (end - first) / stamps), 1), end - first)
        starts[first + np.arange(pieces) * (end - first) // pieces] = 1
    return starts.cumsum() - 1


def context_groups(context: Context, rows: Ints, breaks: Sequence[int] = ()) -> Iterator[list[Groups]]:
    """Ever finer ways to hold the context in these rows: domains, and windows of time.

    In each, the rows of the first grouping's groups are consecutive.
    """
    domain, stamp, stamps = context.domain[rows], context.stamp[rows], len(context.stamps)
    if not context.has_time:
        yield [Groups(domain)]
        return
    position, units = stamp / stamps, len(context.domains)
    each_time = [Groups(stamp)] if len(stamp) >= ROWS_FOR_A_LEVEL * stamps else []
    count = window_count(len(stamp) / units)
    if units == 1 and each_time:
        yield each_time
    elif units > 1 and count < FEWEST_WINDOWS_IN_A_UNIT:
        yield [
            Groups(domain),
            *(each_time or [Groups(windows(stamps, window_count(len(stamp)), breaks)[stamp], position)]),
        ]
    else:
        while True:
            yield [Groups(domain * stamps + windows(stamps, count, breaks)[stamp], position), *each_time]
            if count >= (most := len(stamp) // (units * ROWS_FOR_A_LEVEL)):
                return
            count = most if 3 * count > most else 2 * count
