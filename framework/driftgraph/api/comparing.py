"""Comparisons of variants, and studies of CI tests."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from driftgraph.compare.attempts import MemoryStore
from driftgraph.compare.outline import Outline
from driftgraph.compare.plan import Plan, make_plan, with_metrics
from driftgraph.compare.running import graph_key, run_plan
from driftgraph.compare.tables import ComparisonTables
from driftgraph.compare.trials import plan_study, run_study
from driftgraph.engine.store import Store
from driftgraph.engine.store.files import check_writable, refuse_to_overwrite, write_files
from driftgraph.errors import DataError, OutputError, SpecError, suggestion
from driftgraph.findings import Findings
from driftgraph.plugin import Progress
from driftgraph.report.comparison.cells import headline_of
from driftgraph.report.comparison.files import MANIFEST, OUTPUTS, comparison_files, read_tables
from driftgraph.report.comparison.latex import comparison_latex
from driftgraph.report.comparison.text import comparison_text
from driftgraph.spec import parse
from driftgraph.spec.comparison import Comparison, read_comparison
from driftgraph.spec.study import read_study

STORE = "store"
FIGURE_FORMATS = ("png", "svg", "pdf")

Place = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(ComparisonTables):
    """Of a comparison or a study of tests. `runs`, `summary` and `failures` are DataFrames."""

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
        return Findings.model_validate(kept)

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

    def to_latex(self, metrics: str | Iterable[str] = ()) -> str:
        """Tables of these metrics, by default the headline ones, with intervals. They need the package booktabs."""
        chosen, known = [metrics] if isinstance(metrics, str) else list(metrics), self.summary["metric"].unique()
        for name in (name for name in chosen if name not in known):
            raise SpecError(f"No run has a value for the metric {name!r}. {suggestion(name, known)}")
        if not (chosen := chosen or headline_of(self, self.summary[self.summary["runs"] > 0])):
            raise DataError("There is nothing for a table: no run has a value for a headline metric.")
        return comparison_latex(self, chosen)

    def export(self, format: str) -> str:
        """The text of a file. The one format is latex."""
        if format != "latex":
            raise SpecError(f"format: a comparison has the format 'latex', not {format!r}. Its tables are CSV already.")
        return self.to_latex()

    def save_figures(self, folder: Place, format: str = "png", overwrite: bool = False) -> list[Path]:
        """Write a figure for each metric, or a study's level and power, quantiles and time, as png, svg or pdf."""
        from driftgraph.report.charts.figures import figure_bytes
        from driftgraph.report.comparison.figures import paper_figures

        if format not in FIGURE_FORMATS:
            raise SpecError(f"format: {format!r} is not valid. {suggestion(format, FIGURE_FORMATS)}")
        folder = Path(folder).expanduser()
        if not (files := {f"{name}.{format}": figure_bytes(figure, format) for name, figure in paper_figures(self)}):
            raise DataError("There is nothing to draw: no run finished, or there are too many variants or data sets.")
        write_files(folder, files, overwrite)
        return [folder / name for name in files]


def run_comparison(
    spec: Place | Mapping[str, Any],
    out: Place | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **overrides: Any,
) -> ComparisonResult:
    """Run a comparison from a spec file or a dict of its fields, which the keywords replace.

    The folder `out` gets runs.csv, summary.csv and report.html, and keeps each run as it finishes, so that the same
    call goes on where an interrupted one stopped, and one with a new metric repeats no run.
    """
    comparison = read_comparison(spec if isinstance(spec, Mapping) else Path(spec), **overrides)
    folder, progress = _writable(out), progress or Progress()
    plan = make_plan(comparison, progress)
    tables, store = _saved(partial(run_plan, plan), plan.outline, folder, overwrite, progress)
    return ComparisonResult(**vars(tables), store=store, plan=plan)


def study_tests(
    spec: Place | Mapping[str, Any],
    out: Place | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **overrides: Any,
) -> ComparisonResult:
    """Measure the level, power and time of CI tests. The arguments and the folder are as in `run_comparison`.

    For example `study_tests({"tests": [NAME, ...], "datasets": [{"data": {"simulate": NAME}}], "trials": 100})`.
    """
    study = read_study(spec if isinstance(spec, Mapping) else Path(spec), **overrides)
    folder, progress = _writable(out), progress or Progress()
    plan = plan_study(study, progress)
    return ComparisonResult(**vars(_saved(partial(run_study, plan), plan.outline, folder, overwrite, progress)[0]))


def load_comparison(folder: Place) -> ComparisonResult:
    """Open the folder of a comparison or a study. It needs neither the spec nor the plugins."""
    folder = Path(folder).expanduser()
    return ComparisonResult(**vars(read_tables(folder)), store=Store(folder / STORE))


def _writable(out: Place | None) -> Path | None:
    if out is not None:
        check_writable(folder := Path(out).expanduser())
    return None if out is None else folder


def _saved(
    run: Callable[[Store, Progress], ComparisonTables],
    outline: Outline,
    folder: Path | None,
    overwrite: bool,
    progress: Progress,
) -> tuple[ComparisonTables, Store]:
    store = MemoryStore(None) if folder is None else Store(folder / STORE)
    if folder is None:
        return run(store, progress), store
    with _alone_in(folder):
        if not overwrite:
            _refuse_to_lose(folder, outline.runs)
        tables = run(store, progress)
        progress.start("Writing the report")
        if not overwrite:  # a single run may have been saved here meanwhile
            _refuse_to_lose(folder, outline.runs)
        write_files(folder, comparison_files(tables), overwrite=True)
    return tables, store


def _refuse_to_lose(folder: Path, rows: list[str]) -> None:
    """Earlier outputs may give way only to a comparison that has every one of their runs."""
    earlier = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = set(json.loads((folder / MANIFEST).read_bytes())["runs"])
    if earlier is None or (folder / "result.json").exists():
        refuse_to_overwrite(folder, (MANIFEST, *OUTPUTS))
    elif lost := earlier.difference(rows):
        raise OutputError(
            f"{folder} holds another comparison: {len(lost):,} of its {len(earlier):,} runs differ in data, spec or "
            "code, or are not in this one. Choose another place, or ask to overwrite (--overwrite), which still "
            "reuses the runs that are the same."
        )


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The system drops the lock when its holder dies, so a killed comparison never blocks the next."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".comparing.lock").acquire(blocking=False)
    except Timeout:
        raise OutputError(f"Another comparison is running in {folder}. Wait for it, or choose another place.") from None
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    with held:
        yield
