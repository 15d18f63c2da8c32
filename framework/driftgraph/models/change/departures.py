"""From one estimate for each domain or window: the usual value, and how far each domain or stretch is from it."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from driftgraph.models.change.estimates import Estimates
from driftgraph.models.mechanism.uncertainty import two_sided
from driftgraph.numerics.arrays import Bools, Floats, Ints

MOST_CANDIDATES = 64
ALIKE = 2.5  # standard errors
HEAD_START = 3  # the weight of the first regime's rows: one speaks of a change as what came after


class Departures(NamedTuple):
    """Stretches of consecutive groups, each against the usual value."""

    first: Ints
    last: Ints
    sizes: Floats
    errors: Floats
    freedom: Floats

    @property
    def p_values(self) -> Floats:
        return two_sided(self.sizes / self.errors, self.freedom)


class Usual(NamedTuple):
    value: float
    variance: float
    members: Bools  # the groups that have it

    @classmethod
    def of(cls, estimates: Estimates, members: Bools) -> Usual:
        precisions = members / estimates.variances
        if not (total := float(precisions.sum())):
            return cls(0.0, np.inf, members)
        return cls(float(estimates.values @ precisions) / total, 1 / total, members)

    def departures(self, estimates: Estimates, rows: Ints, first: Ints) -> Departures:
        """Of the stretches that begin at these groups."""
        values, variances, freedom = joined(estimates, rows, first)
        return Departures(
            first, _ends(first, len(rows)) - 1, values - self.value, (variances + self.variance) ** 0.5, freedom
        )


def commonest(estimates: Estimates, rows: Floats | Ints, head_start: float = 1) -> Bools:
    """The groups that agree with the value which most rows share."""
    values, variances, _ = estimates
    if not len(told := np.flatnonzero(np.isfinite(variances) & (rows > 0))):
        return np.zeros(len(values), dtype=bool)
    ranked = told[values[told].argsort(kind="stable")]
    running = rows[ranked].cumsum()
    shares = (np.arange(MOST_CANDIDATES) + 0.5) / MOST_CANDIDATES
    candidates = np.append(ranked[running.searchsorted(shares * running[-1])], told[0])
    # Where all differ, this width makes the middle one the usual.
    width = (values[candidates[3 * MOST_CANDIDATES // 4]] - values[candidates[MOST_CANDIDATES // 4]]) / 4
    apart = (values[told] - values[candidates, None]) ** 2
    support = np.exp(-apart / (2 * (2 * variances[told] + width**2))) @ rows[told]
    support[-1] *= head_start
    best, members = support.argmax(), np.zeros(len(values), dtype=bool)
    members[told] = apart[best] <= ALIKE**2 * (variances[told] + variances[candidates[best]])
    return members


def regimes(estimates: Estimates, rows: Ints, jumps: Collection[int], eligible: Bools) -> tuple[Usual, Ints]:
    """Over windows of time: the usual value, among the `eligible`, and the first window of each regime.

    `jumps` are the windows that begin at a change point. Between them, one rise or fall is one regime.
    """
    from scipy.special import chdtrc

    count, first = len(rows), np.array(sorted({0, *jumps}))
    lengths = _ends(first, count) - first
    misfit = (estimates.values - joined(estimates, rows, first).values.repeat(lengths)) ** 2 / estimates.variances
    drifts = chdtrc(np.maximum(lengths - 1, 1), np.add.reduceat(misfit, first)) < 0.01 / len(first)
    begins = drifts.repeat(lengths)
    begins[first] = True
    first = np.flatnonzero(begins)
    pieces = joined(estimates, rows, first)
    usual = Usual.of(pieces, commonest(pieces, np.add.reduceat(rows * eligible, first), HEAD_START))
    away = pieces.values - usual.value
    sides = np.sign(away) * (away**2 > 4 * pieces.variances)
    is_jump = np.array([window in jumps for window in first[1:].tolist()], dtype=bool)
    borders = (sides[1:] != sides[:-1]) | (is_jump & (contrasts(pieces) > ALIKE))
    members = usual.members.repeat(_ends(first, count) - first)
    return usual._replace(members=members), first[np.append(True, borders)]


def contrasts(estimates: Estimates) -> Floats:
    """Between each group and the next, in standard errors."""
    values, variances, _ = estimates
    return np.abs(values[1:] - values[:-1]) / np.sqrt(variances[1:] + variances[:-1])


def joined(estimates: Estimates, rows: Ints, first: Ints) -> Estimates:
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
    return Estimates(values / total, np.where(untold, np.inf, variances / total**2), freedom)


def _ends(first: Ints, count: int) -> Ints:
    return np.concatenate([first[1:], [count]])
