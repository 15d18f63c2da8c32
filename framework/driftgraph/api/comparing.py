"""Comparisons of variants, and studies of CI tests."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from driftgraph.api.comparison import ComparisonResult, Place
from driftgraph.compare.attempts import MemoryStore
from driftgraph.compare.outline import Outline
from driftgraph.compare.plan import make_plan
from driftgraph.compare.running import run_plan
from driftgraph.compare.tables import ComparisonTables
from driftgraph.compare.trials import plan_study, run_study
from driftgraph.engine.store import Store
from driftgraph.engine.store.files import check_writable, refuse_to_overwrite, write_files
from driftgraph.errors import OutputError
from driftgraph.plugin import Progress
from driftgraph.report.comparison.files import MANIFEST, OUTPUTS, comparison_files, read_tables
from driftgraph.spec.comparison import read_comparison
from driftgraph.spec.study import read_study

STORE = "store"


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
