"""Which edges into a variable were nearly found, and would move a slope if they are real."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import evenly
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.least_squares import cholesky, inverse, solve
from driftgraph.stages.effects.links import Links
from driftgraph.stages.effects.regression import MOST_OTHERS
from driftgraph.stages.fitted_graph import FittedGraph

NEARLY_FOUND = 1.645  # the t of a partial correlation: p < 0.1
NOTABLE_SHIFT = 0.5  # standard errors of a slope. A smaller bias costs a 95% interval under 3 points
ROWS_TO_SCREEN = 20_000
RIDGE = 1e-9  # only so that columns may repeat each other


class WeakCauses(NamedTuple):
    """What to hold beside a variable's parents and the context."""

    nodes: tuple[int, ...]
    are_earlier: bool  # whether those nearly found surely come before it


class Screen:
    """Straight regressions of each mechanism's residual, from one matrix of correlations."""

    def __init__(self, found: FittedGraph, links: Links) -> None:
        self._found, self._links, table = found, links, found.table
        self._nodes = table.nodes_with("variable", "lag")  # which come first
        self._is_number = np.array([len(table.nodes[node].labels) <= 2 for node in self._nodes])
        self._rows = evenly(table.rows, ROWS_TO_SCREEN)

    def weak_causes(self, target: int, mechanism: Mechanism) -> WeakCauses | None:
        """None where neither the context nor the edges that were nearly found would move the slope of any parent."""
        found, table = self._found, self._found.table
        is_candidate = self._is_number.copy()
        ruled_out = self._links.descendants([target]) | found.graph.neighbours[target]
        is_candidate[[node for node in ruled_out if node < len(is_candidate)]] = False
        candidates = np.flatnonzero(is_candidate).tolist()
        if table.nodes_with("factor"):  # the other variables measure them
            return None
        nearly = self._nearly_found(self._with_residual(target, mechanism), found.parents[target], candidates)
        if nearly is None:
            return None
        known = {node for node in candidates if node in table.variables and not found.knowledge.allows(target, node)}
        # Under free levels, the past of its own effects seems to act on it even where it does not (Nickell 1981).
        echoes = self._links.descendants([target]) - {target} if found.changing else set()
        lags = {node for node in table.nodes_with("lag") if table.variable_of(node) not in echoes}
        earlier = known | self._links.ancestors([target]) | lags
        return WeakCauses(tuple(sorted({*nearly, *known})), earlier.issuperset(nearly))

    def _nearly_found(self, with_residual: Floats, parents: list[int], candidates: list[int]) -> list[int] | None:
        correlation, freedom = self._correlation, max(len(self._rows) - self._context.size - len(parents) - 1, 0)
        cross = correlation[np.ix_(parents, candidates)]
        slopes = solve(cholesky(correlation[np.ix_(parents, parents)], RIDGE), cross)
        left = np.maximum(1 - (slopes * cross).sum(axis=0), RIDGE)
        t_values = np.abs(with_residual[candidates] - with_residual[parents] @ slopes) * np.sqrt(freedom / left)
        strongest = np.argsort(-t_values, kind="stable")[:MOST_OTHERS]
        nearly = [candidates[place] for place in strongest if t_values[place] > NEARLY_FOUND]
        both = parents + nearly
        precision = inverse(cholesky(correlation[np.ix_(both, both)], RIDGE))
        shifts = (precision @ with_residual[both]) * np.sqrt(freedom / precision.diagonal())
        return nearly if np.abs(shifts[: len(parents)]).max() > NOTABLE_SHIFT else None

    def _with_residual(self, target: int, mechanism: Mechanism) -> Floats:
        """Each node's correlation with what the mechanism leaves."""
        observed = self._found.models.observe(target, list(mechanism.inputs.places))
        left = observed.targets[0] - mechanism.predict(observed.values)
        residual = np.zeros(self._found.table.rows)
        residual[observed.rows] = left - left.mean()
        return self._scaled @ standardise(self._context.residualize(residual[None, self._rows]))[0] / len(self._rows)

    @cached_property
    def _context(self) -> ContextDesign:
        context = self._found.table.context
        if context and self._found.changing:
            return next(ContextDesign.piecewise(context, self._rows))
        return ContextDesign.constant(len(self._rows))

    @cached_property
    def _scaled(self) -> Floats:
        values = self._found.table.values[: len(self._nodes), self._rows]
        return standardise(self._context.residualize(np.nan_to_num(standardise(values))))

    @cached_property
    def _correlation(self) -> Floats:
        return self._scaled @ self._scaled.T / len(self._rows)
