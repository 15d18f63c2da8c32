"""Formats that a library reads whole: Parquet, Stata, numpy and MATLAB."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.reading import limits
from driftgraph.data.reading.options import ReadOptions
from driftgraph.errors import DataError, DriftgraphError, SpecError, import_extra, listing, suggestion


def read_binary(path: Path, options: ReadOptions) -> Any:
    """A frame, an array or a mapping of columns."""
    name, read = BINARY[path.suffix.lower()]
    try:
        return read(path, options)
    except DriftgraphError:
        raise
    except (ValueError, LookupError, TypeError, NotImplementedError, struct.error, zlib.error) as error:
        raise DataError(f"The file cannot be read as {name} ({error}).") from error


def _parquet(path: Path, options: ReadOptions) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    with path.open("rb") as stream, import_extra("pyarrow.parquet", "parquet").ParquetFile(stream) as file:
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas()


def _matlab(path: Path, options: ReadOptions) -> Any:
    """The one matrix, or else the longest vectors, each a column."""
    from scipy.io import matlab

    try:
        shapes = {name: shape for name, shape, _ in matlab.whosmat(path) if np.prod(shape) > 1}
    except matlab.MatReadError as error:
        raise ValueError(error) from error
    if options.sheet is not None and options.sheet not in shapes:
        raise SpecError(f"read.sheet: the file has no array {options.sheet!r}. {suggestion(options.sheet, shapes)}")
    matrices = (
        [options.sheet] if options.sheet else [name for name, shape in shapes.items() if sorted(shape)[-2:-1] > [1]]
    )
    if len(matrices) > 1:
        raise DataError(f"The file holds the matrices {listing(matrices)}. Name one in read.sheet.")
    rows = max((max(shape) for shape in shapes.values()), default=0)
    names = matrices or [name for name, shape in shapes.items() if max(shape) == rows]
    limits.check_shape(*(shapes[names[0]][:2] if matrices else (rows, len(names))))
    arrays = matlab.loadmat(path, variable_names=names, squeeze_me=True)
    return arrays[names[0]] if matrices else {name: arrays[name] for name in names}


BINARY: dict[str, tuple[str, Callable[[Path, ReadOptions], Any]]] = {
    ".parquet": ("Parquet", _parquet),
    ".pq": ("Parquet", _parquet),
    ".dta": ("Stata", lambda path, _: pd.read_stata(path)),
    ".npy": ("a numpy array of numbers", lambda path, _: np.lib.format.open_memmap(path, "r")),
    ".mat": ("MATLAB, up to -v7", _matlab),
}
