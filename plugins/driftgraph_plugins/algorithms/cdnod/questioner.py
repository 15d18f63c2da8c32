"""The default search's queries: each set also holds the context and the past."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Study, Witness, padded
from driftgraph.search.subsets import union


class Questioner:
    def __init__(self, study: Study) -> None:
        table = study.table
        self._study, self._past = study, table.structure.past
        own_lags = {v: [node for node in nodes if table.variable_of(node) == v] for v, nodes in self._past.items()}
        self._last_value = {v: nodes[0] for v, nodes in own_lags.items() if nodes}
        self.first_p_values, self._first = self._test_all_pairs()

    def held(self, pair: Pair, members: Collection[int], ends: Iterable[int] | None = None) -> frozenset[int]:
        """The members, with the nominated lags of both ends or of some.

        What a member adds may be its change, so it comes with its own last value.
        """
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
        return list(map(Witness, given, p_values.tolist(), effects.tolist(), rows.astype(int).tolist()))

    def first(self, a: int, b: int) -> Witness:
        """The first test of two variables, of which a is the smaller."""
        count = len(self.first_p_values)
        p_value, _, effect, rows = self._first[:, a * (2 * count - a - 1) // 2 + b - a - 1].tolist()
        return Witness((*sorted(self.held((a, b), ())), *self._study.table.exogenous), p_value, effect, int(rows))

    def _test_all_pairs(self) -> tuple[Floats, Floats]:
        table, count = self._study.table, len(self._study.table.variables)
        a, b = np.triu_indices(count, 1)
        self._study.progress.start("Testing all pairs")
        given = np.full((len(a), len(table.exogenous)), table.exogenous, dtype=int)
        if self._past:
            lags = padded(self._past.get(variable, ()) for variable in table.variables)
            given = union(given, lags[a], lags[b])
        answers = np.array(self._study.tester.ask(a, b, given))
        p_values = np.ones((count, count))
        p_values[a, b] = p_values[b, a] = answers[0]
        return p_values, answers
