"""The baselines that run none of driftgraph's tests, each from its own package."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import ArrayAlgorithm, Rows, WeightOptions


class GESOptions(WeightOptions):
    library: Literal["causal-learn", "andrey"] = Field("causal-learn", description="Whose implementation runs.")


class GES(ArrayAlgorithm):
    """Greedy equivalence search (Chickering 2002) with the Gaussian BIC, from causal-learn or andrey."""

    name = "ges"
    Options = GESOptions

    def weights(self, rows: Rows, seed: int) -> Floats:
        """In both libraries' matrices, [i, j] is the mark at i. A tail there lets i cause j."""
        if self.options.library == "andrey":
            import andrey

            return 1.0 * (andrey.ges(rows.values).structure.to_numpy() == 1)
        from causallearn.search.ScoreBased.GES import ges

        return 1.0 * (ges(rows.values)["G"].graph == -1)


class DirectLiNGAM(ArrayAlgorithm):
    """DirectLiNGAM (Shimizu et al. 2011), from causal-learn. Its weights are standardised slopes."""

    name = "direct-lingam"

    def weights(self, rows: Rows, seed: int) -> Floats:
        from causallearn.search.FCMBased import lingam

        model = lingam.DirectLiNGAM(random_state=seed)
        model.fit(rows.values)
        return _standardised(model.adjacency_matrix_.T, rows)


class VarSortRegress(ArrayAlgorithm):
    """Sorts by variance, and regresses each variable on those before it (Reisach et al. 2021), from CausalDisco."""

    name = "var-sort-regress"

    def weights(self, rows: Rows, seed: int) -> Floats:
        from CausalDisco.baselines import var_sort_regress

        return _standardised(var_sort_regress(rows.values), rows)


class R2SortRegress(ArrayAlgorithm):
    """Sorts by R2, and regresses each variable on those before it (Reisach et al. 2023), from CausalDisco."""

    name = "r2-sort-regress"

    def weights(self, rows: Rows, seed: int) -> Floats:
        from CausalDisco.baselines import r2_sort_regress

        return _standardised(r2_sort_regress(rows.values), rows)


def _standardised(slopes: Floats, rows: Rows) -> Floats:
    """So that the ranking of the edges does not depend on the columns' units."""
    deviations = np.std(rows.values, axis=0)
    return slopes * deviations[:, None] / deviations
