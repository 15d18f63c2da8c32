"""A clean data frame -> the typed table, with the checks that come before any search."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftgraph.data.columns import FEWEST_ROWS, refuse_infinite, set_aside, typed_columns
from driftgraph.data.context import Context
from driftgraph.data.kinds import DeclaredKind, time_column
from driftgraph.data.redundancy import definitions, identical_columns, refuse_exact_relations
from driftgraph.data.table import GOLDEN_RATIO, Node, Table
from driftgraph.data.tidying.dummies import with_dummies_joined
from driftgraph.data.tidying.labels import label_codes
from driftgraph.data.tidying.layouts import refuse_other_layouts
from driftgraph.data.tidying.repeats import check_shared_stamps, copied_rows
from driftgraph.data.tidying.rescaled import rescaled_copies
from driftgraph.data.tidying.split_time import with_one_time
from driftgraph.errors import DataError, SpecError, listing, suggestion
from driftgraph.numerics.arrays import Floats, Ints, run_starts

FEWEST_ROWS_PER_LEVEL = 2
MOST_UNITS = 50_000  # of a panel
MOST_DOMAINS = 500  # without a time


def build_table(
    frame: pd.DataFrame,
    context: Sequence[str] = (),
    types: Mapping[str, DeclaredKind] | None = None,
    *,
    named: Collection[str] = (),
    required: Collection[tuple[str, str]] = (),
    independent: bool = False,
    uses_lags: bool = True,
) -> Table:
    """Type and check the columns of a frame from `read_frame`, and put its rows in canonical order.

    The user speaks of the `named` columns, so they stay as they are. `required` arrows (cause, effect) may say which
    column of an exact identity the others define. `independent` is the user's word that the rows are.
    """
    declared, warnings = types or {}, []
    given = np.arange(len(frame))
    _check_names(frame, context, declared)
    refuse_other_layouts(frame, {*named, *declared})
    if context and (unplaced := np.any([frame[name].isna() for name in context], axis=0)).any():
        warnings.append(f"{unplaced.sum()} rows have no value in {listing(context)} and were left out.")
        frame, given = frame[~unplaced], given[~unplaced]
    _check_rows(len(frame))
    placing = _context(frame, context, declared, warnings) if context else None
    if context and placing is None:
        warnings.append(f"The context {listing(context)} has one value only, so nothing changes.")
    if placing and placing.has_time and (copies := copied_rows(frame, placing, warnings)).any():
        frame, given, placing = frame[~copies], given[~copies], placing.take(np.flatnonzero(~copies))
        _check_rows(len(frame))

    nodes, values = typed_columns(frame, sorted(set(frame.columns.tolist()) - set(context)), declared, warnings)
    nodes, values = with_dummies_joined(nodes, values, {*named, *declared}, frame.columns, warnings)
    if copied := rescaled_copies(nodes, values, {*named, *declared}):
        warnings += [set_aside(nodes[k].name, f"is {nodes[own].name!r} on another scale") for k, own in copied.items()]
        nodes, values = _without(nodes, values, copied)
    order = _canonical_order(values, placing)
    values, placing = values.take(order, axis=1), placing and placing.take(order)
    if placing and placing.has_time and uses_lags and not independent:
        check_shared_stamps(frame, order, values, placing, warnings)
    if placing and (fixed := _fixed_by_context(values, placing)):
        warnings += [set_aside(nodes[index].name, f"is determined by {listing(context)}") for index in fixed]
        nodes, values = _without(nodes, values, fixed)
    if not nodes:
        raise DataError(" ".join(["No column is left to search.", *warnings[:5]]))
    warnings += identical_columns(nodes, values)
    if placing:
        nodes, values = [*nodes, Node(" / ".join(context), "context")], np.vstack([values, placing.cell])
    given_order = None if independent else given[order]
    table = Table(tuple(nodes), values, placing, warnings=tuple(warnings), given_order=given_order)
    if required:
        table = replace(table, defined=definitions(table, required))
    refuse_exact_relations(table)
    return table


def _without(nodes: list[Node], values: Floats, gone: Collection[int]) -> tuple[list[Node], Floats]:
    return [node for index, node in enumerate(nodes) if index not in gone], np.delete(values, list(gone), axis=0)


def _check_names(frame: pd.DataFrame, context: Sequence[str], declared: Mapping[str, DeclaredKind]) -> None:
    for field, names in (("context", context), ("types", declared)):
        for name in names:
            if name not in frame.columns:
                raise SpecError(f"{field}: there is no column {name!r}. {suggestion(name, frame.columns)}")
    for name, kind in declared.items():
        if kind in ("time", "domain") and name not in context:
            raise SpecError(f"types.{name}: only a context column can be a {kind!r}. Add it to `context`.")


def _check_rows(count: int) -> None:
    if count < FEWEST_ROWS:
        raise DataError(f"The table has {count} usable rows; at least {FEWEST_ROWS} rows are needed.")


def _context(
    frame: pd.DataFrame, columns: Sequence[str], declared: Mapping[str, DeclaredKind], warnings: list[str]
) -> Context | None:
    frame = with_one_time(frame, columns, declared) if len(columns) > 1 else frame
    kept = [name for name in columns if name in frame.columns]
    time = time_column(frame, kept, declared)
    stamps, stamp = np.zeros(1), np.zeros(len(frame), dtype=int)
    if time is not None:
        stamps, stamp = np.unique(frame[time].to_numpy(), return_inverse=True)
        if stamps.dtype.kind == "f":
            # Through text, a float32 0.1 becomes 0.1 and not 0.10000000149.
            stamps = stamps if stamps.dtype == float else stamps.astype(str).astype(float)
            refuse_infinite([time], stamps[None])
            stamps = stamps if np.any(stamps % 1) or np.abs(stamps).max() > 2**53 else stamps.astype(int)
    domain, labels = np.zeros(len(frame), dtype=int), [""]
    if groups := [name for name in kept if name != time]:
        codes, levels = zip(*(label_codes(frame[name], name in declared, warnings) for name in groups), strict=True)
        domain, labels = codes[0], levels[0].tolist()
        if len(groups) > 1:
            domain, crossed = pd.MultiIndex(levels, codes).factorize(sort=True)
            labels = [" / ".join(map(str, label)) for label in crossed.tolist()]
        found = f"The context {listing(groups)} has {len(labels):,} domains in {len(frame):,} rows."
        if len(labels) > len(frame) / FEWEST_ROWS_PER_LEVEL:
            raise DataError(
                f"{found} A domain needs several rows. If the column only names the rows, leave it out of the "
                "context. If it is a time, give it as dates or numbers."
            )
        if len(labels) > (MOST_UNITS if len(stamps) > 1 else MOST_DOMAINS):
            raise DataError(f"{found} The limit is {MOST_DOMAINS:,} domains, or {MOST_UNITS:,} beside a time.")
    context = Context(tuple(columns), domain, tuple(labels), stamp, stamps)
    return context if context.has_time or context.has_domains else None


def _canonical_order(values: Floats, context: Context | None) -> Ints:
    """By domain, time and then a mixture of the row's values that does not depend on their units."""
    place = None if context is None else context.domain * len(context.stamps) + context.stamp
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


def _fixed_by_context(values: Floats, context: Context) -> list[int]:
    """Columns that never vary within a domain, or within a stamp that rows share. No test can tell them from C."""
    fixed = np.zeros(len(values), dtype=bool)
    for groups in (context.domain, context.stamp):
        if 0 < groups.max() < len(groups) / 2:
            order = np.argsort(groups, kind="stable")
            grouped, starts = values[:, order], run_starts(groups[order])
            varies = np.fmax.reduceat(grouped, starts, axis=1) > np.fmin.reduceat(grouped, starts, axis=1)
            fixed |= ~varies.any(axis=1)
    return list(np.flatnonzero(fixed).tolist())
