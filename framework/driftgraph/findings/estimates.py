"""What Edge Estimation says about one variable, and what follows for an intervention on its parents."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from math import isnan
from numbers import Real
from typing import Any, Literal

from driftgraph.data import Label
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.frozen import Frozen

CONFIDENCE = 0.95  # of every interval
FEWEST_CELL_ROWS = 20  # a cell of the parents with fewer rows gets no distribution

Interval = tuple[float, float]


class Axis(Frozen):
    """A variable's levels in the user's terms: its `values`, or for a continuous one the `edges` of its bins."""

    name: str
    values: list[Label] = []
    edges: list[float] = []  # bin k is [edges[k], edges[k + 1]), and the last one is closed

    @property
    def labels(self) -> list[str]:
        """One for each level, for display."""
        bins = zip(self.edges, self.edges[1:], strict=False)
        return [f"{low:.4g} to {high:.4g}" for low, high in bins] or [str(value) for value in self.values]

    def locate(self, value: Any) -> int | CantTell:
        """The level that holds this value."""
        if self.edges:
            outside = _outside(self.name, value, (self.edges[0], self.edges[-1]))
            return outside or bisect_right(self.edges[1:-1], float(value))
        if value in self.values:
            return self.values.index(value)
        return CantTell(reason=f"{self.name!r} was never {value!r} in the data, only {listing(self.values)}.")


class Cell(Frozen):
    """p(y | parents) for one level of each parent."""

    levels: list[int]  # an index into each parent's axis
    rows: int
    probabilities: list[float]  # one for each level of the variable


class Unknown(Frozen):
    status: Literal["unknown"] = "unknown"
    reason: str


class Estimated(Frozen):
    status: Literal["estimated"] = "estimated"
    parents: list[str]
    strength: dict[str, float]  # by parent
    intervals: dict[str, Interval]  # of each strength
    rows: int


class HistogramEstimate(Estimated):
    """A strength is the largest L1 change in p(y | parents) that one parent makes, from 0 to 2."""

    method: Literal["histogram"] = "histogram"
    axis: Axis
    parent_axes: list[Axis]
    cells: list[Cell]  # those with enough rows
    least_smoothness: float | None = None  # the data rule out a smaller L; None without a continuous parent


class LinearEstimate(Estimated):
    """A strength is a regression coefficient, in the user's units."""

    method: Literal["linear"] = "linear"
    intercept: float
    noise: float  # the standard deviation around the mean
    ranges: dict[str, Interval]  # of each parent in the data


Estimate = Unknown | HistogramEstimate | LinearEstimate


class CantTell(Frozen):
    status: Literal["can't tell"] = "can't tell"
    reason: str


class Histogram(Frozen):
    """A probability for each level of `axis`, from this many rows."""

    status: Literal["histogram"] = "histogram"
    axis: Axis
    probabilities: list[float]
    rows: int


class Normal(Frozen):
    status: Literal["normal"] = "normal"
    mean: float
    standard_deviation: float


Distribution = Histogram | Normal | CantTell


def read_estimate(estimate: Mapping[str, Any]) -> Estimate:
    """The model of one entry of a result's `estimates`."""
    if estimate["status"] == "unknown":
        return Unknown(**estimate)
    return LinearEstimate(**estimate) if estimate["method"] == "linear" else HistogramEstimate(**estimate)


def intervene(estimate: Mapping[str, Any], values: Mapping[str, Any]) -> Distribution:
    """p(y | do(parents = values)) in the user's units, or why the data cannot tell."""
    model = read_estimate(estimate)
    if isinstance(model, Unknown):
        return CantTell(reason=model.reason)
    for name in values:
        if name not in model.parents:
            hint = suggestion(str(name), model.parents) if model.parents else "It has none, so give no values."
            raise SpecError(f"{name!r} is not a parent of this variable. {hint}")
    if absent := [name for name in model.parents if name not in values]:
        raise SpecError(f"An intervention sets every parent. Give a value for {listing(absent)} too.")
    return _on_line(model, values) if isinstance(model, LinearEstimate) else _in_cell(model, values)


def _on_line(model: LinearEstimate, values: Mapping[str, Any]) -> Normal | CantTell:
    for name in model.parents:
        if outside := _outside(name, values[name], model.ranges[name]):
            return outside
    mean = model.intercept + sum(model.strength[name] * float(values[name]) for name in model.parents)
    return Normal(mean=mean, standard_deviation=model.noise)


def _in_cell(model: HistogramEstimate, values: Mapping[str, Any]) -> Histogram | CantTell:
    levels = [axis.locate(values[axis.name]) for axis in model.parent_axes]
    for level in levels:
        if isinstance(level, CantTell):
            return level
    for cell in model.cells:
        if cell.levels == levels:
            return Histogram(axis=model.axis, probabilities=cell.probabilities, rows=cell.rows)
    return CantTell(reason=f"Fewer than {FEWEST_CELL_ROWS} rows have such values of {listing(model.parents)}.")


def _outside(name: str, value: Any, observed: Interval) -> CantTell | None:
    if not isinstance(value, Real) or isnan(value):
        raise SpecError(f"{name!r} holds numbers, so it cannot be set to {value!r}.")
    if observed[0] <= float(value) <= observed[1]:
        return None
    return CantTell(reason=f"{name!r} = {value} is outside the observed range, {observed[0]:.6g} to {observed[1]:.6g}.")
