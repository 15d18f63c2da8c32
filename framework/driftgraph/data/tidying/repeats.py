"""Rows that share a time stamp in one domain: copies, replicates, or a fault."""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftgraph.data.context import Context
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Bools, Floats, Ints, run_starts

MOST_ROWS = 5_000
PLAIN_SHARE = 0.9  # of the surplus rows, that are copies where a stretch was exported twice


def copied_rows(frame: pd.DataFrame, context: Context, warnings: list[str]) -> Bools:
    """The rows that were exported again, and equal an earlier one in every cell. `context` is in the frame's order."""
    place, copies = context.domain * len(context.stamps) + context.stamp, np.zeros(len(frame), dtype=bool)
    if (np.diff(place) > 0).all() or not (surplus := len(place) - len(pd.unique(place))):
        return copies
    cells = frame.drop(columns=list(context.columns))
    if cells.empty or len(frame) - len(cells.iloc[:, -1].unique()) < PLAIN_SHARE * surplus:  # spares the hashing
        return copies
    rows = pd.DataFrame({"place": place, "row": pd.util.hash_pandas_object(cells, index=False).to_numpy()})
    again = rows.duplicated().to_numpy()
    # Replicates of coarse columns agree by chance, as they would if the rows were dealt to the stamps at random.
    by_chance = rows.assign(row=np.random.default_rng(0).permutation(rows["row"])).duplicated().sum()
    if again.sum() < PLAIN_SHARE * surplus or by_chance > again.sum() / 2:
        return copies
    copies[:] = again
    warnings.append(
        f"{copies.sum():,} rows repeat an earlier row and its time in every cell, and were left out: "
        f"{_span(context, context.stamp[copies])}."
    )
    return copies


def check_shared_stamps(
    frame: pd.DataFrame, order: Ints, values: Floats, context: Context, warnings: list[str]
) -> None:
    """Say what repeated stamps cost, and refuse a series that they rob of its lags. `order` sorted the frame's rows."""
    if context.cell[-1] + 1 == len(context.cell):
        return
    starts = run_starts(context.cell)
    repeated = starts[np.bincount(context.cell) > 1]
    said = f"Several rows share a value of {listing(context.columns)}: {_span(context, context.stamp[repeated])}."
    if not context.has_replicates:
        warnings.append(f"{said} They give no lagged values.")
        return
    keys = _keys(frame.iloc[order[:MOST_ROWS]], context)
    hint = (
        f" {listing(keys)} tells them apart; if it is a unit or a part of the time, add it to `context`."
        if keys
        else ""
    )
    single = starts[np.bincount(context.cell) == 1][:MOST_ROWS]
    if len(repeated) < len(starts) / 2 and _series_count(values[:, single]) > 1:
        raise DataError(
            f"{said} Most times have one row, and the columns are series, whose lags need one row at each time.{hint} "
            "Keep one row for each time, or average them; or set `lags = 0` if the rows are independent."
        )
    warnings.append(f"{said} They were taken as replicates, so no lags were looked for.{hint}")


def _series_count(values: Floats) -> int:
    """How many columns cross their mean far less often than by chance (the runs test of Wald and Wolfowitz)."""
    present = ~np.isnan(values)
    mean = np.sum(values, axis=1, where=present, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    above, both = values > mean, present[:, 1:] & present[:, :-1]
    share = np.count_nonzero(above, axis=1) / np.maximum(np.count_nonzero(present, axis=1), 1)
    pairs = np.count_nonzero(both, axis=1)
    crossings = np.count_nonzero((above[:, 1:] != above[:, :-1]) & both, axis=1)
    expected = 2 * share * (1 - share) * pairs
    evidence = (expected - crossings) / np.maximum(expected, 1) * pairs**0.5
    return int(np.count_nonzero(evidence > 3))


def _keys(head: pd.DataFrame, context: Context) -> list[str]:
    """Columns with few values, none of which occurs twice at a stamp."""
    cell = context.cell[: len(head)]
    most = 2 * np.bincount(cell).max()
    return [
        str(name)
        for name, column in head.items()
        if name not in context.columns
        and len(column.unique()) <= min(most, len(head) / 2)
        and not pd.MultiIndex.from_arrays([cell, column]).has_duplicates
    ]


def _span(context: Context, stamps: Ints) -> str:
    times = context.times(np.unique(stamps))
    return listing(times) if len(times) <= 3 else f"{len(times):,} times from {times[0]} to {times[-1]}"
