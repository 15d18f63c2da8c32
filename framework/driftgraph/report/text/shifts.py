"""Changes, hidden factors and seasons, as sentences in the data's units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from driftgraph.data import Label
from driftgraph.findings import Findings, HiddenFactor
from driftgraph.findings.shifts import Change, Incident, Period, RootCause
from driftgraph.report.text.wording import (
    amount,
    context_name,
    counted,
    higher_or_lower,
    in_brackets,
    joined,
    percent,
)

DAY = 86_400
CYCLES = {"hourly": 3600, "daily": DAY, "weekly": 7 * DAY, "monthly": 30.44 * DAY, "quarterly": 91.31 * DAY}
CYCLES["yearly"] = 365.25 * DAY
CYCLE_TOLERANCE = 0.05  # months and years differ in length
LEAST_BUILD_UP = 0.2  # of a change's size, for what it settles at to be worth a sentence
WAYS = {"time": "over time", "domain": "between units"}


def strongest_changes(findings: Findings, variable: str | None = None) -> list[Change]:
    changes = (change for change in findings.changes if variable is None or change.variable == variable)
    return sorted(changes, key=lambda change: -change.strength)


def leading_changes(findings: Findings, most: int) -> list[Change]:
    """The strongest, where each variable has its turn before any has a second, and that is of another place."""
    by_variable: dict[str, Change] = {}
    by_place: dict[object, Change] = {}
    for change in strongest_changes(findings):
        by_variable.setdefault(change.variable, change)
        by_place.setdefault((change.variable, change.domain, change.start), change)
    seconds = (change for change in by_place.values() if by_variable[change.variable] is not change)
    return [*by_variable.values(), *seconds][:most]


def change_sentence(findings: Findings, change: Change, in_full: bool = False) -> str:
    """As in: pressure is 3.2 higher at Lyon, given flow. In full, it has the interval too."""
    held = [name for name in change.given if name != change.parent]
    given = f", given {joined(held, 3)}" if held else ""
    bounds = settled = ""
    if in_full and change.aspect != "shape":
        ends = (change.low, change.high) if change.size >= 0 else (-change.high, -change.low)  # the sign is a word
        bounds = in_brackets(*ends)
    if change.settled is not None and abs(change.settled - change.size) > LEAST_BUILD_UP * abs(change.size):
        settled = f" Through its own past, that comes to {higher_or_lower(change.settled)}."
    return f"{what_changed(change)} {place_of(findings, change)}{given}{bounds}.{settled}"


def what_changed(change: Change | RootCause) -> str:
    name, size, parent = change.variable, change.size, change.parent if isinstance(change, Change) else None
    of = name if change.category is None else f"the share of {change.category} in {name}"
    if change.aspect == "level" and size is not None:
        return f"{of if change.category is None else 'T' + of[1:]} is {higher_or_lower(size)}"
    if change.aspect == "spread" and size == 0:
        return f"{name} has no noise"
    if change.aspect == "spread" and size is not None:
        return f"{name} varies {amount(size)} times as much"
    if change.aspect == "trend" and size is not None:
        return f"The trend of {of}, per time step, turns {amount(abs(size))} {'upward' if size > 0 else 'downward'}"
    if change.aspect == "gain" and parent and size is not None:
        return f"The slope of {of} on {parent} is {higher_or_lower(size)}"
    return (
        f"{name} responds differently to its causes"
        if change.aspect == "gain"
        else f"{name} is distributed differently"
    )


def place_of(findings: Findings, where: Change | Incident) -> str:
    parts = [] if where.domain is None else [_in_domain(findings, where.domain)]
    if where.start is not None or where.end is not None:
        when = during(findings, where.start, where.end)
        parts.append(when.replace(" ", " about ", 1) if isinstance(where, Change) and where.gradual else when)
    return " ".join(parts) or f"in part of {context_name(findings)}"


def during(findings: Findings, start: Label | None, end: Label | None) -> str:
    """A date speaks for itself, and a number gets the name of its column."""
    columns = findings.context.columns if findings.context else []
    clock = (
        "" if isinstance(end if start is None else start, str) else f"{columns[0] if len(columns) == 1 else 'time'} "
    )
    first, last = (time_text(time) for time in (start, end))
    if start is None or end is None:
        return f"until {clock}{last}" if start is None else f"from {clock}{first} on"
    return (
        f"{'at' if clock or ':' in first else 'on'} {clock}{first}"
        if start == end
        else f"from {clock}{first} to {last}"
    )


def time_text(time: Label | None) -> str:
    if isinstance(time, str):
        return time.replace("T", " ").removesuffix(":00") if time.count(":") == 2 else time
    return f"{time:.12g}" if isinstance(time, float) else str(time)


def busiest_period(findings: Findings) -> Period | None:
    """With only the mechanisms that a chart shows moving in it: a listed change begins or ends there, or a jump."""
    if (period := findings.busiest_period) is None:
        return None
    forces = findings.driving_forces
    contexts = [force.context for force in forces.values()]
    contexts += [course.context for course in chain(*findings.courses.values()) if course.context]
    borders = {time for context in contexts for time in (context[0], context[-1])}
    moves = [
        (each.variable, time) for each in findings.changes if each.domain is None for time in (each.start, each.end)
    ]
    moves += [(name, time) for name, force in forces.items() for time in force.change_points]
    start: Any
    end: Any
    start, end = period.start, period.end  # the times of one context are of one type
    moved = {name for name, time in moves if time is not None and time not in borders and start <= time <= end}
    return period.model_copy(update={"variables": sorted(moved)}) if len(moved) > 1 else None


def period_sentence(findings: Findings, period: Period) -> str:
    moved, changing = len(period.variables), len(findings.changing)
    who = f"{'all' if moved == changing else f'{moved:,} of the'} {changing:,} changing mechanisms"
    who = f"the mechanisms of {joined(period.variables)}" if moved <= 3 else who
    return f"The busiest time was {during(findings, period.start, period.end)}, when {who} moved."


def jumps_text(findings: Findings, name: str, most: int) -> str:
    """Empty where there is nothing to add: without time, or where the mechanism's changes have their own dates."""
    force = findings.driving_forces.get(name)
    if force and force.change_points:
        turns = any(change.variable == name and change.aspect == "trend" for change in findings.changes)
        return f"{'turns or jumps' if turns else 'jumps'} at {joined(map(time_text, force.change_points), most)}"
    in_time = findings.context and findings.context.kind != "domain" and not findings.changes_with
    return "shows no jump" if force and in_time and not findings.changes else ""


