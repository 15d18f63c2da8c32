"""Best order score search (Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld 2023).

An order stands for the DAG in which each node takes its best parents from those before it. Sets of nodes are bit masks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from driftgraph.graph import Knowledge
from driftgraph.plugin import Progress, Score

ROUNDING = 1e-6  # nats
FEWEST_SHAKES = 2
NODES_A_SHAKE = 4


class Choice(NamedTuple):
    """A node's best parents among some."""

    score: float
    parents: int
    wanted: int  # the nodes whose presence or absence led to it. No other would change it


def best_parents(
    score: Score,
    nodes: Sequence[int],
    knowledge: Knowledge | None = None,
    outside: Mapping[int, Iterable[int]] | None = None,
    edge_cost: float = 0.0,
    seed: int = 0,
    progress: Progress | None = None,
    candidates: Mapping[int, Iterable[int]] | None = None,
) -> dict[int, frozenset[int]]:
    """Each node's parents in the best DAG found, in a causal order.

    `outside` has further candidates for each node, which come before all of `nodes`. Each edge costs `edge_cost` nats.
    With `candidates`, a node takes its parents among `nodes` from those alone.
    """
    knowledge, outside, progress = knowledge or Knowledge(), outside or {}, progress or Progress()
    choosers = {}
    for node in nodes:
        causes = [cause for cause, effect in knowledge.required if effect == node]
        free = [
            u
            for u in (*(nodes if candidates is None else candidates[node]), *outside.get(node, ()))
            if u != node and u not in causes
        ]
        free = [u for u in free if knowledge.allows(u, node)] if knowledge != Knowledge() else free
        choosers[node] = ParentChooser(score, node, causes, free, edge_cost)
    # The start depends on the data and the seed, never on the names.
    visits = sorted(nodes, key=lambda node: choosers[node].promise())
    rng = np.random.default_rng(seed)
    visits = rng.permutation(visits).tolist()
    progress.start("Moving each variable to its best place")
    required = {node: {u for u in _members(choosers[node].required) if u in choosers} for node in nodes}
    order = Order(choosers, _causes_first(sorted(visits, key=lambda node: knowledge.tiers.get(node, 0)), required))
    order.climb(visits, progress)
    # Where single moves get stuck, extra edges make up for reversed ones, and form triangles. Shake those places.
    suspects = _in_triangles(order.parents())
    centres = [node for node in visits if node in suspects]
    for centre in centres[: FEWEST_SHAKES + len(centres) // NODES_A_SHAKE]:
        parents = order.parents()
        near = [node for node in centres if node == centre or node in parents[centre] or centre in parents[node]]
        start = _causes_first([*near, *(v for v in order.nodes if v not in near)], _rooted_at(near, parents))
        shuffled = iter(rng.permutation(near).tolist())
        rival = Order(choosers, _causes_first([next(shuffled) if v in near else v for v in start], required))
        rival.climb(near, progress, drift=False)
        if rival.total > order.total + ROUNDING:
            order = rival
            order.climb(visits, progress)
    return {node: frozenset(_members(order.choices[node].parents)) for node in order.nodes}


class ParentChooser:
    """Grows a node's parents greedily, then shrinks them. It scores the steps from each set only once."""

    def __init__(self, score: Score, node: int, required: list[int], free: list[int], edge_cost: float) -> None:
        self.required = sum(1 << cause for cause in required)
        self._score, self._node, self._free, self._cost = score, node, np.array(free, dtype=int), edge_cost
        self._start = score.local(node, frozenset(required))
        self._steps: dict[int, tuple[list[tuple[int, float]], tuple[int, float] | None]] = {}

    def choose(self, available: int) -> Choice:
        parents, value, wanted, known = self.required, self._start, self.required, self._steps
        while True:
            additions, removal = known.get(parents) or self._explore(parents, value)
            for bit, after in additions:
                wanted |= bit
                if bit & available:
                    parents, value = parents | bit, after
                    break
            else:
                break
        while removal:
            parents, value = parents ^ removal[0], removal[1]
            removal = (known.get(parents) or self._explore(parents, value))[1]
        return Choice(value, parents, wanted)

    def promise(self) -> float:
        """A number that depends on what the node would gain from each of the others."""
        additions, _ = self._steps.get(self.required) or self._explore(self.required, self._start)
        return sum((after - self._start) / rank for rank, (_, after) in enumerate(additions, 1))

    def _explore(self, parents: int, value: float) -> tuple[list[tuple[int, float]], tuple[int, float] | None]:
        """The additions that raise the score, best first, and the best removal that does."""
        scores = self._score.toggled(self._node, frozenset(_members(parents)), self._free)
        paid = self._cost * (parents ^ self.required).bit_count()
        near = (scores > value + paid - self._cost).nonzero()[0]
        additions, removal = [], None
        for raw, other in sorted(zip(scores[near].tolist(), self._free[near].tolist(), strict=True), reverse=True):
            bit = 1 << other
            if (after := raw - paid + (self._cost if bit & parents else -self._cost)) > value + ROUNDING:
                if not bit & parents:
                    additions.append((bit, after))
                elif removal is None:
                    removal = bit, after
        self._steps[parents] = additions, removal
        return additions, removal


class Order:
    """The nodes in some order, each with its best parents there."""

    def __init__(self, choosers: Mapping[int, ParentChooser], nodes: list[int]) -> None:
        self._choosers, self.nodes = choosers, nodes
        self.choices, available = dict[int, Choice](), self._before(0)
        for node in nodes:
            self.choices[node] = choosers[node].choose(available)
            available |= 1 << node

    @property
    def total(self) -> float:
        return sum(choice.score for choice in self.choices.values())

    def climb(self, visits: list[int], progress: Progress, drift: bool = True) -> None:
        """Move these nodes in turn, until none has a better place."""
        settled, turns = 0, cycle(visits)
        progress.expect(len(visits))
        while settled < len(visits):
            if self.move(next(turns), drift):
                progress.expect(settled)
                settled = 0
            settled += 1
            progress.advance()

    def parents(self) -> dict[int, set[int]]:
        """The order's DAG, without what is outside."""
        inside = ~self._before(0)
        return {node: set(_members(choice.parents & inside)) for node, choice in self.choices.items()}

    def move(self, node: int, drift: bool = True) -> bool:
        """Put the node where the total score is highest. False if that gains nothing.

        To `drift` is to take the last of equal places, which changes no score but lets others move.
        """
        place = target = self.nodes.index(node)
        best, changes = 0.0, {}
        for step in (-1, 1):
            for gain, there, changed in self._slide(place, step):
                if gain > best + ROUNDING or (drift and gain > best - ROUNDING and there > target):
                    best, target, changes = max(gain, best), there, dict(changed)
        self.nodes.insert(target, self.nodes.pop(place))
        self.choices |= changes
        return best > ROUNDING

    def _slide(self, place: int, step: int) -> Iterator[tuple[float, int, dict[int, Choice]]]:
        """Swap a node past one other after another. Yields the gain, place and new choices at the end of each level."""
        node, choosers, choices = self.nodes[place], self._choosers, self.choices
        bit, available, own, gain = 1 << node, self._before(place), choices[node], 0.0
        changed: dict[int, Choice] = {}
        for other in self.nodes[place + 1 :] if step > 0 else self.nodes[:place][::-1]:
            theirs, other_bit = choices[other], 1 << other
            if theirs.wanted & bit or own.wanted & other_bit:
                if choosers[node].required & other_bit or choosers[other].required & bit:
                    break
                yield gain, place, changed
                if own.wanted & other_bit:
                    before, own = own.score, choosers[node].choose(available ^ other_bit)
                    changed[node], gain = own, gain + own.score - before
                if theirs.wanted & bit:
                    changed[other] = choosers[other].choose(available if step > 0 else available ^ other_bit ^ bit)
                    gain += changed[other].score - theirs.score
            available, place = available ^ other_bit, place + step
        yield gain, place, changed

    def _before(self, place: int) -> int:
        """All but the nodes from this place on, so whatever is outside the order too."""
        return ~sum(1 << node for node in self.nodes[place:])


def _in_triangles(parents: Mapping[int, set[int]]) -> set[int]:
    return {node for v in parents for u in parents[v] for w in parents[v] & parents[u] for node in (u, v, w)}


def _rooted_at(roots: list[int], parents: dict[int, set[int]]) -> dict[int, set[int]]:
    """An equivalent DAG whose arrows lead away from the roots where they can, by reversing covered ones."""
    reached, steps = set(roots), [(root, root) for root in roots]
    for node, _ in steps:
        steps += [(parent, node) for parent in parents[node] if parent not in reached]
        reached |= parents[node]
    for parent, node in reversed(steps[len(roots) :]):
        if parents[node] - {parent} == parents[parent]:
            parents[node].remove(parent)
            parents[parent].add(node)
    return parents


def _causes_first(nodes: list[int], causes: Mapping[int, set[int]]) -> list[int]:
    """The order, with causes brought forward to come before their effects."""
    placed: dict[int, None] = {}
    places, pending = {node: place for place, node in enumerate(nodes)}, nodes[::-1]
    while pending:
        if first := causes[pending[-1]].difference(placed):
            pending += sorted(first, key=places.__getitem__, reverse=True)
        else:
            placed.setdefault(pending.pop())
    return list(placed)


def _members(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest
