"""Which lagged columns help to predict each variable, beyond its drift."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from driftgraph.data.drift import within_domains
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Floats, Ints, orthonormal, project_out, standardise
from driftgraph.numerics.bases import in_order, kernel_features

LONGEST_CROSS_LAG = 7
LONGEST_OWN_LAG = 24
STAMPS_PER_LAG = 12
MOST_CAUSES = 8
FALSE_ALARMS = 0.01  # for each variable
FEATURES = 3


def lagged_causes(
    table: Table, drift: Floats, earlier: Callable[[int], Ints], longest: int | None
) -> dict[int, list[tuple[int, int]]]:
    """For each variable, (source, lag) pairs by forward selection. `earlier(lag)` gives rows, or -1."""
    from scipy.special import chdtri

    assert table.context
    domain, count = table.context.domain, len(table.variables)
    span = table.rows // len(table.context.domains)
    cross = min(longest or max(min(LONGEST_CROSS_LAG, span // STAMPS_PER_LAG), 1), span - 1)
    own = cross if longest else max(min(LONGEST_OWN_LAG, span // (STAMPS_PER_LAG // 2)), cross)
    rows = [earlier(lag) for lag in range(1, own + 1)]
    drift = drift.astype(np.float32)

    def detrended(features: Floats) -> Floats:
        return project_out(within_domains(features, domain), drift)

    present = detrended(np.vstack([_features(table, variable) for variable in table.variables]))
    present = np.hstack([standardise(present), np.zeros((len(present), 1), dtype=np.float32)])  # row -1 is zero
    # Removing a trend makes neighbouring residuals negatively correlated, by the share of the fit that they have in common.
    sizes = np.bincount(domain)[domain]
    shared = [np.sum((np.einsum("ij,ij->j", drift, drift[:, at]) + 1 / sizes)[at >= 0]) / table.rows for at in rows]

    def evidence(targets: Floats, owners: Ints) -> Floats:
        """(targets, lags, sources): a chi-square statistic, robust to changing variance, less its threshold."""
        excess = np.full((len(targets), own, count), -np.inf)
        mine = (owners[:, None] * FEATURES + np.arange(FEATURES)).ravel()
        now, squares = targets @ present[:, :-1].T, targets * targets
        for lag, at in enumerate(rows):
            if lag < cross:
                past = present.take(at, axis=1)
                chi = (targets @ past.T + shared[lag] * now) ** 2 / (squares @ (past * past).T + 1e-9)
                chi = chi.reshape(len(targets), count, FEATURES)
                excess[:, lag] = np.maximum(chi.sum(axis=2) - any_shape, chi[:, :, 0] - linear)
                mine_chi = chi[np.arange(len(targets)), owners, 0]
            else:
                products = targets * present[mine[::FEATURES]].take(at, axis=1)
                bias = shared[lag] * now[np.arange(len(targets)), mine[::FEATURES]]
                mine_chi = (products.sum(axis=1) + bias) ** 2 / (np.einsum("ij,ij->i", products, products) + 1e-9)
            # A variable's own last value is the likeliest cause, and the one that fakes a change if it is missed.
            place = np.arange(len(targets)), lag, owners
            excess[place] = np.maximum(excess[place], mine_chi - (own_last if lag == 0 else own_earlier))
        return excess

    level = FALSE_ALARMS / (2 * cross * count)
    linear, any_shape = chdtri(1, level), chdtri(FEATURES, level)
    own_last, own_earlier = chdtri(1, 2 * FALSE_ALARMS), chdtri(1, FALSE_ALARMS / (2 * own))
    causes: dict[int, list[tuple[int, int]]] = {variable: [] for variable in table.variables}
    owners, targets = np.arange(count), present[::FEATURES, :-1]
    for _ in range(min(MOST_CAUSES, max(table.rows // 30, 1))):
        excess = evidence(targets, owners)
        residuals, still = [], []
        for variable, scores in zip(owners.tolist(), excess, strict=True):
            for source, lag in causes[variable]:
                scores[lag - 1, source] = -np.inf
            lag, source = np.unravel_index(scores.argmax(), scores.shape)
            if scores[lag, source] > 0:
                causes[variable].append((int(source), int(lag) + 1))
                chosen = [present[u * FEATURES : (u + 1) * FEATURES, rows[k - 1]] for u, k in causes[variable]]
                fit = orthonormal(detrended(np.vstack(chosen)), 1e-5)
                residuals.append(project_out(present[variable * FEATURES, :-1], fit))
                still.append(variable)
        if not still:
            break
        owners, targets = np.array(still), np.array(residuals)
    return causes


def _features(table: Table, variable: int) -> Floats:
    """(FEATURES, rows), zero in missing cells: the normal score, and two kernel features of it."""
    scores = np.nan_to_num(table.scores(variable)).astype(np.float32)
    features = in_order(np.vstack([scores, kernel_features(scores, FEATURES - 1)]))
    features[:, np.isnan(table.values[variable])] = 0
    return np.vstack([features, np.zeros((FEATURES - len(features), table.rows), dtype=np.float32)])
