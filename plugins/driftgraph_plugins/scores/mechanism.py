"""The evidence of the model of a mechanism that orients edges, as a score."""

from __future__ import annotations

from dataclasses import replace
from math import log
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.models import Models
from driftgraph.plugin import Score
from driftgraph_plugins.likelihood.model import MechanismModel


class Mechanism(Score):
    """Curves, gains and spreads that may change with the context, and noise of any shape. For any columns."""

    name = "mechanism"

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        # A fit depends a little on the order of the parents' features. Names must not set that, so the data do.
        scores = np.nan_to_num([table.scores(node) for node in table.nodes_with("variable", "lag")])
        ties = np.abs(scores @ scores.T).sum(axis=1)
        order = [*sorted(range(len(ties)), key=lambda node: (table.nodes[node].lag, -ties[node])), *table.exogenous]
        self._places = np.argsort(order).tolist()
        ordered = replace(table, nodes=tuple(table.nodes[node] for node in order), values=table.values[order])
        ordered = ordered.with_structure(growing=frozenset(self._places[v] for v in table.structure.growing))
        self._changing = MechanismModel(Models(ordered))
        self._steady = MechanismModel(Models(replace(ordered, context=None))) if table.context else self._changing

    def local(self, node: int, parents: frozenset[int]) -> float:
        """The model ignores a needless parent at no cost, so each pays as in BIC. It always allows for the seasons."""
        model = self._changing if self.table.context_node in parents else self._steady
        causes = frozenset(self._places[parent] for parent in parents.difference(self.table.exogenous))
        return model.fit(self._places[node], causes).log_evidence - len(parents) * log(self.table.rows) / 2
