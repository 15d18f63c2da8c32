"""A clean frame of new rows -> records that carry on from the history."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftgraph.data import Context, Label
from driftgraph.data.columns import refuse_infinite
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats, Ints, run_starts
from driftgraph.stages.checking.model import Model
from driftgraph.stages.root_causes.records import LONGEST_LAG, Records


def records_of(model: Model, frame: pd.DataFrame, context: Context, warnings: list[str]) -> tuple[Records, Ints]:
    """With each record's place in the frame. Rows that share a time, or have none, stay in the frame's order."""
    order = np.lexsort([context.stamp, context.domain])
    domain, timing = context.domain[order], model.timing
    starts, slots = run_starts(domain), np.zeros(len(order), dtype=int)
    clock: Floats = np.zeros(len(order))
    # Each domain begins with room for the history's last values.
    room = max((len(values) for past in model.past.values() for values in past.values()), default=0)
    rows = np.arange(len(order)) + room * (domain + 1)
    if timing:
        passed, clock = (part[context.stamp[order]] for part in timing.steps(context))
        slots = timing.slots(np.diff(passed, prepend=0))
        slots[starts] = np.where(passed[starts] > 0, timing.slots(passed[starts]), LONGEST_LAG)
        if early := int((passed <= 0).sum()):
            warnings.append(f"The history ends at {timing.end}, and {early:,} of these rows came no later.")

    def padded(values: np.ndarray, filling: float) -> np.ndarray:
        whole = np.full(rows[-1] + 1, filling)
        whole[rows] = values
        return whole

    gaps = padded(np.minimum(slots, LONGEST_LAG), 1)
    gaps[rows[starts] - room] = LONGEST_LAG
    values, labels = {}, {}
    for name, watched in model.variables.items():
        cells, labels[name] = _cells(frame[name], watched.labels)
        values[name] = padded(cells[order], np.nan)
    for first, label in zip(rows[starts].tolist(), context.domains, strict=True):
        for name, past in model.past.get(str(label), {}).items():
            values[name][first - len(past) : first] = np.array(past, dtype=float)
    clock = padded(clock, 0.0)
    seasons = model.seasons.at(clock) if model.seasons else None
    return Records(values, labels, gaps.cumsum(), clock, padded(domain, 0), context.domains, seasons, rows), order


def _cells(column: pd.Series, known: Sequence[Label]) -> tuple[Floats, list[Label]]:
    """Numbers, or codes and their labels: first those that are known, and then any others."""
    if not known:
        if column.dtype.kind not in "iufb" and column.notna().any():
            raise DataError(
                f"Column {column.name!r} held numbers, and now holds {listing(column.dropna().unique(), 3)}."
            )
        values = column.to_numpy(dtype=float, na_value=np.nan)
        refuse_infinite([str(column.name)], np.nan_to_num(values, posinf=np.inf, neginf=-np.inf)[None])
        return values, []
    codes, found = pd.factorize(column)
    # A file may read the label 1 as "1", or as 1.0 where a cell is missing.
    labels = list(known)
    places: dict[Label, int] = {each: code for code, label in enumerate(known) for each in (str(label), label)}
    for label in found.tolist():
        if label not in places and str(label) not in places:
            places[label] = len(labels)
            labels.append(label)
    lookup = [places.get(label, places.get(str(label))) for label in found.tolist()]
    return np.array([*lookup, np.nan], dtype=float)[codes], labels
