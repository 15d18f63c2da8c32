"""Which lagged columns help to predict each variable, beyond its drift."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain

import numpy as np

from driftgraph.data.drift import within_domains
from driftgraph.data.table import Table
from driftgraph.numerics.arrays import Bools, Floats, Ints, orthonormal, project_out, standardise
from driftgraph.numerics.bases import in_order, kernel_features

LONGEST_CROSS_LAG = 7
LONGEST_OWN_LAG = 24
STAMPS_PER_LAG = 12
MOST_CAUSES = 8
MOST_COMPANIONS = 3
FALSE_ALARMS = 0.01  # for each variable
FEATURES = 3
AT_ONCE = 256  # targets, which bounds the memory for wide tables

Cause = tuple[int, int]  # (variable, lag)


def lagged_causes(
    table: Table, drift: Floats, earlier: Callable[[int], Ints], longest: int | None
) -> tuple[dict[int, list[Cause]], Bools]:
    """Each variable's likely causes, by forward selection, and whether it wanders like a random walk.

    `earlier(lag)` gives each row's predecessor, or -1.
    """
    screen = _Screen(table, drift.astype(np.float32), earlier, longest)
    causes: dict[int, list[Cause]] = {variable: [] for variable in table.variables}
    fits = {variable: np.empty((0, table.rows), dtype=np.float32) for variable in table.variables}
    surprises, active = screen.present[::FEATURES, :-1].copy(), list(table.variables)
    for _ in range(min(MOST_CAUSES, max(table.rows // 30, 1))):
        if not active:
            break
        asked, active = active, []
        blocks = (asked[start : start + AT_ONCE] for start in range(0, len(asked), AT_ONCE))
        excesses = chain.from_iterable(screen.cross_lags(surprises[block]) for block in blocks)
        for variable, excess in zip(asked, excesses, strict=True):
            excess[:, variable] = np.maximum(
                excess[:, variable], screen.own_lags(variable, surprises[variable], fits[variable])
            )
            for source, lag in causes[variable]:
                excess[lag - 1, source] = -np.inf
            if excess.max() > 0:
                lag, source = divmod(int(excess.argmax()), excess.shape[1])
                causes[variable].append((source, lag + 1))
                fits[variable] = screen.basis(causes[variable])
                surprises[variable] = project_out(screen.present[variable * FEATURES, :-1], fits[variable])
                active.append(variable)
    return _with_companions(causes, surprises), screen.wanders


def _with_companions(causes: dict[int, list[Cause]], surprises: Floats) -> dict[int, list[Cause]]:
    """Add the memory of variables whose surprises go with one's own.

    Where B = A + noise and both parts remember, A's past acts on B in two ways that cancel, until A's present is held.
    """
    own = {v: [cause for cause in found if cause[0] == v] for v, found in causes.items()}
    if len(remembering := [v for v in own if own[v]]) < 2:
        return causes
    scaled = standardise(surprises[remembering])
    chi_squares = (scaled @ scaled.T) ** 2 / scaled.shape[1]
    np.fill_diagonal(chi_squares, 0)
    for variable, row in zip(remembering, chi_squares, strict=True):
        closest = [remembering[k] for k in np.argsort(-row)[:MOST_COMPANIONS] if row[k] > 10 + 2 * np.log(len(row))]
        causes[variable] += [own[other][0] for other in closest if own[other][0] not in causes[variable]]
    return causes


class _Screen:
    """Score tests, robust to changing variance. Each gives its chi-square less the threshold that it must pass."""

    def __init__(self, table: Table, drift: Floats, earlier: Callable[[int], Ints], longest: int | None) -> None:
        from scipy.special import chdtri

        assert table.context
        self._domain, self._drift, self._count = table.context.domain, drift, len(table.variables)
        span = table.rows // len(table.context.domains)
        self._cross = min(longest or max(min(LONGEST_CROSS_LAG, span // STAMPS_PER_LAG), 1), span - 1)
        own = self._cross if longest else max(min(LONGEST_OWN_LAG, 2 * span // STAMPS_PER_LAG), self._cross)
        self._rows = np.array([earlier(lag) for lag in range(1, own + 1)])
        present = standardise(self._detrended(np.vstack([_features(table, v) for v in table.variables])))
        self.present = np.hstack([present, np.zeros((len(present), 1), dtype=np.float32)])  # so that row -1 is zero

        # Removing drift makes a surprise go against nearby values, by the share of the fit that they have in common
        # (Nickell 1981), and more so the longer it echoes.
        level = 1 / np.bincount(self._domain)[self._domain]
        shared = [((drift * drift.take(at, axis=1)).sum(axis=0) + level) @ (at >= 0) for at in self._rows]
        self._shared = np.array(shared, dtype=np.float32) / table.rows
        memory = np.vecdot(present, self.present.take(self._rows[0], axis=1)) / table.rows
        self._echo = 1 / np.maximum(1 - np.maximum(memory, 0), 0.05 + 2 * abs(self._shared[0]))
        # Less its drift and its domain's level, even a random walk seems to forget, at a rate that grows with both.
        domains = len(table.context.domains)
        self.wanders = 1 - memory[::FEATURES] < (4 + 7 / domains**0.5) * (len(drift) + domains) / table.rows

        each = FALSE_ALARMS / (2 * self._cross * self._count)
        self._linear, self._curved = chdtri(1, each), chdtri(FEATURES, each)
        # A variable's own last value is the likeliest cause, and the one that fakes a change if it is missed.
        self._own = chdtri(1, np.array([2 * FALSE_ALARMS] + [FALSE_ALARMS / (2 * own)] * (own - 1)))

    def cross_lags(self, targets: Floats) -> Floats:
        """(targets, rows) -> (targets, lags, sources)."""
        excess = np.full((len(targets), len(self._rows), self._count), -np.inf)
        now, squares = targets @ self.present[:, :-1].T * self._echo, targets * targets
        for lag, at in enumerate(self._rows[: self._cross]):
            past = self.present.take(at, axis=1)
            chi = (targets @ past.T + self._shared[lag] * now) ** 2 / (squares @ (past * past).T + 1e-9)
            chi = chi.reshape(len(targets), self._count, FEATURES)
            excess[:, lag] = np.maximum(chi.sum(axis=2) - self._curved, chi[:, :, 0] - self._linear)
        return excess

    def own_lags(self, variable: int, target: Floats, fit: Floats) -> Floats:
        """(lags,). Neighbouring lags are much alike, so each is judged by what it adds to the fit so far."""
        series = self.present[variable * FEATURES]
        past = series[self._rows]
        products = target * (project_out(past, fit) if len(fit) else past)
        # The part of the bias that a lag shares with the fit goes out with it.
        fresh = np.vecdot(products, products) / (np.vecdot(past * past, target * target) + 1e-9) if len(fit) else 1
        bias = self._shared * (target @ series[:-1]) * self._echo[variable * FEATURES] * fresh
        return (products.sum(axis=1) + bias) ** 2 / (np.vecdot(products, products) + 1e-6) - self._own

    def basis(self, causes: list[Cause]) -> Floats:
        chosen = [self.present[v * FEATURES : (v + 1) * FEATURES, self._rows[lag - 1]] for v, lag in causes]
        return orthonormal(self._detrended(np.vstack(chosen)), 1e-5)

    def _detrended(self, features: Floats) -> Floats:
        return project_out(within_domains(features, self._domain), self._drift)


def _features(table: Table, variable: int) -> Floats:
    """(FEATURES, rows), zero in missing cells: the normal score, and two kernel features of it."""
    scores = np.nan_to_num(table.scores(variable)).astype(np.float32)
    features = in_order(np.vstack([scores, kernel_features(scores, FEATURES - 1)]))
    features[:, np.isnan(table.values[variable])] = 0
    return np.vstack([features, np.zeros((FEATURES - len(features), table.rows), dtype=np.float32)])
