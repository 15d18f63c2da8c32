"""In a panel: the times at which one unit's level jumps, and the others' does not."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.uncertainty import persistence, t_quantile, two_sided
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.numerics.groups import MOST_SWEEPS, Groups, within_groups
from driftgraph.stages.changes.aspects import PRIOR_ROWS, Estimates

FEWEST_TIMES = 8
FEWEST_PEERS = 3  # of two units, neither is the odd one, so each is compared only with itself
MOST_ROUNDS = 6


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
    if np.median(units.sizes) < FEWEST_TIMES:
        return []
    peers = float(np.median(times.sizes))
    shared, pull = ([times], 1 / (peers - 1)) if peers >= FEWEST_PEERS else ([], 0.0)  # of one unit on the others
    allowed, cuts, pieces = np.append(np.diff(stamp) > 0, False), np.zeros(rows, dtype=int), units
    cuts[units.starts] = 1
    for turn in range(MOST_ROUNDS + 1):
        noise = within_groups([pieces, *shared], residual[None])[0]
        splits = _best_splits(noise, pieces, allowed)
        halves = Groups(np.cumsum(cuts + np.bincount(splits, minlength=rows)))
        (means, variances, freedom), _ = _levels(noise, halves, units)
        after = halves.codes[splits]
        z = np.abs(means[after] - means[after - 1]) / np.sqrt(variances[after] + variances[after - 1])
        # A jump moves the shared course, and so shows faintly in the other units until it is cut.
        clear = (two_sided(z, freedom[after]) < level / rows) & (z > 1.4 * pull * z.max(initial=0))
        if turn == MOST_ROUNDS or not clear.any():
            break
        cuts[splits[clear]] = 1
        pieces = Groups(cuts.cumsum())
    if pieces is units:
        return []
    (_, variances, freedom), deviation = _levels(noise, pieces, units)
    means, unit = (
        pieces.means(split_levels(residual, pieces, times)[0] if shared else residual),
        units.codes[pieces.starts],
    )
    usual = np.lexsort([-pieces.sizes, unit])[np.searchsorted(unit, unit)]
    sizes, errors = means - means[usual], np.sqrt(variances + variances[usual]) * (1 + pull)
    p_values, ends = two_sided(sizes / errors, freedom), pieces.starts + pieces.sizes - 1
    parts = (pieces.starts, ends, sizes, errors * t_quantile(freedom), np.abs(sizes) / deviation, p_values)
    return [OwnShift(*each) for each in zip(*(part[p_values < level / rows].tolist() for part in parts), strict=True)]


def split_levels(values: Floats, own: Groups, shared: Groups) -> tuple[Floats, Floats]:
    """In each row, its own group's part and the shared part of a regression on both."""
    common: Floats = np.zeros(len(values))
    for _ in range(MOST_SWEEPS):
        apart = own.fitted(values - common)
        common, before = shared.fitted(values - apart), common
        if np.abs(common - before).max() <= 1e-4 * np.abs(common).max():
            break
    return apart, common


def _best_splits(noise: Floats, pieces: Groups, allowed: Bools) -> Ints:
    """In each piece that has one, the first row after the cut that explains most."""
    before = np.arange(1, len(noise) + 1) - pieces.starts[pieces.codes]
    after = pieces.sizes[pieces.codes] - before
    explained = (noise - pieces.fitted(noise)).cumsum() ** 2 / np.maximum(before * after, 1)
    explained *= allowed & (before > 1) & (after > 1)
    best = np.flatnonzero(
        (explained == pieces.each_row(np.maximum.reduceat(explained, pieces.starts))) & (explained > 0)
    )
    return best[np.unique(pieces.codes[best], return_index=True)[1]] + 1


def _levels(values: Floats, pieces: Groups, units: Groups) -> tuple[Estimates, float]:
    """Each piece's mean, and the noise's standard deviation."""
    noise = values - pieces.fitted(values)
    unit = units.codes[pieces.starts]
    squares, freedom = units.sums(noise * noise), units.sizes - np.bincount(unit)
    pooled = max(float(squares.sum()) / max(freedom.sum(), 1), 1e-12 * float(values @ values) / len(values), 1e-100)
    variances = np.maximum((squares + PRIOR_ROWS * pooled) / (freedom + PRIOR_ROWS), pooled)
    lasting = float(persistence(noise[None])[0])
    freedom = freedom / lasting + PRIOR_ROWS
    return Estimates(pieces.means(values), variances[unit] * lasting / pieces.sizes, freedom[unit]), pooled**0.5
