"""A chart as plain data, which `axes` draws with matplotlib for pages, notebooks and files alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from driftgraph.data import Label
from driftgraph.findings import Findings
from driftgraph.numerics.arrays import Floats
from driftgraph.report.exports.tables import context_values
from driftgraph.report.page.rendering import PALETTE
from driftgraph.report.text.wording import context_name, shortened

NARROW, WIDE = 360, 820  # pixels: what fits a phone, and a page


@dataclass(frozen=True)
class Axis:
    """Dates are days since 1970. Under `names`, the value k stands for `names[k]`."""

    title: str = ""
    scale: Literal["linear", "count", "log", "date", "percent"] = "linear"
    names: Sequence[str] = ()
    from_zero: bool = False

    def named_ticks(self, most: int) -> list[tuple[int, str]]:
        return [(place, self.names[place]) for place in spaced(len(self.names), most)]


@dataclass(frozen=True)
class Series:
    """A band runs from `y` to `upper`, and a whisker from `x` to `upper`. Beams are bars that lie flat."""

    kind: Literal["line", "dots", "bars", "beams", "band", "whiskers"]
    x: ArrayLike
    y: ArrayLike
    upper: ArrayLike = ()
    colour: str = PALETTE[0]
    label: str = ""
    faint: bool = False
    beside: int = 1  # how many series of bars share each place
    numbered: bool = False  # each bar has its height above it, as a percentage

    @property
    def bar_width(self) -> float:
        places = np.unique(self.x)
        return 0.75 * (float(np.diff(places).min()) if len(places) > 1 else 1) / self.beside


@dataclass(frozen=True)
class Cells:
    """Signed strengths as shades on one scale: a row for each name on y, and equal columns across `extent`."""

    values: Floats
    extent: tuple[float, float]
    texts: Sequence[tuple[int, float, str, float]] = ()  # each with its row, its x and the strength behind it
    darkest: float = 1.0  # the strength at which the scale ends


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[tuple[float, str]] = ()  # upright lines, each with its label
    width: float = NARROW
    height: float = 120  # of the plot, without its titles and legend
    spans: Sequence[tuple[float, float]] = ()  # stretches of x to point out
    cells: Cells | None = None
    usual: float | None = None  # a value to compare the others with

    @property
    def legend(self) -> list[Series]:
        return [series for series in self.series if series.label]


def spaced(size: int, most: int) -> list[int]:
    """At most this many of the places 0 to size - 1, evenly spread from the first to the last."""
    return list(np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist())


def time_axis(findings: Findings, times: Sequence[Label], marks: Sequence[Label] = ()) -> tuple[Axis, Floats, Floats]:
    """The axis, and the places on it of some times and of some further marks."""
    values = context_values(findings, [*times, *marks])
    title = "time" if findings.context and findings.context.kind == "panel" else shortened(context_name(findings), 40)
    if values.dtype.kind != "M":
        axis, places = Axis(title, "count" if values.dtype.kind == "i" else "linear"), values.to_numpy(float)
    elif (seconds := (values - values.min()).total_seconds().to_numpy()).max() < 1:
        axis, places = Axis(f"seconds after {values.min()}"), seconds
    else:
        axis, places = Axis("", "date"), values.to_numpy("M8[us]").astype(np.int64) / 86_400e6
        if values.min().year < 1000 or values.max().year > 9000:  # the margins would leave the calendar
            axis, places = Axis("year"), 1970 + places / 365.2425
    return axis, places[: len(times)], places[len(times) :]
