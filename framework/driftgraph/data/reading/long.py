"""The long form, with one row for each value, to one column for each series."""

import numpy as np
import pandas as pd

from driftgraph.data.kinds import words
from driftgraph.data.reading import limits
from driftgraph.data.reading.columns import Cleaner
from driftgraph.data.reading.options import LongForm
from driftgraph.data.tidying.labels import spellings
from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.numerics.arrays import Ints


def widened(frame: pd.DataFrame, long: LongForm, cleaner: Cleaner) -> pd.DataFrame:
    """A clean frame. Each series is read by itself, in its own unit.

    Other columns stay where they have one value in each new row, and not where they describe a series or a cell.
    """
    for field, name in long:
        if name not in frame.columns:
            raise SpecError(f"read.long.{field}: there is no column {name!r}. {suggestion(name, frame.columns)}")
    series, names = cleaner.names(frame[long.names]).factorize()
    if series.min() < 0:
        place = f"{frame.index.name} {frame.index[series.argmin()]}"
        raise DataError(f"Column {long.names!r}, {place}: the series has no name.")
    others = frame.drop(columns=[long.names, long.values])
    row = _rows(others, series, names, cleaner)
    _refuse_respelled(long.names, series, names, row)
    first = np.unique(row, return_index=True)[1]
    limits.check_shape(len(first), len(names))

    shared = [name for name in others if _is_fixed(others[name], row)]
    _refuse_mixed_units(others.drop(columns=shared), series, names)
    kept = set(cleaner.wanted.positions([*shared, *names]))
    columns = {name: cleaner.column(others[name].iloc[first]) for i, name in enumerate(shared) if i in kept}
    for number, cells in pd.Series(row).groupby(series).indices.items():
        if len(shared) + number in kept:
            values = cleaner.column(frame[long.values].iloc[cells].rename(names[number]))
            columns[names[number]] = values.set_axis(row[cells]).reindex(range(len(first)))
    return cleaner.joined(columns)


def _rows(others: pd.DataFrame, series: Ints, names: pd.Index, cleaner: Cleaner) -> Ints:
    """Each value's new row: by the context if that is enough, or else with one more column, or with all the rest."""

    def rows_by(keys: list[str]) -> Ints:
        return others.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy() if keys else 0 * series

    def repeats(row: Ints) -> pd.Series:
        return pd.Series(row * len(names) + series).duplicated()

    context = [name for name in cleaner.wanted.context if name in others.columns]
    row = rows_by(context)
    if repeats(row).any():
        rest = [name for name in others if name not in context and not _is_fixed(others[name], series)]
        choices = (rows_by([*context, *keys]) for keys in (*([name] for name in rest), rest))
        row = min((each for each in choices if not repeats(each).any()), key=np.max, default=row)
    if (again := repeats(row)).any():
        raise DataError(
            f"{others.index.name.capitalize()} {others.index[again.argmax()]} gives {names[series[again.argmax()]]!r} "
            "a second value in one row of the wide table. Remove one, or add a column that tells them apart."
        )
    if len(names) > 1 and row.max() + 1 == len(row):
        raise DataError(
            f"No two of the series {listing(names)} share a row, since {listing(context or others.columns)} always "
            "differ. Round their times to a common step, and remove values that are given twice."
        )
    return row


def _refuse_respelled(column: str, series: Ints, names: pd.Index, row: Ints) -> None:
    """Names that are spelled almost alike are surely two series only if they share a row."""
    for group in (group for group in spellings(names) if len(group) > 1):
        if pd.Index(row[np.isin(series, names.get_indexer(group))]).is_unique:
            raise DataError(
                f"In {column!r}, the names {listing(group)} are spelled almost alike. If they are one series, list "
                f"{column!r} in `read.join_labels`. If they differ, rename one."
            )


def _is_fixed(column: pd.Series, group: Ints) -> bool:
    """Whether it has one value in each group."""
    codes = column.factorize()[0]
    of_group = np.empty(group.max() + 1, dtype=int)
    of_group[group] = codes
    return bool(np.all(of_group[group] == codes))


def _refuse_mixed_units(described: pd.DataFrame, series: Ints, names: pd.Index) -> None:
    for name in (name for name in described if words(name)[:1] in (["unit"], ["units"], ["uom"])):
        counts = described[name].groupby(series).nunique()
        if counts.max() > 1:
            raise DataError(
                f"The series {names[counts.argmax()]!r} has several values of {name!r}. Write it in one unit, "
                "or give each unit a series of its own."
            )
