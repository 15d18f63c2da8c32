"""Comparisons: variants x data sets x seeds."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from driftgraph.compare.plan import Plan, make_plan
from driftgraph.compare.running import run_plan
from driftgraph.compare.summary import summarise
from driftgraph.compare.tables import ComparisonTables
from driftgraph.engine.store import Store, key_of
from driftgraph.engine.store.files import check_writable, refuse_to_overwrite, write_files
from driftgraph.errors import OutputError
from driftgraph.plugin import Progress
from driftgraph.report.comparison.files import comparison_files, comparison_text
from driftgraph.spec.comparison import read_comparison

MANIFEST = "comparison.json"
OUTPUTS = ("runs.csv", "summary.csv", "report.html")
STORE = "store"


class ComparisonResult(ComparisonTables):
    """`runs`, `summary` and `failures` are DataFrames."""

    def __str__(self) -> str:
        return comparison_text(self)

    __repr__ = __str__


def run_comparison(
    spec: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    **overrides: Any,
) -> ComparisonResult:
    """Run a comparison from a spec file or a dict of its fields, which the keywords replace.

    The folder `out` gets runs.csv, summary.csv and report.html, and keeps each run as it finishes, so that the same
    call goes on where an interrupted one stopped.
    """
    comparison = read_comparison(spec if isinstance(spec, Mapping) else Path(spec), **overrides)
    progress = progress or Progress()
    if out is None:
        return _run(make_plan(comparison, progress), Store(None), progress)
    folder = Path(out).expanduser()
    check_writable(folder)
    plan = make_plan(comparison, progress)
    rows = [key_of(run.dataset.name, run.variant.name, run.key) for run in plan.runs]
    with _alone_in(folder):
        if not overwrite:
            _refuse_to_lose(folder, rows)
        result = _run(plan, Store(folder / STORE), progress)
        progress.start("Writing the report")
        if not overwrite:  # a single run may have been saved here meanwhile
            _refuse_to_lose(folder, rows)
        write_files(folder, {MANIFEST: json.dumps({"runs": rows}), **comparison_files(result)}, overwrite=True)
    return result


def _run(plan: Plan, store: Store, progress: Progress) -> ComparisonResult:
    runs, reused = run_plan(plan, store, progress)
    return ComparisonResult(plan, runs, summarise(runs, plan.comparison.baseline), reused)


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
