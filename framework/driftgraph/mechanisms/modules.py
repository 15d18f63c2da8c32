"""Fitting a variable of a table to its parents."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.mechanisms.fitted import SPARE_ROWS, Mechanism, fit
from driftgraph.mechanisms.groups import Groups, context_groups
from driftgraph.mechanisms.inputs import Inputs, Term, columns, ordinary_rows
from driftgraph.mechanisms.uncertainty import clusterings
from driftgraph.numerics.arrays import Bools, Floats, Ints


class Observed(NamedTuple):
    """The rows of a table in which a variable and some terms are all present."""

    rows: Ints
    widths: dict[Term, int]
    values: Floats  # (inputs, rows)
    targets: Floats  # (the variable's columns, rows)

    def where(self, kept: Bools) -> Observed:
        if kept.all():
            return self
        return Observed(self.rows[kept], self.widths, self.values[:, kept], self.targets[:, kept])


def always_held(table: Table, variables: Iterable[int]) -> list[int]:
    """The hidden factors and, if any of these variables has some, the seasons."""
    seasonal = any(table.nodes[variable].name in table.cycles for variable in variables)
    return [
        node
        for node in table.exogenous
        if (role := table.nodes[node].role) != "context" and (seasonal or role != "season")
    ]


def observe(table: Table, variable: int, terms: Sequence[Term]) -> Observed:
    parts = [_earlier(table, *term) for term in terms]
    values, targets = np.concatenate([np.empty((0, table.rows)), *parts]), columns(table, variable)
    widths = {term: len(part) for term, part in zip(terms, parts, strict=True)}
    return Observed(np.arange(table.rows), widths, values, targets).where(~np.isnan(values.sum(axis=0) + targets[0]))


def fit_module(table: Table, variable: int, observed: Observed, breaks: Sequence[int] | None) -> list[Mechanism]:
    """A mechanism for each of the variable's columns, or none where the rows are too few.

    The context is held unless `breaks`, the stamps at which the mechanism jumps, is None.
    """
    if len(observed.rows) <= SPARE_ROWS:
        return []
    rows, widths, values, targets = observed.where(ordinary_rows(np.concatenate([observed.values, observed.targets])))
    context, inputs = table.context, Inputs.of(table, variable, widths, values)
    if context is None or breaks is None:
        held = [Groups(np.zeros(len(rows), dtype=int))]
    else:
        held = context_groups(context, rows, breaks)
    clusters = clusterings(context, rows)
    return [found for target in targets if (found := fit(inputs, values, target, held, clusters))]


def _earlier(table: Table, node: int, lag: int) -> Floats:
    if not lag or table.context is None:
        return columns(table, node)
    previous = table.context.previous(lag)
    return np.where(previous < 0, np.nan, columns(table, node)[:, previous])
