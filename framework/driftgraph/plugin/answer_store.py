"""Answers by the million, in sorted arrays: an object for each would cost more than the tests."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints

BUDGET_BYTES = 512 * 2**20
BYTES_PER_ANSWER = 40
SMALL_RUN = 1000
FEW_RUNS = 6


class AnswerStore:
    """Maps 64-bit keys to columns of four numbers. Past its budget it forgets the oldest."""

    def __init__(self, budget_bytes: int = BUDGET_BYTES) -> None:
        self._most = budget_bytes // BYTES_PER_ANSWER
        self._runs: list[tuple[Ints, Floats]] = []

    def __len__(self) -> int:
        return sum(len(keys) for keys, _ in self._runs)

    def get(self, keys: Ints) -> tuple[Bools, Floats]:
        """Which keys are known, and (4, keys) answers, valid where they are."""
        known, answers = np.zeros(len(keys), dtype=bool), np.empty((4, len(keys)))
        for stored, values in self._runs:
            places = np.minimum(np.searchsorted(stored, keys), len(stored) - 1)
            if (hits := stored[places] == keys).any():
                answers[:, hits] = values[:, places[hits]]
                known |= hits
        return known, answers

    def put(self, keys: Ints, answers: Floats) -> None:
        """Add ascending keys. Small runs of like size are merged, which keeps both adding and looking up cheap."""
        if len(keys):
            self._runs.append((keys, answers))
        while len(self._runs) > 1 and len(self._runs[-2][0]) <= self._largest_to_merge():
            self._runs[-2:] = [self._merged(self._runs[-2:])]
        while len(self) > self._most:
            del self._runs[0]

    def arrays(self) -> tuple[Ints, Floats]:
        """Everything, in the form that `put` takes."""
        return self._merged([(np.empty(0, dtype=np.int64), np.empty((4, 0))), *self._runs])

    def _largest_to_merge(self) -> int:
        return SMALL_RUN if len(self._runs) <= FEW_RUNS else min(4 * len(self._runs[-1][0]) + SMALL_RUN, 100_000)

    @staticmethod
    def _merged(runs: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
        keys = np.concatenate([keys for keys, _ in runs])
        order = np.argsort(keys, kind="stable")
        return keys[order], np.hstack([answers for _, answers in runs]).take(order, axis=1)
