"""The default search's queries: each set also holds the context and the past."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from driftgraph.graph import Pair, unordered
from driftgraph.plugin import Study, Witness, padded
from driftgraph.search.subsets import union
from driftgraph_plugins.algorithms.cdnod.pair_screen import screening_p_values
from driftgraph_plugins.algorithms.cdnod.proposals import MOST_CANDIDATES, gram_of

FIXED = 1.0  # the p-value of a pair of which the set determines one end
ALL_OF_IT = 0.9  # of a variance. The Gram matrix has fewer functions than a test
LEEWAY = 10  # times a given alpha, up to which the screen nominates


class Questioner:
    def __init__(self, study: Study) -> None:
        table = study.table
        self._study, self._past = study, table.structure.past
        own_lags = {v: [node for node in nodes if table.variable_of(node) == v] for v, nodes in self._past.items()}
        self._last_value = {v: nodes[0] for v, nodes in own_lags.items() if nodes}
        # For an unordered pair, the stand-ins that would only hide one of its ends.
        self.barred: dict[Pair, set[int]] = defaultdict(set)
        count = len(table.variables)
        # Past `MOST_CANDIDATES` series, chance nominates about that many partners for each.
        level = max(MOST_CANDIDATES / count, LEEWAY * study.alpha * study.alpha_is_given)
        is_screened = self._past and level < 1
        self.first_p_values = screening_p_values(study) if is_screened else np.zeros((count, count))
        self.were_tested = np.triu(self.first_p_values <= level, 1)
        self._effects, self._rows = np.zeros((count, count)), np.full((count, count), table.rows)
        self._test_pairs()

    def held(self, pair: Pair, members: Collection[int], ends: Iterable[int] | None = None) -> frozenset[int]:
        """The members, with the nominated lags of both ends or of some.

        What a member adds may be its change, so it comes with its own last value.
        """
        if self.barred and (hiding := self.barred.get(unordered(*pair))):
            members = set(members) - hiding
        if not self._past:
            return frozenset(members).difference(pair)
        lags = [node for end in (pair if ends is None else ends) for node in self._past.get(end, ())]
        lags += [self._last_value[member] for member in members if member in self._last_value]
        return frozenset((*members, *lags)).difference(pair)

    def ask(self, pairs: Sequence[Pair], sets: Iterable[Collection[int]]) -> list[Witness]:
        """Given these sets and the exogenous nodes."""
        if not pairs:
            return []
        given = [(*sorted(members), *self._study.table.exogenous) for members in sets]
        a, b = np.array(pairs).T
        p_values, _, effects, rows = self._study.tester.ask(a, b, padded(given))
        p_values = p_values.copy()
        for index in np.flatnonzero(np.isnan(p_values) & (effects == 0)).tolist():
            if self._fixes_an_end(pairs[index], given[index]):
                p_values[index] = FIXED
        return list(map(Witness, given, p_values.tolist(), effects.tolist(), rows.astype(int).tolist()))

    def first(self, a: int, b: int) -> Witness:
        """The first test of two variables, of which a is the smaller."""
        given = (*sorted(self.held((a, b), ())), *self._study.table.exogenous)
        return Witness(given, self.first_p_values.item(a, b), self._effects.item(a, b), self._rows.item(a, b))

    def _fixes_an_end(self, pair: Pair, given: Sequence[int]) -> bool:
        """A function of the set leaves the test nothing to work on, and is independent of all else given that set."""
        members = [node for node in given if node not in self._study.table.exogenous]
        return any(gram_of(self._study).explained(end, members) > ALL_OF_IT for end in pair)

    def _test_pairs(self) -> None:
        table = self._study.table
        a, b = self.were_tested.nonzero()
        self._study.progress.start("Testing all pairs")
        given = np.full((len(a), len(table.exogenous)), table.exogenous, dtype=int)
        if self._past:
            lags = padded(self._past.get(variable, ()) for variable in table.variables)
            given = union(given, lags[a], lags[b])
        p_values, _, self._effects[a, b], self._rows[a, b] = self._study.tester.ask(a, b, given)
        self.first_p_values[a, b] = self.first_p_values[b, a] = p_values
        np.fill_diagonal(self.first_p_values, 1)
