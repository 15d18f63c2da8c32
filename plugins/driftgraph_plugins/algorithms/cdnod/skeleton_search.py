"""The default search, in one loop: a Gram matrix proposes parents and separators, and the CI test decides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import isnan

import numpy as np

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.plugin import Skeleton, Study, Witness
from driftgraph_plugins.algorithms.cdnod.levels import Levels
from driftgraph_plugins.algorithms.cdnod.proposals import order_score, proposed_parents
from driftgraph_plugins.algorithms.cdnod.questioner import Questioner
from driftgraph_plugins.algorithms.cdnod.separators import Separators, neighbours
from driftgraph_plugins.algorithms.cdnod.shift_test import CircularShiftTest
from driftgraph_plugins.algorithms.cdnod.stand_ins import stand_ins

MOST_ROUNDS = 4
STRONG = 1e-6  # a p-value given the other parents
CLEARLY_APART = 0.1  # the p-value that overturns a weaker edge


class SkeletonSearch:
    """`pool_size` is how many neighbours of each end a separator is chosen from."""

    def __init__(self, study: Study, pool_size: int, shift_test: bool, separators: bool) -> None:
        self._study, self._pool_size, self._tries_separators = study, pool_size, separators
        self._questioner = Questioner(study)
        self._levels = Levels(study, self._questioner.first_p_values)
        self._score = order_score(study, self._levels.usual)
        self._proposed = proposed_parents(study, self._score, self._questioner.first_p_values, self._levels.usual)
        self._shift_test = CircularShiftTest(study) if shift_test else None
        self._shift_p_values: dict[Pair, float] = {}
        self._witnesses: dict[Pair, Witness] = {}
        self._withstood: set[Hashable] = set()  # the surroundings in which an edge has met its challenges
        self._waiting: set[Pair] = set()  # absent pairs that no set has separated so far
        self._parents: dict[int, set[int]] = {}  # in a causal order
        self._dependent: dict[int, list[int]] = defaultdict(list)  # the earlier variables on which each depends

    def run(self) -> Skeleton:
        self._propose()
        self._prune()
        self._grow_and_prune()
        if self._bar_stand_ins():
            self._grow_and_prune()
        return self._skeleton()

    def _grow_and_prune(self) -> None:
        for rounds_left in reversed(range(MOST_ROUNDS)):
            if not self._grow(all_at_once=not rounds_left):
                break
            self._prune()

    def _bar_stand_ins(self) -> bool:
        """Whether some absent pair was only hidden by a stand-in. It is then tested again without that."""
        absent = [(u, v) for v, earlier in self._dependent.items() for u in earlier if u not in self._parents[v]]
        separated = {pair: self._witnesses[unordered(*pair)] for pair in absent}
        for each in stand_ins(self._score, self._questioner, self._levels, neighbours(self._parents), separated):
            self._questioner.barred[unordered(each.end, each.other)].add(each.member)
            self._waiting |= {(each.end, each.other), (each.other, each.end)}
        return bool(self._questioner.barred)

    def _propose(self) -> None:
        """The parents of the order search, and every nominated lag."""
        table, knowledge = self._study.table, self._study.knowledge
        excluded = knowledge.excluded()
        for variable, parents in self._proposed.items():
            causes = {*parents, *table.structure.past.get(variable, ())}.difference(table.exogenous)
            self._parents[variable] = {u for u in causes if knowledge.allows(u, variable)}
        self._parents |= {variable: set(parts) for variable, parts in table.defined.items()}
        place = {variable: index for index, variable in enumerate(self._parents)}
        for a, b in np.argwhere(np.triu(self._levels.are_dependent, 1)).tolist():
            earlier, later = (a, b) if place[a] < place[b] else (b, a)
            if later in table.defined and earlier not in self._parents[later]:
                self._witnesses[a, b] = Witness(table.defined[later], 1.0, 0.0, table.rows)
            elif (a, b) not in excluded:
                self._dependent[later].append(earlier)

    def _prune(self) -> None:
        """Backward elimination: each variable loses its weakest parent that the test does not bear out, until none."""
        required = self._study.knowledge.required
        while True:
            edges = [(u, v) for v, parents in self._parents.items() for u in sorted(parents)]
            self._study.progress.start(f"Testing {len(edges):,} edges given the other parents")
            found = dict(zip(edges, self._given_parents(edges), strict=True))
            self._levels.update({edge: witness.p_value for edge, witness in found.items()})
            standing = {edge: own for edge, own in found.items() if edge not in required and self._stands(edge, own)}
            found |= self._separated(standing)
            found |= self._shifted({edge: found[edge] for edge in standing})
            self._witnesses |= {unordered(*edge): witness for edge, witness in found.items()}
            failing = [edge for edge in edges if edge not in required and not self._stands(edge, found[edge])]
            if not failing:
                return
            # A lag is held whether or not it has an edge, so its loss changes no other test.
            lagged = [edge for edge in failing if edge[0] not in self._parents]
            failing = sorted(set(failing) - set(lagged), key=lambda edge: (-np.nan_to_num(found[edge].p_value), edge))
            for source, target in [*lagged, *_apart(failing)]:
                self._parents[target].remove(source)

    def _grow(self, all_at_once: bool) -> bool:
        """Forward selection: of the absent pairs that no set separates, each variable gains the strongest."""
        held, parents = self._questioner.held, self._parents
        absent = [(u, v) for v, earlier in self._dependent.items() for u in earlier if self._is_unexplained(u, v)]
        self._study.progress.start(f"Testing {len(absent):,} absent edges given the parents")
        found = {pair: self._questioner.first(*unordered(*pair)) for pair in absent}
        for step in range(2 + self._tries_separators):
            if step == 0:  # these share their sets, which makes them cheap
                sets = [held(pair, parents[pair[1]], ends=pair[1:]) for pair in absent]
            elif step == 1:
                sets = [held((a, b), parents[a] | parents[b]) for a, b in absent]
            else:
                sets = self._separators().likeliest(absent)
            for pair, witness in zip(absent, self._questioner.ask(absent, sets), strict=True):
                found[pair] = _weaker(found[pair], witness)
            absent = [pair for pair in absent if self._stands(pair, found[pair], leeway=True)]
        edges = {(u, v): self._witnesses[unordered(u, v)].p_value for v in parents for u in parents[v]}
        self._levels.update(edges | {pair: found[pair].p_value for pair in absent})
        found |= self._shifted({pair: found[pair] for pair in absent})
        self._witnesses |= {unordered(*pair): witness for pair, witness in found.items()}
        strongest = sorted(
            (pair for pair in absent if self._stands(pair, found[pair])),
            key=lambda pair: (-np.nan_to_num(found[pair].effect), found[pair].p_value),
        )
        added = strongest if all_at_once else _apart(strongest)
        for source, target in added:
            parents[target].add(source)
        self._waiting = set(strongest).difference(added)
        return bool(added)

    def _is_unexplained(self, earlier: int, later: int) -> bool:
        """Whether a dependent pair has neither an edge nor a separator that leads through an edge of either end."""
        if earlier in self._parents[later]:
            return False
        witness = self._witnesses.get(unordered(earlier, later))
        if witness is None or (earlier, later) in self._waiting:
            return True
        members = [node for node in witness.given if node in self._parents]
        parents = self._parents
        return bool(members) and not any(node in parents[later] or later in parents[node] for node in members)

    def _stands(self, pair: Pair, witness: Witness, leeway: bool = False) -> bool:
        return witness.p_value <= max(self._levels.of(pair), self._levels.usual * leeway)

    def _given_parents(self, edges: Sequence[Pair]) -> list[Witness]:
        """Where the rows are too few for that, the first test stands in."""
        sets = [self._questioner.held(edge, self._parents[edge[1]]) for edge in edges]
        return [
            self._questioner.first(*unordered(*edge))
            if isnan(witness.p_value) and edge[0] in self._parents
            else witness
            for edge, witness in zip(edges, self._questioner.ask(edges, sets), strict=True)
        ]

    def _separated(self, standing: Mapping[Pair, Witness]) -> dict[Pair, Witness]:
        """The edges that another set separates, as where the order is wrong or a cause is hidden.

        A weak edge would fall to some set by chance alone, so it takes a larger p-value to overturn it.
        """
        separators = self._separators()
        surroundings = {edge: separators.surroundings(edge) for edge in standing if edge[0] in self._parents}
        edges = [edge for edge, own in surroundings.items() if own not in self._withstood]
        if not edges or not self._tries_separators:
            return {}
        challenges = separators.challenges(edges, self._proposed)
        answers = self._questioner.ask([edge for edge, _ in challenges], [members for _, members in challenges])
        separated = {}
        for (edge, _), answer in zip(challenges, answers, strict=True):
            is_weak = standing[edge].p_value > STRONG and not self._study.alpha_is_given
            if answer.p_value > (CLEARLY_APART if is_weak else self._levels.of(edge)):
                separated[edge] = answer
        self._withstood.update(surroundings[edge] for edge in edges if edge not in separated)
        return separated

    def _separators(self) -> Separators:
        return Separators(self._study, self._questioner, self._parents, self._pool_size)

    def _shifted(self, found: dict[Pair, Witness]) -> dict[Pair, Witness]:
        """Those that still stand, with the p-value of the data's own null where that is the larger."""
        shifted = {}
        for pair, witness in found.items():
            if self._shift_test and self._stands(pair, witness):
                if pair not in self._shift_p_values:
                    self._shift_p_values[pair] = self._shift_test.p_value(*unordered(*pair), witness.given)
                shifted[pair] = witness._replace(p_value=float(np.maximum(witness.p_value, self._shift_p_values[pair])))
        return shifted

    def _skeleton(self) -> Skeleton:
        table, firsts = self._study.table, self._questioner.first_p_values
        proposed = frozenset((u, v) for v, parents in self._parents.items() for u in parents if u in self._parents)
        lagged = frozenset((u, v) for v, parents in self._parents.items() for u in parents if u not in self._parents)
        from_context = {arrow for arrow in self._study.knowledge.required if arrow[0] == table.context_node}
        graph = MixedGraph(len(table.nodes), lagged | from_context, frozenset(unordered(*arrow) for arrow in proposed))
        # A pair without a witness was separated by the exogenous nodes alone, or by the screen.
        remembers = np.isin(table.variables, list(table.structure.past))
        further = np.argwhere(
            self._questioner.were_tested & (remembers | remembers[:, None] | np.isnan(firsts))
        ).tolist()
        excluded = self._study.knowledge.excluded()
        witnesses = {(a, b): self._questioner.first(a, b) for a, b in further if (a, b) not in excluded}
        tested = (proposed | lagged) - self._study.knowledge.required
        level = max([self._levels.overall, *(self._witnesses[unordered(*edge)].p_value for edge in tested)])
        return Skeleton(graph, witnesses | self._witnesses, table.exogenous, firsts, level, proposed=proposed)


def _weaker(known: Witness, new: Witness) -> Witness:
    """The one that is nearer to independence. Tiny p-values say less than the effect sizes do."""
    if max(known.p_value, new.p_value) < 1e-6 and not isnan(known.effect + new.effect):
        return new if new.effect < known.effect else known
    return new if new.p_value > known.p_value else known


def _apart(pairs: Iterable[Pair]) -> list[Pair]:
    """The first pairs that share no variable."""
    chosen, used = [], set[int]()
    for pair in pairs:
        if used.isdisjoint(pair):
            chosen.append(pair)
            used.update(pair)
    return chosen
