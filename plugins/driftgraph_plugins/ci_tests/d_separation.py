"""An oracle: the independences of a known graph."""

from __future__ import annotations

from graphlib import TopologicalSorter
from typing import Any

from pydantic import Field, field_validator

from driftgraph.data import Table
from driftgraph.errors import SpecError
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Answer, Capabilities, CITest, Options, Query


class OracleOptions(Options):
    arrows: tuple[tuple[str, str], ...] = Field(
        (), description="The true DAG as [cause, effect] pairs. An arrow from the context marks a changing mechanism."
    )

    @field_validator("arrows")
    @classmethod
    def _has_no_cycle(cls, arrows: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
        order: TopologicalSorter[str] = TopologicalSorter()
        for cause, effect in arrows:
            order.add(effect, cause)
        order.prepare()  # its CycleError is a ValueError
        return arrows


class DSeparation(CITest):
    """An oracle that reads independence off a known DAG, for checking algorithms."""

    name = "d-separation"
    Options = OracleOptions
    capabilities = Capabilities(oracle=True)
    piece_size = 4096

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        arrows = frozenset((table.index(cause), table.index(effect)) for cause, effect in self.options.arrows)
        if any(effect == table.context_node for _, effect in arrows):
            raise SpecError("test.arrows: nothing can cause the context.")
        self._dag = MixedGraph(len(table.nodes), arrows)

    def test(self, query: Query) -> Answer:
        """Bayes ball (Shachter 1998): walk from X, and see whether Y is reached."""
        given, seen = set(query.given), set()
        pending = [(node, True) for node in query.x]  # (node, arrived from a child)
        while pending:
            node, from_child = visit = pending.pop()
            if visit not in seen:
                seen.add(visit)
                if node not in given:
                    pending += [(child, False) for child in self._dag.children[node]]
                if from_child != (node in given):
                    pending += [(parent, True) for parent in self._dag.parents[node]]
        connected = float(any(node in query.y for node, _ in seen))
        return Answer(1 - connected, connected, connected, self.table.rows)
