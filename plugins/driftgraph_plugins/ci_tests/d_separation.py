"""An oracle: the independences of a known graph."""

from __future__ import annotations

from graphlib import TopologicalSorter
from typing import Any

from pydantic import Field, field_validator

from driftgraph.data import Table
from driftgraph.errors import SpecError, listing
from driftgraph.plugin import Answer, Capabilities, CITest, Options, Query, registry


class OracleOptions(Options):
    arrows: tuple[tuple[str, str], ...] = Field(
        (), description="The true DAG as [cause, effect] pairs. An arrow from the context marks a changing mechanism."
    )
    hidden: tuple[str, ...] = Field((), description="The nodes of `arrows` that are not columns.")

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
        if observed := set(self.options.hidden).intersection(map(str, table.nodes)):
            raise SpecError(f"test.hidden: {listing(sorted(observed))} is a column. To hide it, put it under `ignore`.")
        hidden = {name: node for node, name in enumerate(dict.fromkeys(self.options.hidden), len(table.nodes))}
        nodes = {name: hidden.get(name) or table.index(name) for arrow in self.options.arrows for name in arrow}
        arrows = frozenset((nodes[cause], nodes[effect]) for cause, effect in self.options.arrows)
        self._size = len(table.nodes) + len(hidden)
        if any(effect == table.context_node for _, effect in arrows):
            raise SpecError("test.arrows: nothing can cause the context.")
        self._arrows, self._backend = arrows, registry().default("graph_backend")()

    def test(self, query: Query) -> Answer:
        connected = float(not self._backend.separated(self._size, self._arrows, *query))
        return Answer(1 - connected, connected, connected, self.table.rows)
