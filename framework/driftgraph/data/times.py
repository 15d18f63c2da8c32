"""Dates with the zone that they were recorded in."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Times(NamedTuple):
    """Without a zone, `instants` are the times as they were written, and there are no `offsets`."""

    instants: NDArray[Any]  # datetime64, in UTC
    offsets: NDArray[Any] | None = None  # timedelta64: the local clock less UTC; NaT where a cell names no zone

    @classmethod
    def of(cls, column: pd.Series) -> Times:
        """Of datetime64 with or without a zone, or of objects such as `datetime` and `date`."""
        if column.dtype.kind == "M" and column.dt.tz is None:
            return cls(column.to_numpy())
        instants = pd.to_datetime(column, errors="coerce", utc=True).dt.tz_convert(None).to_numpy()
        if column.dtype.kind == "M":
            return cls(instants, (column.dt.tz_localize(None).to_numpy() - instants).astype("m8[s]"))
        offsets = [cell.utcoffset() if isinstance(cell, datetime) and cell.tzinfo else None for cell in column.tolist()]
        codes, distinct = pd.factorize(np.fromiter(offsets, object))
        return cls(instants, np.array([*distinct, "NaT"], "m8[s]")[codes] if len(distinct) else None)

    @property
    def local(self) -> NDArray[Any]:
        """What the clock on the wall showed."""
        return self.instants if self.offsets is None else self.instants + self.offsets

    @property
    def lacks_zone(self) -> NDArray[np.bool_]:
        """The times that name no zone, where others do."""
        return ~np.isnat(self.instants) & np.isnat(self.local)

    def as_column(self) -> Any:
        """As pandas holds them: datetime64 in one zone or none, or objects where the offset changes."""
        if self.offsets is None:
            return self.instants
        utc, objects = pd.DatetimeIndex(self.instants, tz="UTC"), np.full(len(self.instants), None)
        distinct = np.unique(self.offsets[~np.isnat(self.offsets)])
        if len(distinct) == 1:
            return utc.tz_convert(timezone(distinct[0].item())).array
        for offset in distinct:
            rows = self.offsets == offset
            zoned = utc[rows].tz_convert(timezone(offset.item()))
            objects[rows] = zoned.astype(object) if zoned.nanosecond.any() else zoned.to_pydatetime()  # the quicker
        return pd.array(objects, dtype=object)


def is_dated(column: pd.Series) -> bool:
    """Whether a column of a clean frame holds dates."""
    if column.dtype != object:
        return bool(column.dtype.kind == "M")
    return isinstance(next((cell for cell in column if cell is not None), None), datetime)
