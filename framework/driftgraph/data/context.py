"""The context C of a table: when, and in which domain, each row was recorded."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from driftgraph.data.calendar import SLACK, open_steps, usual_step
from driftgraph.numerics.arrays import Floats, Ints, indicators, read_only, run_starts

ContextKind = Literal["time", "domain", "panel"]
Label = bool | int | float | str

MOST_POINTS = 2000
SHORT_UNIT = 64  # rows. With fewer, a unit's mean is so much its own noise that removing it fakes lags (Nickell 1981)
MOST_SHARED_STAMPS = 0.1


@dataclass(frozen=True, eq=False)
class Context:
    """Rows are sorted by domain, then time. Without domains there is one domain; without time, one stamp."""

    columns: tuple[str, ...]
    domain: Ints  # each row's index into `domains`
    domains: tuple[Label, ...]
    stamp: Ints  # each row's index into `stamps`
    stamps: NDArray[Any]  # the user's distinct times, ascending: numbers or datetime64
    breaks: tuple[int, ...] = ()  # stamps at which some variable jumps, clearest first
    share: float = 1.0  # of the whole table's span, where this is a stretch of it

    def __post_init__(self) -> None:
        read_only(self.domain, self.stamp, self.stamps)

    @property
    def has_time(self) -> bool:
        return len(self.stamps) > 1

    @property
    def has_domains(self) -> bool:
        return len(self.domains) > 1

    @property
    def kind(self) -> ContextKind:
        return "domain" if not self.has_time else "panel" if self.has_domains else "time"

    @property
    def is_short_panel(self) -> bool:
        return self.kind == "panel" and len(self.stamp) < SHORT_UNIT * len(self.domains)

    @cached_property
    def position(self) -> Floats:
        """Each row's time in (0, 1), by rank, so that gaps and bursts do not matter."""
        return (self.stamp + 0.5) / len(self.stamps)

    @cached_property
    def cell(self) -> Ints:
        """Each row's index among the distinct (domain, stamp) pairs."""
        moved = (np.diff(self.stamp) != 0) | (np.diff(self.domain) != 0)
        return np.concatenate([[0], np.cumsum(moved)])

    @cached_property
    def points(self) -> Ints:
        """One row for each context value at which modules are embedded. Long series are thinned."""
        rows = run_starts(self.cell)
        step = min(-(-len(rows) // MOST_POINTS), len(self.stamps))
        return rows[(np.arange(len(rows)) - np.searchsorted(self.domain[rows], self.domain[rows])) % step == 0]

    @cached_property
    def has_replicates(self) -> bool:
        """Whether so many rows share a stamp and a domain that "the previous row" means nothing."""
        sizes = np.bincount(self.cell)
        return bool(sizes[sizes > 1].sum() > MOST_SHARED_STAMPS * len(self.cell))

    @cached_property
    def _elapsed(self) -> Floats:
        """For each stamp, the time since the first: in seconds, where they are dates."""
        since = self.stamps - self.stamps[0]
        return since / np.timedelta64(1, "s") if self.stamps.dtype.kind == "M" else since.astype(float)

    @cached_property
    def _step(self) -> float | None:
        gaps = np.diff(self._elapsed[self.stamp])[np.diff(self.domain) == 0]
        return usual_step(gaps[gaps > 0])

    @property
    def step_seconds(self) -> float | None:
        """The length of a time step, where the stamps are dates."""
        dated = self.has_time and self.stamps.dtype.kind == "M"
        return self._step or float(np.median(np.diff(self._elapsed))) if dated else None

    @cached_property
    def clock(self) -> Floats:
        """For each stamp, the time since the first in steps. Calendar months count as equal."""
        steps = np.diff(self._elapsed) / (self._step or np.median(np.diff(self._elapsed)))
        whole = np.round(steps)
        return np.concatenate(
            [[0], np.cumsum(whole if np.all((np.abs(steps - whole) < SLACK) & (whole > 0)) else steps)]
        )

    @cached_property
    def timeline(self) -> Floats:
        """For each stamp, the share of the whole span that has passed by the clock."""
        return self.clock / self.clock[-1] if self.has_time else np.zeros(1)

    @cached_property
    def slot(self) -> Ints:
        """Each row's step on the series' own calendar. Where the times follow none, each is one step after the last."""
        if self._step is None:
            return self.cell
        return open_steps(np.round(self.clock).astype(int), self._step, self.stamps.dtype.kind == "M")[self.stamp]

    def line(self, reach: int) -> Ints:
        """Each row's place on one axis, on which domains lie end to end and no gap is longer than `reach` + 1."""
        gaps = np.where(np.diff(self.domain) == 0, np.minimum(np.diff(self.slot), reach + 1), reach + 1)
        return np.concatenate([[0], np.cumsum(gaps)])

    def previous(self, lag: int, of: Ints | slice = slice(None)) -> Ints:
        """For these rows, the row `lag` steps earlier in the same domain; -1 where there is none, or several."""
        line = self.line(lag) + lag
        return rows_on_line(line)[line[of] - lag]

    def numeric(self) -> Floats:
        """(features, rows): the position in time, then an indicator for each domain."""
        time = [self.position[None]] if self.has_time else []
        return np.vstack([*time, indicators(self.domain, len(self.domains))] if self.has_domains else time)

    def times(self, stamps: Ints) -> list[Label]:
        """The user's own values of these stamps, with dates as ISO text."""
        if self.stamps.dtype.kind != "M":
            return list(self.stamps[stamps].tolist())
        units: tuple[Literal["D", "s", "ms", "ns"], ...] = ("D", "s", "ms", "ns")
        unit = next(unit for unit in units if (self.stamps.astype(f"M8[{unit}]") == self.stamps).all())
        return list(np.datetime_as_string(self.stamps[stamps], unit=unit).tolist())

    def take(self, rows: Ints) -> Context:
        """These rows, which must ascend, with the domains and stamps of the whole."""
        part = replace(self, domain=self.domain[rows], stamp=self.stamp[rows])
        vars(part)["timeline"] = self.timeline  # or each sample of a long table would hold a clock of its own
        return part

    def stretch(self, rows: Ints) -> Context:
        """These consecutive rows, with only their own domains and stamps."""
        domains, domain = np.unique(self.domain[rows], return_inverse=True)
        stamps, stamp = np.unique(self.stamp[rows], return_inverse=True)
        breaks = tuple(int(np.searchsorted(stamps, at)) for at in self.breaks if stamps[0] < at <= stamps[-1])
        labels = tuple(self.domains[each] for each in domains)
        return Context(self.columns, domain, labels, stamp, self.stamps[stamps], breaks, len(stamps) / len(self.stamps))


def rows_on_line(line: Ints) -> Ints:
    """For each place, the one row that is there, or -1."""
    rows = np.full(line[-1] + 1, -1)
    rows[line] = np.arange(len(line))
    rows[line[1:][line[1:] == line[:-1]]] = -1
    return rows
