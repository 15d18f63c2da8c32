"""The main job, from keywords or from a spec file."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

from driftgraph.api.inputs import spec_and_frame
from driftgraph.api.result import RESULT_FILES, Result
from driftgraph.engine import load_table, search
from driftgraph.engine.executor import Executor
from driftgraph.engine.store.files import check_writable, refuse_to_overwrite
from driftgraph.plugin import Progress
from driftgraph.spec import Spec, parse, read_spec
from driftgraph.spec.resources import Resources

RUN_KEYWORDS = ("out", "overwrite", "workers", "cluster", "progress")


def discover(data: Any, **fields: Any) -> Result:
    """Find the causal graph of a table, which mechanisms change, and what drives them.

    `data` is a pandas or polars frame, an array, a file's path, or a spec's `data` table. The keywords are a spec's
    fields, such as `context`, `test` and `knowledge`, and those of `run_spec`: `out`, `workers` and so on.
    """
    how = {name: fields.pop(name) for name in RUN_KEYWORDS if name in fields}
    return run_spec(*spec_and_frame(data, fields), **how)


def run(spec: str | PathLike[str], data: Any = None, **fields: Any) -> Result:
    """Run a spec file. `data` and the keywords, which are those of `discover`, replace its fields."""
    how = {name: fields.pop(name) for name in RUN_KEYWORDS if name in fields}
    from_file = read_spec(Path(spec).expanduser(), **fields)
    if data is None:
        return run_spec(from_file, **how)
    return run_spec(*spec_and_frame(data, from_file.model_dump(exclude={"data"})), **how)


def run_spec(
    spec: Spec,
    frame: Any = None,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """With `out`, the result is saved there, and an interrupted run goes on from the tests that it had finished.

    A long run spreads over `workers` local processes (default: every core), or the Dask scheduler at `cluster`.
    """
    resources = parse(Resources, {"workers": workers, "cluster": cluster})
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_writable(folder)
        if not overwrite:
            refuse_to_overwrite(folder, RESULT_FILES)
    began = perf_counter()
    table, spec = load_table(spec, frame)
    seconds_to_load = perf_counter() - began
    with Executor(resources.workers, resources.cluster) as executor:
        findings = search(table, spec, progress, executor, checkpoint=folder)
        if spec.stability:
            from driftgraph.compare.stability import with_stability

            findings = with_stability(table, spec, findings, folder and folder / "store", progress, executor)
    result = Result(findings.model_copy(update={"timings": {"load": seconds_to_load, **findings.timings}}))
    if folder:
        result.save(folder, overwrite)
    return result
