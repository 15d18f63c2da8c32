"""Counters that go back to zero together, as when a server restarts. The shared fall would pass for an edge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftgraph.data.context import Context
from driftgraph.data.table import Node
from driftgraph.errors import listing
from driftgraph.numerics.arrays import Floats, Ints

SCREENED_ROWS = 200
RISES_PER_FALL = 5
FEWEST_CYCLES = 4  # of a season


def with_restarts(context: Context, nodes: Sequence[Node], values: Floats, warnings: list[str]) -> Context:
    """The context with the times at which several counters start again. No cell is changed."""
    first = np.diff(values[:, :SCREENED_ROWS])
    rising = np.count_nonzero(first > 0, axis=1) >= RISES_PER_FALL * np.count_nonzero(first < 0, axis=1)
    suspects = [index for index in np.flatnonzero(rising).tolist() if nodes[index].kind != "categorical"]
    if len(suspects) < 2 or context.has_replicates:
        return context
    resets = {nodes[index].name: _resets(values[index], context.domain) for index in suspects}
    rows, counters = np.unique(np.concatenate(list(resets.values())), return_counts=True)
    rows = rows[counters > 1]
    if not len(rows) or _is_season(context, rows):
        return context
    names = [name for name, own in resets.items() if np.isin(own, rows).any()]
    times = listing(context.times(np.unique(context.stamp[rows])), most=3)
    warnings.append(
        f"The counters {listing(names)} start again together at {times}. No lag reaches across these times."
    )
    return replace(context, restarts=tuple(context.place[rows].tolist()))


def _resets(column: Floats, domain: Ints) -> Ints:
    """The rows in which a counter falls, by more than half as a rule. None for any other column."""
    before = pd.Series(column).groupby(domain).ffill().groupby(domain).shift().to_numpy()
    falls = np.flatnonzero(column < before)
    is_counter = np.nanmin(column) >= 0 and np.count_nonzero(column > before) >= RISES_PER_FALL * len(falls) > 0
    return falls if is_counter and np.median(column[falls] / before[falls]) < 0.5 else falls[:0]


def _is_season(context: Context, rows: Ints) -> bool:
    """Totals that start again each day or year are held as any season is, and keep their lags."""
    runs = np.diff(context.clock[context.stamp[rows]])[np.diff(context.domain[rows]) == 0]
    return len(runs) >= FEWEST_CYCLES and bool(np.ptp(runs) < 0.5)
