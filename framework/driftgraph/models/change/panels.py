"""In a panel: what all units share, what sets each apart, and the times at which one unit alone jumps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.uncertainty import persistence, t_quantile, two_sided
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import MOST_SWEEPS, Groups, within_groups
from driftgraph.numerics.segmentation import SHORTEST_SERIES, segment

FEWEST_PEERS = 3  # of two units, neither is the odd one, so each is compared only with itself
MOST_UNITS = 100  # that are segmented, the likeliest first


class OwnShift(NamedTuple):
    """Consecutive rows of one unit, against its longest stretch."""

    rows: slice
    band: Floats  # the size, between the ends of its 95% interval
    strength: float
    p_value: float


def own_shifts(residual: Floats, units: Groups, times: Groups, level: float) -> Iterator[OwnShift]:
    """At a chance `level` of any false one. Each unit is segmented against the mean of the others at each time."""
    if np.median(units.sizes) < SHORTEST_SERIES:
        return
    has_peers = np.median(times.sizes) >= FEWEST_PEERS
    left = within_groups([units, times] if has_peers else [units], residual[None])[0]
    sums, level = np.zeros(len(times)), level / len(left)  # at each time, once the shifts that were found are gone
    for unit in _stepping(left, units, level):
        rows = slice(units.starts[unit], units.starts[unit] + units.sizes[unit])
        own, time = left[rows].copy(), times.codes[rows]
        if has_peers:
            own -= (sums[time] - own) / np.maximum(times.sizes[time] - 1, 1)
        starts = np.array([0, *segment(own[None])[0].places])
        sizes = np.diff(starts, append=len(own))
        means = np.add.reduceat(own, starts) / sizes
        noise = own - means.repeat(sizes)
        lasting, freedom = float(persistence(noise[None])[0]), len(own) - len(starts)
        deviation = max(float(noise @ noise) / freedom, 1e-12 * float(own @ own) / len(own), 1e-300) ** 0.5
        shifts = means - means[sizes.argmax()]
        errors = deviation * np.sqrt(lasting * (1 / sizes + 1 / sizes.max()))
        p_values = two_sided(shifts / errors, freedom / lasting)
        for piece in np.flatnonzero(p_values < level).tolist():
            first, end = int(starts[piece]), int(starts[piece] + sizes[piece])
            np.subtract.at(sums, time[first:end], shifts[piece])
            band = shifts[piece] + errors[piece] * t_quantile(freedom / lasting) * np.array([-1, 0, 1])
            span = slice(int(rows.start) + first, int(rows.start) + end)
            yield OwnShift(span, band, abs(float(shifts[piece])) / deviation, float(p_values[piece]))


def _stepping(left: Floats, units: Groups, level: float) -> list[int]:
    """The units whose cumulative sums stray far enough for a jump, the farthest first."""
    before = np.arange(1, len(left) + 1) - units.starts[units.codes]
    sizes = units.sizes[units.codes]
    explained = (left - units.fitted(left)).cumsum() ** 2 * sizes / np.maximum(before * (sizes - before), 1)
    most = np.maximum.reduceat(explained, units.starts) * (units.sizes >= SHORTEST_SERIES)
    noise = float(np.diff(left) @ np.diff(left)) / (2 * len(left))
    order = np.argsort(-most, kind="stable")[:MOST_UNITS]
    return list(order[most[order] > -np.log(level) * noise].tolist())


def split_levels(values: Floats, own: Groups, shared: Groups) -> tuple[Floats, Floats]:
    """In each row, its own group's part and the shared part of a regression on both."""
    common: Floats = np.zeros(len(values))
    for _ in range(MOST_SWEEPS):
        apart = own.fitted(values - common)
        common, before = shared.fitted(values - apart), common
        if np.abs(common - before).max() <= 1e-4 * np.abs(common).max():
            break
    return apart, common
