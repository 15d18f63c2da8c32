"""A chart as plain data, which a page draws as SVG and `figures` draws with matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from driftgraph.report.page.rendering import PALETTE


@dataclass(frozen=True)
class Axis:
    """Dates are days since 1970. Under `names`, the value k stands for `names[k]`."""

    title: str = ""
    scale: Literal["linear", "count", "log", "date"] = "linear"
    names: Sequence[str] = ()
    from_zero: bool = False

    def named_ticks(self, most: int) -> list[tuple[int, str]]:
        return [(place, self.names[place]) for place in spaced(len(self.names), most)]


@dataclass(frozen=True)
class Series:
    """A band runs from `y` to `upper`, and a whisker from `x` to `upper`. Bars are as wide as their spacing allows."""

    kind: Literal["line", "dots", "bars", "band", "whiskers"]
    x: ArrayLike
    y: ArrayLike
    upper: ArrayLike = ()
    colour: str = PALETTE[0]
    label: str = ""
    faint: bool = False
    beside: int = 1  # how many series of bars share each place

    @property
    def bar_width(self) -> float:
        places = np.unique(self.x)
        return 0.75 * (float(np.diff(places).min()) if len(places) > 1 else 1) / self.beside


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[tuple[float, str]] = ()  # upright lines, each with its label
    width: float = 620
    height: float = 200

    @property
    def legend(self) -> list[Series]:
        return [series for series in self.series if series.label]


def spaced(size: int, most: int) -> list[int]:
    """At most this many of the places 0 to size - 1, evenly spread from the first to the last."""
    return list(np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist())
