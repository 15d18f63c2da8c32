"""The fits from which an edge's slope is read: its target's own mechanism, and others only where they could differ."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.terms import module_terms, term_of
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.least_squares import cholesky, inverse, solve
from driftgraph.stages.effects.common import CannotTellError
from driftgraph.stages.effects.designs import FreeLevels
from driftgraph.stages.effects.inquiry import unharmed_rows
from driftgraph.stages.effects.links import Links
from driftgraph.stages.effects.proxies import find_proxies
from driftgraph.stages.effects.regression import MOST_OTHERS, Adjustment, Regression
from driftgraph.stages.fitted_graph import FittedGraph

NEARLY_FOUND = 1.645  # the t of a partial correlation: p < 0.1
NOTABLE_SHIFT = 0.5  # standard errors of a slope. A smaller bias costs a 95% interval under 3 points
ROWS_TO_SCREEN = 20_000
RIDGE = 1e-9  # only so that columns may repeat each other


class EdgeFits(NamedTuple):
    likeliest: Mechanism
    doubtful: list[int]  # the other variables in it that may be effects, of the target or of the source alone
    with_all_neighbours: Mechanism | None  # also those that may be causes, though the likeliest reading says not
    with_weak_causes: Mechanism | None  # also the variables whose edge was nearly found
    are_earlier: bool  # whether all of the latter surely come before the target


class Neighbourhoods:
    def __init__(self, found: FittedGraph) -> None:
        self._found, self._table, self._links = found, found.table, Links(found)
        self._fitted: dict[tuple[int, tuple[int, ...], tuple[int, ...]], Mechanism | None] = {}
        self._weak: dict[int, tuple[tuple[int, ...], bool]] = {}

    def fits(self, source: int, target: int) -> EdgeFits | None:
        """None where too few rows show the source vary, once the rest is held."""
        parents, graph = tuple(self._found.parents[target]), self._found.graph
        rivals = {
            node
            for node in graph.undirected[target].difference(parents)
            if node not in self._table.exogenous
            and self._found.edges.get((target, node)) != "o->"
            and ((node, target) in self._found.edges or len(self._links.near([node])) > 2)
        }
        everyone = tuple(sorted({*parents, *rivals}))
        held = parents if source in parents else everyone
        likeliest = self._fit(target, held)
        if likeliest is None or not likeliest.varies[likeliest.inputs.places[term_of(self._table, source)].start]:
            return None
        others = [node for node in held if node != source and node in self._table.variables]
        doubtful = [node for node in others if self._may_be_an_effect(node, source, target)]
        if source not in parents:
            return EdgeFits(likeliest, doubtful, None, None, False)
        if target not in self._weak:
            self._weak[target] = self._weak_causes(target, parents)
        weak, are_earlier = self._weak[target]
        with_all = self._fit(target, everyone) if rivals else None
        return EdgeFits(likeliest, doubtful, with_all, self._fit(target, parents, weak) if weak else None, are_earlier)

    def _may_be_an_effect(self, node: int, source: int, target: int) -> bool:
        """Of the target, or of the source and something hidden, which makes it a collider."""
        graph = self._found.graph
        if graph.mark_at(target, node) != ">":
            return True
        return graph.mark_at(node, target) != "-" and node in self._links.descendants([self._table.variable_of(source)])

    def _fit(self, target: int, parents: tuple[int, ...], weak: tuple[int, ...] = ()) -> Mechanism | None:
        if (key := (target, parents, weak)) not in self._fitted:
            try:
                mechanisms = self._mechanisms(*key)
            except CannotTellError:
                mechanisms = []
            self._fitted[key] = mechanisms[0] if mechanisms else None
        return self._fitted[key]

    def _mechanisms(self, target: int, parents: tuple[int, ...], weak: tuple[int, ...]) -> list[Mechanism]:
        found, table = self._found, self._table
        terms, usable = module_terms(table, target, parents), unharmed_rows(found, [target])
        terms += [
            (source, lag) for lag, source, of, _ in found.further_lags if of == target and (source, lag) not in terms
        ]
        # In longer series, the bias that feedback leaves in the slope of one step is well within its interval.
        is_short = table.context is not None and table.context.is_short_panel and target in found.changing
        has_feedback = is_short and self._links.feeds_back([target], [target])
        if not (weak or has_feedback or table.nodes_with("factor")) and usable.all():
            return found.models.fit(target, tuple(terms), found.context_held(target))
        seasons = tuple(node for node, _ in terms if table.nodes[node].role == "season")
        causes = frozenset(term for term in terms if term[0] in table.variables)
        proxies = None
        if table.nodes_with("factor"):
            proxies = find_proxies(found.models, self._links, [target], {variable for variable, _ in causes}, [0])
        design = FreeLevels(table.context, found.context_held(target))
        regression = Regression(found.models, design, usable, seasons, proxies, has_feedback)
        others = frozenset(term_of(table, node) for node in weak) - causes
        return regression.fit(target, regression.observe(target, {}, Adjustment(causes, others))).mechanisms

    def _weak_causes(self, target: int, parents: tuple[int, ...]) -> tuple[tuple[int, ...], bool]:
        """The nodes to hold as well, if by a straight regression those nearly found would move some parent's slope."""
        table, knowledge = self._table, self._found.knowledge
        if table.nodes_with("factor"):  # the other variables measure them
            return (), False
        correlation, rows = self._correlation
        later = self._links.descendants([target]) | self._found.graph.neighbours[target]
        is_candidate = self._is_number.copy()
        is_candidate[[node for node in later if node < len(is_candidate)]] = False
        candidates, held = np.flatnonzero(is_candidate), list(parents)
        ends, freedom = np.append(candidates, target), rows - len(held) - 2
        cross = correlation[np.ix_(held, ends.tolist())]
        slopes = solve(cholesky(correlation[np.ix_(held, held)], RIDGE), cross)
        left = np.maximum(1 - (slopes * cross).sum(axis=0), RIDGE)
        partial = (correlation[target, candidates] - cross[:, -1] @ slopes[:, :-1]) / np.sqrt(left[:-1] * left[-1])
        strongest = np.argsort(-np.abs(partial), kind="stable")[:MOST_OTHERS]
        nearly = candidates[strongest[np.abs(partial[strongest]) * max(freedom, 0) ** 0.5 > NEARLY_FOUND]].tolist()
        if not nearly:
            return (), False
        precision = inverse(cholesky(correlation[np.ix_(held + nearly, held + nearly)], RIDGE))
        shifts = (precision @ correlation[held + nearly, target])[: len(held)] - slopes[:, -1]
        if (shifts**2 * freedom < NOTABLE_SHIFT**2 * left[-1] * precision.diagonal()[: len(held)]).all():
            return (), False
        ancestors = self._links.ancestors([target])
        earlier = {node for node in candidates.tolist() if table.nodes[node].lag or not knowledge.allows(target, node)}
        known = sorted(node for node in earlier if not table.nodes[node].lag)
        return tuple(sorted({*nearly, *known})), (earlier | ancestors).issuperset(nearly)

    @cached_property
    def _is_number(self) -> Floats:
        """For the variables and their lags, which come first among the nodes."""
        return np.array(
            [len(self._table.nodes[node].labels) <= 2 for node in self._table.nodes_with("variable", "lag")]
        )

    @cached_property
    def _correlation(self) -> tuple[Floats, int]:
        """Between those nodes, beyond the context. And the rows that are left free."""
        table = self._table.thinned(ROWS_TO_SCREEN)
        scaled = np.nan_to_num(standardise(table.values[: len(self._is_number)]))
        held = ContextDesign.constant(table.rows)
        if table.context and self._found.changing:
            held = next(ContextDesign.piecewise(table.context, np.arange(table.rows)))
        scaled = standardise(held.residualize(scaled))
        return scaled @ scaled.T / table.rows, table.rows - held.size
