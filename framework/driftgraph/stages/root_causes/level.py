"""What the usual rows add to a mechanism as they end, and how far that may stray afterwards with no fault."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.groups import Groups
from driftgraph.stages.root_causes.records import Records

EXTRAPOLATION_ERROR = 0.25  # of whatever is predicted beyond the usual range of the parents, or of the time
NORMAL_MAD = 1.4826
BLOCKS = 10  # of time, whose means show a wandering level
FEWEST_IN_A_BLOCK = 4
SHARP = 2.5  # deviations of the noise, from which a jump is a step and no part of a drift


class Level(NamedTuple):
    by_domain: dict[str, float]
    typical: float  # for any other domain,
    scatter: float  # give or take this
    slope: float  # for each step on the clock,
    since: float  # from this one
    span: float  # the steps that the usual rows took
    wander: float  # the variance that each such step adds

    def at(self, records: Records) -> tuple[Floats, Floats]:
        """For each row: the level, and how far it may be off."""
        offsets = np.array([self.by_domain.get(str(label), np.nan) for label in records.domains])
        offsets, steps = offsets[records.domain[records.rows]], records.clock[records.rows] - self.since
        is_new, trend = np.isnan(offsets), self.slope * steps
        # The farther a trend is carried, the likelier it is to have ended or turned.
        doubt = np.minimum(EXTRAPOLATION_ERROR + np.abs(steps) / self.span, 2)
        reach = self.scatter * is_new + doubt * np.abs(trend) + 2 * np.sqrt(self.wander * np.abs(steps))
        return trend + np.where(is_new, self.typical, offsets), reach


def level_of(residual: Floats, groups: Groups, regime: Ints, usual: Records) -> tuple[Level, Floats]:
    """With the residuals less the levels of the `groups`, which are regimes within domains, and less a clear trend."""
    domain, clock, latest = usual.domain[usual.rows], usual.clock[usual.rows], regime == regime.max()
    centred, time = np.array([residual, clock]) - groups.fitted(np.array([residual, clock]))
    squares, product = time[latest] @ time[latest], time[latest] @ centred[latest]
    # Noise with a memory shows faint trends by chance.
    is_clear = product**2 > max(0.05, 12 / latest.sum()) * squares * (centred[latest] @ centred[latest])
    slope, since = float(product / squares) if is_clear else 0.0, float(clock.max())
    drifting = residual - _steps(residual, regime, float(centred.std()))
    wander = _wander(drifting, domain, clock)
    if slope and wander:  # so does a level that wanders
        beside = _wander(drifting - slope * (clock - clock[latest].min()).clip(0), domain, clock)
        slope, wander = (slope, beside) if beside < wander / 2 else (0.0, wander)
    ends = Groups(groups.codes * 2 + (clock >= since - np.ptp(clock) / BLOCKS)) if wander else groups
    means, codes = ends.means(residual - slope * (clock - since)), ends.means(domain.astype(float)).round().astype(int)
    by_domain = {str(usual.domains[code]): mean for code, mean in zip(codes, means.tolist(), strict=True)}
    typical, scatter = _among_domains(np.array(list(by_domain.values())))
    return Level(
        by_domain, typical, scatter, slope, since, max(float(np.ptp(clock)), 1), wander
    ), centred - slope * time * latest


def _among_domains(levels: Floats) -> tuple[float, float]:
    """The middle, and how far from it a further domain may lie. A few domains show that only roughly."""
    typical = float(np.median(levels))
    return typical, NORMAL_MAD * float(np.median(np.abs(levels - typical))) * min(2.3 + 16 / len(levels), 5)


def _steps(residual: Floats, regime: Ints, noise: float) -> Floats:
    """For each row, the sum of the sharp jumps before it."""
    regimes = Groups(regime)
    jumps = np.diff(regimes.means(residual))
    return regimes.each_row(np.append(0, np.cumsum(jumps * (np.abs(jumps) > SHARP * noise))))


def _wander(residual: Floats, domain: Ints, clock: Floats) -> float:
    """As of a random walk, from how much more the means of blocks of time differ than their noise explains."""
    if not (length := float(np.ptp(clock)) / BLOCKS):
        return 0.0
    blocks = Groups(domain * 2 * BLOCKS + ((clock - clock.min()) / length).astype(int).clip(0, BLOCKS - 1))
    are_full = blocks.sizes >= FEWEST_IN_A_BLOCK
    are_neighbours = (np.diff(blocks.keys) == 1) & are_full[1:] & are_full[:-1]
    if are_neighbours.sum() < BLOCKS / 2:
        return 0.0
    means, noise = blocks.means(residual), np.var(residual - blocks.fitted(residual)) / blocks.sizes[are_full].mean()
    squares = np.sort(np.diff(means)[are_neighbours] ** 2)
    # Without its largest quarter, which may be single steps, a normal's mean square is less than half.
    step = 2.2 * squares[: round(0.75 * len(squares))].mean()
    near = (step - 4 * noise) * 1.5 / length * (step > 7 * noise)  # white noise passes that about once in a hundred
    # A smooth drift shows little between neighbours. A walk's variance over a span is a sixth of what the span adds.
    far = np.var((means - Groups(blocks.keys // (2 * BLOCKS)).fitted(means))[are_full])
    return max(float(near), 6 * float(far - noise) / (length * BLOCKS) * (far > 2.5 * noise), 0.0)
