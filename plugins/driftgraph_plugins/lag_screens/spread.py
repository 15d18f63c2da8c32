"""Lagged causes of each variable's spread. The factors of a product are among them: each sets the other's gain."""

from __future__ import annotations

import numpy as np

from driftgraph.models.innovations import Cause
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.least_squares import Ridge
from driftgraph.numerics.shift_null import shift_p_value
from driftgraph.plugin import current_progress
from driftgraph_plugins.lag_screens.forward import NEAR, TRIED, ForwardSelection, bounded, candidates

LONGEST = 12  # steps
LEADS = 6  # so many later values of a source show the volatility that it merely shares with the target


def causes_of_spread(selection: ForwardSelection) -> dict[int, list[Cause]]:
    """For each continuous variable, further sources that foretell the size of its innovation."""
    table, progress = selection.innovations.table, current_progress()
    variables = [variable for variable in table.variables if table.nodes[variable].kind == "continuous"]
    if not variables or (table.context and table.context.is_short_panel):
        return {}
    sizes, levels = np.empty_like(selection.targets[: len(variables)]), selection.levels()[:LONGEST] / 2
    for place, variable in enumerate(variables):
        sizes[place] = bounded(np.abs(selection.targets[[variable]]))[0]
    found = {}
    progress.start("Screening lags of the spread", len(variables))
    near = candidates(sizes, selection.sources, NEAR * levels)
    for variable, size, causes in zip(variables, sizes, near, strict=True):
        known = {variable, *dict(selection.found[variable])}
        clearest: dict[int, int] = {}
        for source, lag in causes:
            if source not in known:
                clearest.setdefault(source, lag)
        found[variable] = [
            (source, lag)
            for source, lag in list(clearest.items())[:TRIED]
            if _foretells(size, selection.sources[variable], selection.sources[source], lag, levels[lag - 1])
        ]
        progress.advance()
    return found


def _foretells(size: Floats, own: Floats, source: Floats, lag: int, level: float) -> bool:
    """Beyond the target's own past, and better than the source's future does."""
    present = size != 0
    own_past = [np.roll(series, each, axis=1) for each in {1, lag} for series in (size[None], own)]
    held = Ridge(np.vstack(own_past) * present)
    left = held.residuals(size[None])
    past = np.roll(source, lag, axis=1)
    future = sum(np.roll(source, -lead, axis=1) for lead in range(1, LEADS + 1)) / LEADS
    added = held.residuals(past * present)
    return all(shift_p_value(left, each, 2 * LONGEST, level) < level for each in (added, added - future * present))
