"""An incident and its root causes, in words."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.findings import Findings
from driftgraph.findings.shifts import RootCause
from driftgraph.report.text.blocks import MOST_LINES, table
from driftgraph.report.text.shifts import during, place_of, what_changed
from driftgraph.report.text.wording import (
    amount,
    higher_or_lower,
    joined,
    p_text,
    percent,
)


def incident_place(findings: Findings) -> str:
    return place_of(findings, findings.incident) if findings.incident else "in the incident"


def outcome_name(findings: Findings) -> str:
    return (findings.incident and findings.incident.outcome) or "the outcome"


def incident_sentences(findings: Findings) -> Iterator[str]:
    incident, where = findings.incident, incident_place(findings)
    changed = [cause for cause in findings.root_causes if cause.changed]
    if not changed:
        first = findings.root_causes[0]
        lead = f" The best guess is {first.variable}, with {share_text(findings, first)}." if first.share else ""
        yield f"No mechanism was found to differ {where}, so nothing is blamed.{lead}"
    else:
        first, others = changed[0], [cause.variable for cause in changed[1:]]
        share = "" if first.share is None else f", with {share_text(findings, first)}"
        also = [f"Also changed: {joined(others, 3)}."] if others else []
        yield " ".join(
            [f"The likeliest root cause {where} is {first.variable}{share}.", *cause_details(findings, first), *also]
        )
    if incident and incident.outcome and incident.shift is not None:
        usual = f"its usual {amount(incident.usual)}"
        if incident.low is not None and incident.high is not None and incident.low <= 0 <= incident.high:
            yield f"In the incident, {incident.outcome} is not clearly different from {usual}."
        else:
            yield f"In the incident, {incident.outcome} is {higher_or_lower(incident.shift)} than {usual}."


def cause_details(findings: Findings, cause: RootCause) -> Iterator[str]:
    if cause.aspect:
        given = f", given {joined(cause.given, 3)}" if cause.given and cause.aspect != "gain" else ""
        once = "" if cause.at is None else f" {during(findings, cause.at, cause.at)} alone"
        yield f"{what_changed(cause)}{once}{given}."
    if cause.unless:
        yield f"It may only be passing a change on, if it is caused by {' or '.join(cause.unless[:3])}."


def share_text(findings: Findings, cause: RootCause) -> str:
    bounds = "" if cause.low is None else f" (95% interval {share_interval(cause)})"
    return f"{percent(cause.share)} of the shift in {outcome_name(findings)}{bounds}"


def share_interval(cause: RootCause) -> str:
    return "" if cause.low is None else f"{percent(cause.low)} to {percent(cause.high)}"


def root_cause_table(findings: Findings) -> list[str]:
    changed = [cause for cause in findings.root_causes if cause.changed or cause.share]
    rows = [
        [
            cause.variable + " (no clear change)" * (not cause.changed),
            *(percent(cause.share), share_interval(cause), amount(cause.score), p_text(cause.p_value)),
        ]
        for cause in changed[:MOST_LINES]
    ]
    return table(["Root causes", "share", "95% interval", "score", "p"], rows, len(changed))


def root_cause_section(findings: Findings, name: str) -> Iterator[tuple[str, list[str]]]:
    """A heading and its sentences, if this variable is blamed."""
    for rank, cause in enumerate(findings.root_causes, 1):
        if cause.variable == name and cause.changed:
            share = "" if cause.share is None else f", with {share_text(findings, cause)}"
            sentence = f"It ranks {rank} of {len(findings.root_causes):,} as a root cause{share}."
            yield f"Its mechanism differs {incident_place(findings)}", [sentence, *cause_details(findings, cause)]
