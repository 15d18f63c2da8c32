"""The findings in plain words, for a terminal and for the top of the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from driftgraph.findings import Edge, Findings
from driftgraph.report.exports.tables import edge_rows
from driftgraph.report.text.wording import (
    ASCII,
    Signs,
    context_name,
    counted,
    edge_name,
    fixed,
    harmless,
    joined,
    most_changing_first,
    p_text,
    percent,
    plugin_name,
    strongest_first,
)

MOST_LINES = 20  # of each list
WIDEST_COLUMN = 48  # a longer cell is not cut, but the others are not padded to match it


def summary(findings: Findings) -> str:
    blocks = [
        [*headlines(findings), *method(findings)],
        _edge_table(findings),
        _block(
            "Changing mechanisms",
            [_change(findings, name) for name in most_changing_first(findings, findings.changing)],
        ),
        _block("Seasons", [f"{name}: {cycles(periods)}" for name, periods in findings.seasons.items()]),
        _block("Conflicts", [f"{' -- '.join(item.nodes)}: {item.reason}" for item in findings.conflicts]),
        _block("Warnings", findings.warnings, most=len(findings.warnings)),
    ]
    return "\n\n".join("\n".join(map(harmless, block)) for block in blocks if block)


def headlines(findings: Findings, signs: Signs = ASCII) -> Iterator[str]:
    """What was found, a sentence or two for each kind of finding."""
    yield _graph(findings.edges, len(findings.variables))
    if between := [edge for edge in findings.edges if edge.source != edge.target and edge.strength]:
        strongest = strongest_first(between)[:3]
        yield f"Strongest: {joined(f'{edge_name(edge, signs)} ({fixed(edge.strength)})' for edge in strongest)}."
    if findings.context:
        yield _changes(findings)
    if findings.markov_confirmed is not None:
        yield _estimates(findings)
    if findings.stability and findings.edges:
        steady = sum(row["recurs"] >= 0.8 for row in edge_rows(findings))
        resamples = counted(findings.stability.resamples, "subsample")
        yield f"{steady:,} of the {counted(len(findings.edges), 'edge')} recurred in at least 80% of {resamples}."


def method(findings: Findings) -> Iterator[str]:
    """How the table was read and searched."""
    search, name, algorithm = findings.search, context_name(findings), plugin_name(findings, "algorithm")
    if search is None:
        yield f"The algorithm {algorithm} ran on {counted(findings.rows, 'row')}."
        return
    variant = f" ({search.variant})" if search.variant and search.variant != algorithm else ""
    untestable = f", {search.untestable:,} of them untestable" if search.untestable else ""
    tests, rows = counted(search.tests, f"{plugin_name(findings, 'test')} test"), counted(findings.rows, "row")
    yield f"The algorithm {algorithm}{variant} ran {tests} on {rows} at alpha = {search.alpha:.3g}{untestable}."
    if findings.context is None:
        yield "There is no context, so the rows were taken as independent draws from one distribution."
    else:
        kinds = {"time": "a time", "domain": "unordered domains", "panel": "a panel: times within unordered domains"}
        yield f"The context ({name}) was read as {kinds[findings.context.kind]}."


def cycles(periods: Sequence[float]) -> str:
    return f"repeats every {joined(f'{period:.4g}' for period in periods)} time steps"


def _graph(edges: list[Edge], variables: int) -> str:
    counts = {
        "directed": sum(edge.directed and not edge.lag for edge in edges),
        "lagged": sum(edge.lag > 0 for edge in edges),
        "undirected": sum(not edge.directed for edge in edges),
    }
    if not edges:
        return f"Found no edge among {counted(variables, 'variable')}."
    kinds = joined(
        f"{'all' if count == len(edges) > 1 else format(count, ',')} {kind}" for kind, count in counts.items() if count
    )
    return f"Found {counted(len(edges), 'edge')} among {counted(variables, 'variable')}: {kinds}."


def _changes(findings: Findings) -> str:
    changing, context = findings.changing, context_name(findings)
    if not changing:
        return f"No mechanism was found to change with {context}."
    subject = (
        f"mechanism of {changing[0]} changes" if len(changing) == 1 else f"mechanisms of {joined(changing)} change"
    )
    if len(changing) > 6:
        part = "all" if len(changing) == len(findings.variables) else f"{len(changing):,} of the"
        subject = f"mechanisms of {part} {len(findings.variables):,} variables change"
        context += f", most strongly those of {joined(most_changing_first(findings, changing)[:3])}"
    jumping = [name for name, force in findings.driving_forces.items() if force.change_points]
    if sum(len(force.change_points) for force in findings.driving_forces.values()) > 4 and len(jumping) > 1:
        return f"The {subject} with {context}; {len(jumping):,} of them jump."
    jumps = [f"; {name} jumps at {joined(findings.driving_forces[name].change_points, 3)}" for name in jumping]
    return f"The {subject} with {context}{''.join(jumps)}."


def _estimates(findings: Findings) -> str:
    ambiguous = counted(sum(triple.mark == "ambiguous" for triple in findings.triples), "ambiguous triple")
    if not findings.markov_confirmed:
        return f"The Markov check did not confirm the graph ({ambiguous}), so every estimate is unknown."
    known = sum(estimate.get("status") == "estimated" for estimate in findings.estimates.values())
    total = counted(len(findings.variables), "conditional")
    return f"The Markov check confirmed the graph ({ambiguous}); {known:,} of {total} could be estimated."


def _change(findings: Findings, name: str) -> str:
    force, notes = findings.driving_forces.get(name), []
    if force and findings.context and findings.context.kind != "domain":
        notes.append(f"jumps at {joined(force.change_points)}" if force.change_points else "no jump found")
    if (test := findings.change_tests.get(name)) and test.p_value is not None:
        notes.append(f"p {p_text(test.p_value)}")
    if findings.stability:
        notes.append(f"recurs in {percent(findings.stability.changing.get(name, 0))}")
    return f"{name}: {'; '.join(notes)}" if notes else name


def _edge_table(findings: Findings) -> list[str]:
    if not findings.edges:
        return []
    shown = strongest_first(findings.edges)[:MOST_LINES]
    rows = [["Edges", "strength", "p", "oriented by", "confidence", "recurs" if findings.stability else ""]]
    for edge, row in zip(shown, edge_rows(findings, shown), strict=True):
        numbers = [fixed(edge.strength), p_text(edge.p_value), edge.oriented_by or "", fixed(edge.confidence)]
        rows.append([f"  {harmless(edge_name(edge))}", *numbers, percent(row.get("recurs"))])
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines + _rest(len(findings.edges) - len(shown))


def _block(title: str, lines: list[str], most: int = MOST_LINES) -> list[str]:
    return [title, *(f"  {line}" for line in lines[:most]), *_rest(len(lines) - most)] if lines else []


def _rest(count: int) -> list[str]:
    return [f"  ... and {count:,} more"] if count > 0 else []
