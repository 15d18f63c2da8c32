"""The one test of change: does a mechanism's level, spread or gain move more than its best steady model allows?"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from driftgraph.data import Context
from driftgraph.models import Models
from driftgraph.models.drift import ROWS_PER_STAMP
from driftgraph.numerics.arrays import Floats, Ints, run_starts, sums_before
from driftgraph.numerics.binning import centred_within, compact
from driftgraph.numerics.groups import within_domains
from driftgraph.numerics.segmentation import segment
from driftgraph.numerics.spectra import log_sum
from driftgraph.stages.score_residuals import Traces, over_time, traces

LONG_UNIT = 100  # rows, from which a panel's unit is also tested as a series of its own
MOST_LONG_UNITS = 32
WANDERING = 1.0  # nats. A series with a memory has few independent stretches, so chance favours a change more often
WILD = 6  # deviations. Ranks would not do: their mean moves with the parents where the noise's shape does

Axis = Literal["time", "domain"]


class Verdict(NamedTuple):
    p_value: float
    strength: float  # the spread of the clearest trace's mean, on the scale of a correlation


class ChangeTest(NamedTuple):
    verdicts: dict[Axis, Verdict]
    rows: int

    @property
    def p_value(self) -> float:
        """NaN where it could not be tested."""
        return (
            min(len(self.verdicts) * min((each.p_value for each in self.verdicts.values()), default=np.nan), 1.0)
            if self.verdicts
            else np.nan
        )

    @property
    def strength(self) -> float:
        return min(self.verdicts.values()).strength if self.verdicts else np.nan


def change_test(models: Models, variable: int, parents: frozenset[int]) -> ChangeTest:
    """Over time, across domains, or in a panel each apart from the other."""
    table, context = models.table, models.table.context
    assert context
    if (found := traces(models, variable, parents, False)) is None:
        return ChangeTest({}, 0)
    remembers = any(table.nodes[parent].name == table.nodes[variable].name for parent in parents)
    verdicts: dict[Axis, Verdict] = {}
    if context.has_time:
        verdicts["time"] = _over_time(found, context, remembers)
    if context.has_domains and (
        fresh := traces(models, variable, parents, True) if remembers and not context.is_short_panel else found
    ):
        verdicts["domain"] = _across_domains(fresh, context)
        if remembers and context.is_short_panel:
            lasting = _lasting(found, models.basis(variable)[:1, found.rows], context)
            verdicts["domain"] = _least([verdicts["domain"], lasting])
    return ChangeTest(verdicts, len(found.rows))


def _over_time(found: Traces, context: Context, remembers: bool) -> Verdict:
    stamps, series = over_time(found, context.stamp, context.domain)
    domain, verdicts = context.domain[found.rows], [_of_series(series, found.floor, remembers)]
    if len(found.rows) >= ROWS_PER_STAMP * len(stamps):
        scores = within_domains(np.clip(found.values, -WILD, WILD), domain)
        # Memory makes neighbouring stamps alike, which the largest difference can bear, and the sum of all cannot.
        verdicts.append(_of_groups(scores, compact(context.stamp[found.rows]), found.floor, summed=not remembers))
    if 1 < len(context.domains) <= MOST_LONG_UNITS:
        units = [own for own in np.split(found.values, run_starts(domain)[1:], axis=1) if own.shape[1] >= LONG_UNIT]
        verdicts += [_least([_of_series(own, found.floor, remembers) for own in units])] if units else []
    return _least(verdicts)


def _across_domains(found: Traces, context: Context) -> Verdict:
    unit, scores = compact(context.domain[found.rows]), np.clip(found.values, -WILD, WILD)
    if not context.has_time:
        return _of_groups(scores, unit, found.floor, summed=True)
    stamp = compact(context.stamp[found.rows])
    scores = centred_within(scores, stamp) if len(stamp) >= ROWS_PER_STAMP * stamp.max() else scores
    # Memory that is left makes a unit's mean vary more. The quarters of each unit show by how much.
    starts, sizes = run_starts(unit), np.bincount(unit)
    quarter = compact((4 * unit + 4 * (np.arange(len(unit)) - starts[unit]) // sizes[unit]).astype(int))
    inside = within_domains(scores, unit)
    between = np.sum((inside - within_domains(inside, quarter)) ** 2, axis=1) / max(quarter.max() - unit.max(), 1)
    return _of_groups(scores, unit, found.floor, True, np.maximum(between / (scores.var(axis=1) + 1e-12), 1))


def _lasting(found: Traces, values: Floats, context: Context) -> Verdict:
    """A variable's last value soaks up most of its unit's level. Its earlier values still foretell what is left."""
    from scipy.special import ndtr

    unit, stamp = context.domain[found.rows], compact(context.stamp[found.rows])
    level = centred_within(np.clip(found.values[:1], -WILD, WILD), stamp)[0]
    products = level[1:] * sums_before(centred_within(values, stamp), unit)[0][0, :-1] * (unit[1:] == unit[:-1])
    by_unit = np.bincount(unit[1:], products)
    score = by_unit.sum() / (np.linalg.norm(by_unit) + 1e-12)
    return Verdict(float(ndtr(-score)), float(np.clip(score / len(level) ** 0.5, 0, 1)))


def _least(verdicts: list[Verdict]) -> Verdict:
    """Bonferroni's rule."""
    p_value, strength = min(verdicts)
    return Verdict(min(p_value * len(verdicts), 1.0), strength)


