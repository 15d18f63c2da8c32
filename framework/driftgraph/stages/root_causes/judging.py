"""A variable's gauges on some rows: how surprising each row is, and what is wrong with a stretch of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import log
from typing import Any

import numpy as np

from driftgraph.numerics.arrays import Floats
from driftgraph.stages.root_causes.gauge import Departures, Gauge
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.traces import CLIP
from driftgraph.stages.root_causes.usual import Habits, idle_streaks

CERTAIN = 50.0  # nats: the surprise of a silent or stuck column, or of an unknown category
FEW = 10  # rows, which show neither a gain nor a smaller spread
PLAINLY_OFF = 10.0  # deviations. More count only if the value has moved by as many per cent


class Judgement:
    def __init__(self, name: str, gauges: Sequence[Gauge], habits: Habits, records: Records, labels: int = 0) -> None:
        """A category whose code is `labels` or more was never seen."""
        self.gauges, self.records = gauges, records
        self.departures = [gauge.departures(records) for gauge in gauges]
        for gauge, found in zip(gauges, self.departures, strict=True):
            if gauge.exact_rows and len(gauges) > 2:  # a rare category comes up for the first time now and then
                found.z.clip(-CLIP, CLIP, out=found.z)
        silent, stuck = idle_streaks(name, records)
        self._faults = {
            "silence": silent >= habits.silent,
            "category": (records.values[name][records.rows] >= labels) & bool(labels),
            "spread": (stuck >= habits.stuck) & bool(habits.stuck),
        }
        self._name, self.is_plain = name, np.any(list(self._faults.values()), axis=0)

    @cached_property
    def surprise(self) -> Floats:
        """(traces, rows) in nats, of the most surprising column."""
        return self._surprise(is_strict=False)

    @property
    def strain(self) -> Floats:
        """The surprise, were each prediction as sure beyond its usual range as within it."""
        is_allowed = any(found.allowance.any() for found in self.departures)
        return self._surprise(is_strict=True) if is_allowed else self.surprise

    def _surprise(self, is_strict: bool) -> Floats:
        pairs = zip(self.gauges, self.departures, strict=True)
        each = [gauge.surprise(found, self.records.age, is_strict) for gauge, found in pairs]
        most = each[0] if len(each) == 1 else np.max(each, axis=0) - log(len(each)) if each else np.zeros((1, 1))
        return np.maximum(most, np.float32(CERTAIN) * self.is_plain)

    @cached_property
    def sizes(self) -> Floats:
        """For each row, its departure in deviations; but a trivial step in a column that hardly moves is trivial."""
        sizes = PLAINLY_OFF * self.is_plain
        for gauge, found in zip(self.gauges, self.departures, strict=True):
            actual, predicted = _in_units(gauge, found)
            share = np.abs(actual - predicted) / (np.maximum(np.abs(actual), np.abs(predicted)) + 1e-300)
            most = PLAINLY_OFF + 100 * np.nan_to_num(share).clip(0, 1)
            if gauge.exact_rows:  # had one usual row been like this one, it would have lain so many deviations out
                most = np.minimum(most, gauge.exact_rows**0.5)
            sizes = np.maximum(sizes, np.abs(found.z) / np.hypot(1, found.z / most))
        return sizes

    def clearest(self, rows: slice = slice(None)) -> tuple[Gauge, Departures]:
        """The column that departs most."""
        return max(zip(self.gauges, self.departures, strict=True), key=lambda pair: abs(pair[1].z[rows].sum()))

    def beginning(self, latest: int) -> int:
        """The row, up to this one, from which a lasting change is likeliest."""
        if self.is_plain.any() or not self.gauges:
            return 0
        sums = self.clearest()[1].z.clip(-CLIP, CLIP)[::-1].cumsum()
        return int((sums**2 / np.arange(1, len(sums) + 1))[::-1][: latest + 1].argmax())

    def ending(self, first: int) -> int:
        """The row before which a change that began at this one is likeliest to have ended. The traces take longer."""
        if self.is_plain.any() or not self.gauges:
            return len(self.is_plain)
        sums = (self.clearest()[1].z[first:].clip(-CLIP, CLIP) ** 2 - 1).cumsum()
        return first + 1 + int((sums**2 / np.arange(1, len(sums) + 1)).argmax())

    def described(self, rows: slice = slice(None)) -> dict[str, Any]:
        """The `aspect`, `size` and `category` in which these rows differ most, as in a `RootCause`."""
        for aspect, marked in self._faults.items():
            if marked[rows].any() and (marked[rows].mean() > 0.25 or not self.gauges):
                codes = self.records.values[self._name][self.records.rows[rows]][marked[rows]]
                category = self.records.labels[self._name][int(codes[0])] if aspect == "category" else None
                return {"aspect": aspect, "size": 0.0 if aspect == "spread" else None, "category": category}
        gauge, found = self.clearest(rows)
        actual, predicted = (values[rows] for values in _in_units(gauge, found))
        present = ~np.isnan(actual)
        if not present.any():
            return {"aspect": "silence", "size": None, "category": None}
        z, drive = found.z[rows][present], found.drive[rows][present]
        category, noise = gauge.mechanism.inputs.target.category, found.residual[rows][present] / gauge.scale
        # For each aspect, twice the log likelihood that a row gains by it, roughly.
        variance = noise.var() if noise.var() < 1 < len(z) / FEW else max(z.var(), 1)
        spread = (variance - 1 - np.log(variance + 1e-300)) / 2
        gain = np.mean((z - z.mean()) * drive) ** 2 / (drive.var() + 1e-300) * (len(z) > FEW)
        if category is not None or gauge.exact_rows or z.mean() ** 2 >= max(spread, gain):
            size = _built_up(gauge, (actual - predicted)[present])
            return {"aspect": "level", "size": size, "category": category}
        if gain > spread:
            return {"aspect": "gain", "size": None, "category": None}
        return {"aspect": "spread", "size": float(noise.std()), "category": None}


def _built_up(gauge: Gauge, residual: Floats) -> float:
    """The mean distance from its usual course. Its own past hides a part of that from each single residual."""
    mechanism = gauge.mechanism
    own = mechanism.inputs.own_lags.items()
    carried = {lag: float(mechanism.mean_slope(place) @ mechanism.weights) for place, lag in own}
    if not carried:
        return float(residual.mean())
    distances = residual.tolist()
    slopes = [(lag, slope / max(abs(sum(carried.values())), 1)) for lag, slope in carried.items()]
    for row in range(len(distances)):
        distances[row] += sum(slope * distances[row - lag] for lag, slope in slopes if lag <= row)
    return size if np.isfinite(size := float(np.mean(distances))) else float(residual.mean())


def _in_units(gauge: Gauge, found: Departures) -> tuple[Floats, Floats]:
    inverse = gauge.mechanism.inputs.target.inverse
    with np.errstate(over="ignore"):
        return inverse(found.target), np.nan_to_num(inverse(found.predicted))
