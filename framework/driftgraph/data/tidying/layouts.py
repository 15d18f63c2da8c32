"""Tables whose rows are not observations."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from driftgraph.errors import DataError, listing

FEWEST_TIMES = 5  # a few years side by side may well be the waves of a survey, each a variable
_TIME = re.compile(r"[XY]?(1[89]|20)\d\d(\.0|[-/.QM ]\d\d?\b.*|-Q\d| \[YR\d+\])?|\d\d?[/.]\d\d?[/.](\d\d){1,2}")

MATRIX = (
    "This is a covariance or correlation matrix, and the search needs the observations themselves: "
    "one row for each, and one column for each variable."
)


def times_among(names: list[str]) -> list[str]:
    """The column names that are years or dates, if most are."""
    times = [name for name in dict.fromkeys(names) if _TIME.fullmatch(name)]
    return times if len(times) >= max(FEWEST_TIMES, len(names) / 2) else []


def refuse_other_layouts(frame: pd.DataFrame, named: Collection[str]) -> None:
    """Times across the columns pass where the user has `named` one of them as a variable."""
    if (times := times_among(frame.columns.tolist())) and not any(name in named for name in times):
        raise DataError(
            f"Times run across the columns ({listing(times, most=3)}), and the search needs one row for each time. "
            "Transpose the table, or reshape it with pandas' `melt` and `pivot`, and name the time as `context`. "
            "If each of these columns is a variable, give the type of one in `types`."
        )
    if 2 <= len(frame) <= frame.shape[1] <= len(frame) + 2:
        matrix = frame.select_dtypes("number").to_numpy(dtype=float)
        square = matrix.shape[1] == len(frame) and (matrix.diagonal() > 0).all()
        if square and (np.isclose(matrix, matrix.T) | np.isnan(matrix) | np.isnan(matrix.T)).all():
            raise DataError(MATRIX)
