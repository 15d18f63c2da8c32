"""What kind of thing each column holds, where the user has not said."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from driftgraph.data.table import ColumnKind
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.numerics.arrays import Floats

DeclaredKind = Literal[ColumnKind, "time", "domain"]

FEW_VALUES = 20
TIME_WORDS = {"year", "quarter", "month", "week", "day", "date", "hour", "time", "period", "wave", "t"}
IDENTIFIER_WORDS = {"id", "uid", "uuid", "idx", "index", "key", "code", "no", "nr", "number"}
DOMAIN_WORDS = {"id", "domain", "site", "group", "subject", "firm", "unit", "batch", "environment", "station"}


def words(name: str) -> list[str]:
    """`patientID` and `patient_id` both give ["patient", "id"]."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def number_kind(count: int, distinct: int) -> ColumnKind:
    """Numbers are discrete where a few values repeat. Counts with many values are continuous, with ties."""
    return "discrete" if distinct <= min(FEW_VALUES, count / 3) else "continuous"


def names_cases(name: str, values: Floats) -> bool:
    """Whether a column such as `patient_id` holds whole numbers, repeated or not."""
    return name[-2:].lower() == "id" and words(name)[-1] in ("id", "uid", "uuid") and not np.any(values % 1 > 0)


def is_identifier(name: str, ordered: Floats) -> bool:
    """Whether distinct, sorted numbers merely number the rows."""
    if len(ordered) < 8 or ordered[0] % 1 or ordered[1] % 1:
        return False
    steps = np.diff(ordered)
    named = bool(IDENTIFIER_WORDS.intersection(words(name)[-1:])) and not np.any(ordered % 1)
    return named or bool(np.mean(steps == steps.min()) > 0.8)


def time_column(frame: pd.DataFrame, context: Sequence[str], declared: Mapping[str, DeclaredKind]) -> str | None:
    """The context column that is a time. All the others are domains."""
    for name in context:
        if declared.get(name) == "time" and frame[name].dtype.kind not in "iufM":
            raise DataError(f"Column {name!r} is declared a time, but holds neither numbers nor dates.")
        if declared.get(name) in ("continuous", "discrete"):
            raise SpecError(f"types.{name}: a context column is a 'time' or a 'domain'.")
    undeclared = [name for name in context if name not in declared]
    numbers = [n for n in undeclared if frame[n].dtype.kind in "iuf" and not DOMAIN_WORDS.intersection(words(n)[-1:])]
    named = [name for name in numbers if TIME_WORDS.intersection(words(name))]
    candidates = (
        [name for name in context if declared.get(name) == "time"]
        or [name for name in undeclared if frame[name].dtype.kind == "M"]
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
