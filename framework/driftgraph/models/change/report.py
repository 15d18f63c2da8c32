"""The test behind `changing`, change points and `changes`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from driftgraph.data import Context
from driftgraph.models.change.comparison import Axis, Comparison
from driftgraph.models.change.dating import Dates, dated
from driftgraph.models.change.traces import traces_of
from driftgraph.models.change.verdicts import Verdict, across_domains, least, over_time
from driftgraph.models.mechanism.scores import Scores
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.groups import Groups
from driftgraph.numerics.segmentation import segment


@dataclass(frozen=True)
class ChangeReport:
    """Whether a mechanism changes, and when. `describe` gives the sizes."""

    verdicts: Mapping[Axis, Verdict] = field(default_factory=dict)  # empty where the rows are too few
    rows: int = 0
    split: Bools | None = None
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


def detect_change(
    scores: Scores | Sequence[Scores],
    context: Context | None,
    split: Bools | None = None,
    *,
    controls: Floats | None = None,
    remembers: bool = False,
) -> ChangeReport:
    """Test complete rows over time and across domains or, with a `split`, the rows that it marks against the others.

    `context` is that of the same rows. A categorical variable has scores for each category. `controls` are further
    (features, rows) functions of the parents, and `remembers` says that the variable follows its own past.
    """
    columns = [scores] if isinstance(scores, Scores) else scores
    rows, in_time = len(columns[0].residual), context is not None and context.has_time
    if split is not None:
        return ChangeReport({"split": _of_split(columns, split, in_time)}, rows, split=split)
    assert context
    traces = traces_of(columns, context, controls, remembers and not context.is_short_panel)
    verdicts: dict[Axis, Verdict] = {}
    if context.has_domains:
        verdicts["domain"] = across_domains(traces, context, columns[0].target, remembers)
    if not in_time:
        return ChangeReport(verdicts, rows)
    stamps, series = traces.over_time(context)
    found = segment(series, traces.gains)
    verdicts = {"time": over_time(traces, context, series, found, remembers), **verdicts}
    dating = partial(dated, stamps, series[0].copy(), found, traces.unit, remembers and not context.is_short_panel)
    return ChangeReport(verdicts, rows, dating=dating)


def _of_split(columns: Sequence[Scores], split: Bools, in_time: bool) -> Verdict:
    if split.all() or not split.any():
        return Verdict(np.nan, np.nan)
    compared = (Comparison(each, each.residual, Groups(split.astype(int)), in_time, "split") for each in columns)
    found = [each for comparison in compared for each in comparison.candidates()]
    return least([Verdict(each.p_value, each.strength / (1 + each.strength**2) ** 0.5) for each in found])
