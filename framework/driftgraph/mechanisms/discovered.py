"""Each variable's mechanism under the graph that a search found. It is fitted once, for all the stages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from driftgraph.data import Table
from driftgraph.graph import EdgeMarks, Pair
from driftgraph.mechanisms.fitted import Mechanism
from driftgraph.mechanisms.modules import Observed, fit_module, module_terms, observe, term_of
from driftgraph.plugin import Discovery, Study

_FITTED: WeakKeyDictionary[Table, dict[Hashable, list[Mechanism]]] = WeakKeyDictionary()


class Discovered:
    def __init__(self, study: Study, discovery: Discovery) -> None:
        self.table, self.backend, self.knowledge = study.table, study.backend, study.knowledge
        self.graph, self.reasons = discovery.pattern.graph, discovery.pattern.reasons
        self._forces = discovery.findings.get("driving_forces", {})
        self._changes_examined = discovery.findings.get("changes_examined", True)

    @cached_property
    def edges(self) -> dict[Pair, EdgeMarks]:
        """Those from variables and their past, as the result lists them."""
        return {
            (a, b): marks
            for (a, b), marks in sorted(self.graph.edges.items())
            if self.table.nodes[a].role in ("variable", "lag") and b in self.table.variables
        }

    @cached_property
    def sources(self) -> dict[int, list[int]]:
        sources = defaultdict(list)
        for source, target in self.edges:
            sources[target].append(source)
        return sources

    @cached_property
    def changing(self) -> set[int]:
        """The variables for which the context must be held: all, where the search did not look."""
        if self.table.context_node is None:
            return set()
        variables = set(self.table.variables)
        return variables & self.graph.children[self.table.context_node] if self._changes_examined else variables

    def variable_of(self, node: int) -> int:
        """Of a lagged node, or of the variable itself."""
        return term_of(self.table, node)[0]

    def breaks(self, variable: int) -> list[int]:
        """The stamps at which its mechanism jumps."""
        force, context = self._forces.get(self.table.nodes[variable].name), self.table.context
        if force is None or context is None or not force.change_points:
            return []
        return np.searchsorted(context.stamps, np.array(force.change_points, dtype=context.stamps.dtype)).tolist()

    def observed(self, variable: int) -> Observed:
        return observe(self.table, variable, module_terms(self.table, variable, self.sources[variable]))

    def mechanisms(self, variable: int) -> list[Mechanism]:
        breaks = tuple(self.breaks(variable)) if variable in self.changing else None
        fitted, key = _FITTED.setdefault(self.table, {}), (variable, tuple(self.sources[variable]), breaks)
        if key not in fitted:
            fitted[key] = fit_module(self.table, variable, self.observed(variable), breaks)
        return fitted[key]
