"""A table's nodes as the counting tests see them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from driftgraph.data import Table
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.numerics.binning import compact, level_codes


class Columns(NamedTuple):
    """Some nodes' columns: codes of those that have levels, and values of those that need bins."""

    discrete: list[Ints]
    continuous: list[Floats]


def columns_of(table: Table, nodes: Iterable[int], rows: Bools | slice) -> Columns:
    """On these rows, where none is missing. A context gives its domain as levels, and its time to be binned."""
    columns = Columns([], [])
    for node in nodes:
        kind = table.nodes[node].kind
        if kind == "context" and (context := table.context):
            columns.discrete.extend([compact(context.domain[rows])] * context.has_domains)
            columns.continuous.extend([context.position[rows]] * context.has_time)
        elif kind in ("continuous", "season"):
            columns.continuous.extend(table.numeric(node)[:, rows])
        else:
            columns.discrete.append(level_codes(table.values[node, rows]))
    return columns
