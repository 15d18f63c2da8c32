"""A spec's `data` -> a frame."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.names import column_and_lag
from driftgraph.data.reading import read_frame
from driftgraph.data.reading.columns import FIRST_YEARS
from driftgraph.data.tidying.split_time import with_full_years
from driftgraph.errors import SpecError, listing
from driftgraph.simulate import Simulation
from driftgraph.spec import BuiltIn, Spec


def load_frame(spec: Spec, data: Any = None, is_used: Callable[[str], bool] | None = None) -> tuple[pd.DataFrame, Spec]:
    """The clean frame of `data`, or else of the spec's own source; and the spec, with what reading settled.

    That is the source's usual context, and where two-digit years begin. With that spec, new rows are read alike.
    """
    source = spec.data if data is None else data
    context: tuple[str, ...] = ()
    if source is None:
        raise SpecError("data: name a file, a built-in data set or a simulation.")
    if isinstance(source, Simulation):
        world = source.draw()
        source, context = world.frame, world.context_columns
    elif isinstance(source, BuiltIn):
        read, time = {"macro": (_macro, "quarter"), "nile": (_nile, "year")}[source.builtin]
        source, context = read(), (time,)
    if context and not spec.context:
        spec = spec.model_copy(update={"context": tuple(name for name in context if name not in spec.ignore)})
    labels = [name for name, kind in spec.types.items() if kind in ("categorical", "domain")]
    numbers = spec.types.keys() - labels
    frame = read_frame(
        source,
        spec.read,
        labels=labels,
        numbers=numbers,
        context=spec.context,
        ignore=spec.ignore,
        only=_only(spec),
        is_used=is_used,
    )
    first_years = frame.attrs.pop(FIRST_YEARS, {})
    frame, first_year = with_full_years(frame, spec.context, spec.read.first_year)
    first_year = next((first_years[name] for name in spec.context if name in first_years), first_year)
    if first_year is None:
        return frame, spec
    return frame, spec.model_copy(update={"read": spec.read.model_copy(update={"first_year": first_year})})


def _only(spec: Spec) -> tuple[str, ...]:
    """The columns to read, or none for all. Other fields may speak only of these, or of ignored ones."""
    if not spec.columns:
        return ()
    if both := sorted(set(spec.columns) & set(spec.ignore)):
        raise SpecError(f"columns: {listing(both)} is also under `ignore`.")
    only = (*spec.columns, *spec.context, *([] if spec.target is None else [spec.target]))
    for field, names in (("types", spec.types), ("knowledge", spec.knowledge.names.difference(spec.ignore))):
        if left_out := sorted(set(names) - {*only, *(column_and_lag(name, ())[0] for name in only)}):
            raise SpecError(f"{field}: {listing(left_out)} is not among `columns`. Add it there, or remove it here.")
    return only


def _shipped(name: str) -> pd.DataFrame:
    """Read statsmodels' file directly: importing its `datasets` takes longer than the whole demo."""
    package = find_spec("statsmodels")
    assert package and package.origin  # noqa: PT018
    return pd.read_csv(Path(package.origin).parent / "datasets" / name / f"{name}.csv")


def _macro() -> pd.DataFrame:
    """US quarterly series, 1959 to 2009 (Federal Reserve Bank of St. Louis and the Bureau of Labor Statistics).

    Levels become annual growth rates in percent, and rates become quarterly changes, so that none has a unit root.
    """
    raw = _shipped("macrodata")
    growth = {"realgdp": "gdp", "realcons": "consumption", "realinv": "investment", "realdpi": "income", "m1": "money"}
    frame = 400 * np.log(raw[list(growth)]).diff().rename(columns=growth)
    frame = frame.assign(inflation=raw.infl, unemployment=raw.unemp.diff(), interest=raw.tbilrate.diff())
    frame["quarter"] = pd.to_datetime({"year": raw.year, "month": 3 * raw.quarter - 2, "day": 1})
    return frame.iloc[1:]


def _nile() -> pd.DataFrame:
    """The yearly flow at Aswan, 1871 to 1970 (Cobb 1978)."""
    return _shipped("nile")
