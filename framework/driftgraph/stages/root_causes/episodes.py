"""Stretches of the history that were not usual themselves."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools, Floats

FEWEST_WINDOWS = 20  # into which the history is cut
SHORTEST_WINDOW = 12  # rows
FAR_OUT = 12  # median absolute deviations of the windows
MOST_LEFT_OUT = 0.45  # of the history
COMMON = 0.975  # of the other rows, than which an episode lies farther out
JUST_BEFORE = 0.15  # of the history


def episodes(table: Table, usual: Bools, incident: Bools) -> Bools:
    """The rows of a few stretches in which some variable's level or spread lies far from all the rest.

    An incident may be a fault that comes back, or that began before it was noticed. Without one, what is short or
    frequent or lasts to the end is taken to be usual, so that it raises no alarm.
    """
    assert table.context
    stamp, marked = table.context.stamp, np.zeros(table.rows, dtype=bool)
    rows, inside = np.flatnonzero(usual), np.flatnonzero(incident)
    rows = rows[np.argsort(stamp[rows], kind="stable")]
    count = min(len(rows) // SHORTEST_WINDOW, FEWEST_WINDOWS * (3 if len(inside) else 1))
    if min(count, len(np.unique(stamp[rows]))) < FEWEST_WINDOWS:
        return marked
    windows = rows[len(rows) % count :].reshape(count, -1)
    # The incident is one more window.
    further = inside[np.linspace(0, len(inside) - 1, windows.shape[1]).astype(int)] if len(inside) else windows[-1]
    ordered = [v for v in table.variables if len(table.nodes[v].labels) <= 2]
    each = [_far_out(table.values[v][np.vstack([windows, further])]) for v in ordered]
    is_explained = not len(inside) or any(far[-1] and not far[-2] for far in each)  # by something new
    found = np.zeros(count, dtype=bool)
    for far in (far[:-1] for far in each):
        stretches = np.count_nonzero(np.diff(far, prepend=False) & far)
        at_the_end = int(far[::-1].argmin())
        if at_the_end > JUST_BEFORE * count * bool(len(inside)) and is_explained:
            continue  # a new usual
        widened = _widened(far)
        if stretches <= (4 if len(inside) else 2) and (found | widened).mean() <= MOST_LEFT_OUT:
            found |= widened
    marked[rows[: len(rows) % count]] = found[0]
    marked[windows[found]] = True
    return marked


def _widened(windows: Bools) -> Bools:
    """An episode may begin and end in the windows beside."""
    return np.convolve(windows, np.ones(3), "same") > 0


def _far_out(values: Floats) -> Bools:
    """Of (windows, rows), those whose median or whose quartiles' distance stands out."""
    present = (~np.isnan(values)).sum(axis=1)
    places = (np.array([0.25, 0.5, 0.75]) * (present[:, None] - 1)).round().astype(int)
    low, middle, high = np.take_along_axis(np.sort(values), places, axis=1).T
    far, width = np.zeros(len(values), dtype=bool), high - low
    if not (known := present > 0).any():
        return far
    for each in (middle, width):
        plain = known
        for deviations in (FAR_OUT / 3, FAR_OUT):  # a long episode widens the first yardstick
            away = np.abs(each - np.median(each[plain]))
            limit = max(deviations * np.median(away[plain]), 1.5 * np.median(width[plain]))
            plain = away <= limit
        # A stretch lasts for as long as it is half as far out, or else one near the limit would fall to pieces.
        stretch = np.cumsum(is_back := ~(away > limit / 2))
        out = ~is_back & np.isin(stretch, stretch[known & ~plain])
        # Where a column mostly rests, as rain does, only the single rows show how far it commonly goes.
        if out.any() and (rest := known & ~_widened(out)).any():
            common = np.nanquantile(np.abs(values[rest] - np.median(middle[rest])), COMMON)
            far |= out & (np.median(away[out]) > common)
    return far
