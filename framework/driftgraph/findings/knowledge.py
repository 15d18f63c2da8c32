"""The knowledge in a result's spec, asked by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from driftgraph.data.names import column_and_lag, lagged_name
from driftgraph.findings.edges import Edge
from driftgraph.findings.result import Findings
from driftgraph.graph import Knowledge


class NamedKnowledge:
    """It needs no table. `known` stands in for the spec's own."""

    def __init__(self, findings: Findings, known: Mapping[str, Any] | None = None) -> None:
        known = findings.spec.get("knowledge") or {} if known is None else known
        names = [variable.name for variable in findings.variables]
        causes = {(edge.source, edge.lag) for edge in findings.edges}
        causes |= {column_and_lag(cause, names) for cause, _ in known.get("required", ())}
        nodes = [(name, 0) for name in names] + sorted((name, lag) for name, lag in causes if lag and name in names)
        self.nodes = {lagged_name(*node): number for number, node in enumerate(nodes)}
        by_name = {name: [number] for name, number in self.nodes.items()}
        for name, lag in nodes[len(names) :]:
            by_name[name].append(self.nodes[lagged_name(name, lag)])
        self.numbered = Knowledge.from_names(known, by_name, names)

    def allows(self, source: str, target: str, lag: int = 0) -> bool:
        return self.numbered.allows(self.nodes[lagged_name(source, lag)], self.nodes[target])

    def requires(self, source: str, target: str, lag: int = 0) -> bool:
        return (self.nodes[lagged_name(source, lag)], self.nodes[target]) in self.numbered.required

    def orders(self, edge: Edge) -> bool:
        """Whether it leaves this edge only one direction."""
        return not (self.allows(edge.source, edge.target) and self.allows(edge.target, edge.source))
