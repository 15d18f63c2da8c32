"""The total effect of one variable on another, by adjustment, or why the data cannot tell."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from driftgraph.data import Table
from driftgraph.data.names import column_and_lag, lagged_name
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.findings.effects import LaterEffect, TotalEffect
from driftgraph.models.mechanism.terms import always_held, fit_module, observe
from driftgraph.stages.effects.adjustment import Unrolled
from driftgraph.stages.fitted_graph import FittedGraph

LATER_LAGS = 5  # beyond the first, and beside those of the pair's own edges
LONGEST_LAG = 200
SETTLE = "If you know, say so in `knowledge`."


class Question(NamedTuple):
    cause: int
    outcome: int
    lag: int | None  # None: the first at which there is a path


def variable_named(table: Table, name: str, field: str) -> int:
    names = table.names(table.variables)
    if name in names:
        return names.index(name)
    if table.context and name in table.context.columns:
        raise SpecError(f"{field}: {name!r} is the context, not a variable.")
    why = [warning for warning in table.warnings if repr(name) in warning] or [suggestion(name, names)]
    raise SpecError(f"{field}: there is no column {name!r} in the search. {why[0]}")


def question(table: Table, cause: str, outcome: str) -> Question:
    """Raises a SpecError where the names make no sense for this table."""
    name, lag = column_and_lag(cause, table.names(table.variables))
    asked = Question(variable_named(table, name, "effects"), variable_named(table, outcome, "effects"), lag or None)
    if asked.cause == asked.outcome and not lag:
        raise SpecError(f"effects: {cause!r} is both the cause and the outcome.")
    if lag and not table.structure.is_examined:
        raise SpecError(f"effects: {cause!r} needs a time as the context, and an algorithm that uses lags.")
    if lag > LONGEST_LAG:
        raise SpecError(f"effects: the lag of {cause!r} is past the limit of {LONGEST_LAG}.")
    return asked


def total_effect(found: FittedGraph, cause: str, outcome: str) -> TotalEffect:
    asked = question(found.table, cause, outcome)
    nodes = found.table.nodes
    source, target = nodes[asked.cause], nodes[asked.outcome]
    fields: dict[str, Any] = {"cause": cause, "outcome": outcome}
    if many := [node.name for node in (source, target) if len(node.labels) > 2]:
        reason = f"{many[0]!r} has more than two categories, so it has no unit. Ask of a column for one of them."
        return TotalEffect(**fields, status="can't tell", reason=reason)
    fields |= {"cause_levels": source.labels, "category": target.labels[-1] if target.labels else None}
    first, later = _first_lag(found, asked) if asked.lag is None else asked.lag, []
    if asked.lag is None and any(node.lag for node in nodes):
        direct = {nodes[node].lag for node in found.parents[asked.outcome] if nodes[node].name == source.name}
        for lag in sorted(lag for lag in {*range(first + LATER_LAGS + 1), *direct} if lag > first):
            if (answer := _at_lag(found, asked, lag))["status"] == "estimated" and "reason" not in answer:
                later.append(LaterEffect(lag=lag, value=answer["value"], low=answer["low"], high=answer["high"]))
    return TotalEffect(**fields, **_at_lag(found, asked, first), lag=first, later=later)


def _first_lag(found: FittedGraph, asked: Question) -> int:
    """The fewest steps that a possible path, or a shared hidden cause, takes. 0 where there is none."""
    if (now := Unrolled(found, asked.cause, asked.outcome, 0)).has_path or now.confounded:
        return 0
    steps, nodes = {asked.cause: 0}, found.table.nodes
    links = [(found.table.variable_of(a), b, nodes[a].lag, marks) for (a, b), marks in found.edges.items()]
    links += [(b, a, 0, marks) for a, b, lag, marks in links if not lag and marks[2] != ">"]
    for _ in found.table.variables:  # Bellman and Ford
        for a, b, lag, marks in links:
            if a in steps and (marks != "<->" or (a, b) == asked[:2]):
                steps[b] = min(steps.get(b, LONGEST_LAG), steps[a] + lag)
    return steps.get(asked.outcome, 0)


def _at_lag(found: FittedGraph, asked: Question, lag: int) -> dict[str, Any]:
    table, graph = found.table, Unrolled(found, asked.cause, asked.outcome, lag)

    def names(nodes: Iterable[int]) -> list[str]:
        return [lagged_name(table.nodes[node % graph.count].name, node // graph.count) for node in nodes]

    def cannot(reason: str) -> dict[str, Any]:
        return {"status": "can't tell", "reason": reason}

    cause, outcome = names([graph.cause, graph.outcome])
    if graph.confounded:
        return cannot(f"Something unmeasured acts on both {cause!r} and {listing(names(graph.confounded))}.")
    if not graph.has_path:
        reason = f"No path in the graph leads from {cause!r} to {outcome!r}."
        return {"status": "estimated", "value": 0.0, "low": 0.0, "high": 0.0, "reason": reason}
    held, doubts = graph.held(), graph.doubtful()
    if any(doubt.node == graph.outcome for doubt in doubts):
        return cannot(f"The graph does not say that {cause!r} acts on {outcome!r}: their edge is open. {SETTLE}")
    ancestors = {node % graph.count for node in graph.ancestors}
    breaks = sorted({stamp for variable in ancestors for stamp in found.breaks(variable)})
    exogenous, drifts = always_held(table, ancestors), bool(ancestors & found.changing)

    def regression(nodes: set[int]) -> tuple[float, float] | None:
        terms = [(node % graph.count, node // graph.count) for node in (graph.cause, *sorted(nodes))]
        observed = observe(found.models, asked.outcome, [*terms, *((node, 0) for node in exogenous)])
        for mechanism in fit_module(found.models, asked.outcome, observed, breaks if drifts else None):
            if mechanism.varies[0]:
                value, reach = mechanism.estimate(mechanism.mean_slope(0))
                return float(value), float(reach)
        return None

    if (main := regression(held)) is None:
        return cannot(
            f"Too few rows show {cause!r} vary while {listing(names(sorted(held))) or 'the context'} is held."
        )
    (value, reach), ends = main, [main[0] - main[1], main[0] + main[1]]
    for reading in [[doubt] for doubt in doubts] + [doubts] * (len(doubts) > 1):
        other = regression(held.union(*(doubt.held for doubt in reading)) - {graph.outcome})
        if other is None or abs(other[0] - value) > max(reach, other[1]):
            otherwise = f"{other[0]:.3g}" if other else "unknown"
            neighbours = listing(names(doubt.node for doubt in reading))
            return cannot(f"It is {value:.3g} if {cause!r} acts on {neighbours}, and {otherwise} if not. {SETTLE}")
        ends += [other[0] - other[1], other[0] + other[1]]
    adjusted = (
        names(sorted(held)) + table.names(exogenous) + list(table.context.columns if table.context and drifts else ())
    )
    return {"status": "estimated", "value": value, "low": min(ends), "high": max(ends), "adjusted_for": adjusted}
