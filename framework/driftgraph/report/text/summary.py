"""The findings in plain words, for a terminal and for the top of the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from driftgraph.findings import Edge, Findings
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.text import advice, effects, incidents, shifts, target
from driftgraph.report.text.blocks import MOST_LINES, block, table
from driftgraph.report.text.wording import (
    ASCII,
    KINDS,
    Signs,
    amount,
    calibrated,
    chance,
    context_name,
    counted,
    edge_name,
    fixed,
    harmless,
    interval,
    joined,
    most_changing_first,
    origin,
    p_text,
    percent,
    plugin_name,
    strongest_first,
)

LEADING_CHANGES = 3
NO_CHANGE = "No mechanism was found to"


def summary(findings: Findings) -> str:
    changes = shifts.strongest_changes(findings)
    blocks = [
        list(headlines(findings)),
        target.driver_table(findings),
        target.held_out_table(findings),
        _next_steps(findings),
        list(method(findings)),
        incidents.root_cause_table(findings),
        block(
            "Changes",
            [shifts.change_sentence(findings, change, in_full=True) for change in changes[:MOST_LINES]],
            len(changes) + sum(findings.changes_left_out.values()),
        ),
        [] if findings.target else _edge_table(findings),
        block(
            "Changing mechanisms",
            [_change(findings, name) for name in most_changing_first(findings, findings.changing)],
        ),
        block("Seasons", list(shifts.season_lines(findings))),
        block("Conflicts", [f"{' -- '.join(item.nodes)}: {item.reason}" for item in findings.conflicts]),
        block("Extras", [f"{plugin}: {joined(keys)}" for plugin, keys in findings.extras.items()]),
        ["Warnings", *(f"  {warning}" for warning in findings.warnings)] if findings.warnings else [],
    ]
    return "\n\n".join("\n".join(map(harmless, block)) for block in blocks if block)


def _next_steps(findings: Findings) -> list[str]:
    if not (step := advice.next_step(findings)):
        return []
    how = "Answer with `driftgraph ask FOLDER`, on the report's page, or with `result.with_knowledge`."
    return block("Next step", [" ".join(step), how, *advice.experiment_advice(findings)])


def headlines(findings: Findings, signs: Signs = ASCII) -> Iterator[str]:
    """What was found: first what the user asked, then what changed, then the graph."""
    yield from target.target_sentences(findings)
    if findings.root_causes:
        yield from incidents.incident_sentences(findings)
    yield from effects.total_effect_sentences(findings.total_effects)
    blamed = {cause.variable for cause in findings.root_causes if cause.changed}  # these have been told of
    for change in shifts.leading_changes(findings, LEADING_CHANGES):
        if change.variable not in blamed:
            yield shifts.change_sentence(findings, change)
    if period := shifts.busiest_period(findings):
        yield shifts.period_sentence(findings, period)
    if findings.context:
        # A short incident may show where a test over all the rows does not.
        yield from (line for line in _changes(findings) if not (blamed and line.startswith(NO_CHANGE)))
    if units := shifts.units_sentence(findings):
        yield units
    if not findings.target:
        yield _graph(findings.edges, len(findings.variables))
    if denied := [edge_name(edge, signs) for edge in findings.edges if edge.denied]:
        yield f"The data speak against what you supplied for {joined(denied, 3)}."
    between = [edge for edge in findings.edges if edge.source != edge.target and edge.strength and not edge.denied]
    if between and not findings.target:
        yield f"Strongest: {joined(edge_name(edge, signs) for edge in strongest_first(between)[:3])}."
    yield from map(shifts.factor_sentence, findings.hidden_factors)
    if findings.markov_confirmed is not None:
        yield _estimates(findings)
    if findings.stability and findings.edges:
        steady = sum(row["recurs"] >= 0.8 for row in edge_rows(findings))
        resamples = counted(findings.stability.resamples, "subsample")
        yield f"{steady:,} of the {counted(len(findings.edges), 'edge')} recurred in at least 80% of {resamples}."


def method(findings: Findings) -> Iterator[str]:
    """How the table was read and searched."""
    search, name, algorithm = findings.search, context_name(findings), plugin_name(findings, "algorithm")
    rows = counted(findings.rows, "row")
    yield from target.scope_sentences(findings)
    if search is None:
        yield f"The algorithm {algorithm} ran on {rows}."
    else:
        variant = f" ({search.variant})" if search.variant and search.variant != algorithm else ""
        untestable = f", {search.untestable:,} of them untestable" if search.untestable else ""
        tests = counted(search.tests, f"{plugin_name(findings, 'test')} test")
        yield f"The algorithm {algorithm}{variant} ran {tests} on {rows} at alpha = {search.alpha:.3g}{untestable}."
        if (weakest := _weakest_change(findings)) > search.alpha:
            yield f"That is the level for edges. Changes have their own, and the weakest has p = {p_text(weakest)}."
    if findings.context is None:
        yield "There is no context, so the rows were taken to come from one distribution."
    else:
        kinds = {"time": "a time", "domain": "unordered domains", "panel": "a panel: times within unordered domains"}
        yield f"The context ({name}) was read as {kinds[findings.context.kind]}."


def _weakest_change(findings: Findings) -> float:
    tests = [findings.change_tests[name].p_value for name in findings.changing if name in findings.change_tests]
    return max(filter(None, [*tests, *(change.p_value for change in findings.changes)]), default=0.0)


def not_examined(findings: Findings) -> str:
    algorithm = plugin_name(findings, "algorithm")
    return f"The algorithm {algorithm} did not look for mechanisms that change with {context_name(findings)}."


def _graph(edges: list[Edge], variables: int) -> str:
    if not edges:
        return f"Found no edge among {counted(variables, 'variable')}."
    marks = Counter("supplied" if edge.supplied else edge.marks for edge in edges)
    counts = {
        "directed": marks["-->"],
        "directed by your knowledge": marks["supplied"],
        "uncertain": marks["o->"] + marks["o-o"] + marks["---"],
        "perhaps from a hidden cause": marks["<->"],
    }
    kinds = joined(
        f"{'all' if count == len(edges) > 1 else format(count, ',')} {kind}" for kind, count in counts.items() if count
    )
    lagged = sum(edge.lag > 0 for edge in edges)
    lags = f" ({lagged:,} lagged)" if lagged else ""
    return f"Found {counted(len(edges), 'edge')}{lags} among {counted(variables, 'variable')}: {kinds}."


def _changes(findings: Findings) -> Iterator[str]:
    changing, context = findings.changing, context_name(findings)
    if findings.target and findings.changes_examined:
        if changing or not any(c.changed and c.variable == findings.target.variable for c in findings.root_causes):
            yield target.change_sentence(findings)
    elif not changing:
        yield f"{NO_CHANGE} change with {context}." if findings.changes_examined else not_examined(findings)
    elif findings.changes_with:
        for way, (one, many) in {"time": ("changes", "change"), "domain": ("differs", "differ")}.items():
            names = [name for name in changing if way in findings.changes_with.get(name, ())]
            none = f"{NO_CHANGE} {many} {shifts.WAYS[way]}"
            yield f"{_mechanisms(findings, names, one, many, shifts.WAYS[way]) if names else none}."
    elif findings.changes:  # which have their dates
        yield f"{_mechanisms(findings, changing, 'changes', 'change', f'with {context}')}."
    else:
        jumps = {name: force.change_points for name, force in findings.driving_forces.items() if force.change_points}
        dated = "".join(f"; {name} jumps at {joined(map(shifts.time_text, at), 3)}" for name, at in jumps.items())
        if sum(map(len, jumps.values())) > 4 and len(jumps) > 1:
            dated = f"; {len(jumps):,} of them jump"
        yield f"{_mechanisms(findings, changing, 'changes', 'change', f'with {context}')}{dated}."


def _mechanisms(findings: Findings, names: list[str], one: str, many: str, how: str) -> str:
    if len(names) <= 6:
        return f"The mechanism{'s' * (len(names) > 1)} of {joined(names)} {many if len(names) > 1 else one} {how}"
    part = "all" if len(names) == len(findings.variables) else f"{len(names):,} of the"
    strongest = joined(most_changing_first(findings, names)[:3])
    return f"The mechanisms of {part} {len(findings.variables):,} variables {many} {how}, most of all {strongest}"


def _estimates(findings: Findings) -> str:
    ambiguous = counted(sum(triple.mark == "ambiguous" for triple in findings.triples), "ambiguous triple")
    if not findings.markov_confirmed:
        return f"The Markov check did not confirm the graph ({ambiguous}), so every estimate is unknown."
    known = sum(estimate.get("status") == "estimated" for estimate in findings.estimates.values())
    total = counted(len(findings.variables), "conditional")
    return f"The Markov check confirmed the graph ({ambiguous}); {known:,} of {total} could be estimated."


def _change(findings: Findings, name: str) -> str:
    notes = list(filter(None, [shifts.ways_of_changing(findings, name), shifts.jumps_text(findings, name, 8)]))
    if (test := findings.change_tests.get(name)) and test.p_value is not None:
        notes.append(f"p {p_text(test.p_value)}")
    if findings.stability:
        notes.append(f"recurs in {percent(findings.stability.changing.get(name, 0))}")
    return f"{name}: {'; '.join(notes)}" if notes else name


def _edge_table(findings: Findings) -> list[str]:
    shown = strongest_first(findings.edges)[:MOST_LINES]
    rows = [
        [
            edge_name(edge),
            "" if edge.supplied else chance(calibrated(edge)),
            amount(edge.effect, signed=True),
            interval(edge.effect_low, edge.effect_high),
            fixed(edge.strength),
            p_text(edge.p_value),
            origin(edge) or ((edge.oriented_by or "") if edge.directed and calibrated(edge) is None else ""),
            percent(row.get("recurs")),
        ]
        for edge, row in zip(shown, edge_rows(findings, shown), strict=True)
    ]
    titles = ["Edges", "confidence", "slope", "95% interval", "strength", "p", "oriented by", "recurs"]
    used = {edge.marks for edge in shown} - {"-->"}
    key = [f"  ({ASCII[marks]} is {meaning})" for marks, meaning in KINDS.items() if marks in used]
    return table(titles, rows, len(findings.edges)) + key
