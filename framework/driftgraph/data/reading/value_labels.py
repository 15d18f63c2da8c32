"""Stata's and SPSS's numbers with labels, which may be categories, a scale, or amounts with some codes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.data.reading.columns import Wanted
from driftgraph.data.reading.options import ReadOptions
from driftgraph.errors import DataError


def with_value_labels(
    frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], options: ReadOptions, wanted: Wanted
) -> pd.DataFrame:
    """A column is categories where each value has a label of its own. Otherwise it keeps its numbers."""
    for name, known in labels.items():
        if known and wanted.reads(name) and frame[name].dtype.kind != "M":
            frame[name] = _labelled(frame[name], known, options, wanted)
    return frame


def _labelled(column: pd.Series, labels: Mapping[Any, str], options: ReadOptions, wanted: Wanted) -> pd.Series:
    written = {value: f"{value:.12g}" if column.dtype.kind in "iuf" else value for value in labels}
    missing = [value for value, label in labels.items() if {label, written[value]} & set(options.missing)]
    column = column.mask(column.isin(missing))
    values = np.sort(column.dropna().unique())
    has_label = np.array([value in labels for value in values.tolist()], dtype=bool)
    if column.name in wanted.numbers:
        return column
    if has_label.all():
        is_distinct = len({labels[value] for value in values.tolist()}) == len(values)
        return column.map(labels).astype("category") if is_distinct else column
    if column.name not in wanted.labels and column.dtype.kind in "iuf":
        for value in values[has_label & ~_on_scale(values, has_label)].tolist():
            raise DataError(
                f"In {column.name!r}, {written[value]} has the label {labels[value]!r} and most values have none, so "
                "it could be a code for a missing cell. If it is, list that label in `read.missing`. If it is data, "
                'declare the column as "continuous" or "discrete" in `types`.'
            )
    return column


def _on_scale(values: np.ndarray, has_label: np.ndarray) -> np.ndarray:
    """Which of a few ascending values go on from the unlabelled ones, as the named ends of a scale do."""
    plain = values[~has_label].astype(float)
    if len(values) > FEW_VALUES:
        return ~has_label
    run = np.cumsum(np.diff(values.astype(float), prepend=values[0]) > np.diff(plain).max(initial=1))
    return (run == run[~has_label][0]) & ((values >= 0) | (plain[0] <= 0))
