"""Algorithm 2: the driving force of each changing module, and its change points."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from driftgraph.data import Table
from driftgraph.findings import DrivingForce
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.embedded_modules import gram_factor, principal_components
from driftgraph.plugin import Discovery, Embedding, Study
from driftgraph.stages.fitted_graph import FittedGraph

EIGENVALUES = 10
MOST_UNITS = 100


def table_to_embed(table: Table) -> Table:
    """In a large panel no unit has the rows for a force of its own, so there is one for all, over time."""
    is_large = table.context and table.context.kind == "panel" and len(table.context.domains) > MOST_UNITS
    return table.pooled_over_time() if is_large else table


def algorithm_2(embedding: Embedding, variable: int, parents: Iterable[int], gram: str) -> tuple[Floats, Floats]:
    """NoDFEs (Huang et al. 2017): the eigenvalues of P(variable | parents), and its (components, points) force."""
    module = embedding.module([variable], parents)  # 1. the observations, embedded at each value of the context
    factor = gram_factor(module, gram)  # 2. the Gram matrix: Eq. 3 if it is linear, Eq. 4 if Gaussian
    eigenvalues, components = principal_components(factor)  # 3. kernel PCA
    # 4. the force, which is flat where the embedding sees no change
    return (eigenvalues, components) if len(eigenvalues) else (np.zeros(1), np.zeros((1, len(factor))))


def with_forces(study: Study, discovery: Discovery) -> Discovery:
    """Adds the driving force, and the change points, of each variable with an arrow from the context."""
    table, context, graph, options = (
        study.table,
        study.embedding.table.context,
        discovery.pattern.graph,
        study.settings.forces,
    )
    if context is None or table.context_node is None or not options.components:
        return discovery
    changing, forces = sorted(graph.children[table.context_node]), {}
    domains = [context.domains[domain] for domain in context.domain[context.points]]
    times = context.times(context.stamp[context.points]) if context.has_time else []
    found = FittedGraph(study, discovery)
    for variable in study.progress.over("Estimating driving forces", changing):
        parents = found.parents[variable]
        eigenvalues, components = algorithm_2(study.embedding, variable, parents, options.gram)
        forces[table.nodes[variable].name] = DrivingForce(
            parents=table.names(parents),
            context=times or domains,
            domains=domains if context.kind == "panel" else [],
            components=components[: options.components].round(5).tolist(),
            eigenvalues=eigenvalues[:EIGENVALUES].tolist(),
            explained=(eigenvalues[: options.components] / (eigenvalues.sum() or 1)).tolist(),
            change_points=context.times(np.array(found.breaks(variable), dtype=int)),
        )
    return discovery.with_findings(driving_forces=forces, forces_estimated=True)
