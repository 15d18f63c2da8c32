"""Rows to be judged, with their past and their seasons: those of a table, or new ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.models.mechanism.columns import Column
from driftgraph.numerics.arrays import Bools, Floats, Ints

LONGEST_LAG = 2**20  # steps, to which gaps are cut on the `line`


@dataclass(frozen=True, eq=False)
class Records:
    """All arrays run by domain and then by time. Only `rows` are judged, and the others serve as their past."""

    values: Mapping[str, Floats]  # a category is its place in `labels`
    labels: Mapping[str, Sequence[Label]]
    line: Ints  # as `Context.line`
    clock: Floats
    domain: Ints
    domains: Sequence[Label]
    seasons: Floats | None  # (features, all rows)
    rows: Ints
    pooled: bool = False  # whether the domains make one sequence, and not one each

    @classmethod
    def of(cls, table: Table, kept: Bools, pooled: bool) -> Records:
        """A table sorts the rows that share a time by their values, so here they are shuffled."""
        context, nodes = table.context, table.nodes[: len(table.variables)]
        line = np.zeros(table.rows, dtype=int)
        domain, stamp = line, line
        clock: Floats = np.zeros(table.rows)
        if context:
            domain, stamp = context.domain, context.stamp
        if context and context.has_time:
            line, clock = context.line(LONGEST_LAG), context.clock[stamp]
        shuffled = np.random.default_rng(0).random(table.rows)
        order = np.lexsort([shuffled, stamp] if pooled and stamp.any() else [shuffled, stamp, domain])
        values = {node.name: table.values[v] for v, node in enumerate(nodes)}
        labels = {node.name: node.labels for node in nodes if node.labels}
        domains = context.domains if context else ("",)
        return cls(values, labels, line, clock, domain, domains, table.structure.seasons, order[kept[order]], pooled)

    def only(self, kept: Bools | Ints | slice) -> Records:
        return replace(self, rows=self.rows[kept])

    @cached_property
    def age(self) -> Ints:
        """For each row, how many come before it in its sequence."""
        place = np.arange(len(self.rows))
        if self.pooled:
            return place
        return place - np.maximum.accumulate(place * (np.diff(self.domain[self.rows], prepend=-1) != 0))

    @cached_property
    def _earlier(self) -> dict[int, Ints]:
        return {0: self.rows}

    def earlier(self, lag: int) -> Ints:
        """For each row, the one so many steps before it, or -1."""
        if lag not in self._earlier:
            wanted = self.line[self.rows] - lag
            found = np.searchsorted(self.line, wanted)
            self._earlier[lag] = np.where(self.line[found] == wanted, found, -1)
        return self._earlier[lag]

    def read(self, columns: Sequence[Column]) -> Floats:
        """(columns, rows) in the data's units, with NaN for a missing cell or a missing past."""
        block = np.empty((len(columns), len(self.rows)))
        for values, column in zip(block, columns, strict=True):
            rows = self.earlier(column.lag)
            if column.feature is not None and self.seasons is not None:
                values[:] = self.seasons[column.feature, rows]
            else:
                values[:] = self.values[column.name][rows]
            if column.category is not None:
                values[:] = (values == self.labels[column.name].index(column.category)) + 0 * values
            values[rows < 0] = np.nan
        return block
