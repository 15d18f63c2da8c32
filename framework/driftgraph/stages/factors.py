"""Hidden factors behind many variables, such as a market or a load. Left out of the tests, they link every pair."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from driftgraph.data import Label, Node, Table
from driftgraph.findings import HiddenFactor
from driftgraph.models.encoder import HEAVY_TAILS
from driftgraph.models.innovations import series_values
from driftgraph.models.local_design import LocalDesign
from driftgraph.numerics.arrays import Floats, standardise
from driftgraph.numerics.factors import PERVASIVE, factor_loadings, factor_posterior, pervasive_count
from driftgraph.plugin import Capabilities, Discovery, Study, current_progress

FEWEST_VARIABLES = 8
ROWS_TO_DETECT = 20_000


def with_hidden_factors(table: Table, test: Capabilities | None = None) -> Table:
    """The table with a node for each pervasive hidden factor, which every test then holds."""
    numbers = [v for v in table.variables if table.nodes[v].kind != "categorical"]
    if len(numbers) < FEWEST_VARIABLES or (test and (test.oracle or "continuous" not in test.columns)):
        return table
    fresh = series = _beyond_baseline(table, numbers)
    if table.context and table.context.has_time and not table.context.has_replicates:
        # Unrelated series that remember go together by chance, and their steps do not.
        memory = np.vecdot(series[:, 1:], series[:, :-1])[:, None] / table.rows
        fresh = series[:, 1:] - memory * series[:, :-1]
    fresh = standardise(fresh[:, :: -(-table.rows // ROWS_TO_DETECT)])
    if not (count := pervasive_count(_correlation(fresh), fresh.shape[1])):
        return table
    weights, covariance = factor_posterior(loadings := factor_loadings(_correlation(series), count))
    # Holding the factors' mean, a sum of the variables, would itself link them. A draw from their posterior does not.
    rng = np.random.default_rng(series.shape)  # not a small seed, with which a simulated table may have been drawn
    draws = weights @ series + np.linalg.cholesky(covariance) @ rng.normal(size=(count, table.rows))
    names = ["(hidden factor)"] if count == 1 else [f"(hidden factor {number + 1})" for number in range(count)]
    following = int(np.sum(np.linalg.norm(loadings, axis=1) > PERVASIVE))
    what = "a hidden factor: a common cause" if count == 1 else f"{count} hidden factors: common causes"
    warning = (
        f"{following} of the {len(table.variables)} variables follow {what} that the table lacks. The tests held an "
        "estimate fixed, so the edges are what remains."
    )
    nodes = [Node(name, "continuous", is_hidden=True) for name in names]
    return replace(table.with_nodes(nodes, draws), warnings=(*table.warnings, warning))


def with_factor_findings(study: Study, discovery: Discovery) -> Discovery:
    """Adds the course and the loadings of each hidden factor that the table has."""
    table, context, found = study.table, study.table.context, []
    for node in table.nodes_with("factor"):
        factor, places, course = standardise(table.values[node]), list[Label](), np.empty(0)
        loadings = np.array([np.nanmean(table.scores(v) * factor) for v in table.variables])
        if context:
            group = context.stamp if context.has_time else context.domain
            shown = np.unique(group)[:: group.max() // 2000 + 1]
            course = np.bincount(group, factor)[shown] / np.bincount(group)[shown]
            places = context.times(shown) if context.has_time else [context.domains[each] for each in shown]
        found.append(
            HiddenFactor(
                loadings=dict(zip(table.names(table.variables), loadings.round(4).tolist(), strict=True)),
                explained=float(np.mean(loadings**2)),
                context=places,
                course=course.round(4).tolist(),
            )
        )
    return discovery.with_findings(hidden_factors=found) if found else discovery


def _beyond_baseline(table: Table, variables: list[int]) -> Floats:
    """What the local trend and the seasons leave of each."""
    series, progress = np.empty((len(variables), table.rows), dtype=np.float32), current_progress()
    progress.start("Seeking hidden factors", len(variables))
    for place, variable in enumerate(variables):
        series[place] = _without_heavy_tails(table, variable)
        progress.advance()
    return standardise(LocalDesign(table, np.arange(table.rows)).behind(np.nan_to_num(series, copy=False)))


def _without_heavy_tails(table: Table, variable: int) -> Floats:
    values = series_values(table, variable)
    is_heavy = variable not in table.structure.growing and np.nanmean(np.square(values * values)) > HEAVY_TAILS
    return table.scores(variable) if is_heavy else values


def _correlation(scaled: Floats) -> Floats:
    correlation = (scaled @ scaled.T).astype(float) / scaled.shape[1]
    np.fill_diagonal(correlation, 1)  # also of a column that its baseline explains
    return correlation