def ways_of_changing(findings: Findings, name: str) -> str:
    return joined(WAYS[way] for way in findings.changes_with.get(name, ()))


def factor_name(findings: Findings, index: int) -> str:
    return f"hidden factor {index + 1}" if len(findings.hidden_factors) > 1 else "hidden factor"


def factor_sentence(factor: HiddenFactor) -> str:
    most = sorted(factor.loadings, key=lambda name: -abs(factor.loadings[name]))[:3]
    return (
        f"Something unmeasured seems to move many variables together, above all {joined(most)}. "
        f"It holds {percent(factor.explained)} of their variance."
    )


def seasons_text(findings: Findings, periods: Sequence[float]) -> str:
    """As in: daily and weekly. A period without such a name is given in time steps."""
    step = findings.context.step_seconds if findings.context else None
    return joined(dict.fromkeys(_cycle(period, step) for period in sorted(periods)))


def season_lines(findings: Findings) -> Iterator[str]:
    """One for all the variables that repeat alike."""
    alike: dict[str, list[str]] = {}
    for name, periods in findings.seasons.items():
        if periods:
            alike.setdefault(seasons_text(findings, periods), []).append(name)
    for text, names in alike.items():
        yield f"{joined(names, 6)} {'repeats' if len(names) == 1 else 'repeat'} {text}."


def units_sentence(findings: Findings) -> str | None:
    """In a panel, the units whose mechanisms differ most from the others'."""
    units = list(dict.fromkeys(change.domain for change in strongest_changes(findings) if change.domain is not None))
    if not units or findings.context is None or findings.context.kind != "panel":
        return None
    if len(units) > 5:
        return f"{counted(len(units), 'unit')} stand out, most of all {joined(units[:5])}."
    return f"{'The unit that stands' if len(units) == 1 else 'The units that stand'} out: {joined(units)}."


def _cycle(period: float, step_seconds: float | None) -> str:
    named = (name for name, span in CYCLES.items() if abs(period * (step_seconds or 0) / span - 1) <= CYCLE_TOLERANCE)
    return next(named, f"every {period:.4g} time steps")


def _in_domain(findings: Findings, domain: Label) -> str:
    if isinstance(domain, str):
        return f"at {domain}"
    panel = findings.context and findings.context.kind == "panel"
    return f"in unit {domain}" if panel else f"where {context_name(findings)} is {domain}"
