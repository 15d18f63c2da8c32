"""How far the variables say the same thing, as far as straight lines and their sharpest curves show it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from driftgraph.data.table import Table
from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.least_squares import cholesky

MOST_ROWS = 20_000


@memoized
def in_numbers(models: Models) -> Table:
    """A sample of the table with one complete column of numbers for each variable and lag, whatever its kind."""
    models = models.thinned(MOST_ROWS)
    sample = models.table
    nodes, values = sample.nodes_with("variable", "lag"), sample.values.copy()
    values[list(nodes)] = np.nan_to_num([models.plain(node) for node in nodes])
    ordered = values[[node for node in nodes if not sample.nodes[node].labels]]
    for node in (node for node in nodes if len(sample.nodes[node].labels) > 2 and len(ordered)):
        values[node] = _most_telling(models.indicators(node), ordered)
    return replace(sample, values=values)


def explained(models: Models, variable: int, others: Iterable[int]) -> float:
    """The share of a variable's variance that the variables among `others` account for."""
    correlation, curve_of = _with_curves(models)
    members = [node for node in others if node in models.table.variables and node != variable]
    family = [*members, *(curve_of[node] for node in members if node in curve_of), variable]
    return 1 - float(cholesky(correlation.take(family, 0).take(family, 1), 1e-6)[-1, -1]) ** 2


@memoized
def _with_curves(models: Models) -> tuple[Floats, dict[int, int]]:
    """The correlations of the variables and of the curves that some have, such as a flag cut from a number."""
    sample, variables = models.thinned(MOST_ROWS), models.table.variables
    intricate = [variable for variable in variables if models.encoder(variable).response is not None]
    values = standardise(
        np.vstack([in_numbers(models).values[: len(variables)], *(sample.basis(v)[1] for v in intricate)])
    )
    return values @ values.T / values.shape[1], {v: len(variables) + place for place, v in enumerate(intricate)}


def _most_telling(members: Floats, ordered: Floats) -> Floats:
    """The numbers for (categories, rows) that go best with the ordered columns."""
    members = members / np.sqrt(np.maximum(members.sum(axis=1, keepdims=True), 1))
    return standardise(np.linalg.svd(members @ ordered.T, full_matrices=False)[0][:, 0] @ members)
