"""What one fixed mechanism leaves in each row. If its level, spread or gain changes, a trace's mean does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import Floats, Ints, local_level, standardise
from driftgraph.numerics.binning import centred_within, compact
from driftgraph.numerics.groups import within_domains
from driftgraph.numerics.least_squares import Ridge

FEWEST_ROWS = 20
MOST_TRACES = 6  # of categories, and of parents' gains
CLEAR_MISFIT = 0.02  # of what the regression leaves
SKEWED = 1.5
ECHOES = (0.5, 0.8, 0.95)  # the shares of a parent's effect that a variable's own memory may carry to the next step
REGRESSION_ERROR = 0.02  # of the spread of what the parents explain. A smaller shift may be the fit's own


class Traces(NamedTuple):
    rows: Ints  # the complete ones
    values: Floats  # (traces, those rows), each of unit variance. The level comes first
    floor: float  # the shift in a trace's mean that the regression's error can make


@memoized
def traces(models: Models, variable: int, members: frozenset[int], own_past: bool) -> Traces | None:
    """None with too few rows. A variable's own past would hide a step, so a long series holds it only if told to."""
    parents = sorted(members)
    table, context = models.table, models.table.context
    assert context
    held = [
        p for p in parents if own_past or context.is_short_panel or table.nodes[p].name != table.nodes[variable].name
    ]
    regression = models.regression({*held, *table.nodes_with("factor", "season")}, [variable])
    rows = np.arange(table.rows) if regression.rows is None else regression.rows
    if len(rows) < FEWEST_ROWS or regression.spare_rows < FEWEST_ROWS // 2:
        return None
    values = regression.on_rows(_measured(models, variable, bool(held)))
    if not len(values):
        return None
    levels = regression.residualize(values)
    if (curves := regression.index_curves) and curves.misfit(values[0], levels[0]) > CLEAR_MISFIT:
        levels[0] = curves.removed(values[0], levels[0])
    if held and len(held) < len(parents):
        levels[0] = _without_echoes(values[0], values[0] - levels[0])
    floor = REGRESSION_ERROR * float(np.std(values[0] - levels[0]) / (np.std(levels[0]) + 1e-6))

    # A shift in the level is none in the spread or the gain, so these are taken around the local level.
    if context.has_time and not (context.is_short_panel or context.has_replicates):
        noise = within_domains(levels[:1], context.domain[rows])
        noise = noise - local_level(noise.astype(float), 10)
    else:
        group = compact((context.stamp if context.has_time else context.domain)[rows])
        sizes = np.bincount(group)[group]
        noise = np.where(
            sizes > 1, centred_within(levels[:1], group) * np.sqrt(sizes / np.maximum(sizes - 1, 1)), levels[:1]
        )
    noise = (noise / (np.abs(noise).mean() + 1e-12)).astype(np.float32)
    is_continuous = table.nodes[variable].kind == "continuous"
    others = [np.log(np.abs(noise) + np.float32(0.7))] * is_continuous
    # Squashed, a rare flag's noise would lose its mean of zero.
    bounded = np.tanh(noise / 2) if is_continuous else noise
    others += [bounded * np.tanh(regression.on_rows(models.basis(p)[:1])) for p in held[:MOST_TRACES]]
    found = np.vstack([levels, regression.residualize(np.vstack([noise[:0], *others]))])
    return Traces(rows, standardise(found), floor)


def by_stamp(values: Floats, stamp: Ints) -> tuple[Ints, Floats]:
    """The stamps that occur, and the mean of each of (features, rows) at each."""
    if np.all(stamp[1:] > stamp[:-1]):
        return stamp, values
    counts = np.bincount(stamp)
    stamps = np.flatnonzero(counts)
    return stamps, np.array([np.bincount(stamp, row)[stamps] for row in values]) / counts[stamps]


def over_time(found: Traces, stamp: Ints, domain: Ints) -> tuple[Ints, Floats]:
    """`by_stamp` of the traces, less each domain's mean: who is observed when must not pass for change."""
    return by_stamp(within_domains(found.values, domain[found.rows]), stamp[found.rows])


def local_sizes(series: Floats) -> Floats:
    """How far each value of (series, length) lies from its neighbours, on a log scale with a floor."""
    sizes = np.abs(series - local_level(series, 10))
    return np.log(sizes + 0.7 * sizes.mean(axis=1, keepdims=True) + 1e-12)


def _measured(models: Models, variable: int, has_parents: bool) -> Floats:
    """(features, rows). Normal scores would squeeze a burst, so they serve only to regress a skewed variable."""
    if (kind := models.table.nodes[variable].kind) != "continuous":
        return models.basis(variable)[: MOST_TRACES if kind == "categorical" else 2]
    scores, raw = models.scales(variable).both
    if variable in models.table.structure.growing:
        return raw[None]
    inner = standardise(raw[np.abs(scores) < 2.3])
    return (scores if has_parents and abs(np.mean(inner**3)) > SKEWED else raw)[None]


def _without_echoes(values: Floats, fitted: Floats) -> Floats:
    """A variable with a memory still carries what its parents did before, and so follows their drift more closely."""
    from scipy.fft import irfft, next_fast_len, rfft

    length, centred = len(values), fitted - fitted.mean()
    size = next_fast_len(length + 200, real=True)
    echoes = irfft(rfft(centred, size) * rfft(np.array(ECHOES)[:, None] ** np.arange(200), size), size)[:, :length]
    return Ridge(np.vstack([np.ones(length), centred, standardise(echoes)]), 1e-6 * length).residuals(values[None])[0]
