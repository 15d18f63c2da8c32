"""What fitted mechanisms leave unexplained. If the graph were right and complete, it would all be independent."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from driftgraph.data import Table
from driftgraph.numerics.arrays import Floats, standardise

REACH = 6  # time steps, to either side


class Leftovers:
    """Variables without a noise here count as unrelated to all."""

    def __init__(self, table: Table, noises: Mapping[int, Floats]) -> None:
        self._noises, self._count = np.zeros((len(table.variables), table.rows), dtype=np.float32), len(noises)
        for variable, noise in (item for item in noises.items() if len(item[1])):
            self._noises[variable, ~np.isnan(table.values[variable])] = standardise(np.tanh(standardise(noise) / 2))

    @cached_property
    def correlation(self) -> Floats:
        """(variables, variables), with zeros on the diagonal."""
        correlation = self._noises @ self._noises.T / self._noises.shape[1]
        np.fill_diagonal(correlation, 0)
        return correlation

    @cached_property
    def shared(self) -> Floats:
        """The chi-square of each correlation, beyond what chance gives among so many."""
        return np.maximum(self._noises.shape[1] * self.correlation**2 - 2 * np.log(4 * self._count + 1), 0)

    def following(self, leader: int, follower: int, first: int = 1) -> Floats:
        """The z-scores of their correlation with the follower at REACH distances, from `first` rows later."""
        later = np.concatenate([self._noises[follower, first:], np.zeros(REACH + first - 1, dtype=np.float32)])
        return np.correlate(later, self._noises[leader], "valid") / self._noises.shape[1] ** 0.5


def beyond_chance(z_scores: Floats) -> float:
    """On a log scale, so that more rows add little once it is clear."""
    return float(np.log1p(max(float(z_scores @ z_scores) - len(z_scores), 0) / 5))
