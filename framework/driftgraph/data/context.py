"""The context C of a table: when, and in which domain, each row was recorded."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from driftgraph.data.calendar import Steps
from driftgraph.numerics.arrays import Floats, Ints, indicators, read_only, run_starts

ContextKind = Literal["time", "domain", "panel"]
Label = bool | int | float | str

MOST_POINTS = 2000
SHORT_UNIT = 64  # rows. With fewer, a unit's mean is so much its own noise that removing it fakes lags (Nickell 1981)
MOST_SHARED_STAMPS = 0.1
_ISO = re.compile(
    r"(\d{4}(?:-\d\d(?:-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d+)?)?)?)?)?)?)(Z|[+-]\d\d:?\d\d(?::\d\d)?)?"
)


@dataclass(frozen=True, eq=False)
class Context:
    """Rows are sorted by domain, then time. Without domains there is one domain; without time, one stamp.

    | Time as | For each | Counts | Serves |
    |---|---|---|---|
    | `stamp` | row | the distinct times before it | to index `stamps` and all that is given for each stamp |
    | `position` | row | the same, scaled into (0, 1) | where gaps and bursts must not matter |
    | `timeline` | stamp | the time that has passed, from 0 to 1 | trends |
    | `clock` | stamp | steps on the local clock, closed times too | seasons |
    | `slot` | row | whole steps, without regularly closed times | lags within a domain |
    | `line` | row | slots, with domains end to end and long gaps cut short | lags in all domains at once |
    """

    columns: tuple[str, ...]
    domain: Ints  # each row's index into `domains`
    domains: tuple[Label, ...]
    stamp: Ints  # each row's index into `stamps`
    stamps: NDArray[Any]  # the user's distinct times, ascending: numbers or datetime64, in UTC if they have a zone
    share: float = 1.0  # of the whole table's span, where this is a stretch of it
    offsets: NDArray[Any] | None = None  # for each stamp, the local clock less UTC; None without a zone
    zone: str | None = None  # such as "Europe/Rome", where the table named it
    restarts: tuple[int, ...] = ()  # the values of `place`, ascending, at which counters go back to zero together

    def __post_init__(self) -> None:
        read_only(self.domain, self.stamp, self.stamps, self.offsets)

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

    @property
    def place(self) -> Ints:
        """For each row, one number for its domain and stamp, which sorts as they do."""
        return self.domain * len(self.stamps) + self.stamp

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
    def local(self) -> NDArray[Any]:
        """For each stamp, what the local clock showed. It goes back where summer time ends."""
        return self.stamps if self.offsets is None else self.stamps + self.offsets

    @cached_property
    def _on_the_wall(self) -> Steps:
        """The clock stands still through the hour that repeats, so that it never goes back."""
        return Steps(
            self.stamps if self.offsets is None else np.maximum.accumulate(self.local), self.stamp, self.domain
        )

    @cached_property
    def _steps(self) -> Steps:
        """A logger keeps step with the time that passes, but days and opening hours keep step with the local clock."""
        if self.offsets is None or np.all(self.offsets == self.offsets[0]):
            return self._on_the_wall
        return min(Steps(self.stamps, self.stamp, self.domain), self._on_the_wall, key=Steps.unevenness)

    @property
    def step_seconds(self) -> float | None:
        """The length of a time step, where the stamps are dates."""
        return self._steps.length if self.has_time and self.stamps.dtype.kind == "M" else None

    @cached_property
    def clock(self) -> Floats:
        """For each stamp, the steps since the first by the local clock. It never falls, and months count as equal."""
        if self._steps is self._on_the_wall:
            return self._steps.since_first
        return self._on_the_wall.elapsed / self._steps.length

    @cached_property
    def timeline(self) -> Floats:
        """For each stamp, the share of the whole span that has passed."""
        return self._steps.since_first / self._steps.since_first[-1] if self.has_time else np.zeros(1)

    @cached_property
    def slot(self) -> Ints:
        """Each row's step on the series' own calendar. Where the times follow none, each is one step after the last."""
        return self.cell if self._steps.usual is None else self._steps.slots[self.stamp]

    def line(self, reach: int) -> Ints:
        """Each row's place on one axis, on which domains lie end to end and no gap is longer than `reach` + 1.

        A restart is such a gap, so that no lag reaches across it.
        """
        goes_on = np.diff(self.domain) == 0
        if self.restarts:
            goes_on &= np.diff(np.searchsorted(self.restarts, self.place, "right")) == 0
        gaps = np.where(goes_on, np.minimum(np.diff(self.slot), reach + 1), reach + 1)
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
        """The user's own values of these stamps. Dates are local ISO text, with any UTC offset if they have hours."""
        if self.stamps.dtype.kind != "M":
            return list(self.stamps[stamps].tolist())
        units: tuple[Literal["D", "s", "ms", "ns"], ...] = ("D", "s", "ms", "ns")
        unit = next(unit for unit in units if (self.local.astype(f"M8[{unit}]") == self.local).all())
        texts = np.datetime_as_string(self.local[stamps], unit=unit).tolist()
        if self.offsets is None or unit == "D":
            return list(texts)
        return [text + _offset_text(offset) for text, offset in zip(texts, self.offsets[stamps].tolist(), strict=True)]

    def stamp_at(self, time: Label, after: bool = False) -> int:
        """The first stamp from this time on, or after it: the reverse of `times`. A day or a month lasts to its end.

        A date is on the local clock unless it has a UTC offset. Raises a ValueError for what is no time of this table.
        """
        if self.stamps.dtype.kind != "M":
            if isinstance(time, bool) or np.isnan(number := float(time)):
                raise ValueError(time)
            return int(
                np.searchsorted(self.stamps, time if isinstance(time, int) else number, "right" if after else "left")
            )
        if not (written := _ISO.fullmatch(str(time))):
            raise ValueError(time)
        moment = (np.datetime64(written[1]) + int(after)).astype("M8[us]")
        if written[2]:
            offset = datetime.strptime(written[2], "%z").utcoffset()
            if offset and self.offsets is None:
                raise ValueError(time)  # the table does not say how its clock differs from UTC
            return int(np.searchsorted(self.stamps.astype("M8[us]"), moment - np.timedelta64(offset)))
        # In the hour that repeats, a start is the earlier of two times, and an end the later.
        shown = np.minimum.accumulate(self.local[::-1])[::-1] if after else np.maximum.accumulate(self.local)
        return int(np.searchsorted(shown.astype("M8[us]"), moment))

    def take(self, rows: Ints) -> Context:
        """These rows, which must ascend, with the domains and stamps of the whole."""
        part = replace(self, domain=self.domain[rows], stamp=self.stamp[rows])
        vars(part)["timeline"] = self.timeline  # or each sample of a long table would hold a clock of its own
        return part

    def stretch(self, rows: Ints) -> Context:
        """These consecutive rows, with only their own domains and stamps."""
        domains, domain = np.unique(self.domain[rows], return_inverse=True)
        stamps, stamp = np.unique(self.stamp[rows], return_inverse=True)
        labels = tuple(self.domains[each] for each in domains)
        offsets = None if self.offsets is None else self.offsets[stamps]
        share = len(stamps) / len(self.stamps)
        return Context(self.columns, domain, labels, stamp, self.stamps[stamps], share, offsets, self.zone)


def _offset_text(offset: timedelta) -> str:
    return datetime.min.time().replace(tzinfo=timezone(offset)).isoformat().removeprefix("00:00:00")


def rows_on_line(line: Ints) -> Ints:
    """For each place, the one row that is there, or -1."""
    rows = np.full(line[-1] + 1, -1)
    rows[line] = np.arange(len(line))
    rows[line[1:][line[1:] == line[:-1]]] = -1
    return rows
