"""A row of the summary in words, as the terminal, the page and LaTeX show it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from driftgraph.compare.outline import Measure, Outline
from driftgraph.compare.power import nearest_nulls
from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.text.wording import counted

FEWEST_EQUAL_PAIRS = 6  # equal differences give an interval of no width, and it takes so many to rule out chance

Key = tuple[str, str, str]  # a data set, a variant and a metric


class Cell(NamedTuple):
    value: str  # the mean
    interval: str  # its bounds, in brackets
    change: str  # from the baseline
    verdict: str  # "better" or "worse" than the baseline, or "too high" for a limit, where an interval shows that
    runs: int  # those with a value
    planned: int
    number: float  # the mean itself
    deviation: str  # of the runs; or in a study of tests, whose trials are 0 or 1, the mean's standard error

    @classmethod
    def plain(cls, number: float, form: str) -> Cell:
        return cls(f"{number:{form}}", "", "", "", 1, 1, number, "")

    @property
    def mean(self) -> str:
        return f"{self.value} {self.interval}".strip()

    @property
    def of_planned(self) -> str:
        return f"{self.runs:,} of {self.planned:,}"


def cells_of(outcome: ComparisonTables) -> dict[Key, Cell]:
    summary, measures = outcome.summary, outcome.outline.measures
    planned = outcome.runs.groupby(["dataset", "variant"]).size().to_dict()
    sizes = summary["mean"].abs().groupby(summary["metric"]).transform("max")
    by_cell = outcome.runs.groupby(["dataset", "variant"])[list(summary["metric"].unique())]
    deviations = (by_cell.sem() if outcome.outline.kind == "study" else by_cell.std()).to_dict()
    cells = {}
    for row, size in zip(summary.itertuples(), sizes, strict=True):
        pair = row.dataset, row.variant
        cells[*pair, row.metric] = _cell(row, measures[row.metric], size, planned[pair], deviations[row.metric][pair])
    return cells | dict(_unearned_powers(cells, outcome.outline)) if outcome.outline.kind == "study" else cells


def _unearned_powers(cells: Mapping[Key, Cell], outline: Outline) -> Iterator[tuple[Key, Cell]]:
    """Power is not ranked where the test breaks its level, at the nearest points of the same grid that are nulls."""
    nulls = {dataset for dataset, _, metric in cells if metric == "level"}
    for (dataset, test, metric), cell in cells.items():
        if metric == "power":
            levels = (cells.get((name, test, "level")) for name in nearest_nulls(dataset, nulls, outline))
            if any(level and level.verdict for level in levels):
                yield (dataset, test, metric), cell._replace(verdict="level too high")


def headline_of(outcome: ComparisonTables, rows: pd.DataFrame) -> list[str]:
    """The metrics to show first, of those that these rows of the summary have."""
    present = set(rows["metric"])
    return [name for name in outcome.outline.headline if name in present]


def baselines_of(outcome: ComparisonTables) -> dict[str, str]:
    """By data set, where it has more than one variant."""
    return outcome.summary.dropna(subset="baseline").groupby("dataset", sort=False)["baseline"].first().to_dict()


def nouns(outcome: ComparisonTables) -> tuple[str, str]:
    """What is compared, and what is repeated."""
    return ("test", "trial") if outcome.outline.kind == "study" else ("variant", "run")


def counts(outcome: ComparisonTables) -> str:
    runs, (compared, repeated) = outcome.runs, nouns(outcome)
    variants, datasets, seeds = (runs[column].nunique() for column in ("variant", "dataset", "seed"))
    notes = {"failed": int((runs["status"] != "ok").sum()), "kept from before": outcome.reused}
    return (
        f"{counted(variants, compared)} on {counted(datasets, 'data set')} with {counted(seeds, 'seed')}: "
        f"{counted(len(runs), repeated)}{''.join(f', {count:,} {note}' for note, count in notes.items() if count)}."
    )


def _cell(row: Any, measure: Measure, size: float, planned: int, deviation: float) -> Cell:
    """`size` is that of the metric's largest mean, with which it shares its digits."""
    form = ".3g" if measure.scale == "cost" else ".0f" if size > 1000 else ".1f" if size > 10 else ".3f"
    if measure.scale == "number" and 0 < size < 0.01:
        form = ".2g"
    if measure.scale == "cost":
        low, high = row.ratio_low - 1, row.ratio_high - 1
        change = "" if isnan(row.ratio) else f"x{row.ratio:{form}} {_interval(form, row.ratio_low, row.ratio_high)}"
    else:
        low, high = row.difference_low, row.difference_high
        change = "" if isnan(row.difference) else f"{row.difference:+{form}} {_interval(f'+{form}', low, high)}"
    verdict = ""
    if measure.limit is not None:
        change, verdict = "", "too high" if row.low > measure.limit else ""
    elif measure.higher_is_better is not None and (low > 0 or high < 0):
        clear = high - low > 1e-12 or row.pairs >= FEWEST_EQUAL_PAIRS
        verdict = "" if not clear else "better" if (low > 0) == measure.higher_is_better else "worse"
    value = "none finished" if isnan(row.mean) else f"{row.mean:{form}}"
    interval = _interval(form, row.low, row.high)
    spread = f"{deviation:{'.2g' if measure.scale == 'cost' else form}}" if interval else ""
    return Cell(value, interval, change.strip(), verdict, row.runs, planned, row.mean, spread)


def _interval(form: str, low: float, high: float) -> str:
    return "" if isnan(low) else f"[{low:{form}}, {high:{form}}]"
