"""A time that is split over several columns of the context."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from driftgraph.data.calendar import DAY, first_year_of, week_starts
from driftgraph.data.kinds import DeclaredKind, words
from driftgraph.data.reading.dates import MONTHS
from driftgraph.data.times import Times, is_dated
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats

_SPELLINGS = {
    "year": "year yr yyyy yy",
    "quarter": "quarter qtr",
    "month": "month mon mo mnth",
    "week": "week wk epiweek",
    "day": "day dy dd dom doy dayofyear yday",
    "hour": "hour hr hh h time clock hhmm",
    "minute": "minute min",
    "second": "second sec",
}
_PART = {word: part for part, spellings in _SPELLINGS.items() for word in spellings.split()}
_NUMBERED = MONTHS | {f"q{quarter}": quarter for quarter in range(1, 5)}


def with_one_time(frame: pd.DataFrame, context: Sequence[str], declared: Mapping[str, DeclaredKind]) -> pd.DataFrame:
    """The context's columns, with the parts of a date and a time of day joined under the name of the largest."""
    frame = frame[list(context)]
    found = [(part, name) for name in context if declared.get(name, "time") == "time" and (part := _part(frame[name]))]
    names = dict(found)
    if len(names) < len(found) or len(names) < 2:
        return frame
    parts = {part: _numbers(frame[name]) for part, name in names.items() if part != "date"}
    calendar: list[str] = [part for part in ("year", "quarter", "month", "week", "day") if part in parts]
    clock: list[str] = [part for part in ("hour", "minute", "second") if part in parts]
    if "date" in names:
        used, days = ["date", *clock], Times.of(frame[names["date"]]).local.astype("M8[D]")
    elif calendar[:1] == ["year"] and len(calendar) > 1:
        used = calendar + clock * (calendar[-1] == "day")
        days = _days(parts, [names[part] for part in calendar])
    else:
        return frame
    seconds = sum((_seconds(part, parts[part]) for part in clock if part in used), np.zeros(len(frame)))
    time = days + np.round(seconds * 1e6).astype("m8[us]")
    return frame.drop(columns=[names[part] for part in used[1:]]).assign(**{names[used[0]]: time})


def with_full_years(
    frame: pd.DataFrame, context: Sequence[str], first_year: int | None
) -> tuple[pd.DataFrame, int | None]:
    """A column of two-digit years with its centuries, and the first year of their hundred; or the frame, and None.

    Alone, such numbers could count the years of a study, unless they run on from 99 to 0 or there is a `first_year`.
    """
    present = [name for name in context if name in frame.columns]
    for name in present:
        if frame[name].dtype.kind not in "iuf" or _PART.get("".join(words(name)[-1:])) != "year":
            continue
        years = frame[name].dropna().unique()
        if not len(years) or not np.isin(years, range(100)).all():
            continue
        is_date = any(_PART.get(word) in ("quarter", "month", "week") for other in present for word in words(other))
        if first_year or is_date or ({0, 99} <= set(years) and len(years) < 100):
            first = first_year or first_year_of((years.astype(int) + 2000 - 1970).astype("M8[Y]"))
            if first is None:
                raise DataError(f"The two-digit years in {name!r} do not show where they begin. Set read.first_year.")
            return frame.assign(**{name: first + (frame[name].astype(float) - first) % 100}), first
    return frame, None


def _part(column: pd.Series) -> str | None:
    """What a column holds, by its values where they show it, or else by its name."""
    if is_dated(column):
        local = Times.of(column).local
        return "date" if (local == local.astype("M8[D]")).all() else None
    distinct = column.unique()
    if column.dtype.kind == "O":
        labels = {label.lower().rstrip(".") for label in distinct[:100]}
        return "month" if labels <= MONTHS.keys() else "quarter" if labels <= _NUMBERED.keys() else None
    if column.dtype.kind not in "iuf" or not 0 <= distinct.min() <= distinct.max() <= DAY:
        return None
    named = [_PART[word] for word in words(str(column.name)) if word in _PART]
    if named and not (named[0] == "day" and "week" in named):  # "day of year" is a day; a day of the week is no part
        return named[0]
    return (
        "hour" if distinct.max() >= 3600 and not np.any(distinct % 60) and not named else None
    )  # a clock, as it is read


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "O":
        column = column.map({label: _NUMBERED[label.lower().rstrip(".")] for label in column.unique()})
    return column.to_numpy(dtype=float)


def _days(parts: Mapping[str, Floats], names: list[str]) -> np.ndarray:
    year, one = parts["year"].astype(int), np.ones(len(parts["year"]))
    month = parts["month"] if "month" in parts else 3 * parts.get("quarter", one) - 2
    start = (12 * (year - 1970) + month - 1).astype(int).astype("M8[M]")
    days = start.astype("M8[D]") + (parts.get("day", one) - 1).astype(int)
    unit = "M8[M]" if "month" in parts else "M8[Y]"  # without a month, the day is that of the year
    valid = (days.astype(unit) == start.astype(unit)) & (month >= 1) & (month <= 12) & (month % 1 == 0)
    if "week" in parts and not {"month", "quarter"} & parts.keys() and parts.get("day", one).max() <= 7:
        days = week_starts(year, parts["week"].astype(int)) + (parts.get("day", one) - 1).astype(int)
        valid = ~np.isnat(days)
    elif "week" in parts and "day" not in parts:
        valid[:] = False
    if not valid.all():
        values = ", ".join(f"{part} {parts[part][valid.argmin()]:g}" for part in _SPELLINGS if part in parts)
        raise DataError(f"The context columns {listing(names)} do not form a date in every row, as in: {values}.")
    return days


def _seconds(part: str, values: Floats) -> Floats:
    """The hour may be a whole time of day: 18, 1830, or the seconds as which 18:30 is read."""
    if part != "hour":
        return values * 60 if part == "minute" else values
    if values.max() <= 24:
        return values * 3600
    return values // 100 * 3600 + values % 100 * 60 if values.max() <= 2400 and (values % 100 < 60).all() else values
