"""Where a mechanism that changes differs from its usual self, in what way, and by how much."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from driftgraph.data import Context, Label
from driftgraph.models.change.comparison import Aspect, Axis, Candidate, Comparison
from driftgraph.models.change.panels import own_shifts, split_levels
from driftgraph.models.change.report import ChangeReport
from driftgraph.models.change.units import DataUnits
from driftgraph.models.context_design import ROWS_FOR_A_LEVEL, window_count, windows
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.scores import Scores
from driftgraph.models.mechanism.uncertainty import t_quantile, two_sided
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups

FALSE_CHANGES = 0.05


class Difference(NamedTuple):
    """One that has neither a domain nor stamps could not be located."""

    found: Candidate
    category: Label | None
    domain: int | None = None
    stamps: tuple[int, int] | None = None  # its first and its last
    gradual: bool = False


class Course(NamedTuple):
    aspect: Aspect
    parent: Term | None
    category: Label | None
    usual: float
    band: Floats  # (3, domains or windows): low, value and high. NaN where it cannot tell


class Description(NamedTuple):
    differences: list[Difference]  # first one for each change point and each axis, then the others; strongest first
    courses: list[Course]
    places: list[int]  # of the courses: the domains or, over time, the first and the last stamp of each window


class _Compared(NamedTuple):
    comparison: Comparison
    category: Label | None
    axis: Axis


def describe(
    report: ChangeReport,
    scores: Iterable[Scores],
    context: Context,
    level: float = FALSE_CHANGES,
    axes: Collection[Axis] = (),
) -> Description:
    """`level` is the chance of any false difference, beyond those that the report itself implies.

    Every change point borders a difference, and there is one for each of the `axes`, or else for the clearest axis.
    """
    return _Describer(report, context, level, axes).describe(scores)


class _Describer:
    def __init__(self, report: ChangeReport, context: Context, level: float, axes: Collection[Axis]) -> None:
        self._report, self._context, self._axes = report, context, axes
        self._level = level / (3 if context.kind == "panel" else 1)
        self._compared: list[_Compared] = []
        self._own: list[Difference] = []
        self._jumps: set[int] = set()  # the windows that begin suddenly
        self._domains = Groups(context.domain)
        if context.has_time:
            self._set_windows(context)

    def _set_windows(self, context: Context) -> None:
        """Those that have rows. None spans a change point."""
        stamps = len(context.stamps)
        window = windows(stamps, window_count(len(context.stamp)), self._report.change_points)
        self._windows = Groups(window[context.stamp], context.stamp / stamps)
        first, end = window.searchsorted([self._windows.keys, self._windows.keys + 1])
        self._first: list[int] = first.tolist()
        self._last: list[int] = (end - 1).tolist()
        begins = {k for k in range(1, len(first)) if self._first[k] in self._report.dates.jumps}
        self._jumps = begins | {k for k in range(1, len(first)) if end[k] - first[k - 1] == 2}

    def describe(self, columns: Iterable[Scores]) -> Description:
        for scores in columns:
            self._compare(scores)
        level = self._level / max(len({each.category for each in self._compared}), 1)
        found = self._own + [self._placed(each, one) for each in self._compared for one in each.comparison.clear(level)]
        found.sort(key=lambda difference: -difference.found.strength)
        needed = self._needed(found) if self._compared else []
        in_time = self._context.has_time
        courses = [
            Course(aspect, parent, each.category, usual, band)
            for each in self._compared
            if each.axis == ("time" if in_time else "domain")
            for aspect, parent, usual, band in each.comparison.courses()
        ]
        if in_time:
            places = [stamp for ends in zip(self._first, self._last, strict=True) for stamp in ends]
        else:
            places = self._domains.keys.tolist() if courses else []
        wanted = [each for each in found if not self._axes or self._axes_of(each) & {*self._axes}]
        return Description(list(dict.fromkeys([*needed, *wanted])), courses, places)

    def _compare(self, scores: Scores) -> None:
        context, residual, category = self._context, scores.residual, scores.mechanism.inputs.target.category
        in_time = context.has_time

        def add(axis: Axis, values: Floats, groups: Groups) -> None:
            comparison = Comparison(scores, values, groups, in_time, axis, self._jumps)
            self._compared.append(_Compared(comparison, category, axis))

        if not self._compared:
            self._own += [self._turn(scores, context, index) for index in range(len(self._report.dates.turns))]
        if context.kind != "panel":
            add("time", residual, self._windows) if in_time else add("domain", residual, self._domains)
            return
        times, residual = Groups(context.stamp), residual.copy()
        for rows, band, strength, p_value in own_shifts(scores.residual, self._domains, times, self._level):
            residual[rows] -= band[1]
            (low, size, high), settled = DataUnits(scores).level(band, float(scores.target[rows].mean()))
            shift = Candidate("level", None, 0, 0, float(size), float(low), float(high), strength, p_value, settled)
            stamps = int(context.stamp[rows.start]), int(context.stamp[rows.stop - 1])
            self._own.append(Difference(shift, category, int(context.domain[rows.start]), stamps))
        shared_by = times if times.sizes.mean() >= ROWS_FOR_A_LEVEL else self._windows
        apart, shared = split_levels(residual, self._domains, shared_by)
        add("time", residual - apart + apart.mean(), self._windows)
        add("domain", residual - shared, self._domains)

    def _turn(self, scores: Scores, context: Context, index: int) -> Difference:
        """The change of the trend at a turn, which lasts until the next."""
        (start, size, error), later = self._report.dates.turns[index], self._report.dates.turns[index + 1 :]
        end = later[0].place if later else len(context.stamps)
        # In logs, as a share of the level at the turn.
        unit = np.exp(scores.target[np.abs(context.stamp - start).argmin()]) if scores.mechanism.in_logs else 1.0
        low, middle, high = (unit * (size + error * t_quantile(len(context.stamp)) * np.array([-1, 0, 1]))).tolist()
        strength = abs(size) * (end - start) / 2 / scores.mechanism.noise
        p_value = float(two_sided(size / error, len(context.stamp)))
        turn = Candidate("trend", None, 0, 0, middle, low, high, strength, p_value)
        return Difference(turn, scores.mechanism.inputs.target.category, None, (start, end - 1))

    def _placed(self, compared: _Compared, found: Candidate) -> Difference:
        if compared.axis == "domain":
            return Difference(found, compared.category, int(self._domains.keys[found.first]))
        borders = {found.first, found.last + 1} - {0, len(self._first)}
        stamps = self._first[found.first], self._last[found.last]
        return Difference(found, compared.category, None, stamps, bool(borders - self._jumps))

    @staticmethod
    def _axes_of(difference: Difference) -> set[str]:
        return {"time"} if difference.domain is None else {"domain", "time"} if difference.stamps else {"domain"}

    def _needed(self, found: list[Difference]) -> list[Difference]:
        """The strongest at each change point and on each axis. Where none is clear by itself, the clearest."""
        needed: list[Difference] = []
        in_time = [each for each in self._compared if each.axis == "time"]
        for point in self._report.change_points:
            bordering = [d for d in needed + found if d.stamps and point in (d.stamps[0], d.stamps[1] + 1)]
            if not bordering and point in self._first[1:]:
                sides = [(*each.comparison.beside(self._first.index(point)), each) for each in in_time]
                _, candidate, compared = max(sides, key=lambda side: side[0])
                bordering = [self._placed(compared, candidate)]
            needed += bordering[:1]
        for axes in [{axis} for axis in self._axes] or [{"time", "domain"}]:
            listed = [each for each in needed + found if self._axes_of(each) & axes]
            needed.append(listed[0] if listed else self._clearest([e for e in self._compared if e.axis in axes]))
        return needed

    def _clearest(self, compared: list[_Compared]) -> Difference:
        """It keeps its place only if chance would rarely give one so clear in any domain or window."""
        candidates = [(found, each) for each in compared for found in each.comparison.candidates()]
        found, each = min(candidates, key=lambda pair: pair[0].p_value)
        places = len(self._first) if each.axis == "time" else len(self._domains)
        return self._placed(each, found) if found.p_value * places < FALSE_CHANGES else Difference(found, each.category)
