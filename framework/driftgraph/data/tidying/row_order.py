"""Whether the rows of a table without a context are in truth a series."""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftgraph.data.kinds import FEW_VALUES
from driftgraph.numerics.arrays import Bools, Floats, Ints, normal_scores, orthonormal, project_out, standardise

MOST_ROWS = 5_000
MOST_COLUMNS = 50
SHORTEST_REACH, LONGEST_REACH = 10, 30
ONE_WAY = 0.9  # the share of a sorted column's steps that go the same way
# By Bartlett's formula, memory in two columns multiplies the variance of their correlation by such a factor.
HARMFUL, SEVERE = 2, 7


def series_among(values: Floats) -> list[int]:
    """The columns of (columns, rows) whose memory would make false edges, if the rows were taken as independent.

    Sorted and grouped rows are alike too, but are independent once shuffled. So the columns by which they are sorted
    do not count, nor does a likeness that is as strong some rows apart as between neighbours.
    """
    values = values[:, :MOST_ROWS]
    alike = alike_columns(values)
    if len(alike) < 2:
        return []
    values = values[alike]
    rest, group = _beside_keys(values)
    if totals := _running_totals(values):
        return sorted(alike[totals].tolist())
    if len(rest) < 2:
        return []
    scores = np.array([normal_scores(column) for column in values])
    keys = np.nan_to_num(np.delete(scores, rest, axis=0))
    finest = np.argsort(np.count_nonzero(np.diff(keys), axis=1))[-1:]
    memory = _memory(scores[rest], keys[finest], group)
    # A pair whose steps go together is truly related, and mild memory does it no harm.
    misleading = 1 + 2 * memory @ memory.T > np.where(_unrelated(np.diff(scores[rest])), HARMFUL, SEVERE)
    np.fill_diagonal(misleading, False)
    return sorted(alike[rest][misleading.any(axis=1)].tolist())


def _unrelated(steps: Floats) -> Bools:
    """(columns, columns): whether the correlation of two columns' steps is within chance."""
    steps = np.nan_to_num(standardise(steps))
    return np.abs(steps @ steps.T) < 4 * steps.shape[1] ** 0.5


def _running_totals(values: Floats) -> list[int]:
    """Columns that rise row by row, each at its own pace. A sort key and its followers share one pace."""
    steps = np.diff(values)
    moving = np.count_nonzero(np.abs(steps) > 0, axis=1) > max(steps.shape[1] / 2, FEW_VALUES)
    rising = np.flatnonzero(_one_way(steps) & moving)
    paces = np.array([normal_scores(np.abs(column)) for column in steps[rising]]).reshape(-1, steps.shape[1])
    apart = _unrelated(paces) & ~np.eye(len(rising), dtype=bool)
    return list(rising[apart.any(axis=1)].tolist())


def alike_columns(values: Floats) -> Ints:
    """The columns whose neighbours lie on one side of the mean far more often than by chance, clearest first."""
    present = ~np.isnan(values)
    mean = np.sum(values, axis=1, where=present, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    above, both = values > mean, present[:, 1:] & present[:, :-1]
    share = np.count_nonzero(above, axis=1) / np.maximum(np.count_nonzero(present, axis=1), 1)
    pairs = np.count_nonzero(both, axis=1)
    crossings = np.count_nonzero((above[:, 1:] != above[:, :-1]) & both, axis=1)
    expected = 2 * share * (1 - share) * pairs
    evidence = (expected - crossings) / np.maximum(expected, 1) * pairs**0.5
    return np.argsort(-evidence, kind="stable")[: min(np.count_nonzero(evidence > 3), MOST_COLUMNS)]


def _beside_keys(values: Floats) -> tuple[Ints, Ints]:
    """The columns by which the rows are not sorted or grouped, and each row's group under the coarse keys."""
    # In the order of their first appearance, a few groups ascend whatever their labels.
    codes = np.array([pd.factorize(column)[0] for column in values])
    steps = np.nan_to_num(np.diff(np.where(codes.max(axis=1, keepdims=True) < FEW_VALUES, codes + 0 * values, values)))
    rest, tied = np.ones(len(values), dtype=bool), np.ones(steps.shape[1], dtype=bool)
    apart = ~tied
    while (keys := np.flatnonzero(rest & _one_way(steps[:, tied]))).size:
        key = keys[np.count_nonzero(steps[keys], axis=1).argmin()]
        # Where a key starts again, so does a group that the table does not name.
        apart |= tied & (steps[key] * np.sign(steps[key, tied]).sum() < 0)
        tied &= steps[key] == 0
        rest[key] = False
        if tied.any():  # columns that never move within the groups belong to the groups
            rest &= steps[:, tied].any(axis=1)
        if np.count_nonzero(~tied) < len(tied) / FEW_VALUES:
            apart = ~tied
    return np.flatnonzero(rest), np.concatenate([[0], np.cumsum(apart)])


def _one_way(steps: Floats) -> Bools:
    up, down = np.count_nonzero(steps > 0, axis=1), np.count_nonzero(steps < 0, axis=1)
    return np.maximum(up, down) > ONE_WAY * (up + down)


def _memory(scores: Floats, key: Floats, group: Ints) -> Floats:
    """(columns, lags): how much more alike two rows of a group are at each lag than at the longest, from 0 to 1.

    It leaves out what follows a curve of the sort key, which is (0 or 1, rows), and two standard errors.
    """
    reach = min(max(len(group) // 15, SHORTEST_REACH), LONGEST_REACH, len(group) // 4)
    curves = np.vstack([np.ones(len(group)), *(key**power for power in range(1, 6))])
    spread = np.zeros((len(scores), reach))
    for lag in range(1, reach + 1):
        together = group[lag:] == group[:-lag]
        change, of_key = ((each[:, lag:] - each[:, :-lag])[:, together] for each in (scores, curves))
        of_key[0] = 1
        present = ~np.isnan(change)
        left = project_out(np.nan_to_num(change), orthonormal(of_key)) * present
        spread[:, lag - 1] = np.vecdot(left, left) / np.maximum(present.sum(axis=1), 1)
    spread = np.maximum.accumulate(spread, axis=1) + 1e-3
    return np.maximum(1 - spread / spread[:, -1:] - 2 * len(group) ** -0.5, 0)
