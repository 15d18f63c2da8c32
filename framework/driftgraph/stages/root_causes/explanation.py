"""The directions of the edges under which the incident takes the fewest changes to explain.

Turn an arrow out of a broken variable round, and both its ends look broken. So the incident itself is evidence on the
arrows near it, which is weighed with the search's confidence in them. A DAG is an order of the variables.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import exp, inf, log, log1p

import numpy as np

from driftgraph.graph import Pair
from driftgraph.models.mechanism.terms import term_of
from driftgraph.stages.root_causes.moments import UsualMoments
from driftgraph.stages.root_causes.verdicts import Verdict, Verdicts

LEAST_DOUBT = 0.05  # that any arrow which the user did not give points the other way
SUSPECT = 0.01  # the p-value under which other directions are tried around a variable
MOST_OVERLOOKED = 2  # edges that a variable may gain
TRUSTED_ROWS = 10  # the usual rows' weight: enough to defend a clear collider, though the search has used them
NEGLIGIBLE = 1e-5
CLOSE = 2.0  # nats, within which another explanation is worth naming

Parents = dict[int, frozenset[int]]


class Explanation:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts, self._found, self._variables = verdicts, verdicts.found, verdicts.table.variables
        self._costs = self._direction_costs()  # (cause, effect) -> nats, for both directions of each edge
        self._past = {v: {s for s in self._found.parents[v] if s not in self._variables} for v in self._variables}
        self._moved = {v for v in self._variables if verdicts(v, frozenset()).p_value < SUSPECT}
        self._usual, order = UsualMoments(verdicts.table, verdicts.split.usual), self._likeliest_order()
        self._gather()
        self._drop_idle_edges(self._parents(order))
        self._add_overlooked_edges(self._parents(order))
        # An anomaly mostly fades as it spreads, so the largest first is a second place to start from.
        by_size = sorted(order, key=lambda v: -verdicts(v, frozenset()).z * (v in self._moved))
        self._judged: dict[tuple[int, frozenset[int]], tuple[float, frozenset[int]]] = {}
        self._seen: dict[tuple[frozenset[int], ...], float] = {}
        self.order = min((self._descend(start) for start in (order, self._allowed(by_size))), key=self._cost)
        self.parents = {v: self._followed(v, parents)[1] for v, parents in self._parents(self.order).items()}

    def verdict(self, variable: int) -> Verdict:
        return self._verdicts(variable, self.parents[variable])

    def score(self, variable: int) -> float:
        """Its departure in standard errors, times the probability that it is a change, over all the explanations."""
        least, weights = self._cost(self.order), defaultdict[frozenset[int], float](float)
        for dag, cost in self._seen.items():
            weights[dag[variable]] += exp(least - cost)
        total = 0.0
        for parents, weight in weights.items():
            if weight > NEGLIGIBLE:
                verdict = self._verdicts(variable, self._followed(variable, parents)[1])
                total += weight * verdict.z / (1 + verdict.p_value * exp(self._as_a_change(verdict)))
        return total / sum(weights.values())

    def unless(self, variable: int, level: float) -> list[int]:
        """The neighbours that, as its causes, clear it in an explanation that is nearly as good."""
        close = (dag[variable] for dag, cost in self._seen.items() if cost - self._cost(self.order) < CLOSE)
        clearing = [
            parents - self.parents[variable]
            for parents in set(close)
            if self._verdicts(variable, parents).p_value > level
        ]
        return sorted(min(clearing, key=lambda nodes: (len(nodes), sorted(nodes)), default=()))

    def _direction_costs(self) -> dict[Pair, float]:
        costs, found = {}, self._found
        for (a, b), marks in found.edges.items():
            if a in self._variables:
                forward, backward = (1.0, 0.0) if marks in ("-->", "o->") else (0.5, 0.5)
                if (reason := found.reasons.get((a, b))) and reason.hidden is not None:
                    forward = reason.confidence + reason.hidden / 2
                    backward = 1 - forward
                costs[a, b], costs[b, a] = -log(max(forward, LEAST_DOUBT)), -log(max(backward, LEAST_DOUBT))
        return {edge: cost if found.knowledge.allows(*edge) else inf for edge, cost in costs.items()}

    def _gather(self) -> None:
        self._neighbours: dict[int, set[int]] = {variable: set() for variable in self._variables}
        for a, b in self._costs:
            self._neighbours[a].add(b)

    def _likeliest_order(self) -> list[int]:
        """From the surest arrow down, each that closes no cycle."""
        backend, size, arrows = self._found.backend, len(self._variables), list[Pair]()
        for a, b in sorted(self._found.edges.keys() & self._costs.keys(), key=lambda e: (-self._costs[e[::-1]], e)):
            arrows.append((b, a) if a in backend.reachable(size, arrows, b) else (a, b))
        return backend.topological_order(size, arrows)

    def _allowed(self, order: list[int]) -> list[int]:
        """The order with each variable after those that the user's knowledge puts before it."""
        placed: dict[int, None] = {}
        while waiting := [v for v in order if v not in placed]:
            free = (v for v in waiting if all(u in placed or self._costs[v, u] < inf for u in self._neighbours[v]))
            placed[next(free, waiting[0])] = None
        return list(placed)

    def _drop_idle_edges(self, parents: Parents) -> None:
        """Two variables that shift together can get an edge from the incident alone. The usual rows do not show it."""
        for variable, sources in parents.items():
            fits = self._verdicts(variable, sources).fits
            for source in sources:
                if (
                    fits
                    and not any(fit.mechanism.depends_on(term_of(self._found.table, source)) for fit in fits)
                    and (source, variable) not in self._found.knowledge.required
                ):
                    self._past[variable].discard(source)
                    self._costs.pop((source, variable), None)
                    self._costs.pop((variable, source), None)
        self._gather()

    def _add_overlooked_edges(self, parents: Parents) -> None:
        """Between variables that both moved, and that go together in the usual rows whatever else is held."""
        table, knowledge = self._verdicts.table, self._found.knowledge
        moved = {v for v in self._moved if table.nodes[v].kind != "categorical"}
        gained = []
        for variable in sorted(moved):
            around, found = self._neighbours[variable] | self._past[variable], set[int]()
            for _ in range(MOST_OVERLOOKED):
                others = [v for v in sorted(moved - around - found - {variable}) if knowledge.allows(v, variable)]
                # Given its children too, a variable goes with their other parents; given only its parents, with all
                # that it acts on.
                both = [self._usual.evidence(variable, others, given | found) for given in (around, parents[variable])]
                if not others or (squares := np.minimum(*both)).max() < 2 * log(len(moved) / SUSPECT):
                    break
                found.add(other := others[squares.argmax()])
                gained += [(other, variable), (variable, other)]
        self._costs |= {edge: log(2) if knowledge.allows(*edge) else inf for edge in gained}
        self._gather()

    def _parents(self, order: list[int]) -> Parents:
        place = {variable: k for k, variable in enumerate(order)}
        return {
            v: frozenset({u for u in self._neighbours[v] if place[u] < place[v]} | self._past[v])
            for v in self._variables
        }

    def _cost(self, order: list[int]) -> float:
        dag = tuple(self._parents(order).values())
        if dag not in self._seen:
            cost = sum(self._costs.get((u, v), 0) for v, parents in enumerate(dag) for u in parents)
            if cost < inf:
                cost += sum(self._followed(v, parents)[0] for v, parents in enumerate(dag))
            self._seen[dag] = cost
        return self._seen[dag]

    def _followed(self, variable: int, parents: frozenset[int]) -> tuple[float, frozenset[int]]:
        """Its surprise, and the parents to judge it by. If it stays put as they move, they need not be causes."""
        if (variable, parents) not in self._judged:
            options = [(self._surprise(variable, parents), parents)]
            if self._verdicts(variable, parents).p_value < SUSPECT:
                required, of = self._found.knowledge.required, self._found.table.variable_of
                kept = frozenset(
                    u for u in parents if of(u) not in self._moved - {variable} or (u, variable) in required
                )
                if self._verdicts(variable, kept).p_value > SUSPECT:
                    options.append((self._surprise(variable, kept) - log(LEAST_DOUBT), kept))
            surprise, followed = min(options, key=lambda option: option[0])
            # A straight fit is equally good under orders that have the same colliders, and so speaks only for those.
            left = self._usual.left([variable], [parent for parent in parents if parent in self._variables])
            self._judged[variable, parents] = surprise + TRUSTED_ROWS * log(max(left[0, 0], 1e-6)) / 2, followed
        return self._judged[variable, parents]

    def _surprise(self, variable: int, parents: frozenset[int]) -> float:
        """In nats: as chance, or else as a change."""
        verdict = self._verdicts(variable, parents)
        return verdict.vagueness + min(-log(verdict.p_value + 1e-300), self._as_a_change(verdict))

    def _as_a_change(self, verdict: Verdict) -> float:
        """In nats. Changes are rare and of any size, the smaller the likelier."""
        return log(len(self._variables)) + 2 + log1p(verdict.z**2 / 9)

    def _descend(self, order: list[int]) -> list[int]:
        improved = True
        while improved:
            improved = False
            for variable in self._variables:
                if self._verdicts(variable, self._parents(order)[variable]).p_value < SUSPECT:
                    best = min([order, *self._moves(order, variable)], key=self._cost)
                    order, improved = best, improved or best is not order
        return order

    def _moves(self, order: list[int], variable: int) -> Iterator[list[int]]:
        """For each neighbour, the orders in which one of the two has just passed the other."""
        for neighbour in sorted(self._neighbours[variable]):
            for mover, passed in ((variable, neighbour), (neighbour, variable)):
                moved = order.copy()
                moved.remove(mover)
                moved.insert(order.index(passed), mover)
                yield moved
