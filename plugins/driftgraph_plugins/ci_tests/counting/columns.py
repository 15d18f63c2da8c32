"""A table's nodes as the counting tests see them."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools, Floats, Ints, normal_scores
from driftgraph.numerics.binning import compact, level_codes


class Columns(NamedTuple):
    """Some nodes' columns: codes of those that have levels, and normal scores of those that need bins."""

    discrete: list[Ints]
    continuous: list[Floats]
    is_time: bool = False


def columns_of(table: Table, nodes: Sequence[int], rows: Bools | slice, binned: Container[int] = ()) -> Columns:
    """On these rows, where none is missing. A context gives its domain as levels, and its time to be binned.

    The nodes in `binned` count as continuous.
    """
    columns = Columns([], [], list(nodes) == [table.context_node])
    for node in nodes:
        kind = table.nodes[node].kind
        if kind == "context" and (context := table.context):
            columns.discrete.extend([compact(context.domain[rows])] * context.has_domains)
            columns.continuous.extend([normal_scores(context.position[rows])] if context.has_time else [])
        elif node in table.exogenous:
            columns.continuous.extend(map(normal_scores, table.numeric(node)[:, rows]))
        elif kind == "continuous" or node in binned:
            columns.continuous.append(table.scores(node)[rows])
        else:
            columns.discrete.append(level_codes(table.values[node, rows]))
    return columns
