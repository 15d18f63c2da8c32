"""Edge Estimation (Wang and Spirtes, section 3.2)."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Table
from driftgraph.errors import listing
from driftgraph.findings.estimates import (
    CONFIDENCE,
    FEWEST_CELL_ROWS,
    Estimate,
    Kin,
    LinearEstimate,
    Unknown,
    intervene,
    read_estimate,
)
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Study
from driftgraph_plugins.algorithms.vcsgs.histograms import histogram_estimate
from driftgraph_plugins.algorithms.vcsgs.markov import MarkovCheck

__all__ = ["estimate_edges", "intervene", "linear_estimate", "read_estimate"]


def estimate_edges(
    study: Study, graph: MixedGraph, check: MarkovCheck, smoothness: float | None = None
) -> dict[str, Estimate]:
    """p(y | parents) for each variable whose edges all have a direction, once the Markov check has passed."""
    table = study.table

    def estimate(child: int) -> Estimate:
        parents = sorted(graph.parents[child])
        if not check.confirmed:
            return Unknown(reason=f"The graph was not confirmed. {check.reason}")
        if undirected := table.names(sorted(graph.undirected[child])):
            return Unknown(reason=f"The data do not say whether it is a cause or an effect of {listing(undirected)}.")
        if (rows := int(table.complete([child, *parents]).sum())) < FEWEST_CELL_ROWS + len(parents):
            return Unknown(reason=f"Only {rows} rows have a value for it and for all its parents.")
        linear = study.tester.test.capabilities.linear
        found = (
            linear_estimate(table, child, parents) if linear else histogram_estimate(table, child, parents, smoothness)
        )
        return found if isinstance(found, Unknown) else found.model_copy(update={"kin": _kin(study, graph, parents)})

    return {table.nodes[child].name: estimate(child) for child in table.variables}


def _kin(study: Study, graph: MixedGraph, parents: list[int]) -> dict[str, Kin]:
    """How each parent stands to the others, in any DAG of the pattern."""
    possible, names = [*graph.arrows, *graph.lines, *(line[::-1] for line in graph.lines)], study.table.names
    return {
        name: Kin(
            may_cause=names(sorted(study.backend.reachable(graph.size, possible, v).intersection(parents) - {v})),
            causes=None if graph.undirected[v] else names(sorted(graph.parents[v])),
        )
        for v, name in zip(parents, names(parents), strict=True)
    }


def linear_estimate(table: Table, child: int, parents: list[int]) -> LinearEstimate | Unknown:
    """The linear Gaussian version (Spirtes and Zhang 2014): least squares on the parents."""
    from statsmodels.regression.linear_model import OLS

    if categorical := [v for v in (child, *parents) if table.nodes[v].kind == "categorical"]:
        return Unknown(reason=f"A linear model has no place for the categories of {listing(table.names(categorical))}.")
    (y, x), names = table.arrays([child], parents), table.names(parents)
    # Standardised, so that parents in very different units do not look collinear.
    centre, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(y)), (x - centre) / scale])
    if np.linalg.matrix_rank(design) <= len(parents):
        return Unknown(reason=f"Its parents {listing(names)} do not vary separately in the complete rows.")
    fit = OLS(y[:, 0], design).fit()
    slopes, intervals = fit.params[1:] / scale, fit.conf_int(1 - CONFIDENCE)[1:] / scale[:, None]
    return LinearEstimate(
        parents=names,
        strength=dict(zip(names, slopes.tolist(), strict=True)),
        intervals=dict(zip(names, intervals.tolist(), strict=True)),
        rows=len(y),
        intercept=fit.params[0] - slopes @ centre,
        noise=fit.scale**0.5,
        ranges={name: (values.min(), values.max()) for name, values in zip(names, x.T, strict=True)},
        means=centre.tolist(),
        covariance=((x - centre).T @ (x - centre) / len(x)).tolist(),
    )
