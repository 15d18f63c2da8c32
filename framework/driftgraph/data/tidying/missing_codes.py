"""Numbers such as -999 that stand for a missing cell."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

import numpy as np

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.errors import listing
from driftgraph.numerics.arrays import Floats

MOST_CODES = 3  # on each side of a column, as in 97, 98 and 99
_NINES = re.compile(r"(-9|-?9+9)(\.9+)?")


def without_missing_codes(
    block: Floats, low: Floats, high: Floats, names: Sequence[str], declared: Container[str], warnings: list[str]
) -> Floats:
    """(columns, rows) with NaN for each code: a value that repeats exactly, far outside all the others.

    Unless it is made of nines, the others must be many, and it must be negative or be shared by several columns.
    """
    ends = [
        (index, float(extremes[index]), side)
        for side, extremes, suspect in ((-1, low, low <= -9), (1, high, high >= 99))
        for index in np.flatnonzero(suspect).tolist()
        if names[index] not in declared and np.count_nonzero(block[index] == extremes[index]) > 1
    ]
    found = [[side * code for code in _far_out(side * block[index], side)] for index, _, side in ends]
    sharing = Counter(code for codes in found for code in codes)
    found = [codes if any(c < 0 or sharing[c] > 1 or _is_nines(c) for c in codes) else [] for codes in found]
    known = {code for codes in found for code in codes}
    block = block.copy() if known else block  # it may be the user's own memory
    columns: dict[float, list[str]] = defaultdict(list)
    for (index, extreme, _), codes in zip(ends, found, strict=True):
        for code in codes or known & {extreme}:  # a table has one code, also for its widest columns
            block[index, block[index] == code] = np.nan
            columns[code].append(names[index])
    warnings += [
        f"The value {code:.10g} in {listing(holders)} lies far from all others, and was taken as a missing cell. "
        "List it in `read.missing` to confirm that, or give the column's type in `types` to keep it."
        for code, holders in columns.items()
    ]
    return block


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.7g}")) or (abs(value) > 1e6 and set(f"{abs(value):.0f}") == {"9"})


def _far_out(column: Floats, side: int) -> list[float]:
    """The highest values, if they repeat and a gulf parts them from the rest. `side` is -1 for a negated column."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if _is_nines(side * values[0]) and values[0] < 0:  # the other side's code
        values, counts = values[1:], counts[1:]
    for size in range(min(MOST_CODES, len(values) - 2), 0, -1):
        rest, codes = values[:-size], values[-size:]
        nines = any(_is_nines(side * code) for code in codes)
        if counts[-size:].min() < 2 or codes[0] <= 0 or not (nines or (size == 1 and len(rest) > FEW_VALUES)):
            continue
        gap, span = codes[0] - rest[-1], rest[-1] - rest[0]
        # Among amounts, which are never negative, a negative code stands out at any distance beyond their own steps.
        if gap > span or (side < 0 and rest[-1] <= 0 and gap > 5 * np.median(np.diff(rest))):
            return list(codes.tolist())
    return []
