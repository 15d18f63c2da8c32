"""The stage that gives a table its seasons, its breaks and its lagged nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from driftgraph.data import Context, Node, Table
from driftgraph.data.calendar import DAY
from driftgraph.data.seasons import Seasons
from driftgraph.errors import SpecError
from driftgraph.models.innovations import series_values
from driftgraph.numerics.arrays import clipped_and_standardised, orthonormal, project_out, standardise
from driftgraph.numerics.groups import by_stamp, within_domains
from driftgraph.numerics.local_level import local_noise, log_sizes
from driftgraph.numerics.segmentation import segment
from driftgraph.plugin import Capabilities, Settings, current_progress
from driftgraph.stages.time.growth import with_growth
from driftgraph.stages.time.lags import with_lags
from driftgraph.stages.time.seasons import find_cycles

MOST_CELLS_FOR_SEASONS = 3_000_000
MOST_BREAKS = 48
CELLS_AT_ONCE, SERIES_AT_ONCE = 2**21, 50


def with_time_structure(table: Table, settings: Settings, test: Capabilities | None = None) -> Table:
    """The table with its seasons, its breaks and each variable's likely lagged causes. An oracle knows of none."""
    return with_lags(with_seasons_and_breaks(table, settings, test), settings, test)


def with_seasons_and_breaks(
    table: Table, settings: Settings, test: Capabilities | None = None, *, growth: bool = True, breaks: bool = True
) -> Table:
    context = table.context
    if context is None or not context.has_time or (test and test.oracle):
        return table
    if growth:
        table = with_growth(table)
    if settings.seasons == "auto" and settings.lags != 0:
        table = _with_seasons(table, context, None)
    elif settings.seasons != "auto" and settings.seasons:
        table = _with_seasons(table, context, settings.seasons)
    return table.with_structure(breaks=_breaks(table, context) if breaks else (), is_examined=True)


def _with_seasons(table: Table, context: Context, declared: Sequence[float] | None) -> Table:
    """They are sought in consecutive rows: thinning has a rhythm of its own, which would turn drift into seasons."""
    if too_long := [period for period in declared or () if period > context.clock[-1] + 1]:
        raise SpecError(
            f"seasons: {too_long[0]:g} is longer than the table, which spans {context.clock[-1] + 1:.0f} steps."
        )
    rows = slice(max(MOST_CELLS_FOR_SEASONS // len(table.variables), 2000))
    series = np.array([clipped_and_standardised(table.values[variable, rows]) for variable in table.variables])
    for variable in (v for v in table.variables if table.nodes[v].kind == "categorical"):
        series[variable] = table.scores(variable)[rows]
    for variable in table.structure.growing:
        series[variable] = standardise(np.log(table.values[variable, rows]))
    present, trend = ~np.isnan(series), orthonormal(np.vander(standardise(context.position[rows]), 4).T)
    series = project_out(within_domains(np.nan_to_num(series), context.domain[rows]), trend) * present
    likely = [days * DAY / step for days in (1, 7, 365.2425)] if (step := context.step_seconds) else []
    likely = [round(period) if abs(period - round(period)) < 0.02 else period for period in likely if period >= 2]
    found = find_cycles(series.astype(np.float32), context.clock[context.stamp[rows]], declared, likely)
    if not found.frequencies:
        return table
    clock = context.clock[context.stamp]
    every_period = {period for periods in found.periods.values() for period in periods}
    seasons, counts = Seasons.whitened(found.frequencies, found.modulations, clock, every_period)
    if not len(features := seasons.at(clock)):
        return table
    cycles = {table.nodes[v].name: tuple(sorted(periods)) for v, periods in sorted(found.periods.items())}
    sizes = {name: max(counts[periods[-1]], 1) for name, periods in cycles.items()}
    table = table.with_nodes([Node("(seasons)", "season")], features[:1])
    return table.with_structure(seasons=features, season_model=seasons, cycles=cycles, season_sizes=sizes)


def _breaks(table: Table, context: Context) -> tuple[int, ...]:
    """The stamps at which some variable's level or spread jumps, clearest first."""
    found, progress = [], current_progress()
    progress.start("Seeking breaks", len(table.variables))
    size = int(np.clip(CELLS_AT_ONCE // table.rows, 1, SERIES_AT_ONCE))
    for start in table.variables[::size]:
        values = [series_values(table, variable) for variable in table.variables[start : start + size]]
        levels = within_domains(np.nan_to_num(values), context.domain)
        if table.structure.seasons is not None:
            levels = project_out(levels, table.structure.seasons / np.float32(table.rows**0.5))
        stamps, means = by_stamp(levels, context.stamp)
        has_replicates = len(stamps) < table.rows / 2
        spreads = by_stamp(np.abs(levels), context.stamp)[1] if has_replicates else log_sizes(local_noise(means))
        found += segment(np.vstack([means, spreads]))
        progress.advance(len(values))
    places = dict.fromkeys(place for each in sorted(found, key=lambda each: -each.evidence) for place in each.places)
    return tuple(stamps[list(places)[:MOST_BREAKS]].tolist())
