"""A table's nodes as the numbers that a fitted mechanism takes and gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.data.table import GOLDEN_RATIO
from driftgraph.models.mechanism.columns import Column, Rows, on_scales
from driftgraph.numerics.arrays import WILD, Bools, Floats, Ints

MOST_CATEGORIES = 16  # the rarer ones are pooled
SAMPLE = 4096
QUANTILES = 33
SHARES = np.linspace(0, 1, QUANTILES)
LEAST_SHARE = 1e-3  # of its smallest value so far, to which a series in logs may be taken to fall

Term = tuple[int, int]  # a node without a lag, and how many steps earlier it is taken


def categories(table: Table, node: int) -> Ints:
    """The codes of a categorical node that get an indicator. Of two, the second says it all."""
    if len(table.nodes[node].labels) == 2:
        return np.array([1])
    return np.sort(table.commonest(node)[:MOST_CATEGORIES])


def columns(table: Table, node: int) -> Floats:
    """(columns, rows): a node's values, its categories' indicators or its features. NaN where it is missing."""
    if table.nodes[node].kind != "categorical":
        return table.numeric(node)
    return (table.values[node] == categories(table, node)[:, None]) + 0 * table.values[node]


def column_labels(table: Table, node: int) -> Sequence[Label | None]:
    """The category that each of a variable's `columns` stands for."""
    labels = table.nodes[node].labels
    return [labels[code] for code in categories(table, node)] if table.nodes[node].kind == "categorical" else [None]


def described(table: Table, term: Term, width: int, logs: bool) -> list[Column]:
    """What each of a term's `columns` is. With `logs`, it is on the plain scale of its encoder."""
    node, lag = term
    about = table.nodes[max(node, 0)]
    if node >= 0 and about.kind == "season":
        return [Column(about.name, lag, feature=feature) for feature in range(width)]
    if node < 0 or width != len(labels := column_labels(table, node)):  # the caller made them, as products or arms
        return [Column("")] * width
    if about.kind == "categorical":
        return [Column(about.name, lag, label) for label in labels]
    if logs and node in table.structure.growing:
        return [Column(about.name, lag, floor=LEAST_SHARE * float(np.nanmin(table.values[node])))]
    return [Column(about.name, lag)]


@lru_cache(maxsize=16)
def evenly(rows: int, most: int = SAMPLE) -> Ints:
    """At most so many rows, spread evenly, yet in step with no season."""
    return np.arange(rows) if rows <= most else np.sort((np.arange(most) * GOLDEN_RATIO % 1 * rows).astype(int))


def ordinary_rows(values: Floats) -> Bools:
    """Of complete (columns, rows), the rows without a wild value: a slip of the keyboard must not set a slope."""
    ordered = np.sort(values.take(evenly(values.shape[1]), axis=1), axis=1)
    skip = min(ordered.shape[1] // 200 + 1, ordered.shape[1] // 2 - 1)
    low, high = ordered[:, skip, None], ordered[:, -1 - skip, None]
    # Among mostly equal values, the rare others are the signal.
    varied = ordered[:, ordered.shape[1] // 4, None] < ordered[:, 3 * ordered.shape[1] // 4, None]
    reach = np.where(varied, (WILD + 0.5) * (high - low), np.inf)
    return np.logical_and.reduce(np.abs(values - (low + high) / 2) <= reach)


@dataclass(frozen=True)
class Inputs:
    """How the columns of some terms, one under the other, enter a fit."""

    target: Column
    bounds: tuple[float, float]  # that no mean of the target can pass
    columns: tuple[Column, ...]
    places: dict[Term, slice]
    centres: Floats
    scales: Floats
    sample: Floats  # (inputs, some rows), standardised
    single: list[int]  # the inputs that are a whole variable,
    ordered: list[int]  # those of them that can have a curve,
    interacting: list[int]  # and those that can change each other's effect
    own_lags: dict[int, int]  # input -> lag, for the target's own past

    @classmethod
    def of(cls, table: Table, variable: int, widths: dict[Term, int], values: Floats, logs: bool = False) -> Inputs:
        """From (inputs, rows) values. The target is the variable's first column."""
        taken = [column for term, width in widths.items() for column in described(table, term, width, logs)]
        places, start = {}, 0
        for term, width in widths.items():
            places[term], start = slice(start, start + width), start + width
        values = on_scales(tuple(taken), values)
        centres = values.sum(axis=1) / values.shape[1]
        scales = np.sqrt([np.vecdot(centred, centred) / len(centred) for centred in map(np.subtract, values, centres)])
        scales[scales <= 1e-14 * np.abs(centres)] = 1
        sample = (values.take(evenly(values.shape[1]), axis=1) - centres[:, None]) / scales[:, None]
        inner = (sample > sample.min(axis=1, keepdims=True)) & (sample < sample.max(axis=1, keepdims=True))
        single = {span.start: term for term, span in places.items() if widths[term] == 1 and term[0] in table.variables}
        firsts = {node: place for place, (node, _) in reversed(single.items()) if node != variable}
        return cls(
            target=described(table, (variable, 0), len(column_labels(table, variable)), logs)[0],
            bounds=_bounds(table, variable),
            columns=tuple(taken),
            places=places,
            centres=centres,
            scales=scales,
            sample=sample,
            single=list(single),
            ordered=[place for place in single if inner[place].any()],
            interacting=sorted(firsts.values()),
            own_lags={place: lag for place, (node, lag) in single.items() if node == variable},
        )

    def read(self, rows: Floats | Rows) -> Floats:
        """(inputs, rows) in the data's units, from columns by name. An array is taken to be that already."""
        if isinstance(rows, np.ndarray):
            return rows
        length = np.shape(rows[next(iter(rows))])[-1]
        return np.array([column.read(rows) for column in self.columns]).reshape(len(self.columns), length)

    def standardised(self, values: Floats) -> Floats:
        return (on_scales(self.columns, values) - self.centres[:, None]) / self.scales[:, None]

    @cached_property
    def quantiles(self) -> Floats:
        """(inputs, QUANTILES) of the sample, from its least to its greatest."""
        if not len(self.sample):
            return np.empty((0, QUANTILES))
        return np.sort(self.sample)[:, (SHARES * (self.sample.shape[1] - 1)).round().astype(int)]


def _bounds(table: Table, variable: int) -> tuple[float, float]:
    """A share lies from 0 to 1, a flag between its two values, and what is never negative has no negative mean."""
    if table.nodes[variable].kind == "categorical":
        return 0.0, 1.0
    values = table.values[variable]
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not ((values > low) & (values < high)).any():
        return low, high
    return 0.0 if low >= 0 else -np.inf, 0.0 if high <= 0 else np.inf
