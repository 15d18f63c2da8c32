"""Fitting a variable of a table to its parents."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.models.context_design import ContextDesign
from driftgraph.models.encoded import EncodedTable
from driftgraph.models.mechanism.basis import Basis
from driftgraph.models.mechanism.columns import on_scales
from driftgraph.models.mechanism.fitted import SPARE_ROWS, Mechanism, fit
from driftgraph.models.mechanism.inputs import Inputs, Term, columns, described, evenly, ordinary_rows
from driftgraph.models.mechanism.uncertainty import clusterings
from driftgraph.numerics.arrays import Bools, Floats, Ints

MOST_MEMORIES = 2
ROWS_FOR_A_BASIS = 50_000  # which functions to fit is chosen on so many rows. They are fitted to all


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
    seasonal = any(table.nodes[variable].name in table.structure.cycles for variable in variables)
    return [
        node
        for node in table.exogenous
        if (role := table.nodes[node].role) != "context" and (seasonal or role != "season")
    ]


def term_of(table: Table, node: int) -> Term:
    return table.variable_of(node), table.nodes[node].lag


def earlier_terms(terms: Iterable[Term], memories: Iterable[int]) -> set[Term]:
    """The terms, earlier by the shortest lags at which a variable follows its own past.

    Where the memory lies in the noise, that past is a stand-in for the noise's, and carries its parents' past too.
    Unless this is held as well, the parents' effects come out too small.
    """
    lags = sorted(set(memories))[:MOST_MEMORIES]
    return {(node, lag + memory) for node, lag in terms for memory in lags}


def module_terms(table: Table, variable: int, parents: Iterable[int]) -> list[Term]:
    """The parents in their order, and then what is held with them."""
    terms = [term_of(table, parent) for parent in parents]
    earlier = earlier_terms((t for t in terms if t[0] != variable), (lag for node, lag in terms if node == variable))
    return [*terms, *sorted(earlier - set(terms)), *((node, 0) for node in always_held(table, [variable]))]


def observe(encoded: EncodedTable, variable: int, terms: Sequence[Term]) -> Observed:
    table = encoded.table
    parts = [values_of(encoded, term, [variable]) for term in terms]
    values, targets = np.concatenate([np.empty((0, table.rows)), *parts]), columns(table, variable)
    widths = {term: len(part) for term, part in zip(terms, parts, strict=True)}
    return Observed(np.arange(table.rows), widths, values, targets).where(~np.isnan(values.sum(axis=0) + targets[0]))


def fit_module(
    encoded: EncodedTable, variable: int, observed: Observed, breaks: Sequence[int] | None, logs: bool = False
) -> list[Mechanism]:
    """A mechanism for each of the variable's columns, or none where the rows are too few.

    The context is held unless `breaks`, the stamps at which the mechanism jumps, is None.
    With `logs`, a series that grows is taken in logs, as the variable and as an input.
    """
    if len(observed.rows) <= SPARE_ROWS:
        return []
    taken = [
        column for term, width in observed.widths.items() for column in described(encoded.table, term, width, logs)
    ]
    given = described(encoded.table, (variable, 0), len(observed.targets), logs)
    ordinary = ordinary_rows(on_scales((*taken, *given), np.concatenate([observed.values, observed.targets])))
    rows, widths, values, targets = observed.where(ordinary)
    context, shared = encoded.table.context, Inputs.of(encoded.table, variable, widths, values, logs)

    def fitted(inputs: Inputs, target: Floats, some: Ints | slice, basis: Basis | None = None) -> Mechanism | None:
        if context is None or breaks is None:
            ways = iter([ContextDesign.constant(len(rows[some]))])
        else:
            ways = ContextDesign.piecewise(context, rows[some], breaks)
        return fit(inputs, values[:, some], target[some], ways, clusterings(context, rows[some]), basis)

    mechanisms = []
    for column, target in zip(given, on_scales(tuple(given), targets), strict=True):
        inputs = replace(shared, target=column)
        trial = fitted(inputs, target, _stretches(len(rows))) if len(rows) > 2 * ROWS_FOR_A_BASIS else None
        if (mechanism := fitted(inputs, target, slice(None), trial.basis if trial else None)) is None:
            return []
        mechanisms.append(mechanism)
    return mechanisms


def _stretches(rows: int, length: int = 100) -> Ints:
    """Evenly spread runs of rows, which keep small units whole."""
    return (evenly(rows // length, ROWS_FOR_A_BASIS // length)[:, None] * length + np.arange(length)).ravel()


def values_of(encoded: EncodedTable, term: Term, followers: Iterable[int] = ()) -> Floats:
    """(columns, rows), with NaN where the row has no such past. Of the seasons, those that the `followers` need."""
    (node, lag), table = term, encoded.table
    if table.nodes[node].role == "season":
        sizes = (table.structure.season_sizes.get(name, 0) for name in table.names(followers))
        return columns(table, node)[: max(sizes, default=0) or None]
    if not lag or table.context is None:
        return columns(table, node)
    previous = encoded.previous(lag)
    return np.where(previous < 0, np.nan, columns(table, node)[:, previous])
