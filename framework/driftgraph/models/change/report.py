"""The test behind `changing`, change points and `changes`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from driftgraph.data import Context
from driftgraph.models.change.comparison import Axis
from driftgraph.models.change.dating import Dates, dated
from driftgraph.models.change.traces import traces_of
from driftgraph.models.change.verdicts import Verdict, across_domains, least, over_time
from driftgraph.models.mechanism.scores import Scores
from driftgraph.numerics.arrays import Floats


@dataclass(frozen=True)
class ChangeReport:
    """Whether a mechanism changes, and when. `describe` gives the sizes."""

    verdicts: Mapping[Axis, Verdict] = field(default_factory=dict)  # empty where the rows are too few
    rows: int = 0
    dating: Callable[[], Dates] = Dates  # put off, since most reports are asked only for their verdict

    @property
    def verdict(self) -> Verdict:
        """Over all its axes. NaN where it could not be tested."""
        return least(list(self.verdicts.values())) if self.verdicts else Verdict(np.nan, np.nan)

    @cached_property
    def dates(self) -> Dates:
        return self.dating()

    @property
    def change_points(self) -> list[int]:
        return sorted({*self.dates.jumps, *(turn.place for turn in self.dates.turns)})

    def at(self, points: Collection[int]) -> ChangeReport:
        """With these change points in place of its own."""
        kept = tuple(turn for turn in self.dates.turns if turn.place in points) if points else ()
        jumps = tuple(sorted({*points} - {turn.place for turn in kept}))
        return replace(self, dating=partial(Dates, jumps, kept))


def detect_change(columns: Sequence[Scores], context: Context, controls: Floats, remembers: bool) -> ChangeReport:
    """Test complete rows over time and across domains. A categorical variable has scores for each category.

    `context` is that of the same rows. `controls` are further (features, rows) functions of the parents, and
    `remembers` says that the variable follows its own past.
    """
    rows = len(columns[0].residual)
    traces = traces_of(columns, context, controls, remembers)
    verdicts: dict[Axis, Verdict] = {}
    if context.has_domains:
        verdicts["domain"] = across_domains(traces, context, columns[0].target, remembers)
    if not context.has_time:
        return ChangeReport(verdicts, rows)
    stamps, series = traces.over_time(context)
    found = traces.segmented(context, series)
    verdicts = {"time": over_time(traces, context, series, found, remembers), **verdicts}
    dating = partial(dated, stamps, series[0].copy(), found, traces.unit, remembers and not context.is_short_panel)
    return ChangeReport(verdicts, rows, dating=dating)
