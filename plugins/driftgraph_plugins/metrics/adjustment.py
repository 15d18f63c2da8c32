"""The graph found, by the effects that adjusting as it suggests would get wrong (Henckel, Würtzen and Weichwald 2024).

The library gadjid computes them.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from pydantic import Field

from driftgraph.errors import import_extra
from driftgraph.findings import Findings
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Metric, Options, Truth
from driftgraph.search.equivalence import true_pattern
from driftgraph_plugins.metrics.equivalence import acyclic, equivalence_class, without_hidden_causes

FUNCTIONS = {"ancestors": "ancestor_aid", "parents": "parent_aid", "optimal": "oset_aid"}
ARROW, LINE = 1, 2  # in gadjid's matrices


class AdjustmentOptions(Options):
    adjust_for: Literal["ancestors", "parents", "optimal"] = Field(
        "ancestors", description="The adjustment set. With `parents`, it is the structural intervention distance."
    )


class WrongEffects(Metric):
    higher_is_better = False

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self._distance = getattr(import_extra("gadjid", "adjustment"), FUNCTIONS[self.adjusts_for()])

    def adjusts_for(self) -> str:
        return str(self.options.adjust_for)

    def compared(self, found: MixedGraph, dag: MixedGraph) -> tuple[MixedGraph, MixedGraph]:
        """The true graph and the guess."""
        return true_pattern(dag.size, dag.arrows), equivalence_class(found)

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        graphs = without_hidden_causes(findings, truth)
        if graphs is None or graphs[0].size < 2:
            return None
        share, count = self._distance(*map(_matrix, self.compared(*graphs)), edge_direction="from row to column")
        return float(share if self.scale == "share" else count)


class InterventionDistance(WrongEffects):
    """The ordered pairs whose total effect the found CPDAG gets wrong by adjusting for parents, against the true CPDAG.

    To claim an effect that the true CPDAG leaves open is wrong, and so is the reverse. It needs no hidden causes.
    """

    name, title, scale = "sid", "Structural intervention distance", "amount"

    def adjusts_for(self) -> str:
        return "parents"


class IdentificationDistance(WrongEffects):
    """The share of the ordered pairs whose total effect the found CPDAG gets wrong, against the true CPDAG.

    To claim an effect that the true CPDAG leaves open is wrong, and so is the reverse. It needs no hidden causes.
    """

    name, title, scale = "aid", "Adjustment identification distance", "share"
    Options = AdjustmentOptions


class AdjustmentDistance(WrongEffects):
    """The share of the ordered pairs whose total effect the found graph gets wrong or leaves open, against the DAG.

    So it rewards the right directions that independences cannot tell. It needs a truth without hidden causes.
    """

    name, title, scale = "adjustment_distance", "Adjustment distance", "share"
    Options = AdjustmentOptions

    def compared(self, found: MixedGraph, dag: MixedGraph) -> tuple[MixedGraph, MixedGraph]:
        return dag, acyclic(found)


def _matrix(graph: MixedGraph) -> np.ndarray:
    matrix = np.zeros((graph.size, graph.size), dtype=np.int8)
    for edge, marks in graph.edges.items():
        matrix[edge] = ARROW if marks == "-->" else LINE
    return matrix


METRICS: list[type[Metric]] = [InterventionDistance, IdentificationDistance, AdjustmentDistance]
