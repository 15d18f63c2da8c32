"""What kind of thing each column holds, where the user has not said."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from driftgraph.data.table import ColumnKind
from driftgraph.data.times import is_dated
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.numerics.arrays import Floats

DeclaredKind = Literal[ColumnKind, "time", "domain"]

FEW_VALUES = 20
TIME_WORDS = {"year", "quarter", "month", "week", "day", "date", "hour", "time", "period", "wave", "t"}
IDENTIFIER_WORDS = {"id", "uid", "uuid", "rowid"}
NUMBERING_WORDS = {"idx", "index", "key", "no", "nr", "num", "number", "row", "rownames", "obs", "unnamed"}
DOMAIN_WORDS = {"id", "domain", "site", "group", "subject", "firm", "unit", "batch", "environment", "station"}


def words(name: str) -> list[str]:
    """`patientID` and `patient_id` both give ["patient", "id"]."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def number_kind(count: int, distinct: int) -> ColumnKind:
    """Numbers are discrete where a few values repeat. Counts with many values are continuous, with ties."""
    return "discrete" if distinct <= min(FEW_VALUES, count / 3) else "continuous"


def is_identifier(name: str, values: Floats, kind: str) -> bool:
    """Whether whole numbers only name the cases. Their values alone never show that: doses come in a grid too."""
    last = "".join(words(name)[-1:])
    if last not in IDENTIFIER_WORDS | NUMBERING_WORDS or kind != "continuous" or np.any(values % 1 > 0):
        return False
    # A price index or a Reynolds number is a variable, so these words need values that count the rows as well.
    steps = np.diff(np.sort(values[~np.isnan(values)]))
    return last in IDENTIFIER_WORDS or bool(steps.min() == 1 and np.median(steps) == 1)


def time_column(frame: pd.DataFrame, context: Sequence[str], declared: Mapping[str, DeclaredKind]) -> str | None:
    """The context column that is a time. All the others are domains."""
    for name in context:
        if declared.get(name) == "time" and frame[name].dtype.kind not in "iuf" and not is_dated(frame[name]):
            raise DataError(f"Column {name!r} is declared a time, but holds neither numbers nor dates.")
        if declared.get(name) in ("continuous", "discrete"):
            raise SpecError(f"types.{name}: a context column is a 'time' or a 'domain'.")
    undeclared = [name for name in context if name not in declared]
    numbers = [n for n in undeclared if frame[n].dtype.kind in "iuf" and not DOMAIN_WORDS.intersection(words(n)[-1:])]
    named = [name for name in numbers if TIME_WORDS.intersection(words(name))]
    candidates = (
        [name for name in context if declared.get(name) == "time"]
        or [name for name in undeclared if is_dated(frame[name])]
        or named
        or [name for name in numbers if frame[name].nunique() > FEW_VALUES]
        # Few numbers that tell each domain's rows apart are a short panel's time.
        or (numbers if len(context) > 1 and not frame.duplicated(list(context)).any() else [])
    )
    if len(candidates) > 1:
        raise DataError(
            f"The context columns {listing(candidates)} could each be a time, and there can be only one. "
            "Combine them into one date, or declare the others as 'domain' under `types`."
        )
    return candidates[0] if candidates else None
