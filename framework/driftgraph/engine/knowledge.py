"""A spec's knowledge, by column name -> knowledge about the table's nodes."""

from __future__ import annotations

from driftgraph.data import Table
from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.graph import Knowledge
from driftgraph.graph.knowledge import EVERY_OTHER
from driftgraph.spec import KnowledgeSpec
from driftgraph.stages.time.lags import with_lagged_nodes


def check_knowledge_names(known: KnowledgeSpec, columns: list[str]) -> None:
    """Only the cause of an arrow may have a lag. `A[t-0]` keeps a ban or a tier from covering the lags of A."""
    groups = {"required": known.required, "forbidden": known.forbidden, "tiers": known.tiers}
    groups |= {"exogenous": (known.exogenous,), "randomized": (known.randomized,)}
    for field, listed in groups.items():
        for group in listed:
            for place, name in enumerate(group):
                if name in columns or (field, name) == ("tiers", EVERY_OTHER):
                    continue
                column, lag = column_and_lag(name, columns)
                if column not in columns:
                    raise SpecError(f"knowledge.{field}: there is no column {column!r}. {suggestion(column, columns)}")
                if not lag and (field == "tiers" or (field == "forbidden" and not place)):
                    continue
                if place or field not in ("required", "forbidden") or not lag:
                    raise SpecError(f"knowledge.{field}: only a cause can have a lag, of 1 or more, so not {name!r}.")


def with_required_lags(table: Table, known: KnowledgeSpec) -> Table:
    """A lagged cause that the user requires is a node, whether or not the data nominated it."""
    variable = {table.nodes[v].name: v for v in table.variables}
    causes: dict[int, list[tuple[int, int]]] = {}
    for cause, effect in known.required:
        column, lag = column_and_lag(cause, variable)
        if lag and column in variable and effect in variable:
            if not (table.context and table.structure.is_examined) or (table.context.previous(lag) < 0).all():
                raise SpecError(
                    f"knowledge.required: no row has a value of {cause!r}. It needs a time as the context that "
                    "reaches so far back, and an algorithm that uses lags."
                )
            causes.setdefault(variable[effect], []).append((variable[column], lag))
    return with_lagged_nodes(table, causes) if causes else table


def knowledge_of(known: KnowledgeSpec, table: Table) -> Knowledge:
    """Knowledge about columns that were set aside is moot, unless it requires an edge."""
    nodes: dict[str, list[int]] = {}  # a column's own node, then its lagged ones
    for index, node in enumerate(table.nodes):
        for name in table.context.columns if table.context and index == table.context_node else (node.name,):
            nodes.setdefault(name, []).append(index)
        if node.lag:
            nodes.setdefault(str(node), [index])
    fixed = {column.node.name for column in table.fixed}  # no node, but it may be the cause of an effect
    for cause, effect in known.required:
        if cause in fixed:
            continue
        if absent := [name for name in (cause, effect) if name not in nodes]:
            raise SpecError(f"knowledge.required: {listing(absent)} is not in the search. " + " ".join(table.warnings))
        if nodes[effect][0] == table.context_node:
            raise SpecError(f"knowledge.required: nothing can cause the context {effect!r}.")
    knowledge = Knowledge.from_names(dict(known), nodes, table.names(table.variables), table.nodes_with("factor"))
    check_required(knowledge, table.names(range(len(table.nodes))))
    return knowledge


def check_required(knowledge: Knowledge, names: list[str]) -> None:
    for cause, effect in sorted(knowledge.required):
        if not knowledge.allows(cause, effect):
            arrow = f"{names[cause]!r} -> {names[effect]!r}"
            raise SpecError(f"knowledge: {arrow} is required, but the rest of the knowledge bars it.")
