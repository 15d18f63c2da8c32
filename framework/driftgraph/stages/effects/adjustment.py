"""What to hold so that a regression gives a total effect, under each reading of the marks at the cause.

One rule serves every kind of graph: hold all that is no possible descendant of the cause or the outcome, but for a
collider that would open a path. Only the marks at the cause can then change the answer (Maathuis, Kalisch and Bühlmann
2009). A partial ancestral graph must be amenable too (Perković, Textor, Kalisch and Maathuis 2018).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

from driftgraph.models.mechanism.inputs import Term
from driftgraph.models.mechanism.terms import earlier_terms, term_of
from driftgraph.stages.effects.common import closure
from driftgraph.stages.effects.links import Link, Links
from driftgraph.stages.effects.precedence import Precedence
from driftgraph.stages.effects.question import Question
from driftgraph.stages.effects.regression import Adjustment
from driftgraph.stages.fitted_graph import FittedGraph

ENDS = {"-->": "->", "o->": "o>", "<->": ">>", "o-o": "oo", "---": "oo"}  # the marks at the source and at the target
MOST_READINGS = 32  # past which only some are read: each open edge alone, all of them, and all but each
MOST_LISTED = 10  # open edges, whose combinations are gone through to find the possible ones


class Reading(NamedTuple):
    """One way to direct the open edges at the cause."""

    causes: frozenset[int]  # the neighbours that it takes to act on the cause
    adjustment: Adjustment | None  # None where it puts the outcome first
    unordered: frozenset[Term] = frozenset()  # those held that an edge which the search missed would make effects
    may_be_zero: bool = True  # as the outcome may come first
    confounded: tuple[int, ...] = ()  # the nodes on the way that share a hidden cause with the cause, whatever is held


class Unrolled:
    """The graph over time, up to the outcome. Node `variable + count * steps` is the variable so many steps earlier."""

    def __init__(
        self, found: FittedGraph, links: Links, asked: Question, order: Precedence, lag: int, is_planned: bool
    ) -> None:
        """A planned cause is set ahead of time, so the outcome cannot act on it at once."""
        self._found, self._links, self._asked, self._order = found, links, asked, order
        self.lag, self._is_planned = lag, is_planned
        self.count = len(asked.table.variables)
        self.cause, self.outcome = asked.cause + self.count * lag, asked.outcome
        is_free = not is_planned and order.allows(asked.outcome, asked.cause)
        self._may_run_back = not lag and (is_free or asked.outcome in order.earlier)
        self._ends: dict[int, dict[int, str]] = defaultdict(dict)  # node -> neighbour -> the marks at the two
        self._at_cause: dict[int, Link] = {}  # by the other end
        for link in links.all:
            self._add(link)
        self._surely_after = closure([self.cause], lambda node: self._joined(node, "->"))

    def _add(self, link: Link) -> None:
        source, target, back, marks, _ = link
        ends = ENDS[marks]
        if back and marks != "<->":  # time gives the head, and a variable's memory is its own
            ends = "->" if source == target or marks == "-->" else "o>"
        # What goes with a random cause is its effect. So is what only seems to share a planned one's course.
        if self._order.is_randomized or (self._is_planned and marks == "<->"):
            if target == self._asked.cause and not back:
                source, target = target, source
            ends = "->" if source == self._asked.cause else ends
        for steps in range(self.lag + 1):
            a, b = source + self.count * (steps + back), target + self.count * steps
            self._ends[a][b], self._ends[b][a] = ends, ends[::-1]
            if self.cause in (a, b):
                self._at_cause[a + b - self.cause] = link

    def hidden_chance(self, node: int) -> float | None:
        """That it shares a hidden cause with the cause, where their edge has odds."""
        return self._at_cause[node].hidden if node in self._at_cause else None

    def _joined(self, node: int, *ends: str) -> set[int]:
        """The neighbours with one of these pairs of marks: the first at the node, the second at the neighbour."""
        return {other for other, marks in self._ends[node].items() if marks in ends}

    def _possible_effects(self, node: int) -> set[int]:
        return self._joined(node, "->", "o>", "oo")

    def _heads_at(self, node: int) -> set[int]:
        return self._joined(node, ">-", ">o", ">>")

    def _at_the_cause(self, variables: Iterable[int]) -> set[int]:
        return {variable + self.count * self.lag for variable in variables}

    def term(self, node: int) -> Term:
        return node % self.count, node // self.count

    @cached_property
    def ancestors(self) -> set[int]:
        """The outcome, and the nodes that may act on it other than through the cause."""
        return closure([self.outcome], lambda node: self._joined(node, ">-", ">o", "oo") - {self.cause})

    @cached_property
    def on_paths(self) -> set[int]:
        """The outcome, and the nodes that may lie on the way to it."""
        before = self._heads_at(self.cause) - self._surely_after
        after = closure([self.cause], lambda node: self._possible_effects(node) - before)
        return (after & self.ancestors) | {self.outcome}

    @property
    def shares_hidden_cause(self) -> list[int]:
        """The outcome, or nodes surely on the way to it, that have <-> with the cause."""
        against_the_flow = self._joined(self.cause, ">o") & self._surely_after
        return sorted((self._joined(self.cause, ">>") | against_the_flow) & self.on_paths)

    @property
    def unverified(self) -> list[int]:
        """In a partial ancestral graph: the first steps towards the outcome whose edge may hide a common cause."""
        if self._order.is_randomized or not self._links.is_ancestral:
            return []
        return sorted(
            node for node in self._possible_effects(self.cause) & self.ancestors if not self._is_visible(node)
        )

    def _is_visible(self, effect: int) -> bool:
        """Zhang (2008): something that is not adjacent to the effect has a collider path into the cause."""
        if self._ends[self.cause][effect] != "->":
            return False
        cause, variable, changing = self._asked.cause, effect % self.count, self._found.changing
        if self._order.requires(cause, variable) or (cause in changing and variable not in changing):
            return True
        colliders = closure([self.cause], lambda node: self._joined(node, ">>") & self._joined(effect, ">-"))
        return any(self._heads_at(node) - self._ends[effect].keys() - {effect} for node in colliders)

    @property
    def instruments(self) -> list[int]:
        """Causes of the cause that the user has ruled out as causes of the outcome, and that act on no mediator."""
        return [
            node
            for node in sorted(self._joined(self.cause, ">-", ">o"))
            if not self._order.allows(node % self.count, self.outcome, lagged=node >= self.count)
            and self.on_paths.isdisjoint(self._ends[node])
        ]

    def readings(self) -> list[Reading]:
        """The likeliest first."""
        if certified := self._certified():
            return [Reading(frozenset(), Adjustment(certified), may_be_zero=False)]
        likeliest = self._at_the_cause(self._found.parents[self._asked.cause] if self.open else ())
        count = len(self._doubtful)
        chosen = [
            likeliest.intersection(self._doubtful),
            *(self._every_subset or self._subsets([0, 1, count - 1, count])),
        ]
        return [self._reading(causes) for causes in dict.fromkeys(map(frozenset, chosen))]

    def _certified(self) -> frozenset[Term]:
        """What to hold where a search that allows for hidden causes lost every path, yet its own tests prove one.

        If it takes the cause to separate the outcome from something with a head at the cause, then the cause acts on
        the outcome, and the rest of that set is a valid adjustment (Entner, Hoyer and Spirtes 2013).
        """
        after = closure([self.cause], self._possible_effects)
        if self.lag or not self._links.is_ancestral or self.outcome in after | self._ends[self.cause].keys():
            return frozenset()
        table = self._found.table
        for witness in sorted(
            self._heads_at(self.cause).intersection(table.variables) - self._ends[self.outcome].keys()
        ):
            given = set(self._found.separating_set(witness, self.outcome)).difference(table.exogenous)
            if given & after.intersection(table.variables) == {self.cause}:
                return frozenset(term_of(table, node) for node in (given - {self.cause}) | {witness})
        return frozenset()

    @property
    def is_fully_read(self) -> bool:
        return self._every_subset is not None

    @cached_property
    def _every_subset(self) -> list[set[int]] | None:
        subsets = self._subsets(range(len(self._doubtful) + 1)) if len(self._doubtful) <= MOST_LISTED else []
        return subsets if 0 < len(subsets) <= MOST_READINGS else None

    def _subsets(self, sizes: Iterable[int]) -> list[set[int]]:
        subsets = chain.from_iterable(combinations(self._doubtful, size) for size in sizes)
        return [set(subset) for subset in subsets if self._is_possible(subset)]

    @cached_property
    def _doubtful(self) -> list[int]:
        """Those of the open neighbours that have another way to the outcome."""
        return sorted(self.open & closure([self.outcome], lambda node: self._ends[node].keys() - {self.cause}))

    @cached_property
    def open(self) -> set[int]:
        """The neighbours of the cause that may be its causes or its effects."""
        settled = self._surely_after | self._at_the_cause(self._order.later)
        return self._joined(self.cause, "oo") - settled - ({self.outcome} if not self._may_run_back else set())

    def _is_possible(self, causes: Iterable[int]) -> bool:
        """Lines stand for a class of DAGs, in which they form no collider."""
        lines = [node for node in causes if self._at_cause[node].marks == "---"]
        return all(a in self._ends[b] for a, b in combinations(lines, 2))

    def _reading(self, causes: frozenset[int]) -> Reading:
        settled = self._surely_after | ({self.outcome} if not self._may_run_back else set())
        known = self._at_the_cause(self._order.earlier)
        before = closure(
            (self._heads_at(self.cause) | causes | known) - settled,
            lambda node: self._joined(node, ">-", ">o") - settled,
        )
        if self.outcome in before:
            return Reading(causes, None)

        def following(node: int) -> set[int]:
            return self._possible_effects(node) - before

        reached = closure([self.cause], following)
        after = closure({self.cause, self.outcome} | (self._at_the_cause(self._order.later) - before), following)
        on_paths = (reached & self.ancestors) | {self.outcome}
        parents = {node for target in {self.cause, *on_paths} for node in self._heads_at(target)} | causes
        held = (self._at_the_cause(range(self.count)) | set(filter(self._is_out_of_reach, parents))) - after
        held -= self._colliders(held, on_paths)
        confounded = {node for member in self._district(held) for node in self._joined(member, ">>") & on_paths}
        needed = closure([self.cause, *causes], lambda node: self._heads_at(node) & held)
        unordered = held.intersection(self._at_the_cause(range(self.count))) - before - needed
        reachable = [node for node in unordered if self._order.allows(self._asked.cause, node % self.count)]
        unordered = closure(reachable, lambda node: self._possible_effects(node) & unordered)
        return Reading(
            causes,
            self._with_past(held & parents, held - parents, on_paths),
            frozenset(map(self.term, unordered)),
            may_be_zero=self._may_run_back and self.outcome not in reached,
            confounded=tuple(sorted(confounded)),
        )

    def _is_out_of_reach(self, node: int) -> bool:
        """By time, or by the user's word."""
        return node // self.count > self.lag or node % self.count not in self._order.ever

    def _district(self, held: set[int]) -> set[int]:
        """The cause, and the held nodes that a chain of hidden causes joins to it."""
        return closure([self.cause], lambda node: self._joined(node, ">>") & held)

    def _colliders(self, held: set[int], on_paths: set[int]) -> set[int]:
        """Where that chain goes on to the outcome: the part of it that need not be held, with its descendants."""
        district = self._district(held)
        if not any(self._joined(node, ">>") & on_paths for node in district):
            return set()
        ancestors = closure([self.cause, self.outcome], lambda node: self._joined(node, ">-", ">o", "oo"))
        return held - ancestors if district - ancestors else set()

    def _with_past(self, parents: set[int], others: set[int], on_paths: set[int]) -> Adjustment:
        count, table = self.count, self._asked.table
        memories = {(a - b) // count for b in on_paths for a in self._heads_at(b) if (a - b) % count == 0}
        own = {node % count for node in on_paths}
        terms = [self.term(node) for node in parents if node % count not in own]
        earlier = {term for term in earlier_terms([self.term(self.cause), *terms], memories) if term[1] > self.lag}
        causes = {*map(self.term, parents), *earlier}
        weak = set(map(self.term, others))
        if table.structure.is_examined and table.context and not table.context.is_short_panel:
            weak |= {(variable, self.lag + 1) for variable in table.variables}
        return Adjustment(frozenset(causes), frozenset(weak - causes))
