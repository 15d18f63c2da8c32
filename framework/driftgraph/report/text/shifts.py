"""Changes, root causes, effects, hidden factors and seasons, as sentences in the data's units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from driftgraph.data import Label
from driftgraph.findings import Edge, Findings, HiddenFactor
from driftgraph.findings.shifts import Change, EffectCurve, Incident, Period, RootCause, TotalEffect
from driftgraph.report.text.wording import amount, context_name, counted, interval, joined, percent, source_name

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
        bounds = _bounds(*ends)
    if change.settled is not None and abs(change.settled - change.size) > LEAST_BUILD_UP * abs(change.size):
        settled = f" Through its own past, that comes to {_more(change.settled)}."
    return f"{what_changed(change)} {place_of(findings, change)}{given}{bounds}.{settled}"


def what_changed(change: Change | RootCause) -> str:
    name, size, parent = change.variable, change.size, change.parent if isinstance(change, Change) else None
    of = name if change.category is None else f"the share of {change.category} in {name}"
    if change.aspect == "level" and size is not None:
        return f"{of if change.category is None else 'T' + of[1:]} is {_more(size)}"
    if change.aspect == "spread" and size is not None:
        return f"{name} varies {amount(size)} times as much"
    if change.aspect == "gain" and parent and size is not None:
        return f"The slope of {of} on {parent} is {_more(size)}"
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


def period_sentence(findings: Findings, period: Period) -> str:
    moved, changing = len(period.variables), len(findings.changing)
    who = f"{'all' if moved == changing else f'{moved:,} of the'} {changing:,} changing mechanisms"
    who = f"the mechanisms of {joined(period.variables)}" if moved <= 3 else who
    return f"The busiest time was {during(findings, period.start, period.end)}, when {who} moved."


def jumps_text(findings: Findings, name: str, most: int) -> str:
    """Empty where there is nothing to add: without time, or where the mechanism's changes have their own dates."""
    force = findings.driving_forces.get(name)
    if force and force.change_points:
        return f"jumps at {joined(map(time_text, force.change_points), most)}"
    in_time = findings.context and findings.context.kind != "domain" and not findings.changes_with
    return "shows no jump" if force and in_time and not findings.changes else ""


def ways_of_changing(findings: Findings, name: str) -> str:
    return joined(WAYS[way] for way in findings.changes_with.get(name, ()))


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
            yield f"In the incident, {incident.outcome} is {_more(incident.shift)} than {usual}."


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


def total_effect_sentence(effect: TotalEffect) -> str:
    if effect.status != "estimated" or effect.value is None:
        return f"The data can't tell the effect of {effect.cause} on {effect.outcome}. {effect.reason or ''}".strip()
    cause = f"one unit more of {effect.cause}"
    if len(effect.cause_levels) == 2:
        cause = f"moving {effect.cause} from {effect.cause_levels[0]} to {effect.cause_levels[1]}"
    outcome = effect.outcome if effect.category is None else f"the share of {effect.category} in {effect.outcome}"
    moved = _moves(outcome, effect.value, *((None, None) if effect.low == effect.high else (effect.low, effect.high)))
    after = f" after {counted(effect.lag, 'time step')}" if effect.lag else ""
    held = f", adjusted for {joined(effect.adjusted_for, 4)}" if effect.adjusted_for else ""
    steps = joined(f"{amount(later.value, signed=True)} after {later.lag}" for later in effect.later[:4])
    further = [f"Later: {steps} steps." if steps else "", effect.reason]
    return " ".join([f"Over all paths, {cause} {moved}{after}{held}.", *filter(None, further)])


def effect_sentence(edge: Edge) -> str | None:
    """Only an arrow has an effect. Another edge has a slope, which a hidden cause or the reverse arrow could give."""
    if edge.effect is None:
        return None
    source, moved = source_name(edge), _moves(edge.target, edge.effect, edge.effect_low, edge.effect_high)
    curved = " That is a mean: the curve rises in places and falls in others." if edge.sign == 0 else ""
    if edge.directed:
        return f"With the other causes held, one unit more of {source} {moved}.{curved}"
    bounds = _bounds(edge.effect_low, edge.effect_high)
    caveat = f"That is an effect only if {source} is the cause"
    return f"The slope of {edge.target} on {source} is {amount(edge.effect)}{bounds}. {caveat}.{curved}"


def curve_target(curve: EffectCurve) -> str:
    return curve.target if curve.category is None else f"share of {curve.category} in {curve.target}"


def factor_name(findings: Findings, index: int) -> str:
    return f"hidden factor {index + 1}" if len(findings.hidden_factors) > 1 else "hidden factor"


def factor_sentence(factor: HiddenFactor) -> str:
    most = sorted(factor.loadings, key=lambda name: -abs(factor.loadings[name]))[:3]
    return (
        f"Something unmeasured moves many variables together, above all {joined(most)}. "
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


def _more(size: float) -> str:
    return f"{amount(abs(size))} {'higher' if size >= 0 else 'lower'}"


def _bounds(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f" (95% interval {interval(low, high)})"


def _moves(target: str, size: float, low: float | None, high: float | None) -> str:
    return f"changes {target} by {amount(size, signed=True)}{_bounds(low, high)}"
