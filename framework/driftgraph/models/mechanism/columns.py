"""A table's nodes as the columns of numbers that a mechanism takes and gives, and how to find them in new rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from driftgraph.data import Label
from driftgraph.data.names import lagged_name
from driftgraph.errors import DataError
from driftgraph.numerics.arrays import Floats

Rows = Mapping[str, Any]  # columns by name, as in a DataFrame. A lag is named as in "price[t-2]"


class Column(NamedTuple):
    name: str
    lag: int = 0
    category: Label | None = None  # of which it is the indicator
    feature: int | None = None  # which of the seasons' (features, rows) it is
    floor: float | None = None  # where it enters in logs: what stands in for a value that is not positive

    def read(self, rows: Rows) -> Floats:
        """(rows,) in the data's units, with NaN in missing cells. An unknown category has no indicator of its own."""
        import pandas as pd

        name = lagged_name(self.name, self.lag)
        if name not in rows:
            raise DataError(f"The rows lack the column {name!r}.")
        if self.category is not None:
            labels = pd.Series(rows[name], dtype=object)
            return np.where(labels.isna(), np.nan, labels.eq(self.category))
        values = np.asarray(rows[name], dtype=float)
        return values if self.feature is None else values[self.feature]

    def forward(self, values: Floats) -> Floats:
        """From the data's units to the scale of the model."""
        return values if self.floor is None else np.log(np.maximum(values, self.floor))

    def inverse(self, values: Floats) -> Floats:
        return values if self.floor is None else np.exp(values)


def on_scales(columns: tuple[Column, ...], values: Floats) -> Floats:
    """`forward` of (columns, rows)."""
    if all(column.floor is None for column in columns):
        return values
    return np.array([column.forward(row) for column, row in zip(columns, values, strict=True)])
