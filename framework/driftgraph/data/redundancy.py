"""Columns that others determine. They break faithfulness: given the others, they are independent of everything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from driftgraph.data.table import Node, Table
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.ridge import cholesky

UNEXPLAINED = 1e-9  # a share of the variance that only rounding can leave
SPARE_ROWS = 10  # with fewer rows than this beyond the columns, a fit can be exact by chance
CLOSEST = 10
MOST_ROWS = 20_000


def identical_columns(nodes: Sequence[Node], values: Floats) -> list[str]:
    """A warning for each group of discrete or categorical columns that are the same but for their labels."""
    groups = defaultdict(list)
    for node, column in zip(nodes, values, strict=True):
        if node.kind != "continuous":
            groups[pd.factorize(column[:: len(column) // 256 + 1])[0].tobytes()].append((node.name, column))
    identical = defaultdict(list)
    for name, column in (member for group in groups.values() if len(group) > 1 for member in group):
        identical[pd.factorize(column)[0].tobytes()].append(name)
    return [
        f"Columns {listing(names)} are identical, so the search cannot tell which of them an edge belongs to."
        for names in identical.values()
        if len(names) > 1
    ]


def refuse_exact_relations(table: Table) -> None:
    """Refuse a continuous column that is a copy, or a weighted sum, of others."""
    table = table.thinned(MOST_ROWS)
    numbers = np.array([v for v in table.variables if table.nodes[v].kind != "categorical"], dtype=int)
    if not any(table.nodes[v].kind == "continuous" for v in numbers):
        return
    for group in _suspects(table, numbers):
        rows = table.complete(group)
        if rows.sum() < len(group) + SPARE_ROWS:
            continue
        whole = group is numbers and len(group) == len(table.variables) and rows.all()
        correlation = (
            table.correlation[: len(group), : len(group)] if whole else _correlation(table.values[group][:, rows])
        )
        if cholesky(correlation, 1e-13).diagonal().min() ** 2 > UNEXPLAINED * 1000:
            continue
        # A few huge rows can hold all the variance, so the relation must also hold with every row counting alike.
        even = _correlation(table.values[group][:, rows], even=True)
        exact = np.maximum(_unexplained(correlation), _unexplained(even)) < UNEXPLAINED
        related = group[exact]
        if any(table.nodes[v].kind == "continuous" for v in related):
            relation = "are copies of each other, up to units" if len(related) == 2 else "are tied by an exact sum"
            raise DataError(
                f"Columns {listing(table.names(sorted(related)), most=20)} {relation}, which hides their other "
                "edges. Remove the derived one, or list it under `ignore`."
            )


def _suspects(table: Table, numbers: Ints) -> Iterator[Ints]:
    """All the columns at once where the rows allow it; otherwise each with those most correlated with it."""
    if table.complete(numbers).sum() >= len(numbers) + SPARE_ROWS:
        yield numbers
        return
    correlation = table.correlation
    size = min(CLOSEST, len(numbers), table.rows - SPARE_ROWS)
    closeness = np.abs(correlation[numbers][:, numbers], dtype=np.float32)
    groups = numbers[np.argpartition(closeness, -size, axis=1)[:, -size:]]
    left = _unexplained(correlation[groups[:, :, None], groups[:, None, :]]).min(axis=1)
    for group in groups[(left < UNEXPLAINED) | table.incomplete[groups].any(axis=1)]:
        yield group
        if table.incomplete[group].any():  # fewer columns leave more complete rows
            yield group[np.argsort(_unexplained(correlation[np.ix_(group, group)]))[:4]]


def _correlation(values: Floats, even: bool = False) -> Floats:
    weights = np.ones(values.shape[1])
    if even:
        values = values - np.median(values, axis=1, keepdims=True)
        usual = np.array([np.median(np.abs(row[row != 0])) if row.any() else 1 for row in values])
        weights /= 1 + np.abs(values / usual[:, None]).max(axis=0)
    centred = (values - np.average(values, axis=1, weights=weights**2, keepdims=True)) * weights
    lengths = np.linalg.norm(centred, axis=1)
    centred /= np.where(lengths > 0, lengths, 1)[:, None]
    return centred @ centred.T + np.diag(lengths == 0)


def _unexplained(correlation: Floats) -> Floats:
    """The share of each column's variance that the others leave."""
    inverse = np.linalg.inv(correlation + 1e-13 * np.eye(correlation.shape[-1]))
    return 1 / np.abs(np.diagonal(inverse, axis1=-2, axis2=-1))
