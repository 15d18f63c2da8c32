"""Single questions about a table, without a search."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

from driftgraph.api.inputs import spec_and_frame
from driftgraph.data.columns import set_aside
from driftgraph.engine import build_study, load_frame, load_table
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Answer, Progress, Query, Study
from driftgraph.spec import Spec

Columns = str | Iterable[str]
Asked = str | int | Iterable[str | int]


class BoundTest:
    """A CI test on one table, asked by the columns' names or by their places, from 0."""

    def __init__(self, spec: Spec, data: Any) -> None:
        self._spec, self._data = spec, data
        self._study = build_study(*load_table(spec, data), Progress(), searches=False)

    def answer(self, x: Asked, y: Asked, given: Asked | None = ()) -> Answer:
        """The p-value, statistic, effect size and rows used. X and Y may be lists of columns.

        A constant column is independent of everything, and holding it changes nothing.
        """
        table, sides = self._study.table, [self._names(side) for side in (x, y, () if given is None else given)]
        if not (sides[0] and sides[1]):
            raise SpecError("x and y each need a column.")
        query = Query(*(tuple({node for name in side for node in self._nodes(name)}) for side in sides))
        nodes = [*query.x, *query.y, *query.given]
        if repeated := sorted({node for node in nodes if nodes.count(node) > 1}):
            raise SpecError(f"{listing(table.names(repeated))} can be only one of x, y and given.")
        if not (query.x and query.y):
            return Answer(1.0, 0.0, 0.0, table.rows)
        with one_blas_thread():
            return self._study.tester.answer(query)

    def p_value(self, x: Asked, y: Asked, given: Asked | None = ()) -> float:
        """The p-value of "x is independent of y, given these". NaN where the data cannot answer."""
        return self.answer(x, y, given).p_value

    @cached_property
    def _columns(self) -> list[str]:
        """All of them, in the user's order."""
        return list(load_frame(self._spec.model_copy(update={"columns": (), "ignore": ()}), self._data)[0].columns)

    def _names(self, side: Any) -> list[str]:
        members = side if isinstance(side, Iterable) and not isinstance(side, str) else [side]
        return [member if isinstance(member, str) else self._name_at(member) for member in members]

    def _name_at(self, place: Any) -> str:
        if not isinstance(place, Integral) or isinstance(place, bool):
            raise SpecError(f"Give a column's name or its place, not {place!r:.40}. For arrays, use `p_value`.")
        if str(place) in self._columns:  # a frame's own label
            return str(place)
        if not 0 <= int(place) < len(self._columns):
            raise SpecError(f"There is no column {place}: the table's are numbered from 0 to {len(self._columns) - 1}.")
        return self._columns[int(place)]

    def _nodes(self, name: str) -> list[int]:
        """None for a constant."""
        table = self._study.table
        try:
            return [table.index(name)]
        except SpecError:
            if set_aside(name, "is constant") in table.warnings:
                return []
            if reasons := [warning for warning in table.warnings if repr(name) in warning]:
                raise DataError(f"{name!r} cannot be tested. {' '.join(reasons)}") from None
            raise


def ci_test(data: Any, test: str | dict[str, Any] | None = None, **fields: Any) -> BoundTest:
    """Bind a CI test, by default the usual one, to a table. The keywords are a spec's fields, such as `context`."""
    no_search = {"orientation": [], "forces": {"components": 0}, "alpha": 0.99}  # so no level is out of reach
    return BoundTest(*spec_and_frame(data, {"test": test, **no_search, **fields}))


def study_of(data: Any, fields: dict[str, Any], searches: bool = True) -> Study:
    """The table and plugins that a run with these fields would have."""
    return build_study(*load_table(*spec_and_frame(data, fields)), Progress(), searches=searches)
