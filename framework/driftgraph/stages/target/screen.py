"""The stage that cuts a table down to the neighbourhood of its target, before any preparation."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from driftgraph.data import Table
from driftgraph.data.focus import Focus
from driftgraph.models.innovations import affordable_lag, furthest_lag
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import Settings
from driftgraph.stages.target.features import ColumnBlocks
from driftgraph.stages.target.selection import Selection
from driftgraph.stages.time.growth import with_growth
from driftgraph.stages.time.structure import with_seasons_and_breaks

FEW_COLUMNS = 12  # a neighbourhood is about as large, so up to here all are searched
MOST_MEMBERS = 40  # of a blanket
MOST_PARTNERS = 3  # of each member
PARTNERS_LAGS = 3
LEEWAY = 4  # the screen's test is not the search's, so it passes on what comes this near to the level
NEAR_COPY = 0.5  # the share of a variable's variance from which holding another column hides the rest


def screen(
    table: Table, settings: Settings, centres: list[int], named: Collection[int], *, uses_lags: bool, is_tested: bool
) -> Focus:
    """Keep the Markov blanket of each centre, the members' closest partners, and the `named` variables.

    The first centre is the target. With `is_tested`, a test will decide each edge at the focus's level.
    """
    target, count = centres[0], len(table.variables)
    if count <= FEW_COLUMNS:
        return unscreened(table, target)
    longest = min(affordable_lag(table) if settings.lags == "auto" else settings.lags, furthest_lag(table)) * uses_lags
    baseline = table.of_variables(centres)
    if uses_lags:
        table, baseline = with_growth(table), with_seasons_and_breaks(baseline, settings)
    rate = false_discovery_rate(table.rows)
    blankets = _Blankets(ColumnBlocks(table, baseline, longest > 0), rate / (count - 1), longest)
    found = [blankets.of(centre, LEEWAY if is_tested else 1) for centre in centres]
    members = {member for blanket in found for member in blanket.p_values}
    level = level_for(np.array(list(found[0].p_values.values())), count - 1, rate)
    clear = {member for blanket in found for member, p_value in blanket.p_values.items() if p_value <= level}
    partners = {partner for member in sorted(clear - {*centres}) for partner in blankets.partners(member, centres)}
    kept = {*centres, *named, *members, *partners}
    return Focus(
        variable=table.nodes[target].name,
        left_out=table.names(variable for variable in table.variables if variable not in kept),
        centres=table.names(centres),
        longest_lag=longest,
        level=level,
        is_complete=found[0].is_complete,
    )


def unscreened(table: Table, target: int) -> Focus:
    return Focus(variable=table.nodes[target].name, centres=table.names(table.variables))


@dataclass(frozen=True)
class _Blanket:
    p_values: dict[int, float]  # by member
    is_complete: bool


@dataclass(frozen=True)
class _Blankets:
    columns: ColumnBlocks
    first_level: float  # Benjamini and Hochberg's, for the first of all the columns
    longest: int

    def of(self, variable: int, leeway: float) -> _Blanket:
        """Its causes at any lag, its effects and their other causes; then again without the columns that mirror it."""
        copies = self._near_copies(variable)
        p_values: dict[int, float] = {}
        is_complete = True
        for barred in [[], copies] if copies else [[]]:
            selection = self._selection(variable, leeway)
            selection.forward(range(self.longest + 1), MOST_MEMBERS, barred)
            if self.longest:  # its later effects come second, or they would hide its causes
                selection.forward(range(-self.longest, 0), MOST_MEMBERS, barred)
            kept = selection.backward()
            members = selection.variables_of(kept)[:MOST_MEMBERS]
            for candidate in kept:
                for member in set(members).intersection(selection.variables_of([candidate])):
                    p_values[member] = min(p_values.get(member, 1.0), selection.passed[candidate])
            is_complete &= not selection.is_cut_short
        return _Blanket(p_values, is_complete)

    def partners(self, member: int, centres: Collection[int]) -> list[int]:
        """They may separate it from the target, and they help to direct its edge."""
        selection = self._selection(member, 1)
        selection.forward(range(min(self.longest, PARTNERS_LAGS) + 1), MOST_PARTNERS + 1)
        partners = [partner for partner in selection.variables_of(selection.chosen) if partner not in centres]
        return partners[:MOST_PARTNERS]

    def _selection(self, variable: int, leeway: float) -> Selection:
        # The search's level allows for the columns and not for their lags, so all the lags share one level here.
        all_lags = 2 * sum(1 / lag for lag in range(1, self.longest + 1))

        def level(lag: int, chosen: int) -> float:
            return min(self.first_level * (chosen + 1) * (1 / (all_lags * abs(lag)) if lag else leeway), 0.5)

        selection = Selection(self.columns, variable, level)
        if self.longest:
            selection.hold_own_past()
        return selection

    def _near_copies(self, variable: int) -> list[int]:
        columns = self.columns
        lines = columns.blocks[:, 0]
        correlations = lines @ lines[columns.first_block[variable]] / columns.table.rows
        return sorted(set(columns.owners[correlations**2 > NEAR_COPY].tolist()) - {variable})
