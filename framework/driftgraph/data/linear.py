"""What linear tests and scores hold fixed when they are given the context, the seasons or hidden factors."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from driftgraph.data.drift import drift_features, within_domains
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Bools, Floats, orthonormal, project_out, standardise
from driftgraph.numerics.binning import compact

DETERMINED = 1e-10  # a share of the variance this small is rounding


class Held:
    """Regression on some exogenous nodes: a mean for each domain, and an orthonormal `basis` of the rest."""

    def __init__(self, table: Table, nodes: Collection[int], rows: Bools | slice = slice(None)) -> None:
        context = table.context if table.context_node in nodes else None
        self.domain = compact(context.domain[rows]) if context else np.zeros(table.rows, dtype=int)[rows]
        others = [standardise(table.numeric(node)) for node in nodes if node != table.context_node]
        features = np.vstack([drift_features(context) if context else np.empty((0, table.rows)), *others], dtype=float)
        self.basis = varying_basis(within_domains(features[:, rows], self.domain))
        self.used = int(self.domain[-1]) + len(self.basis)  # degrees of freedom, beyond that of the mean

    def beyond(self, values: Floats) -> Floats:
        """The residuals of (columns, rows)."""
        centred = within_domains(values, self.domain)
        return project_out(centred, self.basis) if len(self.basis) else centred


def varying_basis(features: Floats) -> Floats:
    """An orthonormal basis of what is left of some features that had about unit variance."""
    varying = np.vecdot(features, features) > DETERMINED * features.shape[1]
    return orthonormal(features if varying.all() else features[varying], DETERMINED)
