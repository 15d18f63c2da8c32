"""Numbers such as -999 that could stand for a missing cell. Only the user can say that they do."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

import numpy as np

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.data.table import Node
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats

MOST_CODES = 3  # on each side of a column, as in 97, 98 and 99
GULF = 5  # ranges of the other values. A cap on a long tail, such as an income of 99999, lies nearer
_NINES = re.compile(r"(-9|-?9+9)(\.9+)?")


def refuse_missing_codes(nodes: Sequence[Node], values: Floats, declared: Container[str]) -> None:
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    found: dict[str, list[float]] = {}
    for side, extremes, suspect in ((-1, low, low <= -9), (1, high, high >= 99)):
        for index in np.flatnonzero(suspect).tolist():
            node, column = nodes[index], values[index]
            is_open = node.kind != "categorical" and node.name not in declared
            if is_open and np.count_nonzero(column == extremes[index]) > 1 and (codes := _codes(column, side)):
                found.setdefault(node.name, []).extend(codes)
    if found:
        written = ", ".join(f"{code:.12g}" for code in sorted({code for codes in found.values() for code in codes}))
        raise DataError(
            f"In {listing(found)}, {written} repeats far from all other values, as a code for a missing cell does. "
            f"If it is one, set `read.missing = [{written}]`. If it is data, declare the column as "
            '"continuous" or "discrete" in `types`.'
        )


def _codes(column: Floats, side: int) -> list[float]:
    """The lowest (`side` -1) or highest values, if they repeat and are written as codes are, unlike the rest."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    values, counts = values[::side], counts[::side]
    if _is_nines(values[0]) and side * values[0] < 0:  # the other side's code
        values, counts = values[1:], counts[1:]
    for size in range(min(MOST_CODES, len(values) - 2), 0, -1):
        rest, codes = np.sort(values[:-size]), values[-size:]
        has_nines = any(map(_is_nines, codes))
        if counts[-size:].min() < 2 or side * codes[0] <= 0 or not (has_nines or size == 1):
            continue
        gap, span = np.abs(rest - codes[0]).min(), rest[-1] - rest[0]
        # A few irregular values, such as doses or the prices of plans, leave no value out of place.
        is_measure = len(rest) > FEW_VALUES or (span < 2 * len(rest) and not np.any(rest % 1))
        if side > 0:
            is_code = has_nines and is_measure and gap > GULF * span and not _are_price_points(rest)
        elif rest[0] >= 0:  # among amounts, a negative value stands out at any distance beyond their own steps
            is_code = (has_nines or is_measure) and gap > min(span, GULF * np.median(np.diff(rest)))
        else:  # below levels that are all negative, such as decibels, it is a gauge's floor
            is_code = (has_nines or (is_measure and rest[-1] > 0)) and gap > span
        if is_code:
            return list(codes.tolist())
    return []


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.7g}")) or (abs(value) > 1e6 and set(f"{abs(value):.0f}") == {"9"})


def _are_price_points(values: Floats) -> bool:
    return bool(np.mean([f"{value:.7g}".endswith("9") for value in values[:100]]) > 0.5)
