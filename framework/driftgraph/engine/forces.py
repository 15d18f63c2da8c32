"""Algorithm 2: the driving force of each changing module, and its change points."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Context, Label, Table
from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.engine.findings import DrivingForce
from driftgraph.graph import MixedGraph
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.change_points import change_points, drift_basis
from driftgraph.numerics.modules import gram_factor, principal_components
from driftgraph.numerics.ridge import Ridge
from driftgraph.plugin import Study
from driftgraph.spec import ForceOptions

EIGENVALUES = 10
MOST_ROWS = 10_000


def driving_forces(study: Study, graph: MixedGraph, options: ForceOptions) -> dict[str, DrivingForce]:
    table, context = study.table, study.table.context
    if context is None or table.context_node is None or not options.components:
        return {}
    changing, forces = sorted(graph.children[table.context_node]), {}
    features = Features(table.thinned(MOST_ROWS))
    domains = [context.domains[domain] for domain in context.domain[context.points]]
    times = context.times(context.stamp[context.points]) if context.has_time else []
    study.progress.start("Estimating driving forces", len(changing))
    for variable in changing:
        parents = sorted(graph.parents[variable] - {table.context_node})
        factor = gram_factor(study.embedding.module([variable], parents), options.gram)
        eigenvalues, components = principal_components(factor)
        if not len(eigenvalues):  # the user required a change that the embedding cannot see
            eigenvalues, components = np.zeros(1), np.zeros((1, len(factor)))
        forces[table.nodes[variable].name] = DrivingForce(
            parents=table.names(parents),
            context=times or domains,
            domains=domains if context.kind == "panel" else [],
            components=components[: options.components].round(5).tolist(),
            eigenvalues=eigenvalues[:EIGENVALUES].tolist(),
            explained=(eigenvalues[: options.components] / (eigenvalues.sum() or 1)).tolist(),
            change_points=module_change_points(features, variable, parents) if context.has_time else [],
        )
        study.progress.advance()
    return forces


def module_change_points(features: Features, variable: int, parents: list[int]) -> list[Label]:
    """The times at which the module's level, spread or gain jumps.

    A force is smoothed over time, so jumps are sought in the rows themselves: in what one fixed mechanism leaves.
    """
    table: Table = features.table
    context: Context = table.context  # type: ignore[assignment]
    rows = np.flatnonzero(table.complete([variable, *parents]))
    if len(rows) < 20:
        return []
    seasons = [features.of(node) for node in table.exogenous[:-1]]
    design = np.vstack([np.ones((1, table.rows), np.float32), *(features.of(p)[:5] for p in parents), *seasons])[
        :, rows
    ]
    target = within_domains(features.of(variable)[:1, rows], context.domain[rows])
    fitted = Ridge(within_domains(design, context.domain[rows]), 1.0).fitted(target)
    order = np.argsort(context.stamp[rows], kind="stable")
    residual, fitted, stamps = (target - fitted)[0, order], fitted[0, order], context.stamp[rows][order]
    # A jump in the level is no jump in the spread, so the spread is taken around the local level.
    spread = np.sqrt(np.abs(residual - _local_mean(residual)))
    gains = [np.tanh(standardise(fitted))] if parents else []
    series = np.array([spread, residual, *(residual * gain for gain in gains)], dtype=float)
    places = change_points(_in_noise_units(series), np.diff(stamps, prepend=stamps[0]) > 0)
    return context.times(stamps[places])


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
