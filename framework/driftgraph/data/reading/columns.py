"""Columns of any dtype to numbers, truth values, naive times or text."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.data.reading import numbers
from driftgraph.data.reading.dates import OLD_DATES, to_stamps
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.text import read_labels, read_text
from driftgraph.errors import DataError, SpecError, listing, suggestion

_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True)
class Wanted:
    """Which columns to read, and which of them as labels."""

    labels: Collection[str] = ()
    ignore: Collection[str] = ()
    only: Collection[str] = ()

    def positions(self, names: list[str]) -> list[int]:
        """Of the columns that are kept, whose names must be unique."""
        known, ignore, only = set(names), set(self.ignore), set(self.only or names)
        for field, given in (("ignore", self.ignore), ("columns or context", self.only)):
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


def clean_columns(
    frame: pd.DataFrame, options: ReadOptions, labels: Collection[str], mark: str | None = None, place: str = "row"
) -> pd.DataFrame:
    """Clean `frame` in place. Messages call a row by `place` and its index; `mark` is the file's decimal mark."""
    if frame.empty:
        raise DataError(f"The table has no {'rows' if len(frame.columns) else 'columns'}.")
    dtypes = frame.dtypes.tolist()
    plain = {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "biufM"}
    codes = _numeric_codes(options.missing)
    pending = [i for i, dtype in enumerate(dtypes) if codes or dtype not in plain]
    if pending:
        frame.index = frame.index.rename(place)
        columns = [frame.iloc[:, i] for i in pending]
        mark = mark or numbers.sole_mark(_first_texts(column for column in columns if column.name not in labels))
        cleaned = {column.name: _clean(column, options, column.name in labels, mark, codes) for column in columns}
        if len(cleaned) < len(dtypes):
            cleaned = {name: cleaned[name] if name in cleaned else frame[name].to_numpy() for name in frame.columns}
        return pd.DataFrame(cleaned)
    frame.index = pd.RangeIndex(len(frame))
    return frame


def _first_texts(columns: Iterable[pd.Series]) -> list[str]:
    heads = (column.iloc[:50].tolist() for column in columns if column.dtype.kind in "OU")
    return [cell.strip() for head in heads for cell in head if isinstance(cell, str)]


def _numeric_codes(missing: tuple[str, ...]) -> list[float]:
    readings = ([numbers.parse_numbers([word], mark)[0][0] for mark in ".,"] for word in missing)
    return [code for point, comma in readings if not np.isnan(code := comma if np.isnan(point) else point)]


def _clean(column: pd.Series, options: ReadOptions, is_label: bool, mark: str | None, codes: list[float]) -> np.ndarray:
    values = _values(column, options, is_label, mark)
    if values.dtype.kind in "iuf" and (coded := np.isin(values, codes)).any():
        return np.where(coded, np.nan, values)
    return values


def _values(column: pd.Series, options: ReadOptions, is_label: bool, mark: str | None) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # The dtype is a declaration too. Numeric categories become text, or they would pass for amounts.
        # Stata's amounts with a label for some, such as "refused", are amounts.
        if column.cat.categories.dtype.kind in "Mb" or (
            column.cat.categories.inferred_type.startswith("mixed") and len(column.cat.categories) > FEW_VALUES
        ):
            return _values(column.astype(object), options, is_label, mark)
        return read_labels(column, options, keep_text=True)
    kind = infer_dtype(column) if column.dtype == object else ""
    if isinstance(column.dtype, pd.PeriodDtype) or kind == "period":
        starts = pd.PeriodIndex(column).asfreq("us", "start")
        return starts.asi8.view("M8[us]")  # pandas 2 would overflow its nanoseconds before 1677
    if column.dtype.kind == "M" or kind in ("date", "datetime", "datetime64"):
        stamps = to_stamps(column)
        if (lost := np.isnat(stamps) & column.notna()).any():
            raise DataError(
                f"Column {column.name!r}: the date {column[lost].iloc[0]} is out of pandas' range. {OLD_DATES}"
            )
        return stamps
    if column.dtype.kind == "m" or kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind in "biuf" or kind in (*_NUMERIC_OBJECTS, "boolean"):
        if column.dtype.kind == "f" or column.hasnans:
            return column.to_numpy(dtype=float, na_value=np.nan)
        values = np.array(column.tolist()) if kind else column.to_numpy()
        return values.astype(float) if values.dtype == object else values
    if kind != "string" and not isinstance(column.dtype, pd.StringDtype):
        column = pd.Series([_scalar(cell, column.name) for cell in column], column.index, object, column.name)
    return read_labels(column, options) if is_label else read_text(column, options, mark)


def _scalar(cell: object, name: object) -> object:
    """A cell of a mixed column as text or a plain number."""
    if isinstance(cell, complex | bytes | list | tuple | set | dict | np.ndarray):
        raise DataError(f"Column {name!r} holds {type(cell).__name__} values. Convert it, or list it under ignore.")
    if isinstance(cell, bool | np.bool_):
        return str(cell)  # or True would be counted as 1
    if isinstance(cell, float | np.floating | Decimal):
        return int(cell) if float(cell).is_integer() else float(cell)
    return int(cell) if isinstance(cell, np.integer) else cell
