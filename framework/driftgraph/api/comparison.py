"""What a comparison or a study returns: its tables, and those of a paper."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from driftgraph.compare.conclusions import mean_ranks, paired_tests
from driftgraph.compare.plan import Plan, with_metrics
from driftgraph.compare.running import graph_key, run_plan
from driftgraph.compare.selection import selected
from driftgraph.compare.tables import ComparisonTables
from driftgraph.engine.store import Store
from driftgraph.engine.store.files import write_files
from driftgraph.errors import DataError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.findings.migration import migrated
from driftgraph.plugin import Progress
from driftgraph.report.comparison.cells import headline_of
from driftgraph.report.comparison.latex import Spread, comparison_latex
from driftgraph.report.comparison.text import comparison_text
from driftgraph.spec import parse
from driftgraph.spec.comparison import Comparison

FIGURE_FORMATS = ("png", "svg", "pdf")
MOST_INCHES = 50

Place = str | PathLike[str]
Names = str | Iterable[str]


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(ComparisonTables):
    """Of a comparison or a study of tests. `runs`, `summary`, `stages` and `failures` are DataFrames."""

    store: Store = Store(None)  # noqa: RUF009  (it is immutable)
    plan: Plan | None = None  # unless it was loaded, or is a study

    def __str__(self) -> str:
        return comparison_text(self)

    __repr__ = __str__

    def findings(self, dataset: str, variant: str, seed: int = 0) -> Findings:
        """What one run found, without its separating sets and with only the leading component of each force."""
        rows = self.runs.assign(key=self.outline.keys or None)
        for column, wanted in (("dataset", dataset), ("variant", variant), ("seed", seed)):
            if not (rows[column] == wanted).any():
                known = map(str, rows[column].unique())
                raise SpecError(f"{column}: no run has {wanted!r}. {suggestion(str(wanted), known)}")
            rows = rows[rows[column] == wanted]
        if not (kept := self.outline.keys and self.store.get(graph_key(rows["key"].iloc[0]))):
            raise DataError("No graph was kept: the run failed, is of a study or of release 0.1, or its store is gone.")
        return Findings.model_validate(migrated(kept))

    def with_metrics(self, *metrics: str | Mapping[str, Any]) -> ComparisonResult:
        """The same runs, scored by these metrics too. It saves no tables, and repeats only runs that failed."""
        if self.plan is None:
            raise SpecError("Only a comparison that ran in this process has its truth. Run it again with `metrics`.")
        earlier = self.plan.comparison
        comparison = parse(Comparison, dict(earlier) | {"metrics": [*earlier.metrics, *metrics]})
        if earlier.headline:
            added = tuple(choice.name for choice in comparison.metrics[len(earlier.metrics) :])
            comparison = comparison.model_copy(update={"headline": added + earlier.headline})
        plan = with_metrics(self.plan, comparison)
        return ComparisonResult(**vars(run_plan(plan, self.store, Progress())), store=self.store, plan=plan)

    def select(
        self, variants: Names = (), datasets: Names = (), labels: Mapping[str, str] | None = None
    ) -> ComparisonResult:
        """These variants and data sets, in this order, for a paper's table or figure.

        `labels` renames variants, data sets, the axes of grids and the titles of metrics.
        """
        return ComparisonResult(
            **vars(selected(self, _listed(variants), _listed(datasets), labels or {})), store=self.store
        )

    def mean_ranks(self, metrics: Names = ()) -> pd.DataFrame:
        """Each variant's mean rank on these metrics, by default the headline ones. 1 is the best."""
        return mean_ranks(self, self._measured(metrics) or self.outline.headline)

    def paired_tests(self, metrics: Names = ()) -> pd.DataFrame:
        """Wilcoxon's signed-rank test between each two variants, with Holm's correction."""
        return paired_tests(self, self._measured(metrics) or self.outline.headline)

    def to_latex(
        self,
        metrics: Names = (),
        *,
        caption: str | None = None,
        label: str = "tab:comparison",
        spread: Spread = "deviation",
    ) -> str:
        """A table of these metrics, by default the headline ones. It needs the package booktabs.

        The caption is plain text, and what the marks mean is added to it. `spread` may also be "interval".
        """
        if spread not in get_args(Spread):
            raise SpecError(f"spread: {spread!r} is not valid. {suggestion(spread, get_args(Spread))}")
        if not (chosen := self._measured(metrics) or headline_of(self, self.summary[self.summary["runs"] > 0])):
            raise DataError("There is nothing for a table: no run has a value for a headline metric.")
        return comparison_latex(self, chosen, caption, label, spread)

    def _measured(self, metrics: Names) -> list[str]:
        chosen, known = _listed(metrics), self.summary["metric"].unique()
        for name in (name for name in chosen if name not in known):
            raise SpecError(f"No run has a value for the metric {name!r}. {suggestion(name, known)}")
        return chosen

    def export(self, format: str, **options: Any) -> str:
        """The text of a file. The one format is latex, with the options of `to_latex`."""
        if format != "latex":
            raise SpecError(f"format: a comparison has the format 'latex', not {format!r}. Its tables are CSV already.")
        return self.to_latex(**options)

    def save_figures(
        self,
        folder: Place,
        format: str = "png",
        overwrite: bool = False,
        *,
        metrics: Names = (),
        size: tuple[float, float] | None = None,
    ) -> list[Path]:
        """Write a figure for each metric, or a study's level and power, quantiles and time, as png, svg or pdf.

        `metrics` keeps it to some, and `size` is each figure's width and height in inches.
        """
        from driftgraph.report.charts.figures import figure_bytes
        from driftgraph.report.comparison.figures import paper_figures

        if format not in FIGURE_FORMATS:
            raise SpecError(f"format: {format!r} is not valid. {suggestion(format, FIGURE_FORMATS)}")
        if size is not None and not (np.shape(size) == (2,) and all(0 < side <= MOST_INCHES for side in size)):
            raise SpecError(f"size: give a width and a height of up to {MOST_INCHES} inches, not {size!r}.")
        folder, figures = Path(folder).expanduser(), paper_figures(self, self._measured(metrics), size)
        if not (files := {f"{name}.{format}": figure_bytes(figure, format) for name, figure in figures}):
            raise DataError("There is nothing to draw: no run finished, or there are too many variants or data sets.")
        write_files(folder, files, overwrite)
        return [folder / name for name in files]


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
