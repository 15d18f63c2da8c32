"""The context columns of a clean frame -> each row's domain and time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftgraph.data.columns import refuse_infinite
from driftgraph.data.context import Context, Label
from driftgraph.data.kinds import DeclaredKind, time_column
from driftgraph.data.tidying.labels import check_labels, label_codes
from driftgraph.data.tidying.split_time import with_one_time
from driftgraph.data.times import Times, is_dated
from driftgraph.errors import DataError, listing
from driftgraph.numerics.arrays import Ints

FEWEST_ROWS_PER_LEVEL = 2
MOST_UNITS = 50_000  # of a panel
MOST_DOMAINS = 500  # without a time
SHORTEST_OFFSET = np.timedelta64(2, "D")  # no clock is put forward and back again so soon


def context_of(
    frame: pd.DataFrame, columns: Sequence[str], declared: Mapping[str, DeclaredKind], warnings: list[str]
) -> Context:
    """In the order of the frame's rows, none of which may lack a value."""
    frame = with_one_time(frame, columns, declared) if len(columns) > 1 else frame
    kept = [name for name in columns if name in frame.columns]
    time = time_column(frame, kept, declared)
    domain, labels = _domains(frame, [name for name in kept if name != time], declared, warnings)
    context = Context(tuple(columns), domain, labels, np.zeros(len(frame), dtype=int), np.zeros(1))
    if time is None:
        return context
    if is_dated(frame[time]):
        return _with_dates(context, frame[time], warnings)
    stamps, stamp = np.unique(frame[time].to_numpy(), return_inverse=True)
    if stamps.dtype.kind == "f":
        # Through text, a float32 0.1 becomes 0.1 and not 0.10000000149.
        stamps = stamps if stamps.dtype == float else stamps.astype(str).astype(float)
        refuse_infinite([time], stamps[None])
        stamps = stamps if np.any(stamps % 1) or np.abs(stamps).max() > 2**53 else stamps.astype(int)
    return replace(context, stamp=stamp, stamps=stamps)


def check_domain_count(context: Context) -> None:
    count, rows = len(context.domains), len(context.domain)
    found = f"The context {listing(context.columns)} has {count:,} domains in {rows:,} rows."
    if count > rows / FEWEST_ROWS_PER_LEVEL:
        raise DataError(
            f"{found} A domain needs several rows. If the column only names the rows, leave it out of the "
            "context. If it is a time, give it as dates or numbers."
        )
    if count > (MOST_UNITS if context.has_time else MOST_DOMAINS):
        raise DataError(f"{found} The limit is {MOST_DOMAINS:,} domains, or {MOST_UNITS:,} beside a time.")


def _domains(
    frame: pd.DataFrame, names: list[str], declared: Mapping[str, DeclaredKind], warnings: list[str]
) -> tuple[Ints, tuple[Label, ...]]:
    """Several columns are crossed."""
    if not names:
        return np.zeros(len(frame), dtype=int), ("",)
    codes, levels = zip(*(label_codes(frame[name]) for name in names), strict=True)
    for name, labels in zip(names, levels, strict=True):
        if name not in declared:
            check_labels(frame[name], labels, "domain", warnings)
    if len(names) == 1:
        return codes[0], tuple(levels[0].tolist())
    domain, crossed = pd.MultiIndex(levels, codes).factorize(sort=True)
    return domain, tuple(" / ".join(map(str, label)) for label in crossed.tolist())


def _with_dates(context: Context, column: pd.Series, warnings: list[str]) -> Context:
    times = Times.of(column)
    if times.offsets is not None and not _keep_one_clock(times, np.zeros_like(context.domain)):
        if context.has_domains and _keep_one_clock(times, context.domain):
            times, outcome = Times(times.local), "each domain follows its own local clock"
        else:
            times, outcome = Times(times.instants, np.zeros_like(times.offsets)), "they follow UTC"
        warnings.append(f"The times in {column.name!r} come from several zones, so {outcome}.")
    stamps, first, stamp = np.unique(times.instants, return_index=True, return_inverse=True)
    if times.offsets is None:
        return replace(context, stamp=stamp, stamps=stamps)
    zone = getattr(column.dtype, "tz", None)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's, or pytz's
    return replace(context, stamp=stamp, stamps=stamps, offsets=times.offsets[first], zone=name)


def _keep_one_clock(times: Times, group: Ints) -> bool:
    """Whether the offset of each group changes as that of one place does: seldom, and never at one instant."""
    assert times.offsets is not None
    order = np.lexsort([times.instants, group])
    instants, offsets, group = times.instants[order], times.offsets[order], group[order]
    changes = np.flatnonzero((offsets[1:] != offsets[:-1]) & (np.diff(group) == 0))
    is_soon = (np.diff(instants[changes]) < SHORTEST_OFFSET) & (np.diff(group[changes]) == 0)
    return not (is_soon.any() or (instants[changes] == instants[changes + 1]).any())
