"""What one step of time is. A lag is a number of such steps, whichever of them were recorded."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints

DAY = 86_400  # seconds
SLACK = 0.15  # of a step, by which a stamp may miss its place: months differ in length
SPARSEST = 8  # steps in the median gap, past which the times are events and follow no calendar
FEWEST_CHANCES = 8  # times that a phase would have been seen, for its absence to be regular


def usual_step(gaps: Floats) -> float | None:
    """The step of which nearly all these gaps are whole multiples. None if the times are irregular."""
    if not len(gaps):
        return None
    shortest = np.quantile(gaps, 0.1, method="lower")
    step = float(gaps[np.abs(gaps / shortest - 1) < SLACK].mean())
    whole = np.round(gaps / step)
    regular = np.mean((np.abs(gaps / step - whole) < SLACK) & (whole > 0)) >= 0.9
    return step if regular and np.median(whole) <= SPARSEST else None


def without_closed_times(ticks: Ints, period: int) -> Ints:
    """Whole times counted without the phases of the period that never occur, such as weekends or nights."""
    seen = np.unique(ticks) % period
    counts = np.bincount(seen, minlength=period)
    if np.median(counts[counts > 0]) < FEWEST_CHANCES:
        return ticks
    is_open = counts > 0
    return ticks // period * is_open.sum() + is_open.cumsum()[ticks % period]


def open_steps(ticks: Ints, step: float, dated: bool) -> Ints:
    """Times in steps, without regular gaps in the week or else in the day. Numbers are taken for days."""
    for period in (7 * DAY / step, DAY / step) if dated else (7.0,):
        if 2 <= period <= len(ticks) and abs(period - round(period)) < 0.01:
            counted = without_closed_times(ticks, round(period))
            if counted is not ticks:
                return counted
    return ticks
