"""A result's DAG with the table that goes with it, for tools that adjust for a graph's columns, such as DoWhy.

Such a tool regresses on the columns as they are, and a straight line in time holds no drift. So each part of the
context becomes a column of categories.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftgraph.data import Label, Table
from driftgraph.data.names import lagged_name
from driftgraph.models.context_design import ROWS_FOR_A_LEVEL, window_count, windows
from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import module_terms
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups
from driftgraph.report.exports.network import distinct
from driftgraph.stages.fitted_graph import FittedGraph

MOST_CATEGORIES = 300  # each costs the other tool a column of indicators
MOST_PHASES = 24
WINDOWS_FOR_A_TREND = 3  # level windows that do the work of one with a trend


class Handover(NamedTuple):
    table: pd.DataFrame
    graph: Any


def handover(found: FittedGraph, dag: Any) -> Handover:
    """`dag` is `to_dag()`, and is changed."""
    table, about = found.table, dict(dag.nodes(data=True))
    contexts = [name for name, fields in about.items() if fields["kind"] == "context"]
    driven = {child for name in contexts for child in dag.successors(name)}
    # Hidden factors, which the export lists last, come back with their estimates.
    factors = table.nodes_with("factor")
    dag.remove_nodes_from([*contexts, *list(about)[len(about) - len(factors) :]])
    names = {
        (table.index(fields["variable"]), fields["lag"]): name
        for name, fields in about.items()
        if fields["kind"] not in ("context", "hidden")
    }
    for variable in table.variables:
        for node, lag in module_terms(table, variable, found.parents[variable]):
            if lag:
                if (node, lag) not in names:
                    names[node, lag] = distinct([lagged_name(table.nodes[node].name, lag)], dag.nodes)[0]
                dag.add_edge(names[node, lag], names[variable, 0])
    lagged = [name for (_, lag), name in names.items() if lag]
    driven |= {names[variable, 0] for variable in found.changing}
    values = {term: _values(table, term) for term in names}
    rows = ~np.isnan(sum(values.values(), np.zeros(table.rows)))
    frame = {name: _column(table.nodes[term[0]].labels, values[term][rows]) for term, name in names.items()}
    held: dict[str, Any] = {table.nodes[node].name: table.values[node, rows] for node in factors}
    causes = {name: list(names.values()) for name in held}
    if driven:
        parts = {name: pd.Categorical(codes[rows]) for name, codes in _context_parts(found).items()}
        if len(parts.get("(domain)", pd.Categorical([])).categories) > MOST_CATEGORIES:
            units = Groups(parts.pop("(domain)").codes)
            numbers = {name: values for name, values in frame.items() if isinstance(values, np.ndarray)}
            frame |= {name: values - units.fitted(values) + values.mean() for name, values in numbers.items()}
        held, causes = held | parts, causes | dict.fromkeys(parts, sorted({*driven, *lagged}))
    if len(lagged) > 1:  # the lagged columns depend on each other, in ways that the graph leaves out
        causes["(the past)"] = lagged
    for name, (key, effects) in zip(distinct(causes, dag.nodes), causes.items(), strict=True):
        dag.add_node(name, observed="yes" if key in held else "no")
        dag.add_edges_from((name, effect) for effect in effects)
        frame |= {name: held[key]} if key in held else {}
    return Handover(pd.DataFrame(frame), dag)


def _values(table: Table, term: Term) -> Floats:
    node, lag = term
    if not lag or table.context is None:
        return table.values[node]
    previous = table.context.previous(lag)
    return np.where(previous < 0, np.nan, table.values[node, previous])


def _column(labels: tuple[Label, ...], values: Floats) -> Floats | pd.Categorical:
    """Of two categories, the second is 1: that is what estimators take as a treatment."""
    return pd.Categorical.from_codes(values.astype(int), pd.Index(labels)) if len(labels) > 2 else values


def _context_parts(found: FittedGraph) -> dict[str, Any]:
    """Each row's domain, window of time, and phase in each season."""
    table, context = found.table, found.table.context
    assert context
    parts = {"(domain)": context.domain} if context.has_domains else {}
    if context.has_time:
        stamps = len(context.stamps)
        count = stamps if ROWS_FOR_A_LEVEL * stamps <= table.rows else WINDOWS_FOR_A_TREND * window_count(table.rows)
        breaks = {stamp for variable in table.variables for stamp in found.breaks(variable)}
        parts["(period)"] = windows(stamps, min(count, MOST_CATEGORIES), breaks)[context.stamp]
        clock = context.clock[context.stamp]
        for period in sorted({period for periods in table.structure.cycles.values() for period in periods}):
            phases = min(round(period), MOST_PHASES)
            parts[f"(season {period:g})"] = np.round(clock / period * phases).astype(int) % phases
    return parts
