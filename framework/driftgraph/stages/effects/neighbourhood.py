"""The fits from which an edge's slope is read: its target's own mechanism, and others only where they could differ."""

from __future__ import annotations

from typing import NamedTuple

from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.terms import module_terms, term_of
from driftgraph.stages.effects.common import CannotTellError
from driftgraph.stages.effects.designs import FreeLevels
from driftgraph.stages.effects.inquiry import unharmed_rows
from driftgraph.stages.effects.links import Links
from driftgraph.stages.effects.nearly_found import Screen, WeakCauses
from driftgraph.stages.effects.proxies import find_proxies
from driftgraph.stages.effects.regression import Adjustment, Regression
from driftgraph.stages.fitted_graph import FittedGraph


class EdgeFits(NamedTuple):
    likeliest: Mechanism
    doubtful: list[int]  # the other variables in it that may be effects, of the target or of the source alone
    with_all_neighbours: Mechanism | None  # also those that may be causes, though the likeliest reading says not
    with_weak_causes: Mechanism | None  # also the context, and the variables whose edge was nearly found
    are_earlier: bool  # whether all of the latter surely come before the target


class Neighbourhoods:
    def __init__(self, found: FittedGraph) -> None:
        self._found, self._table, self._links = found, found.table, Links(found)
        self._screen = Screen(found, self._links)
        self._fitted: dict[tuple[int, tuple[int, ...], WeakCauses | None], Mechanism | None] = {}
        self._weak: dict[int, WeakCauses | None] = {}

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
            self._weak[target] = self._screen.weak_causes(target, likeliest)
        with_all = self._fit(target, everyone) if rivals else None
        if (weak := self._weak[target]) is None:
            return EdgeFits(likeliest, doubtful, with_all, None, False)
        return EdgeFits(likeliest, doubtful, with_all, self._fit(target, parents, weak), weak.are_earlier)

    def _may_be_an_effect(self, node: int, source: int, target: int) -> bool:
        """Of the target, or of the source and something hidden, which makes it a collider."""
        graph = self._found.graph
        if graph.mark_at(target, node) != ">":
            return True
        return graph.mark_at(node, target) != "-" and node in self._links.descendants([self._table.variable_of(source)])

    def _fit(self, target: int, parents: tuple[int, ...], weak: WeakCauses | None = None) -> Mechanism | None:
        if (key := (target, parents, weak)) not in self._fitted:
            try:
                mechanisms = self._mechanisms(*key)
            except CannotTellError:
                mechanisms = []
            self._fitted[key] = mechanisms[0] if mechanisms else None
        return self._fitted[key]

    def _mechanisms(self, target: int, parents: tuple[int, ...], weak: WeakCauses | None) -> list[Mechanism]:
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
        causes = frozenset(term for term in terms if term[0] in table.variables)
        proxies = None
        if table.nodes_with("factor"):
            proxies = find_proxies(found.models, self._links, [target], {variable for variable, _ in causes}, [0])
        # A change that the search missed is a weak cause too.
        is_held = found.changing and (weak or proxies)
        design = FreeLevels(table.context, tuple(found.breaks(target)) if is_held else found.context_held(target))
        regression = Regression(found.models, design, usable, (target,), proxies, has_feedback)
        others = frozenset(term_of(table, node) for node in (weak.nodes if weak else ())) - causes
        return regression.fit(target, regression.observe(target, {}, Adjustment(causes, others))).mechanisms
