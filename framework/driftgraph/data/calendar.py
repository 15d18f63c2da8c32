"""The calendar: what one step of time is, when numbered weeks begin, and which century two digits stand for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgraph.numerics.arrays import Floats, Ints, run_starts

DAY = 86_400  # seconds
SLACK = 0.15  # of a step, by which a stamp may miss its place: months differ in length
SPARSEST = 8  # steps in the median gap, past which the times are events and follow no calendar
FEWEST_CHANCES = 8  # times that a phase would have been seen, for its absence to be regular


@dataclass(frozen=True, eq=False)
class Steps:
    """Times counted in steps. A lag is a number of steps, whichever of them were recorded."""

    times: NDArray[Any]  # numbers or datetime64 that never fall
    stamp: Ints  # each row's index into `times`
    domain: Ints

    @cached_property
    def elapsed(self) -> Floats:
        """For each time, the time since the first: in seconds, where they are dates."""
        since = self.times - self.times[0]
        return since / np.timedelta64(1, "s") if self.times.dtype.kind == "M" else since.astype(float)

    @cached_property
    def usual(self) -> float | None:
        """The step from row to row within a domain, if there is one."""
        gaps = np.diff(self.elapsed[self.stamp])[np.diff(self.domain) == 0]
        return usual_step(gaps[gaps > 0])

    @property
    def length(self) -> float:
        return self.usual or float(np.median(np.diff(self.elapsed))) or 1.0

    @cached_property
    def since_first(self) -> Floats:
        """For each time, the steps since the first. They are whole if every gap nearly is."""
        steps = np.diff(self.elapsed) / self.length
        whole = np.round(steps)
        is_whole = np.all((np.abs(steps - whole) < SLACK) & (whole > 0))
        return np.concatenate([[0], np.cumsum(whole if is_whole else steps)])

    @cached_property
    def slots(self) -> Ints:
        """For each time, whole steps without those that are regularly closed."""
        return open_steps(np.round(self.since_first).astype(int), self.length, self.times.dtype.kind == "M")

    def unevenness(self) -> tuple[int, int]:
        """How many times are not one slot after the last, and how many lengths of gap there are."""
        return int(np.count_nonzero(np.diff(self.slots) != 1)), len(np.unique(np.diff(self.elapsed)))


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
    """Sorted whole times, counted without the phases of the period that never occur, such as weekends or nights."""
    seen = ticks[run_starts(ticks)] % period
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


def week_starts(years: Ints, weeks: Ints) -> NDArray[Any]:
    """The first day of each week, or NaT where its year has no such week.

    The weeks of ISO 8601 begin on Monday and the CDC's on Sunday, so they have a week 53 in different years.
    The CDC's are taken where they leave fewer weeks impossible, or skip fewer.
    """

    def new_year(years: Ints, weekday: int) -> NDArray[Any]:
        fourth = (years - 1970).astype("M8[Y]").astype("M8[D]") + 3  # the first week holds 4 January
        return fourth - (fourth.astype(int) + 3 - weekday) % 7  # 1970 began on a Thursday

    def faults(starts: NDArray[Any]) -> tuple[int, int]:
        days = starts[~np.isnat(starts)].astype(int)
        return -len(days), int(np.ptp(days)) if len(days) else 0

    calendars = []
    for weekday in (0, 6):
        starts = new_year(years, weekday) + 7 * (weeks - 1)
        calendars.append(np.where((weeks > 0) & (starts < new_year(years + 1, weekday)), starts, np.datetime64("NaT")))
    return min(calendars, key=faults)


def first_year_of(short: NDArray[Any], full: NDArray[Any] | None = None) -> int | None:
    """Where dates with two-digit years begin, as one unbroken stretch; None if they could begin in several places.

    It is the latest stretch that does not begin in the future, or else the nearest to any dates with a `full` year.
    """
    years = np.unique(_years(short) % 100)
    gaps = np.diff(years, prepend=years[-1] - 100)
    if np.count_nonzero(gaps == gaps.max()) > 1:
        return None
    first = 2000 + int(years[gaps.argmax()])
    if full is not None and len(full):
        return first + 100 * round((np.median(_years(full)) - first - (100 - gaps.max()) / 2) / 100)
    tomorrow = np.datetime64("today") + 2  # at its end, since some zones are a day ahead
    return first if in_century(short, first).min() < tomorrow else first - 100


def in_century(dates: NDArray[Any], first_year: int) -> NDArray[Any]:
    """Each date, moved by whole centuries into the hundred years from the first."""
    months = dates.astype("M8[M]")
    centuries = (_years(dates) - first_year) // 100
    return (months - 1200 * centuries).astype("M8[us]") + (dates - months).astype("m8[us]")


def _years(dates: NDArray[Any]) -> Ints:
    return dates.astype("M8[Y]").astype(int) + 1970
