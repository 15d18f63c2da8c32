"""Columns of any dtype to numbers, truth values, dates, categories or text."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from driftgraph.data.reading import numbers
from driftgraph.data.reading.dates import OLD_DATES
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.text import NO_ZONE, Cells, as_labels, read_labels, read_text
from driftgraph.data.tidying.labels import with_spellings_joined
from driftgraph.data.times import Times
from driftgraph.errors import DataError, SpecError, listing, suggestion

FIRST_YEARS = "first_years"  # in a clean frame's `attrs`: where the two-digit years of each column were taken to begin
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True)
class Wanted:
    """Which columns to read, and what the user has said that they hold."""

    labels: Collection[str] = ()
    ignore: Collection[str] = ()
    only: Collection[str] = ()
    numbers: Collection[str] = ()
    context: Collection[str] = ()
    joined: Collection[str] = ()  # those of `read.join_labels` that the clean frame will have
    is_used: Callable[[str], bool] | None = None  # like `only`, but for columns that need not be there

    def reads(self, name: str) -> bool:
        is_listed = name not in self.ignore and (name in self.only or not self.only)
        return is_listed and (self.is_used is None or self.is_used(name))

    def positions(self, names: list[str]) -> list[int]:
        """Of the columns that are kept, whose names must be unique."""
        known, ignore, only = set(names), set(self.ignore), set(self.only or filter(self.reads, names)) or {*names}
        fields = {"ignore": self.ignore, "columns or context": self.only, "read.join_labels": self.joined}
        for field, given in fields.items():
            for name in (name for name in given if name not in known):
                raise SpecError(f"{field}: there is no column {name!r}. {suggestion(name, names)}")
        kept = [position for position, name in enumerate(names) if name in only and name not in ignore]
        if len(known) < len(names):
            counts = Counter(names[position] for position in kept)
            if repeated := [name for name, count in counts.items() if count > 1]:
                raise DataError(f"More than one column is named {listing(repeated)}. Give each column its own name.")
        return kept


def numbered_names(count: int) -> list[str]:
    return [f"X{i + 1}" for i in range(count)]


class Cleaner:
    """Cleans the columns of one table. Messages call a row by its index, and by that index's name."""

    def __init__(self, table: pd.DataFrame, options: ReadOptions, wanted: Wanted, mark: str | None = None) -> None:
        """`mark` is the decimal mark that the file shows."""
        if table.empty:
            raise DataError(f"The table has no {'rows' if len(table.columns) else 'columns'}.")
        self.wanted = wanted
        self._table, self._options, self._file_mark = table, options, mark
        self._codes = _numeric_codes(options.missing)
        self._first_years: dict[str, int] = {}

    def frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Plain numbers are neither copied nor looked at."""
        dtypes = frame.dtypes.tolist()
        plain = {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "biufM"}
        if not self._codes and plain.issuperset(dtypes):
            frame.index = pd.RangeIndex(len(frame))
            return frame
        is_clean = set() if self._codes else plain
        return self.joined(
            {name: cells.to_numpy() if cells.dtype in is_clean else self.column(cells) for name, cells in frame.items()}
        )

    def joined(self, columns: dict[str, Any]) -> pd.DataFrame:
        """Clean columns, each an array or indexed from 0, as a frame."""
        frame = pd.DataFrame(columns)
        if self._first_years:
            frame.attrs[FIRST_YEARS] = self._first_years
        return frame

    def column(self, column: pd.Series) -> pd.Series:
        values = self._values(column)
        if values.dtype.kind in "iuf" and self._codes and (coded := np.isin(values, self._codes)).any():
            values = np.where(coded, np.nan, values)
        return self._respelled(pd.Series(values, name=column.name))

    def names(self, column: pd.Series) -> pd.Series:
        """Cells that are to name columns, as text."""
        return self._respelled(pd.Series(as_labels(Cells.of(column, {""})), name=column.name))

    def _respelled(self, column: pd.Series) -> pd.Series:
        is_joined = column.name in self._options.join_labels and infer_dtype(column) in ("string", "categorical")
        return with_spellings_joined(column) if is_joined else column

    @cached_property
    def _mark(self) -> str | None:
        columns = (column for name, column in self._table.items() if name not in self.wanted.labels)
        return self._file_mark or numbers.sole_mark(_first_texts(columns))

    def _values(self, column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            if column.cat.categories.dtype.kind in "Mb" or column.name in self.wanted.numbers:
                return self._values(column.astype(object).infer_objects())
            return _categories(column, self._options.missing)
        kind = infer_dtype(column) if column.dtype == object else ""
        if isinstance(column.dtype, pd.PeriodDtype) or kind == "period":
            starts = pd.PeriodIndex(column).asfreq("us", "start")
            return starts.asi8.view("M8[us]")  # pandas 2 would overflow its nanoseconds before 1677
        if column.dtype.kind == "M" or kind in ("date", "datetime", "datetime64"):
            return _dates(column)
        if column.dtype.kind == "m" or kind in ("timedelta", "timedelta64"):
            return pd.to_timedelta(column).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
        if column.dtype.kind in "biuf" or kind in (*_NUMERIC_OBJECTS, "boolean"):
            if column.dtype.kind == "f" or column.hasnans:
                return column.to_numpy(dtype=float, na_value=np.nan)
            values = np.array(column.tolist()) if kind else column.to_numpy()
            return values.astype(float) if values.dtype == object else values
        if kind != "string" and not isinstance(column.dtype, pd.StringDtype):
            column = pd.Series([_scalar(cell, column.name) for cell in column], column.index, object, column.name)
        if column.name in self.wanted.labels:
            return read_labels(column, self._options)
        return read_text(column, self._options, self._mark, self._first_years)


def _first_texts(columns: Iterable[pd.Series]) -> list[str]:
    heads = (column.iloc[:50].tolist() for column in columns if column.dtype.kind in "OU")
    return [cell.strip() for head in heads for cell in head if isinstance(cell, str)]


def _numeric_codes(missing: tuple[str, ...]) -> list[float]:
    readings = ([numbers.parse_numbers([word], mark)[0][0] for mark in ".,"] for word in missing)
    return [code for point, comma in readings if not np.isnan(code := comma if np.isnan(point) else point)]


def _categories(column: pd.Series, missing: tuple[str, ...]) -> pd.Categorical:
    """The dtype is a declaration, so each label stays as it is. Numbers become text, or they would pass for amounts."""
    labels = [None if label in missing else label for label in map(str, column.cat.categories)]
    return pd.Categorical([*labels, None]).take(column.cat.codes.to_numpy())


def _dates(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.array
    times = Times.of(column)
    faults = {
        f"is out of pandas' range. {OLD_DATES}": np.isnat(times.instants) & column.notna(),
        NO_ZONE: times.lacks_zone,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise DataError(f"Column {column.name!r}: the date {column[rows].iloc[0]} {fault}")
    return times.as_column()


def _scalar(cell: object, name: object) -> object:
    """A cell of a mixed column as text or a plain number."""
    if isinstance(cell, complex | bytes | list | tuple | set | dict | np.ndarray):
        raise DataError(f"Column {name!r} holds {type(cell).__name__} values. Convert it, or list it under ignore.")
    if isinstance(cell, bool | np.bool_):
        return str(cell)  # or True would be counted as 1
    if isinstance(cell, float | np.floating | Decimal):
        return int(cell) if float(cell).is_integer() else float(cell)
    return int(cell) if isinstance(cell, np.integer) else cell
