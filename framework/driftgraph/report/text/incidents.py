"""An incident and its root causes, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from driftgraph.findings import Findings
from driftgraph.findings.shifts import Alarm, Incident, RootCause
from driftgraph.report.exports.tables import context_values
from driftgraph.report.text.blocks import MOST_LINES, table
from driftgraph.report.text.shifts import during, place_of, what_changed
from driftgraph.report.text.wording import (
    amount,
    counted,
    higher_or_lower,
    joined,
    p_text,
    percent,
)

LARGE_SHARE = 0.1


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
        first = changed[0]
        share = "" if first.share is None else f", with {share_text(findings, first)}"
        lead = f"The likeliest root cause {where} is {first.variable}{share}."
        yield " ".join([lead, *cause_details(findings, first), *_other_causes(findings, changed)])
        if not (top := findings.root_causes[0]).changed:
            yield f"{top.variable} went farther, but not clearly beyond what its usual rows show at times."
    if incident and incident.outcome and incident.shift is not None:
        usual = f"its usual {amount(incident.usual)}"
        if incident.low is not None and incident.high is not None and incident.low <= 0 <= incident.high:
            yield f"In the incident, {incident.outcome} is not clearly different from {usual}."
        else:
            yield f"In the incident, {incident.outcome} is {higher_or_lower(incident.shift)} than {usual}."


def _other_causes(findings: Findings, changed: list[RootCause]) -> Iterator[str]:
    large = [cause for cause in changed[1:] if abs(cause.share or 0) >= LARGE_SHARE]
    if large:
        yield f"Other shares: {joined((f'{cause.variable} {percent(cause.share)}' for cause in large), len(large))}."
    if others := [cause.variable for cause in changed[1:] if cause not in large]:
        yield f"Also changed: {joined(others, 3)}."
    dated = [cause for cause in changed if cause.onset is not None]
    if len({cause.onset for cause in dated}) > 1:
        places = context_values(findings, [cause.onset for cause in dated if cause.onset is not None])
        earliest = [cause for cause, place in zip(dated, places, strict=True) if place == places.min()]
        when = during(findings, earliest[0].onset, earliest[0].onset)
        yield f"The first to change clearly, {when}: {joined((cause.variable for cause in earliest), 3)}."


def fault_text(fault: RootCause | Alarm) -> str:
    if fault.aspect == "silence":
        return f"{fault.variable} has no values"
    if fault.aspect == "category":
        return f"{fault.variable} holds the unknown category {fault.category}"
    if fault.aspect == "spread" and fault.size == 0:
        return f"{fault.variable} is stuck at one value"
    fields = fault.model_dump(include={"variable", "aspect", "size", "category"})
    return what_changed(RootCause(changed=True, score=0, **fields))


def check_lines(findings: Findings, alarms: Sequence[Alarm], rows: int, warnings: Sequence[str]) -> list[str]:
    """The verdict, then the alarms that go on, then the longest."""
    ongoing = sum(alarm.ongoing for alarm in alarms)
    state = f"{ongoing:,} still going on" if ongoing else "none still going on"
    lines = [f"{counted(len(alarms), 'alarm')} in {counted(rows, 'row')}, {state}."]
    if not alarms:
        lines = [f"No alarm in {counted(rows, 'row')}."]
    lines += [alarm_sentence(findings, alarm) for alarm in sorted(alarms, key=_urgency)[:MOST_LINES]]
    if len(alarms) > MOST_LINES:
        lines.append(f"And {len(alarms) - MOST_LINES:,} shorter ones.")
    return [*lines, *(f"Warning: {warning}" for warning in warnings)]


def _urgency(alarm: Alarm) -> tuple[bool, int]:
    return not alarm.ongoing, -alarm.rows


def alarm_sentence(findings: Findings, alarm: Alarm) -> str:
    span = Incident(domain=alarm.domain, start=alarm.start, end=alarm.end, rows=alarm.rows, usual_rows=0)
    place = "" if alarm.domain is None and alarm.start is None else f" {place_of(findings, span)}"
    state = counted(alarm.rows, "row") + ", and still going on" * alarm.ongoing
    also = f" Also off: {joined(alarm.variables[1:], 3)}." if alarm.variables[1:] else ""
    return f"{fault_text(alarm)}{place} ({state}).{also}"


def cause_details(findings: Findings, cause: RootCause) -> Iterator[str]:
    if cause.aspect:
        given = f", given {joined(cause.given, 3)}" if cause.given and cause.aspect != "gain" else ""
        once = "" if cause.at is None else f" {during(findings, cause.at, cause.at)} alone"
        yield f"{fault_text(cause)}{once}{given}."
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
