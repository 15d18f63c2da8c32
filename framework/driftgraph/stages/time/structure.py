"""What makes rows over time depend on each other: jumps, seasons and memory.

This only nominates. The search decides, with the user's test, which lagged nodes are causes.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.data.context import Context
from driftgraph.data.drift import drift_features, within_domains
from driftgraph.data.table import Node, Table
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Bools, Floats, orthonormal, project_out, standardise
from driftgraph.numerics.bases import drift_size
from driftgraph.numerics.change_points import drift_basis, find_jumps
from driftgraph.plugin import Capabilities, Settings
from driftgraph.stages.time.lags import Cause, lagged_causes
from driftgraph.stages.time.seasons import find_frequencies, regular_clock, waves

MOST_CELLS = 1_000_000  # of the part of a long table that is screened
MOST_ROWS = 40_000
MOST_CELLS_FOR_SEASONS = 3_000_000
MOST_BREAKS = 48


def with_time_structure(table: Table, settings: Settings, test: Capabilities | None = None) -> Table:
    """The table with its breaks, its seasons and each variable's likely lagged causes. An oracle knows of none."""
    context, longest_lag = table.context, None if settings.lags == "auto" else settings.lags
    if context is None or not context.has_time or (test and test.oracle):
        return table
    if longest_lag and context.has_replicates:
        raise DataError(f"lags: many rows share a value of {listing(context.columns)}, so none has one previous row.")
    most_rows = min(MOST_ROWS, max(MOST_CELLS // len(table.variables), 2000))
    clock = regular_clock((context.stamps - context.stamps[0]).astype(float))
    frequencies = {} if longest_lag == 0 else _frequencies(table, clock)
    if frequencies:
        table = replace(table, seasons=orthonormal(waves(clock[context.stamp], list(frequencies))) * table.rows**0.5)
    table = replace(table, context=replace(context, breaks=_breaks(table.thinned(most_rows))))
    has_lags = longest_lag != 0 and not context.has_replicates
    causes, wanders = _causes(table, most_rows, longest_lag) if has_lags else ({}, np.empty(0, dtype=bool))

    lagged = sorted({cause for found in causes.values() for cause in found})
    nodes = [replace(table.nodes[variable], lag=lag, wanders=bool(wanders[variable])) for variable, lag in lagged]
    previous = {lag: context.previous(lag) for lag in {lag for _, lag in lagged}}
    values = [np.where(previous[lag] < 0, np.nan, table.values[variable][previous[lag]]) for variable, lag in lagged]
    if table.seasons is not None:
        nodes, values = [*nodes, Node("(seasons)", "season")], [*values, table.seasons[0]]
    cycles: dict[str, tuple[float, ...]] = {}
    for frequency, variables in frequencies.items():
        for name in table.names(variables):
            cycles[name] = (*cycles.get(name, ()), round(1 / frequency, 2))
    first = len(table.variables)
    return replace(
        table,
        nodes=(*table.nodes[:-1], *nodes, table.nodes[-1]),
        values=np.vstack([table.values[:-1], *values, table.values[-1]]) if values else table.values,
        past={v: tuple(first + lagged.index(cause) for cause in found) for v, found in causes.items() if found},
        cycles=cycles,
        has_time_structure=True,
    )


def _scores(table: Table) -> Floats:
    """(variables, rows) normal scores."""
    return np.nan_to_num([table.scores(variable) for variable in table.variables])


def _context(table: Table) -> Context:
    assert table.context
    return table.context


def _frequencies(table: Table, clock: Floats) -> dict[float, list[int]]:
    """On consecutive rows: thinning has a rhythm of its own, which would turn drift into seasons."""
    if table.rows > (most := max(MOST_CELLS_FOR_SEASONS // len(table.variables), 2000)):
        table = table.take(np.arange(most))
    context, series = _context(table), standardise(table.values[: len(table.variables)])
    for variable in (v for v in table.variables if table.nodes[v].kind == "categorical"):
        series[variable] = table.scores(variable)
    series = within_domains(np.clip(np.nan_to_num(series), -4, 4), context.domain)
    trend = orthonormal(np.vander(standardise(context.position), 4).T)
    return find_frequencies(project_out(series, trend), clock[context.stamp])


def _breaks(table: Table) -> tuple[int, ...]:
    """Stamps at which some variable's level or spread jumps."""
    context, order = _context(table), np.argsort(_context(table).stamp, kind="stable")
    series = within_domains(_scores(table), context.domain)
    if table.seasons is not None:
        series = project_out(series, orthonormal(table.seasons))
    drift = drift_basis(table.rows, drift_size(table.rows))
    level = project_out(series[:, order], drift)
    series = standardise(project_out(np.vstack([level, np.abs(level)]), drift))
    # Memory makes a series wander, which looks like jumping.
    memory = np.clip(np.mean(series[:, 1:] * series[:, :-1], axis=1, keepdims=True), 0, 0.9)
    series *= ((1 - memory) / (1 + memory)) ** 0.25
    stamps = context.stamp[order]
    allowed = np.diff(stamps, prepend=stamps[0]) > 0
    threshold = 2 * np.log(table.rows * len(series) ** 0.5)
    jumps = find_jumps(
        series, drift, np.where(allowed, threshold, np.inf), min(MOST_BREAKS, table.rows // 40), joint=False
    )
    return tuple(stamps[jumps].tolist())


def _causes(table: Table, most_rows: int, longest_lag: int | None) -> tuple[dict[int, list[Cause]], Bools]:
    """Memory shows in consecutive rows, so a long table is screened on stretches spread over it."""
    if table.rows > most_rows:
        stretch = np.arange(table.rows) // 500
        rows = np.flatnonzero(stretch % -(-table.rows // most_rows) == 0)
        previous, place = _context(table).previous, np.full(table.rows + 1, -1)
        place[rows] = np.arange(len(rows))
        table, earlier = table.take(rows), lambda lag: place[previous(lag, rows)]
    else:
        earlier = _context(table).previous
    context = _context(table)
    known = np.vstack([drift_features(context), *([] if table.seasons is None else [table.seasons])]).astype(float)
    return lagged_causes(table, orthonormal(within_domains(known, context.domain), 1e-6), earlier, longest_lag)
