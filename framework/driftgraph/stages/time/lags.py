"""The stage that gives a table its lagged nodes. A screen nominates them, and the search decides which are causes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from driftgraph.data import Table
from driftgraph.data.structure import Screening
from driftgraph.errors import DataError, PluginError, listing
from driftgraph.models.innovations import Cause, furthest_lag
from driftgraph.plugin import Capabilities, LagScreen, Nominees, Settings, blamed_on, registry

Causes = Mapping[int, Sequence[Cause]]


def with_lags(table: Table, settings: Settings, test: Capabilities | None = None) -> Table:
    """It comes after `with_seasons_and_breaks`, and after any hidden factors."""
    if not (table.context and table.structure.is_examined) or settings.lags == 0:
        return table
    if table.context.has_replicates and settings.lags != "auto":
        columns = listing(table.context.columns)
        raise DataError(f"lags: many rows share a value of {columns}, so none has one previous row.")
    if not (furthest := furthest_lag(table)):
        return table
    screen = _chosen_screen(table, settings)
    with blamed_on(screen):
        longest = min(screen.default_longest() if settings.lags == "auto" else settings.lags, furthest)
        nominees = checked_nominees(screen, longest, test or Capabilities())
    screening = Screening(screen.name, longest, nominees.passed_shifts)
    return with_lagged_nodes(table, nominees.causes).with_structure(screening=screening)


def checked_nominees(screen: LagScreen, longest: int, test: Capabilities) -> Nominees:
    nominees, variables = screen.nominate(longest, test), screen.table.variables
    if not isinstance(nominees, Nominees):
        raise PluginError(f"The lag screen {screen.name!r} must return `Nominees`, not {nominees!r:.60}.")
    for variable, causes in nominees.causes.items():
        for source, lag in causes:
            is_whole = all(isinstance(number, Integral) for number in (variable, source, lag))
            if not (is_whole and variable in variables and source in variables and 0 < lag <= longest):
                raise PluginError(
                    f"The lag screen {screen.name!r} nominated {(source, lag)} for {variable}. The variables are 0 to "
                    f"{len(variables) - 1}, and the lags 1 to {longest}."
                )
    plain = {int(v): [(int(source), int(lag)) for source, lag in own] for v, own in nominees.causes.items()}
    return nominees._replace(causes=plain)


def _chosen_screen(table: Table, settings: Settings) -> LagScreen:
    """A spec names one. Bare settings take the default."""
    choice = getattr(settings, "lag_screen", None)
    plugin = choice.plugin if choice else registry().default("lag_screen")
    with blamed_on(plugin):
        screen: LagScreen = plugin(table, choice and choice.options, getattr(settings, "seed", 0))
    return screen


def with_lagged_nodes(table: Table, causes: Causes) -> Table:
    """The table with these further candidates for each variable's lagged causes."""
    assert table.context
    known = [(table.index(table.nodes[node].name), table.nodes[node].lag) for node in table.nodes_with("lag")]
    new = sorted({cause for found in causes.values() for cause in found}.difference(known))
    previous = {lag: table.context.previous(lag) for lag in {lag for _, lag in new}}
    values = (np.where(previous[lag] < 0, np.nan, table.values[variable][previous[lag]]) for variable, lag in new)
    longer = (
        table.with_nodes([replace(table.nodes[variable], lag=lag) for variable, lag in new], values) if new else table
    )
    node = dict(zip([*known, *new], longer.nodes_with("lag"), strict=True))
    past = {
        v: tuple(dict.fromkeys([*table.structure.past.get(v, ()), *map(node.__getitem__, causes.get(v, ()))]))
        for v in table.variables
    }
    return longer.with_structure(past={variable: nodes for variable, nodes in past.items() if nodes})
