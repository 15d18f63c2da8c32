"""What a caller passes as data -> a spec, and the table if no spec can name it."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.columns import FEWEST_ROWS
from driftgraph.data.reading import as_pandas
from driftgraph.errors import SpecError
from driftgraph.spec import Spec, parse


def spec_and_frame(data: Any, fields: dict[str, Any]) -> tuple[Spec, Any]:
    """Data that a spec can name goes into it, so that the resolved spec repeats the run."""
    if holds_values(context := fields.get("context")):
        data, name = _with_context(data, context)
        fields = fields | {"context": name}
    if isinstance(data, str | PathLike):
        return parse(Spec, {**fields, "data": Path(data).expanduser().resolve()}), None
    if isinstance(data, dict) and any(isinstance(data.get(key), str) for key in ("builtin", "simulate")):
        return parse(Spec, {**fields, "data": data}), None
    return parse(Spec, fields), data


def holds_values(context: Any) -> bool:
    """A context's names are a few words, and its values are as many as the rows."""
    if isinstance(context, np.ndarray) and context.dtype.kind == "f" and context.ndim:
        return True
    return isinstance(context, Sized) and not isinstance(context, str | Mapping) and len(context) >= FEWEST_ROWS


def _with_context(data: Any, values: Any) -> tuple[pd.DataFrame, list[str]]:
    """The table with the context's values as further columns, and their names."""
    if isinstance(data, str | PathLike):
        raise SpecError("context: beside a file, name its columns. An array of values needs a table in memory.")
    frame, extra = (
        as_pandas(data),
        pd.DataFrame(values if isinstance(values, list | pd.Series | pd.DataFrame | pd.Index) else np.asarray(values)),
    )
    if len(extra) != len(frame):
        raise SpecError(f"context: the array has {len(extra):,} values, and the table has {len(frame):,} rows.")
    if isinstance(values, pd.Series | pd.DataFrame) and frame.index.is_unique and frame.index.isin(extra.index).all():
        extra = extra.loc[frame.index]  # the same rows, perhaps in another order
    numbered = ["context"] if extra.shape[1] == 1 else [f"context{k + 1}" for k in range(extra.shape[1])]
    names = [name if isinstance(name, str) else other for name, other in zip(extra.columns, numbered, strict=True)]
    extra = extra.set_axis(names, axis=1).set_axis(frame.index)
    for name in set(names).intersection(frame.columns):
        if not frame[name].equals(extra[name]):
            raise SpecError(f"context: the table has another column named {name!r}. Rename one of them.")
    return frame.assign(**{name: extra[name].array for name in names}), names
