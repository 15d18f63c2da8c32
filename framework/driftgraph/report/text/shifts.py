"""Changes, root causes, effects, hidden factors and seasons, as sentences in the data's units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from driftgraph.data import Label
from driftgraph.findings import Edge, Findings, HiddenFactor
from driftgraph.findings.shifts import Change, RootCause, TotalEffect
from driftgraph.report.text.wording import amount, context_name, counted, interval, joined, percent, source_name
from driftgraph.report.timeline import Period

DAY = 86_400
CYCLES = {"hourly": 3600, "daily": DAY, "weekly": 7 * DAY, "monthly": 30.44 * DAY, "quarterly": 91.31 * DAY}
CYCLES["yearly"] = 365.25 * DAY
CYCLE_TOLERANCE = 0.05  # months and years differ in length
WAYS = {"time": "over time", "domain": "between units"}


def strongest_changes(findings: Findings) -> list[Change]:
    return sorted(findings.changes, key=lambda change: -change.strength)


def leading_changes(findings: Findings, most: int) -> list[Change]:
    """The strongest, where each variable has its turn before any has a second."""
    ranked, first = strongest_changes(findings), dict[str, Change]()
    for change in ranked:
        first.setdefault(change.variable, change)
    return [*first.values(), *(change for change in ranked[: 2 * most] if first[change.variable] is not change)][:most]


def change_sentence(findings: Findings, change: Change, with_interval: bool = False) -> str:
    """As in: pressure is 3.2 higher at Lyon, given flow."""
    held = [name for name in change.given if name != change.parent]
    given = f", given {joined(held, 3)}" if held else ""
    bounds = ""
    if with_interval and change.aspect != "shape":
        # The sentence has the sign as a word.
        ends = (change.low, change.high) if change.size >= 0 else (-change.high, -change.low)
        bounds = f" (95% interval {interval(*ends)})"
    return f"{what_changed(change)} {place_of(findings, change)}{given}{bounds}."


def what_changed(change: Change) -> str:
    name, size = change.variable, f"{amount(abs(change.size))} {'higher' if change.size >= 0 else 'lower'}"
    return {
        "level": f"{name} is {size}",
        "spread": f"{name} varies {amount(change.size)} times as much",
        "gain": f"The slope of {name} on {change.parent} is {size}",
        "shape": f"The distribution of {name} has another shape",
    }[change.aspect]


def place_of(findings: Findings, change: Change) -> str:
    where = [] if change.domain is None else [_in_domain(findings, change.domain)]
    when = [] if change.start is None and change.end is None else [during(findings, change.start, change.end)]
    return " ".join([*where, *when]) or f"in part of {context_name(findings)}"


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


def period_sentence(findings: Findings, period: Period) -> str:
    moved, total = len(period.variables), len(findings.driving_forces)
    who = joined(period.variables) if moved <= 3 else f"{moved:,} of the {total:,} that change"
    when = during(findings, period.start, period.end)
    return f"Mechanisms moved most {when}, when {who} jumped or drifted fastest."


def ways_of_changing(findings: Findings, name: str) -> str:
    return joined(WAYS[way] for way in findings.changes_with.get(name, ()))


def incident_place(findings: Findings) -> str:
    incident = findings.spec.get("incident")
    if isinstance(incident, list | tuple):
        return during(findings, incident[0], incident[1] if len(incident) > 1 else None)
    if incident is None:
        return "in the incident"
    in_time = findings.context and findings.context.kind != "domain"
    if in_time and (not isinstance(incident, str) or incident.lstrip("-")[:1].isdigit()):
        return during(findings, incident, None)
    return _in_domain(findings, incident)


def root_cause_sentence(findings: Findings) -> str:
    where, changed = incident_place(findings), [cause for cause in findings.root_causes if cause.changed]
    if not changed:
        return f"No mechanism was found to differ {where}, so nothing is blamed."
    first, others = changed[0], [cause.variable for cause in changed[1:]]
    also = f" Also changed: {joined(others, 3)}." if others else ""
    share = "" if first.share is None else f", with {share_text(findings, first)}"
    return f"The likeliest root cause {where} is {first.variable}{share}.{also}"


def share_text(findings: Findings, cause: RootCause) -> str:
    bounds = "" if cause.low is None else f" (95% interval {share_interval(cause)})"
    return f"{percent(cause.share)} of the shift in {findings.spec.get('outcome') or 'the outcome'}{bounds}"


def share_interval(cause: RootCause) -> str:
    return "" if cause.low is None else f"{percent(cause.low)} to {percent(cause.high)}"


def total_effect_sentence(effect: TotalEffect) -> str:
    if effect.status != "estimated" or effect.value is None:
        return f"The data can't tell the effect of {effect.cause} on {effect.outcome}. {effect.reason or ''}".strip()
    held = f", adjusted for {joined(effect.adjusted_for, 6)}" if effect.adjusted_for else ""
    moved = _moves(effect.outcome, effect.value, effect.low, effect.high)
    return f"Over all paths, one unit more of {effect.cause} {moved}{held}."


def effect_sentence(edge: Edge) -> str | None:
    """Only an arrow has an effect. Another edge has a slope, which a hidden cause or the reverse arrow could give."""
    if edge.effect is None:
        return None
    source, moved = source_name(edge), _moves(edge.target, edge.effect, edge.effect_low, edge.effect_high)
    curved = " That is a mean: the curve rises in places and falls in others." if edge.sign == 0 else ""
    if edge.directed:
        return f"With the other causes held, one unit more of {source} {moved}.{curved}"
    bounds = f" (95% interval {interval(edge.effect_low, edge.effect_high)})" if edge.effect_low is not None else ""
    meaning = "That is no effect" if edge.marks == "<->" else f"That is an effect only if {source} is the cause"
    return f"The slope of {edge.target} on {source} is {amount(edge.effect)}{bounds}. {meaning}.{curved}"


def factor_name(findings: Findings, index: int) -> str:
    return f"hidden factor {index + 1}" if len(findings.hidden_factors) > 1 else "hidden factor"


def factor_sentence(factor: HiddenFactor) -> str:
    most = sorted(factor.loadings, key=lambda name: -abs(factor.loadings[name]))[:3]
    return (
        f"Something unmeasured moves many variables together, {joined(most)} most of all. "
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


def _moves(target: str, size: float, low: float | None, high: float | None) -> str:
    bounds = "" if low is None or high is None else f" (95% interval {interval(low, high)})"
    return f"changes {target} by {amount(size, signed=True)}{bounds}"
