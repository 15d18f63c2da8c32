"""What Edge Estimation says about one variable, and what follows for an intervention on its parents."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from math import isnan
from numbers import Real
from typing import Any, Literal

import numpy as np

from driftgraph.data import Label
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.frozen import Frozen

CONFIDENCE = 0.95  # of every interval
FEWEST_CELL_ROWS = 20  # a cell of the parents with fewer rows gets no distribution
LEAST_COVERED = 0.9  # the share of the rows over which the parents that are not set must be averaged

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


class Kin(Frozen):
    """How one parent stands in the graph, which decides what setting it alone does."""

    may_cause: list[str]  # the other parents that may respond to it
    causes: list[str] | None  # its own parents. None where one of its edges has no direction


class Estimated(Frozen):
    status: Literal["estimated"] = "estimated"
    parents: list[str]
    strength: dict[str, float]  # by parent
    intervals: dict[str, Interval]  # of each strength
    rows: int
    kin: dict[str, Kin] = {}  # by parent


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
    means: list[float] = []  # of the parents
    covariance: list[list[float]] = []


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
    bins: dict[str, str] = {}  # for each parent that was set, the value or the bin that stood for it
    averaged_over: list[str] = []  # the other parents


class Normal(Frozen):
    status: Literal["normal"] = "normal"
    mean: float
    standard_deviation: float
    averaged_over: list[str] = []  # the parents that were not set


Distribution = Histogram | Normal | CantTell


def read_estimate(estimate: Mapping[str, Any]) -> Estimate:
    """The model of one entry of a result's `estimates`."""
    if estimate["status"] == "unknown":
        return Unknown(**estimate)
    return LinearEstimate(**estimate) if estimate["method"] == "linear" else HistogramEstimate(**estimate)


def intervene(estimate: Mapping[str, Any], values: Mapping[str, Any]) -> Distribution:
    """p(y | do(some or all parents = values)) in the user's units, or why the data cannot tell."""
    model = read_estimate(estimate)
    if isinstance(model, Unknown):
        return CantTell(reason=model.reason)
    for name in values:
        if name not in model.parents:
            hint = suggestion(str(name), model.parents) if model.parents else "It has none, so give no values."
            raise SpecError(f"{name!r} is not a parent of this variable. {hint}")
    free = [name for name in model.parents if name not in values]
    if values and free and not model.kin:
        return CantTell(reason=f"The result does not say how the parents are related. Set {listing(free)} too.")
    # The free parents that may respond are left to do so. The others keep their distribution, and are adjusted for.
    responding = {other for name in values for other in model.kin[name].may_cause} & {*free} if free else set()
    held = [name for name in free if name not in responding]
    for name in values if responding else ():
        if (causes := model.kin[name].causes) is None or not {*causes} <= {*held, *values}:
            return CantTell(
                reason=f"{listing(sorted(responding))} may respond to what is set, and the causes of {name!r} are not "
                "all known and among these parents. Set them all."
            )
    return _on_line(model, values, held) if isinstance(model, LinearEstimate) else _in_cells(model, values, held)


def _on_line(model: LinearEstimate, values: Mapping[str, Any], held: list[str]) -> Normal | CantTell:
    for name in values:
        if outside := _outside(name, values[name], model.ranges[name]):
            return outside
    free, slopes = [name for name in model.parents if name not in values], [model.strength[p] for p in model.parents]
    point, variance = np.array([values.get(name, 0) for name in model.parents], dtype=float), model.noise**2
    if free and not model.means:
        return CantTell(reason=f"The result does not say how the parents vary. Set {listing(free)} too.")
    if free:
        # The parents' means and covariance afterwards: the responding ones follow their regression on the rest.
        before, is_set = np.array(model.covariance), np.isin(model.parents, [*values])
        rest = is_set | (is_held := np.isin(model.parents, held))
        follow = np.linalg.solve(before[np.ix_(rest, rest)], before[rest])
        point = model.means + np.where(is_set, point - model.means, 0)[rest] @ follow
        after = before + follow.T @ (before * np.outer(is_held, is_held) - before)[np.ix_(rest, rest)] @ follow
        variance += slopes @ after @ slopes
    return Normal(mean=model.intercept + point @ slopes, standard_deviation=variance**0.5, averaged_over=free)


def _in_cells(model: HistogramEstimate, values: Mapping[str, Any], held: list[str]) -> Histogram | CantTell:
    wanted, bins = {}, {}
    for place, axis in enumerate(model.parent_axes):
        if axis.name in values:
            if isinstance(level := axis.locate(values[axis.name]), CantTell):
                return level
            wanted[place], bins[axis.name] = level, axis.labels[level]
    places = [model.parents.index(name) for name in held]
    everywhere, here, cells = Counter[tuple[int, ...]](), Counter[tuple[int, ...]](), []
    for cell in model.cells:
        everywhere[stratum := tuple(cell.levels[place] for place in places)] += cell.rows
        if all(cell.levels[place] == level for place, level in wanted.items()):
            here[stratum] += cell.rows
            cells.append((stratum, cell))
    if not cells or (held and sum(everywhere[stratum] for stratum in here) < LEAST_COVERED * model.rows):
        along = f" along with many of the values of {listing(held)}" if cells else ""
        return CantTell(reason=f"Fewer than {FEWEST_CELL_ROWS} rows have such values of {listing(bins)}{along}.")
    weights = [everywhere[stratum] * cell.rows / here[stratum] for stratum, cell in cells]
    return Histogram(
        axis=model.axis,
        probabilities=np.average([cell.probabilities for _, cell in cells], axis=0, weights=weights).tolist(),
        rows=here.total(),
        bins=bins,
        averaged_over=[name for name in model.parents if name not in values],
    )


def _outside(name: str, value: Any, observed: Interval) -> CantTell | None:
    if not isinstance(value, Real) or isnan(value):
        raise SpecError(f"{name!r} holds numbers, so it cannot be set to {value!r}.")
    if observed[0] <= float(value) <= observed[1]:
        return None
    return CantTell(reason=f"{name!r} = {value} is outside the observed range, {observed[0]:.6g} to {observed[1]:.6g}.")
