"""How the history's clock carries on, so that new rows have their seasons and their past."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Context, Label
from driftgraph.data.calendar import SLACK
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats, Ints


class Timing(NamedTuple):
    """Times are the user's numbers, or else seconds since 1970."""

    is_dated: bool
    is_zoned: bool
    end: Label  # the history's last time, as the user writes it,
    instant: float  # as a number,
    local: float  # on the local clock,
    clock: float  # and on `Context.clock`
    step: float
    is_whole: bool  # whether the clock counts whole steps, as it does months of any length
    longest_step: float  # that is no gap, such as from Friday to Monday

    @classmethod
    def of(cls, context: Context, last: int) -> Timing:
        """Of a history that ends at this stamp."""
        instants, local, clock = _numbers(context.stamps), _numbers(context.local), context.clock
        gaps = np.diff(clock[context.stamp])[(np.diff(context.slot) == 1) & (np.diff(context.domain) == 0)]
        return cls(
            is_dated=context.stamps.dtype.kind == "M",
            is_zoned=context.offsets is not None,
            end=context.times(np.array([last]))[0],
            instant=float(instants[last]),
            local=float(local[last]),
            clock=float(clock[last]),
            step=float((local[-1] - local[0]) / clock[-1]),
            is_whole=not (clock % 1).any(),
            longest_step=float(gaps.max(initial=1)),
        )

    def steps(self, context: Context) -> tuple[Floats, Floats]:
        """For each stamp of new rows: the steps that have passed since the history ended, and the clock."""
        if (context.stamps.dtype.kind == "M") != self.is_dated:
            raise DataError(f"The times in {listing(context.columns)} must be written as in the history: {self.end!r}.")
        local = (_numbers(context.local) - self.local) / self.step
        passed = local
        if self.is_zoned and context.offsets is not None:
            passed = (_numbers(context.stamps) - self.instant) / self.step
        if self.is_whole:
            local = np.where(np.abs(local - local.round()) < SLACK, local.round(), local)
        return passed, self.clock + local

    def slots(self, gaps: Floats) -> Ints:
        """Gaps in steps as lags count them."""
        return np.where(gaps < self.longest_step + 0.5, gaps > 0, gaps.round()).astype(int)


def _numbers(times: np.ndarray) -> Floats:
    return times.astype("M8[us]").astype(np.int64) / 1e6 if times.dtype.kind == "M" else times.astype(float)
