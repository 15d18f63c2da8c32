"""What preparation found in a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from driftgraph.data.seasons import Seasons
from driftgraph.numerics.arrays import Floats, Ints, read_only


class Screening(NamedTuple):
    """What nominated the lagged nodes."""

    screen: str
    longest: int  # the furthest lag that it considered
    passed_shifts: bool  # whether it held its nominees against shifted rows


@dataclass(frozen=True, eq=False)
class Structure:
    """How the rows depend on time. The lagged nodes and the seasons' node are among the table's own."""

    is_examined: bool = False  # whether lags and seasons were looked for
    past: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # variable -> lagged nodes that may cause it
    screening: Screening | None = None  # None where no lags were sought
    seasons: Floats | None = None  # (features, rows): uncorrelated, of unit variance
    season_model: Seasons | None = None  # gives those features at any time on the clock
    cycles: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # variable -> its periods, in time steps
    season_sizes: Mapping[str, int] = field(default_factory=dict)  # variable -> how many first features span those
    breaks: tuple[int, ...] = ()  # stamps at which some variable jumps, clearest first
    growing: frozenset[int] = frozenset()  # variables that move by a share of themselves, so that logs are simpler

    def __post_init__(self) -> None:
        read_only(self.seasons)

    def on_rows(self, rows: Ints | slice) -> Structure:
        return self if self.seasons is None else replace(self, seasons=self.seasons[:, rows])
