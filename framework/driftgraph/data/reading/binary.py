"""Formats that a library reads whole: Parquet, Stata, SPSS, SAS, numpy and MATLAB."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.reading import limits
from driftgraph.data.reading.columns import Wanted, numbered_names
from driftgraph.data.reading.options import ReadOptions
from driftgraph.data.reading.value_labels import with_value_labels
from driftgraph.errors import DataError, DriftgraphError, SpecError, import_extra, listing, suggestion


def read_binary(path: Path, options: ReadOptions, wanted: Wanted) -> Any:
    """A frame, an array or a mapping of columns."""
    name, read = BINARY[path.suffix.lower()]
    try:
        return read(path, options, wanted)
    except DriftgraphError:
        raise
    except (ValueError, LookupError, TypeError, NotImplementedError, struct.error, zlib.error) as error:
        raise DataError(f"The file cannot be read as {name} ({error}).") from error


def _parquet(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    with path.open("rb") as stream, import_extra("pyarrow.parquet", "parquet").ParquetFile(stream) as file:
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas()


def _stata(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    with pd.read_stata(path, iterator=True, convert_categoricals=False) as file:
        frame, sets = file.read(), file.value_labels()
        # pandas has no public way to say which set of labels is whose, and refuses sets that repeat a label.
        labels = {name: sets.get(own, {}) for name, own in zip(frame.columns, file._lbllist, strict=True)}
    return with_value_labels(frame, labels, options, wanted)


def _spss(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    """Values that the file declares missing are missing."""
    pyreadstat = import_extra("pyreadstat", "spss")
    try:
        frame, about = pyreadstat.read_sav(str(path))
    except pyreadstat.ReadstatError as error:
        raise ValueError(error) from error
    return with_value_labels(frame, about.variable_value_labels, options, wanted)


def _sas(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    if path.suffix.lower() != ".xpt":
        encoding = "infer" if options.encoding == "utf-8" else options.encoding
        return pd.read_sas(path, format="sas7bdat", encoding=encoding)
    frame = pd.read_sas(path, format="xport", encoding=options.encoding)
    return frame.replace(16.0**-65, 0.0)  # pandas reads IBM's zero as its least number


def _matlab(path: Path, options: ReadOptions, wanted: Wanted) -> pd.DataFrame:
    """The one matrix, and each vector with as many values as that has rows. Without a matrix, the longest vectors."""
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
    rows = shapes[matrices[0]][0] if matrices else max(map(max, shapes.values()), default=0)
    vectors = [name for name, shape in shapes.items() if np.prod(shape) == max(shape) == rows and name not in matrices]
    limits.check_shape(rows, len(vectors) + sum(shapes[name][1] for name in matrices))
    arrays = matlab.loadmat(path, variable_names=[*matrices, *vectors], squeeze_me=True)
    parts = [pd.DataFrame(arrays[name], columns=numbered_names(shapes[name][1])) for name in matrices]
    return pd.concat([*parts, pd.DataFrame({name: arrays[name] for name in vectors})], axis=1)


BINARY: dict[str, tuple[str, Callable[[Path, ReadOptions, Wanted], Any]]] = {
    ".parquet": ("Parquet", _parquet),
    ".pq": ("Parquet", _parquet),
    ".dta": ("Stata", _stata),
    ".sav": ("SPSS", _spss),
    ".zsav": ("SPSS", _spss),
    ".sas7bdat": ("SAS", _sas),
    ".xpt": ("SAS transport, version 5", _sas),
    ".npy": ("a numpy array of numbers", lambda path, *_: np.lib.format.open_memmap(path, "r")),
    ".mat": ("MATLAB, up to -v7", _matlab),
}
