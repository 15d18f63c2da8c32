"""A table's nodes as the numbers that a fitted mechanism takes and gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.data.table import GOLDEN_RATIO
from driftgraph.numerics.arrays import WILD, Bools, Floats, Ints

MOST_CATEGORIES = 16  # the rarer ones are pooled
SAMPLE = 4096

Term = tuple[int, int]  # a node without a lag, and how many steps earlier it is taken


def categories(table: Table, node: int) -> Ints:
    """The codes of a categorical node that get an indicator. Of two, the second says it all."""
    if len(labels := table.nodes[node].labels) == 2:
        return np.array([1])
    values = table.values[node]
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(labels))
    return np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])


def columns(table: Table, node: int) -> Floats:
    """(columns, rows): a node's values, its categories' indicators or its features. NaN where it is missing."""
    if table.nodes[node].kind != "categorical":
        return table.numeric(node)
    return (table.values[node] == categories(table, node)[:, None]) + 0 * table.values[node]


def column_labels(table: Table, node: int) -> Sequence[Label | None]:
    """The category that each of a variable's `columns` stands for."""
    labels = table.nodes[node].labels
    return [labels[code] for code in categories(table, node)] if table.nodes[node].kind == "categorical" else [None]


@lru_cache(maxsize=16)
def evenly(rows: int, most: int = SAMPLE) -> Ints:
    """At most so many rows, spread evenly, yet in step with no season."""
    return np.arange(rows) if rows <= most else np.sort((np.arange(most) * GOLDEN_RATIO % 1 * rows).astype(int))


def ordinary_rows(values: Floats) -> Bools:
    """Of complete (columns, rows), the rows without a wild value: a slip of the keyboard must not set a slope."""
    ordered = np.sort(values[:, evenly(values.shape[1])], axis=1)
    skip = min(ordered.shape[1] // 200 + 1, ordered.shape[1] // 2 - 1)
    low, high = ordered[:, [skip]], ordered[:, [-1 - skip]]
    # Among mostly equal values, the rare others are the signal.
    varied = ordered[:, [ordered.shape[1] // 4]] < ordered[:, [3 * ordered.shape[1] // 4]]
    reach = np.where(varied, (WILD + 0.5) * (high - low), np.inf)
    return np.logical_and.reduce(np.abs(values - (low + high) / 2) <= reach)


@dataclass(frozen=True)
class Inputs:
    """How the columns of some terms, one under the other, enter a fit."""

    places: dict[Term, slice]
    centres: Floats
    scales: Floats
    sample: Floats  # (inputs, some rows), standardised
    ordered: list[int]  # the inputs that can have a curve
    interacting: list[int]  # and those that can change each other's effect
    own_lags: dict[int, int]  # input -> lag, for the target's own past

    @classmethod
    def of(cls, table: Table, target: int, widths: dict[Term, int], values: Floats) -> Inputs:
        places, start = {}, 0
        for term, width in widths.items():
            places[term], start = slice(start, start + width), start + width
        centres = values.mean(axis=1)
        scales = np.sqrt(
            np.array([np.vecdot(row - centre, row - centre) for row, centre in zip(values, centres, strict=True)])
            / values.shape[1]
        )
        scales[scales <= 1e-14 * np.abs(centres)] = 1
        sample = (values[:, evenly(values.shape[1])] - centres[:, None]) / scales[:, None]
        inner = ((sample > sample.min(axis=1, keepdims=True)) & (sample < sample.max(axis=1, keepdims=True))).any(
            axis=1
        )
        single = {
            place.start: term for term, place in places.items() if widths[term] == 1 and term[0] in table.variables
        }
        own_lags = {place: lag for place, (node, lag) in single.items() if node == target}
        firsts = {node: place for place, (node, _) in reversed(single.items()) if node != target}
        ordered = [place for place in single if inner[place]]
        return cls(places, centres, scales, sample, ordered, sorted(firsts.values()), own_lags)

    def standardised(self, values: Floats) -> Floats:
        return (values - self.centres[:, None]) / self.scales[:, None]
