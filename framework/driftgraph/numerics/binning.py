"""Values -> small integer codes. Nothing here grows with the product of the numbers of levels."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints

ROUNDING = 1e-9


def is_dense(span: float, count: int) -> bool:
    """Whether an array with a place for each of `span` possible codes is cheaper than sorting `count` codes."""
    return span <= 4 * count + 1024


def compact(codes: Ints) -> Ints:
    """The codes renumbered 0, 1, 2, ... in their own order, with no number unused."""
    if not is_dense(int(codes.max(initial=0)), len(codes)):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def level_codes(values: Floats) -> Ints:
    """The distinct values numbered from zero upward. Whole numbers in a short range need no sort."""
    if len(values) and is_dense(float(np.ptp(values)), len(values)):
        shifted = values - values.min()
        if np.array_equal(whole := shifted.astype(int), shifted):
            return compact(whole)
    return np.unique(values, return_inverse=True)[1]


def joint_codes(columns: Iterable[Ints], rows: int) -> Ints:
    """One compact code for each combination that occurs, in lexicographic order."""
    joint, span = np.zeros(rows, dtype=int), 1
    for codes in columns:
        levels = int(codes.max(initial=0)) + 1
        if span > 1 and not is_dense(
            span * levels, rows
        ):  # compacting is the cost, and is cheap while the span is short
            joint = compact(joint)
            span = int(joint.max(initial=0)) + 1
        joint *= levels
        joint += codes
        span *= levels
    return compact(joint)


def owners(codes: Ints, coarser: Ints) -> Ints:
    """For each compact code, the `coarser` code that all its rows have."""
    owner = np.zeros(codes.max(initial=-1) + 1, dtype=int)
    owner[codes] = coarser
    return owner


def quantile_codes(values: Floats, bins: int, groups: Ints | None = None) -> Ints:
    """Bins of equal counts, by rank within each group. Tied values stay together, so a bin may be empty."""
    groups = np.zeros(len(values), dtype=int) if groups is None else groups
    order, sizes = np.argsort(values), np.bincount(groups)
    order = order[np.argsort(groups[order].astype(np.min_scalar_type(len(sizes))), kind="stable")]  # a radix sort
    group, ordered = groups[order], values[order]
    starts = np.flatnonzero(np.append(True, (ordered[1:] != ordered[:-1]) | (group[1:] != group[:-1])))
    ties = np.diff(starts, append=len(values))
    midrank = np.repeat(starts + ties / 2, ties) - (np.cumsum(sizes) - sizes)[group]
    codes = np.empty(len(values), dtype=int)
    codes[order] = midrank * bins // sizes[group]
    return codes


def split_cells(cells: Ints, features: Floats, most_rows: float) -> Ints:
    """Cut each cell of over `most_rows` in two, again and again, at the mean of its widest feature.

    `features` is (features, rows). Rows with equal features stay together, so the order of the rows never matters.
    """
    rows = np.arange(len(cells))
    while (sizes := np.bincount(cells)).max() > most_rows:
        centred = centred_within(features, cells)
        widest = np.argmax([np.bincount(cells, feature * feature).round(9) for feature in centred], axis=0)
        above = (centred[widest[cells], rows] > ROUNDING) & (sizes > most_rows)[cells]
        if (halves := compact(2 * cells + above)).max() == cells.max():  # rounding can put a whole cell above its mean
            break
        cells = halves
    return cells


def centred_within(features: Floats, cells: Ints) -> Floats:
    """(features, rows), less the mean of each compact cell."""
    sizes = np.bincount(cells)
    means = np.array([np.bincount(cells, feature) / sizes for feature in features]).reshape(-1, len(sizes))
    return features - means.take(cells, axis=1)
