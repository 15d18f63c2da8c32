"""What linear tests and scores hold fixed when they are given the context or the seasons."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from driftgraph.data.drift import context_basis
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Floats, orthonormal, project_out, standardise

DETERMINED = 1e-12  # a share of the variance this small is rounding


def held_basis(table: Table, nodes: Iterable[int]) -> Floats:
    """(features, rows): an orthonormal basis of the constant, which comes first, and of these exogenous nodes."""
    basis = np.full((1, table.rows), table.rows**-0.5)
    for node in sorted(nodes, reverse=True):
        if table.context and node == table.context_node:
            basis = np.vstack([basis, context_basis(table.context)])
        else:
            left = project_out(standardise(table.numeric(node)), basis)
            basis = np.vstack([basis, orthonormal(left[np.mean(left**2, axis=1) > DETERMINED], DETERMINED)])
    return basis
