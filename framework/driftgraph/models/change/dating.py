"""When a mechanism jumps, or its trend turns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups
from driftgraph.numerics.segmentation import Segmentation, merged, segment
from driftgraph.numerics.turns import Turn, turns


class Dates(NamedTuple):
    jumps: tuple[int, ...] = ()  # the first stamp after each
    turns: tuple[Turn, ...] = ()  # in a trend, by stamp and on the mechanism's scale


def dated(stamps: Ints, level: Floats, found: list[Segmentation], unit: float | None, remembers: bool) -> Dates:
    """The jumps of all the traces, and the turns of the level."""
    places, carried, level = found[0].places, 0.0, level.astype(float)
    bends: list[Turn] = []
    if remembers and found[0].evidence > 0:
        places, carried = _through_memory(level, places)
    if unit is not None and found[0].evidence > 0:
        places, bends = turns(_innovations(level, carried), places)
        scale = unit * len(stamps) / (stamps[-1] - stamps[0] + 1) / (1 - carried)
        bends = [Turn(int(stamps[place]), float(size * scale), float(error * scale)) for place, size, error in bends]
    found = [found[0]._replace(places=places), *found[1:]]
    return Dates(tuple(stamps[sorted(merged(found, len(stamps)))].tolist()), tuple(bends))


def _through_memory(level: Floats, places: list[int]) -> tuple[list[int], float]:
    """The jumps and the memory, where a series takes time to settle after each. Otherwise these places and 0.

    Such a jump looks like a ramp, whose middle is late. It is sharp only in what the last value does not foretell.
    """
    eighths = [eighth * len(level) // 8 for eighth in range(1, 8)]
    carried = _autoregression(level, places or eighths, settles=False)[0]
    for _ in range(2):
        (settling,) = segment(_innovations(level, carried)[None])
        if not settling.places:
            return places, 0.0
        carried, cost = _autoregression(level, settling.places, settles=True)
    is_better = cost < _autoregression(level, places, settles=False)[1]
    return (settling.places, carried) if is_better else (places, 0.0)


def _innovations(level: Floats, carried: float) -> Floats:
    return level - carried * np.r_[level[0], level[:-1]]


def _autoregression(level: Floats, places: list[int], settles: bool) -> tuple[float, float]:
    """The slope on the last value, with a level between each two places, and the cost of that model by BIC."""
    stretches = Groups(np.searchsorted(places, np.arange(len(level)), side="right"))
    now = level - stretches.each_row(stretches.means(level))
    before = np.r_[level[0], level[:-1]] if settles else np.r_[now[0], now[:-1]]
    before = before - stretches.each_row(stretches.means(before))
    slope = float(np.clip(now @ before / (before @ before + 1e-300), 0, 1 - 1 / len(level)))
    squares = float(np.sum((now - slope * before) ** 2)) + 1e-300
    return slope, len(level) * np.log(squares) + 2 * len(places) * np.log(len(level))