def _of_series(series: Floats, floor: float, remembers: bool) -> Verdict:
    """The mean Bayes factor of the traces, as the p-value for which it is the most that can be said (Vovk, Sellke)."""
    from scipy.special import lambertw

    length, evidence, strengths = series.shape[1], [], []
    for values, (places, odds) in zip(series, segment(series), strict=True):
        starts = np.unique(np.r_[np.arange(8) * length // 8, places].astype(int))
        sizes = np.diff(starts, append=length)
        means = np.add.reduceat(values - values.mean(), starts) / sizes
        evidence.append(odds if np.abs(means).max() > 3 * floor else min(odds, 0))
        strengths.append(float(np.sqrt(means**2 @ sizes / length)))
    odds = min(float(log_sum(np.maximum(evidence, -50)) - np.log(len(evidence))) - WANDERING * remembers, 600)
    p_value = np.exp(lambertw(-np.exp(-odds - 1), -1).real) if odds > 0.01 else 1.0
    return Verdict(float(p_value), min(strengths[int(np.argmax(evidence))], 1.0))


def _of_groups(values: Floats, group: Ints, floor: float, summed: bool, memory: Floats | float = 1.0) -> Verdict:
    """Do the means of (traces, rows) differ between compact groups: in any one, or if `summed` in all together?"""
    from scipy.special import chdtrc

    sizes = np.bincount(group)
    if len(sizes) < 2:
        return Verdict(1.0, 0.0)
    values = values - values.mean(axis=1, keepdims=True)
    values /= values.std(axis=1, keepdims=True) + 1e-12
    sums, squares = (np.array([np.bincount(group, row) for row in each]) for each in (values, values * values))
    widening, error = np.reshape(memory, (-1, 1)), (sizes * floor) ** 2
    # A group's own squares keep a few rare values from passing for a shift of all its rows.
    largest = np.max(sums**2 / ((np.maximum(sizes, squares) * widening + error) * (1 - sizes / len(group))), axis=1)
    p_values = [chdtrc(1, largest) * len(sizes)]
    if summed:
        freedom, excess = len(sizes) - 1, np.maximum(np.mean(values**4, axis=1) - 3, 0) * np.sum(1 / sizes)
        scale = 1 + excess / (2 * freedom)
        variances = (squares + 30) / (sizes + 30)  # each group's own, as far as its rows show it
        p_values.append(
            chdtrc(freedom / scale, np.sum(sums**2 / (sizes * variances * widening + error), axis=1) / scale)
        )
    shares = np.maximum(np.sum(sums**2 / sizes, axis=1) - len(sizes) + 1, 0) / len(group)
    least = np.min(p_values, axis=0) * len(p_values)
    return _least([Verdict(float(p), float(share**0.5)) for p, share in zip(least, shares, strict=True)])
