"""A spec's `incident` and `baseline` -> the incident's rows, and the usual rows to compare them with."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from driftgraph.data import Context, Label, Table
from driftgraph.data.table import GOLDEN_RATIO
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.numerics.arrays import Bools
from driftgraph.stages.root_causes.episodes import episodes

FEWEST_USUAL_ROWS = 20
MOST_ROWS = 30_000  # that are learnt from, and as many that are judged as an incident
WINDOWS = 20  # into which the history is cut, to sample it

Span = Label | tuple[Label, Label]


class Split(NamedTuple):
    inside: Bools
    usual: Bools
    domain: int | None = None  # where the incident is one
    unusual: Bools | None = None  # the old episodes that were left out


def split_rows(table: Table, incident: Span | None, baseline: Span | None = None) -> Split:
    """Raises a SpecError that says what is wrong with a time or a label."""
    inside, domain = np.zeros(table.rows, dtype=bool), None
    if incident is not None:
        inside, domain = _named(table, incident, "incident")
    usual, context = ~inside, table.context
    if baseline is not None:
        usual &= _named(table, baseline, "baseline")[0]
    elif context and incident is not None and domain is None:
        # What follows an incident may not be back to normal, so it serves only where little came before.
        before = context.stamp < context.stamp[inside].min()
        usual = before if before.sum() >= min(5 * FEWEST_USUAL_ROWS, usual.sum() / 2) else usual
    if context and not usual.all() and (count := int(usual.sum())) < FEWEST_USUAL_ROWS:
        field = "incident" if baseline is None else "baseline"
        span = " The table starts at {}.".format(*context.times(np.array([0]))) if context.has_time else ""
        raise SpecError(f"{field}: it leaves {count} rows to compare with, and {FEWEST_USUAL_ROWS} are needed.{span}")
    return Split(inside, usual, domain)


def learning_split(table: Table, incident: Span | None, baseline: Span | None) -> Split:
    """With no more rows than are needed, and without old episodes unless the user has named the usual rows."""
    inside, usual, domain, unusual = split_rows(table, incident, baseline)
    usual = _sampled(table, usual)
    if baseline is None and table.context and table.context.has_time:
        unusual = episodes(table, usual, inside)
        usual = usual & ~unusual
    return Split(_sampled(table, inside), usual, domain, unusual)


def _sampled(table: Table, rows: Bools) -> Bools:
    """About MOST_ROWS, in evenly spread stretches of time that include the first and the last."""
    if (share := MOST_ROWS / max(rows.sum(), 1)) >= 1:
        return rows
    if not table.context or not table.context.has_time:
        return rows & (np.arange(table.rows) * GOLDEN_RATIO % 1 < share)
    stamp = table.context.stamp - table.context.stamp[rows].min()
    length = max(share * stamp[rows].max() / WINDOWS, WINDOWS)
    period = max((stamp[rows].max() + 1 - length) / WINDOWS, 1)
    return rows & (stamp % period < length)


def _named(table: Table, span: Span, field: str) -> tuple[Bools, int | None]:
    """The rows from a time on, between two, or in a domain; and that domain."""
    if (context := table.context) is None:
        raise SpecError(f"{field}: name the column of times, or of domains, as `context`.")
    if (domain := _domain(context, span, field)) is not None:
        return context.domain == domain, domain
    start, end = span if isinstance(span, tuple) else (span, None)
    first = _stamp(context, start, False, field)
    last = len(context.stamps) if end is None else _stamp(context, end, True, field)
    if first >= last:
        whole = "{} to {}".format(*context.times(np.array([0, -1])))
        asked = f"from {start} on" if end is None else f"from {start} to {end}"
        raise SpecError(f"{field}: there is no row {asked}. The table runs from {whole}.")
    return (context.stamp >= first) & (context.stamp < last), None


def _domain(context: Context, span: Any, field: str) -> int | None:
    """In a panel, a number that is both a time and a label is the time, and the same as text is the label."""
    labels = [str(label) for label in context.domains] if context.has_domains else []
    if isinstance(span, tuple):
        if not context.has_time:
            raise SpecError(
                f"{field}: [start, end] needs times, but {listing(context.columns)} holds domains. Name one."
            )
        return None
    is_number = isinstance(span, int | float) and not isinstance(span, bool)
    if (
        context.has_time
        and is_number
        and context.stamps.dtype.kind != "M"
        and context.stamps[0] <= span <= context.stamps[-1]
    ):
        return None
    if str(span) in labels:
        return labels.index(str(span))
    if labels and span in context.domains:
        return context.domains.index(span)
    if not context.has_time or (labels and not re.match(r"[-+.]?\d", str(span))):
        raise SpecError(f"{field}: there is no domain {span!r}. {suggestion(str(span), labels)}")
    return None


def _stamp(context: Context, time: Label, after: bool, field: str) -> int:
    try:
        return context.stamp_at(time, after)
    except ValueError:
        example = context.times(np.array([len(context.stamps) // 2]))[0]
        zoneless = " Its times have no zone." if context.offsets is None and context.step_seconds else ""
        raise SpecError(
            f"{field}: {time!r} is not a time of this table. Write it as in {example!r}.{zoneless}"
        ) from None
