"""A question about an effect, by name -> the same question about a table's nodes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftgraph.data import Label, Node, Table
from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin.contracts.questions import EffectQuestion

LONGEST_LAG = 200
FEW_VALUES = 8  # a number with no more than these is compared value by value, like categories


@dataclass(frozen=True, eq=False)
class Question:
    table: Table  # where the context determines the cause, with that and the like columns as its last variables
    cause: int
    outcome: int
    lag: int | None  # None: the first at which there is a path
    sustained: bool
    values: tuple[float, float] | None = None  # of the cause, as the table codes them

    @cached_property
    def distinct(self) -> Floats:
        """The values that the cause takes, ascending."""
        values = self.table.values[self.cause]
        return np.unique(values[~np.isnan(values)])

    @property
    def moves(self) -> list[tuple[float, float]]:
        """From where to where the cause goes in each answer. None are listed for the slope of a number."""
        if self.values:
            return [self.values]
        return [(0, code) for code in range(1, len(self.table.nodes[self.cause].labels))]

    def labels(self, move: tuple[float, float]) -> list[Label]:
        labels = self.table.nodes[self.cause].labels
        return [labels[int(value)] if labels else _plain(value) for value in move]


def variable_named(table: Table, name: str, field: str) -> int:
    names = table.names(table.variables)
    if name in names:
        return names.index(name)
    if table.context and name in table.context.columns:
        raise SpecError(f"{field}: {name!r} is the context, not a variable.")
    why = [warning for warning in table.warnings if repr(name) in warning] or [suggestion(name, names)]
    if why[0].startswith("Did you mean"):
        why[0] += f" There are {listing(names, most=20)}."
    raise SpecError(f"{field}: there is no column {name!r} in the search. {why[0]}")


def resolve(table: Table, asked: EffectQuestion) -> Question:
    """Raises a SpecError where the question makes no sense for this table."""
    fixed = {column.node.name: column for column in table.fixed}
    name, lag = column_and_lag(asked.cause, [*table.names(table.variables), *fixed])
    outcome = variable_named(table, asked.outcome, "effects")
    if name in fixed:
        table = _with_fixed_columns(table, fixed[name].by_domain)
    cause = variable_named(table, name, "effects")
    if cause == outcome and (asked.sustained or not lag):
        raise SpecError(f"effects: {asked.cause!r} is both the cause and the outcome.")
    if lag and asked.sustained:
        raise SpecError(f"effects: a sustained change acts at every lag, so ask for {name!r}, not {asked.cause!r}.")
    if (lag or asked.sustained) and not table.structure.is_examined:
        what = repr(asked.cause) if lag else "a sustained change"
        raise SpecError(f"effects: {what} needs a time as the context, and an algorithm that uses lags.")
    if lag > LONGEST_LAG:
        raise SpecError(f"effects: the lag of {asked.cause!r} is past the limit of {LONGEST_LAG}.")
    question = Question(table, cause, outcome, lag or None, asked.sustained)
    if asked.values is None:
        return question
    start, end = (_coded(table.nodes[cause], question.distinct, value) for value in asked.values)
    if start == end:
        raise SpecError(f"effects: the two `values` of {name!r} are the same.")
    return replace(question, values=(start, end))


def _with_fixed_columns(table: Table, by_domain: bool) -> Table:
    assert table.context
    groups = table.context.domain if by_domain else table.context.stamp
    alike = [column for column in table.fixed if column.by_domain == by_domain]
    return table.with_nodes([column.node for column in alike], [column.values[groups] for column in alike])


def _coded(node: Node, distinct: Floats, value: Label) -> float:
    """A command line gives every value as text, so values are matched as they are spelled."""
    if node.labels:
        for spell in (str, _number, lambda label: str(label).lower()):
            codes = [code for code, label in enumerate(node.labels) if spell(label) == spell(value)]
            if len(codes) == 1:
                return codes[0]
        raise SpecError(f"effects: {node.name!r} has no category {value!r}. It has {listing(node.labels, most=30)}.")
    number = _number(value)
    if len(distinct) <= FEW_VALUES:
        if (close := np.isclose(distinct, number, rtol=1e-6, atol=0)).any():
            return float(distinct[close][np.abs(distinct[close] - number).argmin()])
        raise SpecError(f"effects: {node.name!r} is never {value!r}. It takes {listing(map(_plain, distinct))}.")
    if not distinct[0] <= number <= distinct[-1]:
        raise SpecError(f"effects: {node.name!r} is never {value!r}. It runs from {distinct[0]:g} to {distinct[-1]:g}.")
    return number


def _number(value: Label) -> float:
    try:
        return float(value)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(str(value).lower(), np.nan)


def _plain(value: float) -> Label:
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)
