"""The default lag screen."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from driftgraph.models.innovations import Cause, Innovations
from driftgraph.plugin import Capabilities, LagScreen, Nominees, Options
from driftgraph_plugins.lag_screens.every_lag import ROWS_PER_CANDIDATE, EveryLag
from driftgraph_plugins.lag_screens.forward import ForwardSelection
from driftgraph_plugins.lag_screens.spread import causes_of_spread

MOST_FURTHER_LAGS = 3  # of each variable, which become nodes. The rest only serve its innovation
KEPT_ROWS = 0.7  # the share that must remain with a further lag
PERSISTENT = 0.25  # a memory that fakes edges, though a short series may be unable to prove it


class InnovationOptions(Options):
    few: int = Field(8, ge=0, description="Where variables times lags are at most so many, all are nominated.")
    spread: bool = Field(True, description="Whether to seek causes of a variable's spread, as well as of its mean.")


class InnovationScreen(LagScreen):
    """Nominates a lag where what is new in the cause foretells what is new in the effect, as no far shift does."""

    name = "innovations"
    Options = InnovationOptions

    def nominate(self, longest: int, test: Capabilities) -> Nominees:
        if self._has_few_candidates(longest):
            return EveryLag(self.table).nominate(longest, test)
        is_linear = test.detects == "linear"
        innovations = Innovations(self.models, longest, linear=is_linear)
        selection = ForwardSelection(innovations)
        selection.run()
        of_spread = causes_of_spread(selection) if self.options.spread and not is_linear else {}
        causes = {
            variable: _as_nodes(innovations, variable, found, selection.regressors[variable])
            + of_spread.get(variable, [])
            for variable, found in selection.found.items()
        }
        return Nominees(causes, passed_shifts=True)

    def _has_few_candidates(self, longest: int) -> bool:
        """Never in a short panel, where a test is biased without the screen's instruments, nor across many gaps."""
        table, count = self.table, longest * len(self.table.variables)
        assert table.context
        if count > self.options.few or table.context.is_short_panel:
            return False
        complete = np.append(table.complete(table.variables), False)
        rows = np.all([complete[:-1], *(complete[table.context.previous(lag + 1)] for lag in range(longest))], axis=0)
        return bool(rows.sum() >= max(ROWS_PER_CANDIDATE * count, KEPT_ROWS * table.rows))


def _as_nodes(innovations: Innovations, variable: int, found: list[Cause], regressors: list[Cause]) -> list[Cause]:
    """A test needs the rows in which all its nodes are present, so a further lag must not cost many."""
    kept, rows = list[Cause](), ~np.isnan(innovations.table.values[variable])
    if (variable, 1) not in regressors and innovations.memory(variable).persistence > PERSISTENT:
        regressors = [(variable, 1), *regressors]
    for source, lag in regressors:
        both = rows & ~np.isnan(innovations.plain(source)[0, innovations.earlier(lag)])
        others = [cause for cause in kept if cause[0] == source and cause not in found]
        is_needed = (source, lag) in found or not any(cause[0] == source for cause in kept)
        if is_needed or (len(others) < MOST_FURTHER_LAGS and both.sum() > KEPT_ROWS * rows.sum()):
            kept.append((source, lag))
            rows = both
    return kept
