"""The level at which each pair is tested."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.false_discoveries import false_discovery_rate, level_for
from driftgraph.plugin import Study, reachable_level


class Levels:
    """Benjamini and Hochberg's levels, apart for the pairs of which no end, one end or both depend on a third variable.

    So unrelated columns do not make the level stricter for the others. A given `alpha` stands for all the levels.
    """

    def __init__(self, study: Study, first_p_values: Floats) -> None:
        self._study, self._rate = study, false_discovery_rate(study.table.rows)
        self._variables, inner = len(first_p_values), np.triu_indices(len(first_p_values), 1)
        firsts = first_p_values[inner]
        clear = first_p_values <= self._level(firsts, len(firsts))
        np.fill_diagonal(clear, False)
        has_third = clear.sum(axis=1, keepdims=True) - clear > 0
        self._family = has_third.astype(np.int8) + has_third.T
        self._sizes = np.bincount(self._family[inner], minlength=3)
        self._levels = [self._level(firsts[self._family[inner] == k], size) for k, size in enumerate(self._sizes)]
        # A pair's p-value is its largest, so one that fails here could not pass later.
        self.are_dependent = first_p_values <= np.array(self._levels)[self._family]
        linked = int(np.count_nonzero(clear.any(axis=1))) or self._variables
        self.usual = self._level(np.zeros(linked), linked * (linked - 1) // 2)  # with as many edges as variables
        self.overall = self.usual  # for all the pairs as one family. The lags are tested at it

    def update(self, p_values: Mapping[Pair, float]) -> None:
        """From the p-values of all the pairs that may be edges."""
        inner = {pair: p_value for pair, p_value in p_values.items() if max(pair) < self._variables}
        families = np.array([self._family[pair] for pair in inner], dtype=int)
        values = np.array(list(inner.values()))
        self._levels = [self._level(values[families == k], size) for k, size in enumerate(self._sizes)]
        self.overall = self._level(values, self._sizes.sum())

    def of(self, pair: Pair) -> float:
        return self._levels[self._family[pair]] if max(pair) < self._variables else self.overall

    def _level(self, p_values: Floats, claims: int) -> float:
        if self._study.alpha_is_given:
            return self._study.alpha
        level = min(level_for(p_values, claims, self._rate), self._rate)
        if (focus := self._study.table.focus) and focus.level:  # these variables were picked from many
            columns = self._variables + len(focus.left_out)
            level = min(level, level_for(p_values, columns - 1, self._rate), focus.level)
        return reachable_level(self._study.tester.test, level)
