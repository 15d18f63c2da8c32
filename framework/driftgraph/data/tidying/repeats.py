"""Rows that share a time stamp in one domain: copies, replicates, or a fault."""

from __future__ import annotations

import json
from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from driftgraph.data.context import MOST_SHARED_STAMPS, Context
from driftgraph.data.kinds import words
from driftgraph.data.table import Node
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Bools, Floats, Ints, run_starts

MOST_ROWS = 5_000
PLAIN_SHARE = 0.9  # of the surplus rows, that are copies where a stretch was exported twice
PRECISE_SHARE = 0.99  # of the rows that equal none at another time


def copied_rows(frame: pd.DataFrame, context: Context, independent: bool, warnings: list[str]) -> Bools:
    """The rows that were exported again. `context` is in the frame's order.

    A row that equals another at its time is a copy only where rows are so precise that they never agree otherwise.
    """
    place, copies = context.place, np.zeros(len(frame), dtype=bool)
    if (np.diff(place) > 0).all() or not (surplus := len(place) - len(pd.unique(place))):
        return copies
    cells = frame.drop(columns=list(context.columns))
    if cells.empty or len(frame) - len(cells.iloc[:, -1].unique()) < PLAIN_SHARE * surplus:  # spares the hashing
        return copies
    rows = pd.DataFrame({"place": place, "row": pd.util.hash_pandas_object(cells, index=False).to_numpy()})
    again = rows.duplicated().to_numpy()
    if again.sum() < PLAIN_SHARE * surplus:
        return copies
    span = _span(context, context.stamp[again])
    said = f"{again.sum():,} rows repeat an earlier row and its time in every cell: {span}."
    originals = rows["row"][~again & cells.notna().any(axis=1).to_numpy()]
    if originals.nunique() >= PRECISE_SHARE * len(originals):
        warnings.append(f"{said} They were left out. If they are replicates, add a column that numbers them.")
        return again
    # Replicates of coarse columns agree by chance, as they would if the rows were dealt to the stamps at random.
    by_chance = rows.assign(row=np.random.default_rng(0).permutation(rows["row"])).duplicated().sum()
    if not independent and 2 * again.mean() > MOST_SHARED_STAMPS and by_chance < again.sum() / 2:
        raise DataError(
            f"{said} If they were exported twice, set `read.drop_copies = true`. "
            "If they are replicates, set `lags = 0`."
        )
    return copies


def check_shared_stamps(
    frame: pd.DataFrame,
    order: Ints,
    nodes: Sequence[Node],
    values: Floats,
    context: Context,
    named: Container[str],
    warnings: list[str],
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
    _refuse_long_form(keys, nodes, named, said)
    single = starts[np.bincount(context.cell) == 1][:MOST_ROWS]
    if len(repeated) < len(starts) / 2 and _series_count(values[:, single]) > 1:
        raise DataError(
            f"{said} Most times have one row, and the columns are series, whose lags need one row at each time.{hint} "
            "Keep one row for each time, or average them; or set `lags = 0` if the rows are independent."
        )
    warnings.append(f"{said} They were taken as replicates, so no lags were looked for.{hint}")


def _refuse_long_form(keys: list[str], nodes: Sequence[Node], named: Container[str], said: str) -> None:
    """One column of numbers, and labels that tell the rows of one time apart, may name a series for each value."""
    numbers = [node.name for node in nodes if node.kind != "categorical" and node.name not in keys]
    values = numbers if len(numbers) == 1 else [name for name in numbers if words(name)[-1:] == ["value"]]
    labels = [node.name for node in nodes if node.kind == "categorical" and node.name in keys]
    if len(values) == 1 and labels and not any(name in named for name in labels):
        # Beside a series' name there may be its code or its unit, which are shorter.
        lengths = {node.name: sum(len(str(label)) for label in node.labels) for node in nodes}
        names = max(labels, key=lengths.__getitem__)
        quoted = [json.dumps(name, ensure_ascii=False) for name in (names, values[0])]
        raise DataError(
            f"{said} This looks like the long form, in which {names!r} names a series and {values[0]!r} holds its "
            f"values. If so, set `read.long = {{ names = {quoted[0]}, values = {quoted[1]} }}`. If {names!r} is "
            "a unit, add it to `context`; if it is a variable, give its type in `types`."
        )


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
