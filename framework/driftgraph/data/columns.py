"""The columns of a clean frame as typed nodes, less those that no search could use."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from driftgraph.data.kinds import FEW_VALUES, DeclaredKind, is_identifier, number_kind
from driftgraph.data.table import Node
from driftgraph.data.tidying.labels import check_labels, label_codes
from driftgraph.data.times import is_dated
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats, Ints

FEWEST_ROWS = 20
MOST_LEVELS = 500


def typed_columns(
    frame: pd.DataFrame, names: list[str], declared: Mapping[str, DeclaredKind], warnings: list[str]
) -> tuple[list[Node], Floats, dict[str, float]]:
    """The nodes and values of the columns that can be searched, and each constant number. Others get a warning."""
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    numbers = [name for name in names if dtypes[name].kind in "iufb" and declared.get(name) != "categorical"]
    block = _numbers(frame, numbers)
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    refuse_infinite(numbers, np.stack([low, high], axis=1))
    present = block.shape[1] - np.count_nonzero(np.isnan(block), axis=1)
    # Many fractions among its first rows show that a column is continuous, with no need to sort it all.
    distinct = _distinct(block[:, : 3 * FEW_VALUES])
    unclear = (distinct <= FEW_VALUES) | ~np.any(block[:, :FEW_VALUES] % 1 > 0, axis=1)
    unclear |= np.array([name in declared for name in numbers], dtype=bool)
    distinct[unclear] = _distinct(block[unclear])
    place = {name: index for index, name in enumerate(numbers)}

    nodes, values = [], []
    for name in names:
        if name in place:
            index = place[name]
            column, count, levels = block[index], int(present[index]), int(distinct[index])
            node = Node(name, declared.get(name) or number_kind(count, levels))  # type: ignore[arg-type]
            numbering = levels > 1 and is_identifier(name, column, node.kind)
        elif declared.get(name, "categorical") != "categorical":
            raise DataError(f"Column {name!r} is declared {declared[name]}, but does not hold numbers.")
        elif name not in declared and is_dated(frame[name]):
            warnings.append(set_aside(name, "holds dates") + " To use it, name it as the context.")
            continue
        else:
            codes, labels = label_codes(frame[name])
            column, count, levels = np.where(codes < 0, np.nan, codes), int((codes >= 0).sum()), len(labels)
            node = Node(name, "categorical", labels=tuple(labels.tolist()))
            numbering = levels == count if isinstance(dtypes[name], pd.CategoricalDtype) else levels > count / 2
        if count < FEWEST_ROWS:
            warnings.append(set_aside(name, f"has only {count} values" if count else "is empty"))
        elif levels < 2:
            warnings.append(set_aside(name, "is constant"))
        elif numbering and name not in declared:
            warnings.append(set_aside(name, "looks like an identifier") + " To keep it, give its type under `types`.")
        elif node.kind != "continuous" and levels > MOST_LEVELS:
            raise DataError(f"Column {name!r} has {levels} categories; the limit is {MOST_LEVELS}. Merge or ignore it.")
        else:
            if name not in place and name not in declared:
                check_labels(frame[name], labels, "categorical", warnings)
            nodes.append(node)
            values.append(column)
    all_numbers = len(nodes) == len(numbers) == len(names)
    constants = {numbers[k]: float(low[k]) for k in np.flatnonzero((low == high) & (present == len(frame)))}
    return nodes, block if all_numbers else np.array(values).reshape(len(nodes), len(frame)), constants


def _numbers(frame: pd.DataFrame, names: list[str]) -> Floats:
    """(names, rows). Selecting columns in pandas costs more than a small search."""
    if len(names) < frame.shape[1]:
        return np.ascontiguousarray(frame[names].to_numpy(dtype=float).T)
    place = {name: index for index, name in enumerate(frame.columns.tolist())}
    return frame.to_numpy(dtype=float).T.take([place[name] for name in names], axis=0)


def _distinct(block: Floats) -> Ints:
    ordered = np.sort(block, axis=1)
    return np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) + ~np.isnan(ordered[:, 0])


def set_aside(name: str, reason: str) -> str:
    return f"Column {name!r} {reason} and was set aside."


def refuse_infinite(names: list[str], block: Floats) -> None:
    # Squares and their sums must fit in a float too.
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    if (infinite := np.flatnonzero((low < -1e150) | (high > 1e150))).size:
        raise DataError(
            f"There are infinite values in {listing(names[index] for index in infinite)}. "
            "Replace them with numbers, or leave those cells empty."
        )
