"""All that is found of one changing variable, by the user's names, domains and times."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Label
from driftgraph.findings.shifts import Change, Course
from driftgraph.models.context_design import ROWS_FOR_A_LEVEL, window_count, windows
from driftgraph.models.mechanism.inputs import column_labels, evenly
from driftgraph.models.mechanism.terms import term_of
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups
from driftgraph.stages.changes.comparison import Comparison, Difference
from driftgraph.stages.changes.remainder import Remainder
from driftgraph.stages.changes.units import own_shifts, split_levels
from driftgraph.stages.fitted_graph import FittedGraph

MOST_DOMAINS_IN_A_COURSE = 200


class Move(NamedTuple):
    """The stamps between which a mechanism moved."""

    start: int
    end: int
    variable: str
    weight: float  # 1 for its largest move


class Placed(NamedTuple):
    difference: Difference
    column: int  # of the variable
    domain: int | None = None
    stamps: tuple[int, int] | None = None
    gradual: bool = False


class Account:
    """`level` is the chance of a false change that this variable may spend."""

    def __init__(self, found: FittedGraph, variable: int, level: float) -> None:
        table = found.table
        assert table.context
        self.courses: list[Course] = []
        self.moves: list[Move] = []
        self._placed: list[Placed] = []
        self._context, self._mechanisms = table.context, found.mechanisms(variable)
        if not self._mechanisms:
            return
        observed, places_of = found.observed(variable), self._mechanisms[0].inputs.places
        gains = [node for node in found.parents[variable] if observed.widths[term_of(table, node)] == 1]
        self._name, self._given = table.nodes[variable].name, table.names(found.parents[variable])
        self._gains, self._categories = table.names(gains), column_labels(table, variable)
        self._domain, self._stamp = self._context.domain[observed.rows], self._context.stamp[observed.rows]
        self._breaks = found.breaks(variable)
        self._level = level / len(self._mechanisms) / (3 if self._context.kind == "panel" else 1)
        groups = Groups(self._domain) if not self._context.has_time else self._windows()[0]
        places = [places_of[term_of(table, node)].start for node in gains]
        for column, (mechanism, target) in enumerate(zip(self._mechanisms, observed.targets, strict=True)):
            remainder = Remainder(mechanism, observed.values, target, places, groups)
            if self._context.kind == "panel":
                self._in_panel(column, remainder)
            elif self._context.has_time:
                self._over_time(column, remainder, remainder.residual)
            else:
                self._between_domains(column, remainder, remainder.residual)

    @property
    def count(self) -> int:
        return len(self._placed)

    def strongest(self, most: int) -> list[Change]:
        chosen = sorted(self._placed, key=lambda placed: -placed.difference.strength)[:most]
        times = iter(self._context.times(np.array([end for each in chosen for end in each.stamps or ()], dtype=int)))
        changes, memories = [], [mechanism.memory for mechanism in self._mechanisms]
        for (_, _, aspect, gain, size, low, high, strength, p_value), column, domain, stamps, gradual in chosen:
            settles = aspect == "level" and 0 < abs(memories[column]) < 0.99
            change = Change(
                variable=self._name,
                domain=None if domain is None else self._context.domains[domain],
                start=next(times) if stamps else None,
                end=next(times) if stamps else None,
                aspect=aspect,
                parent=None if gain is None else self._gains[gain],
                size=size,
                low=low,
                high=high,
                strength=strength,
                p_value=p_value,
                given=self._given,
                category=self._categories[column],
                settled=size / (1 - memories[column]) if settles else None,
                gradual=gradual,
            )
            changes.append(change)
        return changes

    def _between_domains(self, column: int, remainder: Remainder, residual: Floats) -> None:
        groups = Groups(self._domain)
        compared = Comparison(remainder, residual, groups, self._context.has_time, None, self._level)
        self._placed += [Placed(each, column, int(groups.keys[each.first])) for each in compared.differences]
        if not self._context.has_time:
            shown = evenly(len(groups), MOST_DOMAINS_IN_A_COURSE)
            self._add_courses(column, compared, shown, [self._context.domains[key] for key in groups.keys[shown]])

    def _over_time(self, column: int, remainder: Remainder, residual: Floats) -> None:
        groups, first, last = self._windows()
        jumps = {window for window, stamp in enumerate(first) if stamp in self._breaks or stamp == last[window]}
        compared = Comparison(remainder, residual, groups, True, jumps, self._level)
        for each in compared.differences:
            borders = {window for window in (each.first, each.last + 1) if 0 < window < len(groups)}
            self._placed.append(Placed(each, column, None, (first[each.first], last[each.last]), bool(borders - jumps)))
        for k, weight in compared.moves.items():
            rough = (first[k - 1] + first[k]) // 2, (first[k] + last[k]) // 2
            start, end = (first[k], first[k]) if k in jumps else rough
            self.moves.append(Move(start, end, self._name, weight))
        at = self._context.times(np.array([first, last]).T.ravel())
        self._add_courses(column, compared, np.arange(len(groups)).repeat(2), at)

    def _in_panel(self, column: int, remainder: Remainder) -> None:
        """Each unit's own jumps, then the course that all share, then what sets each unit apart."""
        residual = remainder.residual.copy()
        for first, last, size, reach, strength, p_value in own_shifts(residual, self._domain, self._stamp, self._level):
            residual[first : last + 1] -= size
            difference = Difference(first, last, "level", None, size, size - reach, size + reach, strength, p_value)
            stamps = int(self._stamp[first]), int(self._stamp[last])
            self._placed.append(Placed(difference, column, int(self._domain[first]), stamps))
        units, times = Groups(self._domain), Groups(self._stamp)
        times = times if times.sizes.mean() >= ROWS_FOR_A_LEVEL else self._windows()[0]
        apart, shared = split_levels(residual, units, times)
        self._over_time(column, remainder, residual - apart + apart.mean())
        self._between_domains(column, remainder, residual - shared)

    def _windows(self) -> tuple[Groups, list[int], list[int]]:
        """The windows of time that have rows, with the first and the last stamp of each."""
        stamps = len(self._context.stamps)
        window = windows(stamps, window_count(len(self._context.stamp)), self._breaks)
        groups = Groups(window[self._stamp], self._stamp / stamps)
        first, end = np.searchsorted(window, [groups.keys, groups.keys + 1])
        return groups, first.tolist(), (end - 1).tolist()

    def _add_courses(self, column: int, compared: Comparison, groups: Ints, at: list[Label]) -> None:
        for aspect, gain, usual, band in compared.tracks:
            if len(told := np.flatnonzero(np.isfinite(band[2] - band[0])[groups])):
                low, values, high = band[:, groups[told]].tolist()
                course = Course(
                    aspect=aspect,
                    parent=None if gain is None else self._gains[gain],
                    category=self._categories[column],
                    context=[at[place] for place in told.tolist()],
                    values=values,
                    low=low,
                    high=high,
                    usual=usual,
                )
                self.courses.append(course)
