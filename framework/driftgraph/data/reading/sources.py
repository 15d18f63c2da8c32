"""Each kind of source, to its reader."""

import csv
import os
import zlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.reading import limits
from driftgraph.data.reading.archives import PACKED, unpacked
from driftgraph.data.reading.binary import BINARY, read_binary
from driftgraph.data.reading.columns import Cleaner, Wanted, numbered_names
from driftgraph.data.reading.delimited import read_delimited
from driftgraph.data.reading.long import widened
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.workbooks import read_workbook
from driftgraph.errors import DataError, within_memory

_DEFAULTS = ReadOptions()
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_UNREAD = ".json .ods .xlsb .tar .tgz .7z .rar .pkl .pickle .npz .feather .arrow .rds .rda .rdata .h5 .nc"
_FORMATS = "CSV, TSV, Parquet or xlsx"


@within_memory()
def read_frame(
    source: object,
    options: ReadOptions = _DEFAULTS,
    *,
    labels: Collection[str] = (),
    ignore: Collection[str] = (),
    only: Collection[str] = (),
    numbers: Collection[str] = (),
    context: Collection[str] = (),
    is_used: Callable[[str], bool] | None = None,
) -> pd.DataFrame:
    """A local file, a pandas or polars frame, a mapping of columns or an array, as a clean frame.

    The result has a RangeIndex and unique names, and each column is numeric, bool, categorical, text or dates, as
    `Times.as_column` gives them. It may share memory with `source`, which is never changed. Columns in `labels` are
    kept as they are spelled, those in `numbers` lose any labels, and those in `ignore`, or outside `only` if it names
    any, are dropped unread, as are those that fail `is_used`. The `context` says which values of the long form share a
    row.
    """
    joined = [name for name in options.join_labels if not options.long or name != options.long.names]
    wanted = Wanted(labels, ignore, only, numbers, context, joined, is_used)
    if isinstance(source, str | os.PathLike):
        frame = _read_file(os.fspath(source), options, wanted)
    else:
        table = as_pandas(source)
        if options.long and {options.long.names, options.long.values}.isdisjoint(map(str, table.columns)):
            options = options.model_copy(update={"long": None})  # it is wide already
        frame = _read_table(table, options, wanted)
    return frame.drop_duplicates(ignore_index=True) if options.drop_copies else frame


def _read_table(source: object, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    frame = _with_index_as_columns(as_pandas(source))
    limits.check_shape(*frame.shape)
    given = frame.columns.tolist()
    names = [name if type(name) is str else _as_name(name) for name in given]
    kept = (Wanted() if options.long else wanted).positions(names)
    frame = frame.copy(deep=False) if len(kept) == len(names) else frame.iloc[:, kept]
    if names != given:
        frame.columns = [names[position] for position in kept]
    frame.index = pd.RangeIndex(len(frame), name="row")
    cleaner = Cleaner(frame, options, wanted)
    return widened(frame, options.long, cleaner) if options.long else cleaner.frame(frame)


def _read_file(name: str, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    if "://" in name:
        raise DataError(f"{name} is a URL, and only local files are read. Download it first.")
    path = Path(name).expanduser()
    try:
        if not path.is_file():
            raise DataError(f"This is not a file; give a {_FORMATS} file." if path.exists() else "No such file.")
        limits.check_bytes(path.stat().st_size, limits.MAX_FILE_BYTES)
        if path.suffix.lower() not in PACKED:
            return _read_plain_file(path, options, wanted)
        with unpacked(path, options) as (copy, options):
            return _read_plain_file(copy, options, wanted)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise DataError(f"{name} cannot be read: {error}.") from error


def _read_plain_file(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in PACKED:
        raise DataError(f"It holds a {suffix} file, which is packed again. Unpack it first.")
    if suffix in _UNREAD.split():
        raise DataError(f"{suffix} files are not read. Save the table as {_FORMATS}, or pass a DataFrame.")
    if suffix in BINARY:
        return _read_table(read_binary(path, options, wanted), options, wanted)
    return (read_workbook if suffix in _WORKBOOKS else read_delimited)(path, options, wanted)


def as_pandas(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if type(source).__module__.startswith("polars.") and hasattr(source, "lazy"):
        table = source.lazy().collect()
        limits.check_shape(*table.shape)
        return pd.DataFrame({column.name: _from_polars(column) for column in table})
    if isinstance(source, np.ndarray):
        if source.dtype.names:
            return pd.DataFrame(source)
        if source.ndim != 2:
            raise DataError(f"An array must be rows x columns, but this one has shape {source.shape}.")
        limits.check_shape(*source.shape)
        return pd.DataFrame(source, columns=numbered_names(source.shape[1]), copy=isinstance(source, np.memmap))
    if isinstance(source, Mapping):
        try:
            return pd.DataFrame(dict(source))
        except (ValueError, TypeError) as error:
            raise DataError(f"A mapping must hold one-dimensional columns of one length: {error}.") from error
    raise DataError(f"Give a path, a DataFrame, a mapping of columns or an array, not a {type(source).__name__}.")


def _from_polars(column: Any) -> Any:
    """Through numpy or lists, because polars' own `to_pandas` needs pyarrow."""
    kind = column.dtype.base_type().__name__
    if kind in ("Categorical", "Enum"):
        return pd.Categorical(column.to_list())
    if column.dtype.is_nested() or kind in ("Decimal", "Int128", "Null"):
        return pd.Series(column.to_list(), dtype=object)
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(zone)
    return column.to_numpy()


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Index levels with a name, or with dates, are data. One that repeats a column is not needed twice."""
    index, levels = frame.index, []
    for position, name in enumerate(index.names):
        level = index.get_level_values(position)
        if name is None and (level.dtype.kind == "M" or level.inferred_type in ("period", "date")):
            name = "index"
        if name is not None and not (name in frame.columns and np.array_equal(frame[name], level)):
            levels.append(pd.Series(level, name=name))
    return pd.concat([*levels, frame.reset_index(drop=True)], axis=1) if levels else frame


def _as_name(label: object) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)
