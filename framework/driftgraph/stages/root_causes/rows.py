"""A spec's `incident` -> its rows, and the usual rows to compare them with."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from driftgraph.data import Context, Label, Table
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.numerics.arrays import Bools

FEWEST_USUAL_ROWS = 20


class Split(NamedTuple):
    inside: Bools
    usual: Bools
    domain: int | None = None  # where the incident is one


def split_rows(table: Table, incident: Label | tuple[Label, Label]) -> Split:
    """Raises a SpecError that says what is wrong with the time or the label."""
    if (context := table.context) is None:
        raise SpecError("incident: name the column of times, or of domains, as `context`.")
    if (domain := _domain(context, incident)) is not None:
        split = Split(context.domain == domain, context.domain != domain, domain)
    else:
        start, end = incident if isinstance(incident, tuple) else (incident, None)
        first = _stamp(context, start, after=False)
        last = len(context.stamps) if end is None else _stamp(context, end, after=True)
        if first >= last:
            span = "{} to {}".format(*context.times(np.array([0, -1])))
            asked = f"from {start} on" if end is None else f"from {start} to {end}"
            raise SpecError(f"incident: there is no row {asked}. The table runs from {span}.")
        inside, before = (context.stamp >= first) & (context.stamp < last), context.stamp < first
        # What follows an incident may not be back to normal, so it serves only where little came before.
        split = Split(inside, before if before.sum() >= min(5 * FEWEST_USUAL_ROWS, (~inside).sum() / 2) else ~inside)
    if (usual := int(split.usual.sum())) < FEWEST_USUAL_ROWS:
        span = " The table starts at {}.".format(*context.times(np.array([0]))) if domain is None else ""
        raise SpecError(f"incident: it leaves {usual} rows to compare with, and {FEWEST_USUAL_ROWS} are needed.{span}")
    return split


def _domain(context: Context, incident: Any) -> int | None:
    """In a panel, a number that is both a time and a label is the time, and the same as text is the label."""
    labels = [str(label) for label in context.domains] if context.has_domains else []
    if isinstance(incident, tuple):
        if not context.has_time:
            raise SpecError(
                f"incident: [start, end] needs times, but {listing(context.columns)} holds domains. Name one."
            )
        return None
    is_number = isinstance(incident, int | float) and not isinstance(incident, bool)
    if (
        context.has_time
        and is_number
        and context.stamps.dtype.kind != "M"
        and context.stamps[0] <= incident <= context.stamps[-1]
    ):
        return None
    if str(incident) in labels:
        return labels.index(str(incident))
    if labels and incident in context.domains:
        return context.domains.index(incident)
    if not context.has_time or (labels and not re.match(r"[-+.]?\d", str(incident))):
        raise SpecError(f"incident: there is no domain {incident!r}. {suggestion(str(incident), labels)}")
    return None


def _stamp(context: Context, time: Label, after: bool) -> int:
    try:
        return context.stamp_at(time, after)
    except ValueError:
        example = context.times(np.array([len(context.stamps) // 2]))[0]
        zoneless = " Its times have no zone." if context.offsets is None and context.step_seconds else ""
        raise SpecError(
            f"incident: {time!r} is not a time of this table. Write it as in {example!r}.{zoneless}"
        ) from None
