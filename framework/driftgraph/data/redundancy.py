"""Columns that others determine. They break faithfulness: given the others, they are independent of everything."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from driftgraph.data.table import Node, Table
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.numerics.least_squares import cholesky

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


def definitions(table: Table, required: Collection[tuple[str, str]]) -> dict[int, tuple[int, ...]]:
    """The variables that are an exact weighted sum of their required causes, each with the causes in that sum."""
    numbers = {table.nodes[v].name: v for v in table.variables if table.nodes[v].kind != "categorical"}
    causes = defaultdict(set)
    for cause, effect in required:
        if cause in numbers and effect in numbers:
            causes[numbers[effect]].add(numbers[cause])
    defined = {}
    for variable in sorted(causes):
        group = np.array([variable, *sorted(causes[variable])])
        tied = _tied(table.thinned(MOST_ROWS), group)
        if tied[0]:
            defined[variable] = tuple(group[tied][1:].tolist())
    return defined


def refuse_exact_relations(table: Table) -> None:
    """Refuse a continuous column that is a copy, or a weighted sum, of others, unless it is known to be `defined`."""
    table = table.thinned(MOST_ROWS)
    free = [v for v in table.variables if table.nodes[v].kind != "categorical" and v not in table.defined]
    if not any(table.nodes[v].kind == "continuous" for v in free):
        return
    for group in _suspects(table, np.array(free)):
        related = group[_tied(table, group)]
        if any(table.nodes[v].kind == "continuous" for v in related):
            names = table.names(sorted(related))
            relation = "are copies of each other, up to units" if len(related) == 2 else "are tied by an exact sum"
            arrows = json.dumps([[name, names[-1]] for name in names[:-1]], ensure_ascii=False)
            raise DataError(
                f"Columns {listing(names, most=20)} {relation}, which hides their other edges. List the derived one "
                "under `ignore`. Or keep it, and require an arrow into it from each column that defines it: "
                f"if that is {names[-1]!r}, `knowledge.required = {arrows}`."
            )


def _tied(table: Table, group: Ints) -> Bools:
    """Which of these variables are an exact weighted sum of the others."""
    rows, none = table.complete(group), np.zeros(len(group), dtype=bool)
    if rows.sum() < len(group) + SPARE_ROWS:
        return none
    if len(group) == len(table.variables) and rows.all():
        correlation = table.correlation[np.ix_(group, group)]
    else:
        correlation = _correlation(table.values[group][:, rows])
    if cholesky(correlation, 1e-13).diagonal().min() ** 2 > UNEXPLAINED * 1000:
        return none
    # A few huge rows can hold all the variance, so the relation must also hold with every row counting alike.
    even = _correlation(table.values[group][:, rows], even=True)
    return np.maximum(_unexplained(correlation), _unexplained(even)) < UNEXPLAINED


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
