"""A clean data frame -> the typed table, with the checks that come before any search."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftgraph.data.columns import FEWEST_ROWS, set_aside, typed_columns
from driftgraph.data.context import Context
from driftgraph.data.kinds import DeclaredKind
from driftgraph.data.placing import check_domain_count, context_of
from driftgraph.data.redundancy import definitions, identical_columns, refuse_exact_relations
from driftgraph.data.table import GOLDEN_RATIO, FixedColumn, Node, Table
from driftgraph.data.tidying.counters import with_restarts
from driftgraph.data.tidying.dummies import stems_of, with_dummies_joined
from driftgraph.data.tidying.layouts import refuse_other_layouts
from driftgraph.data.tidying.missing_codes import refuse_missing_codes
from driftgraph.data.tidying.repeats import check_shared_stamps, copied_rows
from driftgraph.data.tidying.rescaled import refuse_rescaled_copies
from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.numerics.arrays import Floats, Ints, run_starts


def build_table(
    frame: pd.DataFrame,
    context: Sequence[str] = (),
    types: Mapping[str, DeclaredKind] | None = None,
    *,
    named: Collection[str] = (),
    required: Collection[tuple[str, str]] = (),
    independent: bool = False,
    uses_lags: bool = True,
    narrow: Callable[[Table], Table] | None = None,
) -> Table:
    """Type and check the columns of a frame from `read_frame`, and put its rows in canonical order.

    The user speaks of the `named` columns, so they stay as they are. `required` arrows (cause, effect) may say which
    column of an exact identity the others define. `independent` is the user's word that the rows are.
    `narrow` cuts a wide table down before the checks that compare each column with the others.
    """
    declared, warnings = types or {}, []
    given = np.arange(len(frame))
    named, stems = {*named, *declared}, stems_of(set(frame.columns.tolist()))
    refuse_other_layouts(frame, named)
    _check_names(frame, context, declared, stems)
    if context and (unplaced := np.any([frame[name].isna() for name in context], axis=0)).any():
        warnings.append(f"{unplaced.sum()} rows have no value in {listing(context)} and were left out.")
        frame, given = frame[~unplaced], given[~unplaced]
    _check_rows(len(frame))
    placing = _placing(frame, context, declared, warnings) if context else None
    if placing and placing.has_time and (copies := copied_rows(frame, placing, independent, warnings)).any():
        frame, given, placing = frame[~copies], given[~copies], placing.take(np.flatnonzero(~copies))
        _check_rows(len(frame))

    names = sorted(set(frame.columns.tolist()) - set(context))
    nodes, values, constants = typed_columns(frame, names, declared, warnings)
    refuse_missing_codes(nodes, values, declared)
    nodes, values = with_dummies_joined(nodes, values, stems, declared, named, warnings)
    order = _canonical_order(values, placing)
    values, placing = values.take(order, axis=1), placing and placing.take(order)
    if placing and placing.has_time and uses_lags and not independent:
        check_shared_stamps(frame, order, nodes, values, placing, named, warnings)
        placing = with_restarts(placing, nodes, values, warnings)
    if fixed := _fixed_by_context(nodes, values, placing) if placing else {}:
        warnings += [set_aside(nodes[index].name, f"is determined by {listing(context)}") for index in fixed]
        nodes, values = _without(nodes, values, fixed)
    if not nodes:
        raise DataError(" ".join(["No column is left to search.", *warnings[:5]]))
    if placing:
        nodes, values = [*nodes, Node(" / ".join(context), "context")], np.vstack([values, placing.cell])
    given_order = None if independent else given[order]
    table = Table(tuple(nodes), values, placing, warnings=tuple(warnings), given_order=given_order)
    table = replace(table, fixed=tuple(fixed.values()), constants=constants)
    return _with_relations_checked(narrow(table) if narrow else table, named, required)


def _with_relations_checked(table: Table, named: Collection[str], required: Collection[tuple[str, str]]) -> Table:
    nodes, values = table.nodes[: len(table.variables)], table.values[: len(table.variables)]
    refuse_rescaled_copies(nodes, values, named)
    table = replace(table, warnings=(*table.warnings, *identical_columns(nodes, values)))
    if required:
        table = replace(table, defined=definitions(table, required))
    refuse_exact_relations(table)
    return table


def _without(nodes: list[Node], values: Floats, gone: Collection[int]) -> tuple[list[Node], Floats]:
    return [node for index, node in enumerate(nodes) if index not in gone], np.delete(values, list(gone), axis=0)


def _check_names(
    frame: pd.DataFrame, context: Sequence[str], declared: Mapping[str, DeclaredKind], stems: Collection[str]
) -> None:
    """The stem of some one-hot columns may be declared categorical."""
    typed = [name for name, kind in declared.items() if kind != "categorical" or name not in stems]
    for field, names in (("context", context), ("types", typed)):
        for name in names:
            if name not in frame.columns:
                raise SpecError(f"{field}: there is no column {name!r}. {suggestion(name, frame.columns)}")
    for name, kind in declared.items():
        if kind in ("time", "domain") and name not in context:
            raise SpecError(f"types.{name}: only a context column can be a {kind!r}. Add it to `context`.")


def _check_rows(count: int) -> None:
    if count < FEWEST_ROWS:
        raise DataError(f"The table has {count} usable rows; at least {FEWEST_ROWS} rows are needed.")


def _placing(
    frame: pd.DataFrame, columns: Sequence[str], declared: Mapping[str, DeclaredKind], warnings: list[str]
) -> Context | None:
    context = context_of(frame, columns, declared, warnings)
    check_domain_count(context)
    if context.has_time or context.has_domains:
        return context
    warnings.append(f"The context {listing(columns)} has one value only, so nothing changes.")
    return None


def _canonical_order(values: Floats, context: Context | None) -> Ints:
    """By domain, time and then a mixture of the row's values that does not depend on their units."""
    place = None if context is None else context.place
    if place is not None and np.all(np.diff(place) > 0):
        return np.arange(len(place))
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    shifted = values - low[:, None]
    if np.isnan(shifted.sum()):
        shifted = np.fmax(shifted, (low - high)[:, None] / np.pi)
    # Weights come from the values, so that names do not matter either. The columns' places only break ties.
    weights = (
        1 + np.pi * shifted.mean(axis=1) / (high - low) + 1e-7 * np.sqrt(2 + np.arange(len(values)) * GOLDEN_RATIO)
    )
    mixture = np.einsum("i,ij->j", weights / (high - low), shifted)
    return np.argsort(mixture) if place is None else np.lexsort([mixture, place])


def _fixed_by_context(nodes: list[Node], values: Floats, context: Context) -> dict[int, FixedColumn]:
    """Columns that never vary within a domain, or within a stamp that rows share. No test can tell them from C."""
    fixed = {}
    for by_domain, groups in ((False, context.stamp), (True, context.domain)):
        if 0 < groups.max() < len(groups) / 2:
            order = np.argsort(groups, kind="stable")
            grouped, starts = values[:, order], run_starts(groups[order])
            highest = np.fmax.reduceat(grouped, starts, axis=1)
            varies = highest > np.fmin.reduceat(grouped, starts, axis=1)
            for index in np.flatnonzero(~varies.any(axis=1)).tolist():
                by_group = np.full(groups.max() + 1, np.nan)
                by_group[groups[order][starts]] = highest[index]
                fixed[index] = FixedColumn(nodes[index], by_domain, by_group)
    return dict(sorted(fixed.items()))
