"""The context C of a table: when, and in which domain, each row was recorded."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from driftgraph.numerics.arrays import Floats, Ints, indicators, read_only, run_starts

ContextKind = Literal["time", "domain", "panel"]
Label = bool | int | float | str

MOST_POINTS = 2000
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

    def __post_init__(self) -> None:
        read_only(self.domain, self.stamp, self.stamps)

    @property
    def step_seconds(self) -> float | None:
        """The usual time between stamps, where these are dates."""
        dated = self.has_time and self.stamps.dtype.kind == "M"
        return float(np.median(np.diff(self.stamps) / np.timedelta64(1, "s"))) if dated else None

    @property
    def has_time(self) -> bool:
        return len(self.stamps) > 1

    @property
    def has_domains(self) -> bool:
        return len(self.domains) > 1

    @property
    def kind(self) -> ContextKind:
        return "domain" if not self.has_time else "panel" if self.has_domains else "time"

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

    def previous(self, lag: int, of: Ints | slice = slice(None)) -> Ints:
        """For these rows, the row `lag` stamps earlier in the same domain; -1 where there is none, or several."""
        cell = self.cell[of]
        rows = self._only_row[np.maximum(cell - lag, 0)]
        return np.where((cell >= lag) & (self.domain[rows] == self.domain[of]), rows, -1)

    @cached_property
    def _only_row(self) -> Ints:
        return np.where(np.bincount(self.cell) == 1, run_starts(self.cell), -1)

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
        return replace(self, domain=self.domain[rows], stamp=self.stamp[rows])
