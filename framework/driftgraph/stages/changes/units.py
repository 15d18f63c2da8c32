"""In a panel: the times at which one unit's level jumps, and the others' does not."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.mechanisms.groups import Groups
from driftgraph.mechanisms.uncertainty import persistence, t_quantile, two_sided
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.stages.changes.aspects import PRIOR_ROWS

FEWEST_TIMES = 8
FEWEST_PEERS = 3
MOST_ROUNDS = 4


class OwnShift(NamedTuple):
    """Consecutive rows of one unit, against its longest stretch."""

    first: int
    last: int
    size: float
    reach: float  # half the width of its 95% interval
    strength: float
    p_value: float


def own_shifts(residual: Floats, domain: Ints, stamp: Ints, level: float) -> list[OwnShift]:
    """Binary segmentation of all the units at once, at a chance `level` of any false jump."""
    units, times, rows = Groups(domain), Groups(stamp), len(residual)
    if np.median(units.sizes) < FEWEST_TIMES or np.median(times.sizes) < FEWEST_PEERS:
        return []
    own = residual - units.fitted(residual)
    for groups in (times, units, times):  # Tukey's median polish: one unit's jump must not move the shared course
        own = own - groups.each_row(_medians(own, groups))
    allowed, cuts = np.append(np.diff(stamp) > 0, False), np.zeros(rows, dtype=int)
    cuts[units.starts] = 1
    pieces = units
    for _ in range(MOST_ROUNDS):
        splits = _best_splits(own, pieces, allowed)
        trial = cuts.copy()
        trial[splits] = 1
        halves = Groups(trial.cumsum())
        means, variances, freedom, _ = _levels(own, halves, units)
        after = halves.codes[splits]
        z = (means[after] - means[after - 1]) / np.sqrt(variances[after] + variances[after - 1])
        if not len(clear := splits[two_sided(z, freedom[after]) < level / rows]):
            break
        cuts[clear] = 1
        pieces = Groups(cuts.cumsum())
    means, variances, freedom, noise = _levels(own, pieces, units)
    unit, length = units.codes[pieces.starts], pieces.sizes
    usual = np.lexsort([-length, unit])[np.searchsorted(unit, unit)]
    sizes, errors = means - means[usual], np.sqrt(variances + variances[usual])
    p_values, ends = two_sided(sizes / errors, freedom), pieces.starts + length - 1
    parts = (pieces.starts, ends, sizes, errors * t_quantile(freedom), np.abs(sizes) / noise, p_values)
    return [OwnShift(*each) for each in zip(*(part[p_values < level / rows].tolist() for part in parts), strict=True)]


def _medians(values: Floats, groups: Groups) -> Floats:
    ordered = values[np.argsort(groups.codes + (0.5 + 0.49 * values / (np.abs(values).max() or 1)))]
    return (ordered[groups.starts + (groups.sizes - 1) // 2] + ordered[groups.starts + groups.sizes // 2]) / 2


def _best_splits(values: Floats, pieces: Groups, allowed: Bools) -> Ints:
    """In each piece that has one, the first row after the cut that explains most."""
    before = np.arange(1, len(values) + 1) - pieces.starts[pieces.codes]
    after = pieces.sizes[pieces.codes] - before
    explained = (values - pieces.fitted(values)).cumsum() ** 2 / np.maximum(before * after, 1)
    explained *= allowed & (before > 1) & (after > 1)
    best = np.flatnonzero(
        (explained == pieces.each_row(np.maximum.reduceat(explained, pieces.starts))) & (explained > 0)
    )
    return best[np.unique(pieces.codes[best], return_index=True)[1]] + 1


def _levels(values: Floats, pieces: Groups, units: Groups) -> tuple[Floats, Floats, Floats, float]:
    """Each piece's mean, with its variance and degrees of freedom; and the noise's standard deviation."""
    noise = values - pieces.fitted(values)
    unit = units.codes[pieces.starts]
    squares, freedom = units.sums(noise * noise), units.sizes - np.bincount(unit)
    pooled = max(float(squares.sum()) / max(freedom.sum(), 1), 1e-12 * float(values @ values) / len(values), 1e-300)
    variances = np.maximum((squares + PRIOR_ROWS * pooled) / (freedom + PRIOR_ROWS), pooled)
    lasting = float(persistence(noise[None])[0])
    freedom = freedom / lasting + PRIOR_ROWS
    return pieces.means(values), variances[unit] * lasting / pieces.sizes, freedom[unit], pooled**0.5
