"""A CI test on plain arrays, for callers that ask many thousand times. Nothing is read, tidied or set aside."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftgraph.data import Node, Table
from driftgraph.data.columns import MOST_LEVELS, refuse_infinite
from driftgraph.data.kinds import FEW_VALUES, number_kind
from driftgraph.engine.prepare import check_capabilities
from driftgraph.errors import DataError
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Answer, CITest, Query, Tester, blamed_on
from driftgraph.spec import parse
from driftgraph.spec.choice import CITestChoice

Test = str | Mapping[str, Any]


def p_value(test: Test, x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None, *, seed: int = 0) -> float:
    """The p-value of "x is independent of y, given z", by a test's name or a dict of `name` and its options.

    Each array is (rows,) or (rows, columns), of numbers or of labels. Rows with a missing cell are left out. A constant
    is independent of everything, and gives 1. NaN means that the data cannot answer.
    """
    return answer_on_arrays(test, x, y, z, seed).p_value


def answer_on_arrays(test: Test, x: ArrayLike, y: ArrayLike, z: ArrayLike | None, seed: int) -> Answer:
    choice = parse(CITestChoice, dict(test) if isinstance(test, Mapping) else test)
    sides = [_columns("x", x), _columns("y", y), [] if z is None else _columns("z", z)]
    if not (sides[0] and sides[1]):
        raise DataError("x and y each need a column.")
    if len(lengths := {len(values): node.name for side in sides for node, values in side}) > 1:
        raise DataError(f"The arrays differ in rows: {', '.join(f'{name} has {n:,}' for n, name in lengths.items())}.")
    values = np.array([values for side in sides for _, values in side])
    nodes = [node for side in sides for node, _ in side]
    if values.size and not np.isfinite(values.sum()):
        refuse_infinite([node.name for node in nodes], values)
        values = values[:, ~np.isnan(values).any(axis=0)]
    if (rows := values.shape[1]) < 2:
        return Answer.untestable(rows)
    varies = np.array([row[0] != row[1] or (row != row[0]).any() for row in values])
    owners = np.repeat(range(3), [len(side) for side in sides])[varies].tolist()
    query = Query(*(tuple(node for node, owner in enumerate(owners) if owner == side) for side in range(3)))
    if not (query.x and query.y):
        return Answer(1.0, 0.0, 0.0, rows)
    table = Table(
        tuple(node for node, kept in zip(nodes, varies, strict=True) if kept),
        values if varies.all() else values[varies],
    )
    check_capabilities(choice.plugin, table)
    with one_blas_thread(), blamed_on(choice.plugin):
        bound: CITest = choice.plugin(table, choice.options, seed)
        return Tester(bound).answer(query)


def _columns(side: str, given: ArrayLike) -> list[tuple[Node, Floats]]:
    if isinstance(given, pd.DataFrame):
        columns = [column.to_numpy() for _, column in given.items()]
    else:
        array = np.asarray(given)
        if array.ndim not in (1, 2):
            raise DataError(f"{side} must be (rows,) or (rows, columns), but has the shape {array.shape}.")
        columns = list(np.atleast_2d(array.T)) if array.size or side != "z" else []
    return [_typed(side if len(columns) == 1 else f"{side}[:, {k}]", column) for k, column in enumerate(columns)]


def _typed(name: str, column: np.ndarray) -> tuple[Node, Floats]:
    if column.dtype.kind == "O" and pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
        column = pd.array(column, dtype="Float64").to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "iufb":
        values = column.astype(float, copy=False)
        # A few rows tell most continuous columns, with no need to sort them.
        if len({value for value in values[: 2 * FEW_VALUES].tolist() if value == value}) > FEW_VALUES:
            return Node(name, "continuous"), values
        present = values[~np.isnan(values)]
        return Node(name, number_kind(len(present), len(np.unique(present)))), values
    codes, labels = pd.factorize(column)
    if column.dtype.kind not in "OUS" or len(labels) > min(MOST_LEVELS, len(column) / 2):
        raise DataError(f"{name} must hold real numbers, or labels that recur. Convert it first.")
    return Node(name, "categorical", labels=tuple(map(str, labels))), np.where(codes < 0, np.nan, codes)
