"""A discovery about numbered nodes -> the parts of the findings, by column name."""

from __future__ import annotations

from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.findings import Separation
from driftgraph.graph import unordered
from driftgraph.plugin import Discovery, Pattern, Study, Witness


def by_name(study: Study, discovery: Discovery) -> dict[str, Any]:
    pattern = discovery.pattern
    table, graph, witnesses = study.table, pattern.graph, pattern.skeleton.witnesses
    names, context = table.names(range(len(table.nodes))), table.context_node
    name_of, neighbours = names.__getitem__, graph.neighbours

    def evidence(witness: Witness | None) -> dict[str, Any]:
        if witness is None or (p_value := _number(witness.p_value)) is None:
            return {}
        given = [names[node] for node in witness.given]
        return {"p_value": p_value, "strength": _number(witness.effect), "given": given, "rows": witness.rows}

    edges = []
    for source, target in sorted(graph.edges, key=lambda e: (table.nodes[e[0]].lag, e)):
        if table.nodes[source].role in ("variable", "lag"):
            node, pair = table.nodes[source], unordered(source, target)
            edge = {"source": node.name, "target": names[target], "lag": node.lag, **evidence(witnesses.get(pair))}
            edge |= {"directed": (source, target) in graph.arrows, "marks": graph.edges[source, target]}
            edge["supplied"] = study.knowledge.gives(source, target, graph.edges[source, target], node.lag)
            if reason := pattern.reasons.get((source, target)):
                edge |= {"oriented_by": reason.rule, "confidence": reason.probability, "score": _number(reason.score)}
                edge |= {"why": reason.why, "hidden": reason.hidden}
            if pair in pattern.doubts:
                edge["doubt"] = pattern.doubts[pair].reason
            edges.append({**edge, **discovery.edge_findings.get((source, target), {})})
    for lag, source, target, marks in discovery.further_lags:
        ends = {"source": names[source], "target": names[target]}
        edges.append(ends | {"lag": lag, "directed": marks == "-->", "marks": marks})
    edges.sort(key=lambda edge: edge["lag"])
    missing = [
        int(np.isnan(row).sum()) if gaps else 0 for row, gaps in zip(table.values, table.incomplete, strict=True)
    ]
    return {
        "variables": [{"name": names[v], "kind": table.nodes[v].kind, "missing": missing[v]} for v in table.variables],
        "context": table.context
        and {name: getattr(table.context, name) for name in ("columns", "kind", "step_seconds", "zone")},
        "rows": table.rows,
        "edges": edges,
        "conflicts": [
            {"nodes": (names[a], names[b]), "reason": doubt.reason}
            for (a, b), doubt in sorted(pattern.doubts.items())
            if doubt.conflict
        ],
        "changing": [] if context is None else table.names(sorted(graph.neighbours[context])),
        "change_tests": {names[v]: evidence(witness) for (v, other), witness in witnesses.items() if other == context},
        "seasons": table.structure.cycles,
        "lag_screen": _lag_screening(table),
        "separating_sets": [
            Separation((names[a], names[b]), tuple(map(name_of, given)), _number(p_value), _number(effect), rows)
            for (a, b), (given, p_value, effect, rows) in witnesses.items()
            if b != context and b not in neighbours[a]
        ],
        "first_tests": {"given": table.names(pattern.skeleton.base), "p_values": _first_p_values(pattern)},
    }


def _lag_screening(table: Table) -> dict[str, Any] | None:
    if not (screening := table.structure.screening):
        return None
    nominated = {
        table.nodes[variable].name: sorted((table.nodes[node].name, table.nodes[node].lag) for node in nodes)
        for variable, nodes in table.structure.past.items()
    }
    return {"name": screening.screen, "longest": screening.longest, "nominated": nominated}


def _number(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return value if value is not None and value - value == 0 else None


def _first_p_values(pattern: Pattern) -> list[float | None]:
    if (matrix := pattern.skeleton.first_p_values) is None:
        return []
    p_values = matrix[~np.tri(len(matrix), dtype=bool)].astype(float).round(6)
    listed: list[float | None] = p_values.tolist()
    for place in np.flatnonzero(np.isnan(p_values)):
        listed[place] = None
    return listed
