"""Do the means of a mechanism's traces move more than its best steady model allows?"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Context, Label
from driftgraph.models.change.traces import Traces
from driftgraph.models.drift import ROWS_PER_STAMP
from driftgraph.models.mechanism.uncertainty import persistence
from driftgraph.numerics.arrays import Floats, Ints, run_starts, runs, sums_before
from driftgraph.numerics.binning import centred_within, compact
from driftgraph.numerics.groups import Groups, within_domains
from driftgraph.numerics.segmentation import Segmentation, segment
from driftgraph.numerics.spectra import log_sum

LONG_UNIT = 100  # rows, from which a panel's unit is also tested as a series of its own
MOST_LONG_UNITS = 32
SMALLEST_DOMAIN = 5  # rows
WANDERING = 1.0  # nats. A series with a memory has few independent stretches, so chance favours a change more often
WILD = 6  # deviations. Ranks would not do: their mean moves with the parents where the noise's shape does


class Verdict(NamedTuple):
    p_value: float
    strength: float  # the spread of the clearest trace's mean, on the scale of a correlation


def least(verdicts: list[Verdict]) -> Verdict:
    """Bonferroni's rule."""
    p_value, strength = min(verdicts)
    return Verdict(min(p_value * len(verdicts), 1.0), strength)


def over_time(traces: Traces, context: Context, series: Floats, found: list[Segmentation], remembers: bool) -> Verdict:
    """`series` are the traces' means at each stamp, and `found` their segmentations."""
    domain, verdicts = context.domain, [_of_series(series, found, traces.floor, remembers)]
    if len(domain) >= ROWS_PER_STAMP * series.shape[1]:
        scores = within_domains(np.clip(traces.values, -WILD, WILD), domain)
        # Memory makes neighbouring stamps alike, which the largest difference can bear, and the sum of all cannot.
        verdicts.append(_of_groups(scores, compact(context.stamp), traces.floor, summed=not remembers))
    if 1 < len(context.domains) <= MOST_LONG_UNITS:
        spans = (slice(start, start + size) for start, size in zip(*runs(domain), strict=True) if size >= LONG_UNIT)
        if units := [traces.of_rows(span) for span in spans]:
            each = [_of_series(u.values, segment(u.values, u.gains, u.calm), u.floor, remembers) for u in units]
            verdicts.append(least(each))
    return least(verdicts)


def across_domains(traces: Traces, context: Context, target: Floats, remembers: bool) -> Verdict:
    unit, scores = compact(context.domain), np.clip(traces.values, -WILD, WILD)
    if not context.has_time:
        return _of_groups(scores, unit, traces.floor, summed=True)
    stamp = compact(context.stamp)
    scores = centred_within(scores, stamp) if len(stamp) >= ROWS_PER_STAMP * stamp.max() else scores
    # Memory that is left makes a unit's mean vary more. The quarters of each unit show by how much.
    starts, sizes = run_starts(unit), np.bincount(unit)
    quarter = compact((4 * unit + 4 * (np.arange(len(unit)) - starts[unit]) // sizes[unit]).astype(int))
    inside = within_domains(scores, unit)
    between = np.sum((inside - within_domains(inside, quarter)) ** 2, axis=1) / max(quarter.max() - unit.max(), 1)
    memory = np.maximum(between / (scores.var(axis=1) + 1e-12), 1)
    if remembers and not context.is_short_panel:
        memory = np.maximum(memory, persistence(inside))
    verdict = _of_groups(scores, unit, traces.floor, True, memory)
    if remembers and context.is_short_panel:
        return least([verdict, _lasting(scores[0], target, unit, stamp)])
    return verdict


def by_domain(traces: Traces, context: Context) -> dict[Label, float]:
    """The traces' mean chi-square in each domain that has enough rows, and leaves enough to the others."""
    domains, rows = Groups(context.domain), len(context.domain)
    squares = np.mean(domains.sums(np.clip(traces.values, -WILD, WILD)) ** 2, axis=0)
    return {
        context.domains[domain]: square / (size * (1 - size / rows))
        for domain, square, size in zip(domains.keys.tolist(), squares.tolist(), domains.sizes.tolist(), strict=True)
        if SMALLEST_DOMAIN <= size <= rows - SMALLEST_DOMAIN
    }


def _lasting(level: Floats, target: Floats, unit: Ints, stamp: Ints) -> Verdict:
    """A variable's last value soaks up most of its unit's level. Its earlier values still foretell what is left."""
    from scipy.special import ndtr

    level, target = centred_within(np.array([level, target]), stamp)
    products = level[1:] * sums_before(target[None], unit)[0][0, :-1] * (unit[1:] == unit[:-1])
    by_unit = np.bincount(unit[1:], products)
    score = by_unit.sum() / (np.linalg.norm(by_unit) + 1e-300)
    return Verdict(float(ndtr(-score)), float(np.clip(score / len(level) ** 0.5, 0, 1)))


def _of_series(series: Floats, found: list[Segmentation], floor: float, remembers: bool) -> Verdict:
    """The mean Bayes factor of the traces, as the p-value for which it is the most that can be said (Vovk, Sellke)."""
    from scipy.special import lambertw

    length, evidence, strengths = series.shape[1], [], []
    eighths = {eighth * length // 8 for eighth in range(8)}
    for values, (places, odds) in zip(series, found, strict=True):
        borders = np.array(sorted({*eighths, *places, length}))
        sizes = borders[1:] - borders[:-1]
        means = np.add.reduceat(values, borders[:-1]) / sizes
        means -= means @ sizes / length
        evidence.append(odds if np.abs(means).max() > 3 * floor else min(odds, 0))
        strengths.append(float(means**2 @ sizes / length) ** 0.5)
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
    groups, squared = Groups(group), values * values
    sums, squares = groups.sums(values).astype(float), groups.sums(squared).astype(float)
    widening, error = np.reshape(memory, (-1, 1)), (sizes * floor) ** 2
    # A group's own squares keep a few rare values from passing for a shift of all its rows.
    largest = np.max(sums**2 / ((np.maximum(sizes, squares) * widening + error) * (1 - sizes / len(group))), axis=1)
    p_values = [chdtrc(1, largest) * len(sizes)]
    if summed:
        freedom, excess = len(sizes) - 1, np.maximum(np.vecdot(squared, squared) / len(group) - 3, 0)
        scale = 1 + excess * np.sum(1 / sizes) / (2 * freedom)
        variances = (squares + 30) / (sizes + 30)  # each group's own, as far as its rows show it
        p_values.append(
            chdtrc(freedom / scale, np.sum(sums**2 / (sizes * variances * widening + error), axis=1) / scale)
        )
    shares = np.maximum(np.sum(sums**2 / sizes, axis=1) - len(sizes) + 1, 0) / len(group)
    smallest = np.min(p_values, axis=0) * len(p_values)
    return least([Verdict(float(p), float(share**0.5)) for p, share in zip(smallest, shares, strict=True)])
