"""How far the variables say the same thing, as far as straight lines and their sharpest curves show it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from driftgraph.data.features import features_of
from driftgraph.data.responses import MOST_ROWS
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.ridge import cholesky


def in_numbers(table: Table) -> Table:
    """A sample of the table with one complete column of numbers for each variable and lag, whatever its kind."""

    def make() -> Table:
        sample = table.thinned(MOST_ROWS)
        nodes, values = sample.nodes_with("variable", "lag"), sample.values.copy()
        values[list(nodes)] = np.nan_to_num([_as_number(sample, node) for node in nodes])
        ordered = values[[node for node in nodes if not sample.nodes[node].labels]]
        for node in (node for node in nodes if len(sample.nodes[node].labels) > 2 and len(ordered)):
            values[node] = _most_telling(sample.by_frequency(node), ordered)
        return replace(sample, values=values)

    return features_of(table).kept("in numbers", make)


def explained(table: Table, variable: int, others: Iterable[int]) -> float:
    """The share of a variable's variance that the variables among `others` account for."""
    correlation, curve_of = features_of(table).kept("overlap", lambda: _with_curves(table))
    members = [node for node in others if node in table.variables and node != variable]
    family = [*members, *(curve_of[node] for node in members if node in curve_of), variable]
    return 1 - float(cholesky(correlation.take(family, 0).take(family, 1), 1e-6)[-1, -1]) ** 2


def _with_curves(table: Table) -> tuple[Floats, dict[int, int]]:
    """The correlations of the variables and of the curves that some have, such as a flag cut from a number."""
    features, count = features_of(table.thinned(MOST_ROWS)), len(table.variables)
    intricate = [variable for variable in table.variables if features.is_intricate(variable)]
    values = standardise(np.vstack([in_numbers(table).values[:count], *(features.of(v)[1] for v in intricate)]))
    return values @ values.T / values.shape[1], {v: count + place for place, v in enumerate(intricate)}


def _as_number(table: Table, node: int) -> Floats:
    return table.scores(node) if table.nodes[node].labels else table.standardised(node)


def _most_telling(members: Floats, ordered: Floats) -> Floats:
    """The numbers for (categories, rows) that go best with the ordered columns."""
    members = members / np.sqrt(np.maximum(members.sum(axis=1, keepdims=True), 1))
    return standardise(np.linalg.svd(members @ ordered.T, full_matrices=False)[0][:, 0] @ members)
