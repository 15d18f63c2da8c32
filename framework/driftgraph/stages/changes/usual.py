"""From one estimate for each domain or window: the usual value, and how far each domain or stretch is from it."""

from __future__ import annotations

from collections.abc import Collection
from math import inf, log
from typing import NamedTuple

import numpy as np

from driftgraph.models.mechanism.uncertainty import two_sided
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.stages.changes.aspects import Estimates

MOST_CANDIDATES = 64
ALIKE = 2.5  # standard errors
RETURN = 0.5  # the weight of a step back towards the usual: a change is dated by its onset
HEAD_START = 3  # the weight of the first regime's rows: one speaks of a change as what came after


class Departures(NamedTuple):
    """Stretches of consecutive groups, each against the usual value."""

    first: Ints
    last: Ints
    sizes: Floats
    errors: Floats
    freedom: Floats
    steps: dict[int, float]  # over time: the first window of each later regime, and how far it is from the one before

    @property
    def p_values(self) -> Floats:
        return two_sided(self.sizes / self.errors, self.freedom)

    def widened(self, variances: Floats) -> Departures:
        return self._replace(errors=np.sqrt(self.errors**2 + variances))


def usual_groups(estimates: Estimates, rows: Floats) -> Bools:
    """The groups that agree with the value which most rows share."""
    values, variances, _ = estimates
    if not len(told := np.flatnonzero(np.isfinite(variances))):
        return np.zeros(len(values), dtype=bool)
    ranked = told[np.argsort(values[told], kind="stable")]
    places = np.searchsorted(
        rows[ranked].cumsum(), (np.arange(MOST_CANDIDATES) + 0.5) / MOST_CANDIDATES * rows[told].sum()
    )
    candidates = values[ranked[places]]
    # Where all differ, this width makes the middle one the usual.
    width = (candidates[3 * MOST_CANDIDATES // 4] - candidates[MOST_CANDIDATES // 4]) / 4
    apart = (values - candidates[:, None]) ** 2
    best = (np.exp(-apart / (2 * (2 * variances + width**2))) @ (rows * np.isfinite(variances))).argmax()
    return (apart[best] <= ALIKE**2 * 2 * variances) & np.isfinite(variances)


def departures(estimates: Estimates, rows: Ints, jumps: Collection[int] | None) -> tuple[float, Bools, Departures]:
    """The usual value, the groups that have it, and the departures from it.

    `jumps` is None for domains. For windows of time it lists those that begin at a change point.
    """
    first = np.arange(len(rows)) if jumps is None else np.array(_regimes(estimates, jumps))
    weights = np.add.reduceat(rows, first).astype(float)
    weights[0] *= 1 if jumps is None else HEAD_START
    regimes = _joined(estimates, rows, first)
    usual = usual_groups(regimes, weights)
    members = usual.repeat(np.append(first[1:], len(rows)) - first)
    if not usual.any():
        none = np.empty(0)
        return 0.0, members, Departures(first[:0], first[:0], none, none, none, {})
    precisions = 1 / regimes.variances[usual]
    value, variance = float(regimes.values[usual] @ precisions / precisions.sum()), 1 / precisions.sum()
    steps = {}
    if jumps is not None:
        returns = np.diff(np.abs(regimes.values - value)) < 0
        sizes = np.abs(np.diff(regimes.values)) * np.where(returns, RETURN, 1)
        steps = dict(zip(first[1:].tolist(), sizes.tolist(), strict=True))
        # The steps of one smooth rise are one change.
        sides = np.sign(regimes.values - value) * ~usual
        first = first[[k == 0 or sides[k] != sides[k - 1] or start in jumps for k, start in enumerate(first.tolist())]]
        regimes = _joined(estimates, rows, first)
    last, apart = np.append(first[1:], len(rows)) - 1, ~members[first] & np.isfinite(regimes.variances)
    sizes, errors, freedom = (
        regimes.values[apart] - value,
        np.sqrt(regimes.variances[apart] + variance),
        regimes.freedom[apart],
    )
    return value, members, Departures(first[apart], last[apart], sizes, errors, freedom, steps)


def _joined(estimates: Estimates, rows: Ints, first: Ints) -> Estimates:
    """The mean over the rows of each stretch."""
    if len(first) == len(rows):
        return estimates
    told = np.isfinite(estimates.variances)
    weights = rows * told
    parts = [
        weights,
        weights * estimates.values,
        weights**2 * np.where(told, estimates.variances, 0),
        estimates.freedom,
    ]
    total, values, variances, freedom = np.add.reduceat(np.array(parts), first, axis=1)
    total, untold = np.maximum(total, 1), total == 0
    return Estimates(values / total, np.where(untold, inf, variances / total**2), freedom)


def _regimes(estimates: Estimates, jumps: Collection[int]) -> list[int]:
    """The first window of each regime. Neighbours that differ only by chance merge, the most alike first."""
    first, values = list(range(len(estimates.values))), estimates.values.tolist()
    variances, chance = estimates.variances.clip(1e-300, 1e300).tolist(), 4 + 2 * log(len(first))

    def contrast(k: int) -> float:
        return (
            (values[k + 1] - values[k]) ** 2 / (variances[k] + variances[k + 1]) * (1.5 if first[k + 1] in jumps else 1)
        )

    contrasts = [contrast(k) for k in range(len(first) - 1)]
    while contrasts and (least := min(contrasts)) < chance:
        k = contrasts.index(least)
        share = variances[k] / (variances[k] + variances[k + 1])
        values[k] += share * (values[k + 1] - values[k])
        variances[k] = 1 / (1 / variances[k] + 1 / variances[k + 1])
        del first[k + 1], values[k + 1], variances[k + 1], contrasts[k]
        for near in range(max(k - 1, 0), min(k + 1, len(contrasts))):
            contrasts[near] = contrast(near)
    return first
