"""The main job, from keywords or from a spec file."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from driftgraph.api.result import Result
from driftgraph.engine import execute
from driftgraph.spec import Spec, parse, read_spec


def discover(data: Any, **fields: Any) -> Result:
    """Find the causal graph of a table, which mechanisms change, and what drives them.

    `data` is a pandas or polars frame, an array, a file's path, or a spec's `data` table. The keywords are a spec's
    fields, such as `context`, `test` and `knowledge`.
    """
    return Result(execute(*spec_and_frame(data, fields)))


def run(spec: str | PathLike[str], data: Any = None, **overrides: Any) -> Result:
    """Run a spec file. `data` and the keywords replace its fields."""
    from_file = read_spec(Path(spec), **overrides)
    return Result(execute(from_file)) if data is None else discover(data, **from_file.model_dump(exclude={"data"}))


def spec_and_frame(data: Any, fields: dict[str, Any]) -> tuple[Spec, Any]:
    """Data that a spec can name goes into it, so that the resolved spec repeats the run."""
    if isinstance(data, str | PathLike):
        return parse(Spec, {**fields, "data": Path(data).expanduser().resolve()}), None
    if isinstance(data, dict) and any(isinstance(data.get(key), str) for key in ("builtin", "simulate")):
        return parse(Spec, {**fields, "data": data}), None
    return parse(Spec, fields), data
