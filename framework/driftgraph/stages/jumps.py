"""The times at which a module's level, spread or gain jumps.

A force is smoothed over time, so jumps are sought in the rows themselves: in what one fixed mechanism leaves.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, Ints, standardise
from driftgraph.numerics.bases import drift_size
from driftgraph.numerics.change_points import change_points, drift_basis, find_jumps
from driftgraph.numerics.ridge import Ridge

FEWEST_ROWS = 20
FEWEST_TO_POOL = 8
MOST_COMMON_JUMPS = 6


def module_change_points(features: Features, parents: Mapping[int, list[int]]) -> dict[int, Ints]:
    """For each variable, the first stamp after each jump of its module."""
    usable = [v for v in parents if features.table.complete([v, *parents[v]]).sum() >= FEWEST_ROWS]
    traces = {variable: _trace(features, variable, parents[variable]) for variable in usable}
    common = _common_jumps(list(traces.values())) if len(traces) >= FEWEST_TO_POOL else np.empty(0, dtype=int)
    jumps = {}
    for variable, (stamps, series) in traces.items():
        hints = np.searchsorted(stamps, common[common <= stamps[-1]]).tolist()
        jumps[variable] = stamps[change_points(series, np.diff(stamps, prepend=stamps[0]) > 0, hints)]
    return jumps


def _common_jumps(traces: list[tuple[Ints, Floats]]) -> Ints:
    """One event, such as a crisis, may move many modules a little. It shows in their mean."""
    stamps, places = np.unique(np.concatenate([stamps for stamps, _ in traces]), return_inverse=True)
    spread_and_level = np.hstack([series[:2] for _, series in traces])
    means = np.array([np.bincount(places, values) for values in spread_and_level]) / np.bincount(places)
    if len(stamps) < FEWEST_ROWS:
        return stamps[:0]
    drift, costs = drift_basis(len(stamps), drift_size(len(stamps)) // 2), np.full(len(stamps), 2 * np.log(len(stamps)))
    return stamps[find_jumps(_in_noise_units(means), drift, costs, MOST_COMMON_JUMPS, joint=False)]


def _trace(features: Features, variable: int, parents: list[int]) -> tuple[Ints, Floats]:
    """The rows' stamps in order, and (features, rows) that follow the module's spread, level and gain."""
    table, context = features.table, features.table.context
    assert context
    rows = np.flatnonzero(table.complete([variable, *parents]))
    domain, order = context.domain[rows], np.argsort(context.stamp[rows], kind="stable")
    seasons = [features.of(node) for node in table.nodes_with("season")]
    design = np.vstack([np.ones((1, table.rows), np.float32), *(features.of(p)[:5] for p in parents), *seasons])
    # Normal scores would squeeze a burst of large values, so the spread is taken in the variable's own units.
    unsqueezed = features.logged(variable) or features.scales(variable).both[1:]
    targets = within_domains(np.vstack([features.of(variable)[:1], unsqueezed[0]])[:, rows], domain)
    fitted = Ridge(within_domains(design[:, rows], domain), 1.0).fitted(targets)[:, order]
    (residual, unsqueezed_residual), stamps = targets[:, order] - fitted, context.stamp[rows][order]
    # A jump in the level is no jump in the spread, so the spread is taken around the local level.
    size = np.abs(unsqueezed_residual - _local_mean(unsqueezed_residual))
    spread = np.log(size + 0.7 * np.median(size) + 1e-9)
    gains = [residual * np.tanh(standardise(fitted[0]))] if parents else []
    return stamps, _in_noise_units(np.array([spread, residual, *gains], dtype=float))


def _local_mean(series: Floats, reach: int = 10) -> Floats:
    sums = np.concatenate([np.zeros_like(series[..., :1]), np.cumsum(series, axis=-1)], axis=-1)
    places = np.arange(series.shape[-1])
    low, high = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(places))
    return (sums[..., high] - sums[..., low]) / (high - low)


def _in_noise_units(series: Floats) -> Floats:
    """Each feature over its local noise, taken from differences: a noisy stretch must not pass for jumps."""
    rows = series.shape[1]
    variance = _local_mean(np.diff(series, axis=1, append=series[:, -2:-1]) ** 2 / 2, max(rows // 40, 10))
    slow = drift_basis(rows, min(rows // 50, 12))
    noise = np.exp(np.log(variance + 0.05 * variance.mean(axis=1, keepdims=True) + 1e-12) @ slow.T @ slow / 2)
    scaled = (series - series.mean(axis=1, keepdims=True)) / noise
    level = _local_mean(scaled)
    return level + np.clip(scaled - level, -3, 3)  # nor must a few outliers
