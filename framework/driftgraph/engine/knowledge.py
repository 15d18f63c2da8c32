"""A spec's knowledge, by column name -> knowledge about the table's nodes."""

from __future__ import annotations

from driftgraph.data import Table
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.graph import Knowledge
from driftgraph.spec import KnowledgeSpec


def check_knowledge_names(known: KnowledgeSpec, columns: list[str]) -> None:
    for field in ("required", "forbidden", "tiers"):
        for name in {name for group in getattr(known, field) for name in group}.difference(columns):
            raise SpecError(f"knowledge.{field}: there is no column {name!r}. {suggestion(name, columns)}")


def knowledge_of(known: KnowledgeSpec, table: Table) -> Knowledge:
    """Knowledge about columns that were set aside is moot, unless it requires an edge."""
    nodes: dict[str, list[int]] = {}  # a column's own node, then its lagged ones
    for index, node in enumerate(table.nodes):
        for name in table.context.columns if table.context and index == table.context_node else (node.name,):
            nodes.setdefault(name, []).append(index)
    for cause, effect in known.required:
        if absent := [name for name in (cause, effect) if name not in nodes]:
            raise SpecError(f"knowledge.required: {listing(absent)} is not in the search. " + " ".join(table.warnings))
        if nodes[effect][0] == table.context_node:
            raise SpecError(f"knowledge.required: nothing can cause the context {effect!r}.")
    return Knowledge(
        required=frozenset((nodes[cause][0], nodes[effect][0]) for cause, effect in known.required),
        forbidden=frozenset(
            (cause, nodes[effect][0])
            for name, effect in known.forbidden
            if effect in nodes
            for cause in nodes.get(name, ())
        ),
        tiers={
            node: tier
            for tier, names in enumerate(known.tiers)
            for name in names
            for node in nodes.get(name, ())
            if node != table.context_node
        },
    )
