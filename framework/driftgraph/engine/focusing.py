"""A spec's `target` -> the table of its neighbourhood."""

from __future__ import annotations

from dataclasses import replace

from driftgraph.data import Table
from driftgraph.data.focus import Focus
from driftgraph.data.names import column_and_lag
from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.plugin import Capabilities
from driftgraph.spec import Spec
from driftgraph.stages.target.screen import screen, unscreened

MOST_VARIABLES = 5_000  # of a search among all the pairs
MOST_SET_ASIDE = 3  # warnings about single columns, past which they become one


def refuse_too_many_pairs(spec: Spec, columns: int) -> None:
    if spec.target is None and (variables := columns - len(spec.context)) > MOST_VARIABLES:
        raise DataError(
            f"The table has {variables:,} columns, and the limit is {MOST_VARIABLES:,}. Name a `target`, or use a part."
        )


def focused(table: Table, spec: Spec, test: Capabilities, uses_lags: bool, known: Focus | None = None) -> Table:
    """`known` is the focus of an earlier run on these data, which then needs no screen."""
    variables = {table.nodes[variable].name: variable for variable in table.variables}
    target = _target_among(variables, table, spec)
    if known:
        focus = Focus(**{field: getattr(known, field) for field in Focus.model_fields})
    elif test.oracle:  # the rows say nothing of its answers
        focus = unscreened(table, target)
    else:
        _refuse_misspelt(_asked(spec), table, variables)
        known_of = [name for arrow in spec.knowledge.required for name in arrow]
        known_of += [*spec.knowledge.randomized, *(name for names in spec.interventions.values() for name in names)]
        centres = list(dict.fromkeys([target, *_nodes(_asked(spec), variables)]))
        focus = screen(
            table, spec, centres, _nodes(known_of, variables), uses_lags=uses_lags, is_tested=bool(spec.test)
        )
    left_out = set(focus.left_out)
    part = table.of_variables([variable for name, variable in variables.items() if name not in left_out])
    return replace(part, focus=focus, warnings=(*_fewer(table.warnings), *_cut_short(focus)))


def _target_among(variables: dict[str, int], table: Table, spec: Spec) -> int:
    name = spec.target
    assert name is not None
    if name in variables:
        return variables[name]
    if name in spec.context or name in spec.ignore:
        raise SpecError(f"target: {name!r} is {'the context' if name in spec.context else 'also under `ignore`'}.")
    if reasons := [warning for warning in table.warnings if warning.startswith(f"Column {name!r}")]:
        raise DataError(f"target: {reasons[0]}")
    raise SpecError(f"target: there is no column {name!r}. {suggestion(name, variables)}")


def _nodes(names: list[str], variables: dict[str, int]) -> list[int]:
    columns = (column_and_lag(name, variables)[0] for name in names)
    return [variables[column] for column in columns if column in variables]


def _asked(spec: Spec) -> list[str]:
    """The columns of the spec's questions, which need their own neighbours."""
    names = [name for question in spec.effect_questions for name in (question.cause, question.outcome)]
    return names if spec.outcome is None else [*names, spec.outcome]


def _refuse_misspelt(names: list[str], table: Table, variables: dict[str, int]) -> None:
    """Before the screen, which may leave out the column that was meant. Other faults are named later."""
    others = {*(column.node.name for column in table.fixed), *(table.context.columns if table.context else ())}
    for column in (column_and_lag(name, variables)[0] for name in names):
        if column not in variables and column not in others:
            why = [warning for warning in table.warnings if repr(column) in warning] or [suggestion(column, variables)]
            raise SpecError(f"There is no column {column!r} in the search. {why[0]}")


def _fewer(warnings: tuple[str, ...]) -> list[str]:
    """Among thousands of columns, hundreds may be constant."""
    set_aside = [warning for warning in warnings if warning.startswith("Column ") and " was set aside." in warning]
    rest = set(set_aside[MOST_SET_ASIDE:])
    if len(rest) < 2:
        return list(warnings)
    more = f"{len(rest):,} more columns were set aside, so they were not screened. Name one as `target` to see why."
    return [*(warning for warning in warnings if warning not in rest), more]


def _cut_short(focus: Focus) -> list[str]:
    if focus.is_complete:
        return []
    return [
        f"More columns go with {listing([focus.variable])} than the screen keeps for so many rows. It kept the "
        "strongest, so there may be further drivers, and a weak one may only stand in for others."
    ]
