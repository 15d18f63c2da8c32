"""The main job, from keywords or from a spec file."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, cleandoc, signature
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from driftgraph.api.inputs import holds_values, spec_and_frame
from driftgraph.api.result import RESULT_FILES, Result, result_of
from driftgraph.engine import load_table
from driftgraph.engine.executor import Executor
from driftgraph.engine.pipeline import answer
from driftgraph.engine.store.files import check_writable, refuse_to_overwrite
from driftgraph.errors import SpecError, within_memory
from driftgraph.plugin import Progress, Settings
from driftgraph.plugin.progress import LoggedProgress, reporting_to
from driftgraph.plugin.stopwatch import Stopwatch
from driftgraph.report.exports.saved import data_file
from driftgraph.spec import Spec, parse, read_spec
from driftgraph.spec.resources import Resources

RUN_KEYWORDS = ("out", "overwrite", "workers", "cluster", "progress")

Function = TypeVar("Function", bound=Callable[..., Result])


class _Usual:
    """In a signature, a default that the installed plugins decide."""

    def __repr__(self) -> str:
        return "<the usual one>"


def _with_spec_fields(function: Function) -> Function:
    """Shows the spec's fields in place of `**fields`, to `help`, notebooks and completion."""
    fields = {name: field for name, field in Spec.model_fields.items() if name not in ("data", "format_version")}
    names = sorted(fields, key=lambda name: name in Settings.model_fields)
    data, *own, _ = (declared := signature(function)).parameters.values()
    defaults = {name: _Usual() if fields[name].default_factory else fields[name].default for name in names}
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    function.__signature__ = declared.replace(parameters=[data, *added, *own])  # type: ignore[attr-defined]
    described = "".join(f"\n    {name}: {fields[name].description}" for name in names)
    function.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\nThe fields of a spec:{described}"
    return function


@_with_spec_fields
def discover(
    data: Any,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **fields: Any,
) -> Result:
    """Find the causal graph of a table, which mechanisms change, and what drives them.

    For example:
        result = discover("shop.csv", context="day", incident="2024-03-01", outcome="revenue")
        print(result)
        result.effect("price", "revenue")

    Arguments:
        data: A pandas or polars frame, an array, a file's path, or a spec's `data` table.
        out: A folder to save the result in. An interrupted run goes on from the tests that it had finished there.
        overwrite: Replace a result that is already in `out`.
        workers: How many local processes a long run may use. Default: one for each core.
        cluster: The address of a Dask scheduler to use instead.
        progress: Is told of each step. By default, a run of over ten seconds logs its progress.
    """
    spec, frame = spec_and_frame(data, fields)
    return run_spec(spec, frame, out=out, overwrite=overwrite, workers=workers, cluster=cluster, progress=progress)


def run(spec: str | PathLike[str], data: Any = None, **fields: Any) -> Result:
    """Run a spec file. `data` and the keywords, which are those of `discover`, replace its fields."""
    how = {name: fields.pop(name) for name in RUN_KEYWORDS if name in fields}
    if not isinstance(spec, str | PathLike):
        raise SpecError("`run` takes the path of a spec file. To give its fields in Python, use `discover(**fields)`.")
    placing = {"context": fields.pop("context")} if data is not None and holds_values(fields.get("context")) else {}
    from_file = read_spec(Path(spec).expanduser(), **fields)
    if data is None:
        return run_spec(from_file, **how)
    return run_spec(*spec_and_frame(data, from_file.model_dump(exclude={"data"}) | placing), **how)


@within_memory()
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
    """The keywords are those of `discover`."""
    resources = parse(Resources, {"workers": workers, "cluster": cluster})
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_writable(folder)
        if not overwrite:
            refuse_to_overwrite(folder, RESULT_FILES)
    stopwatch, progress = Stopwatch(), progress or LoggedProgress()
    with reporting_to(progress):
        table, spec = load_table(spec, frame, stopwatch)
    with Executor(resources.workers, resources.cluster) as executor:
        run = answer(table, spec, progress, executor, folder, stopwatch)
        findings = run.findings
        if spec.stability:
            from driftgraph.compare.stability import with_stability

            findings = with_stability(table, spec, findings, folder and folder / "store", progress, executor)
    file = data_file(findings.spec)
    result = result_of(findings, run, None if file is None else Path(file).expanduser().resolve())
    if folder:
        result.save(folder, overwrite)
    return result
