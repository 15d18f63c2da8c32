"""What a caller passes as data -> a spec, and the table if no spec can name it."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from driftgraph.spec import Spec, parse


def spec_and_frame(data: Any, fields: dict[str, Any]) -> tuple[Spec, Any]:
    """Data that a spec can name goes into it, so that the resolved spec repeats the run."""
    if isinstance(data, str | PathLike):
        return parse(Spec, {**fields, "data": Path(data).expanduser().resolve()}), None
    if isinstance(data, dict) and any(isinstance(data.get(key), str) for key in ("builtin", "simulate")):
        return parse(Spec, {**fields, "data": data}), None
    return parse(Spec, fields), data
