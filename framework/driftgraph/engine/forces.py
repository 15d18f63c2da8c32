"""Algorithm 2: the driving force of each changing module, and its change points."""

from __future__ import annotations

import numpy as np

from driftgraph.data.features import features_of
from driftgraph.engine.findings import DrivingForce
from driftgraph.engine.jumps import module_change_points
from driftgraph.graph import MixedGraph
from driftgraph.numerics.modules import gram_factor, principal_components
from driftgraph.plugin import Study
from driftgraph.spec import ForceOptions

EIGENVALUES = 10
MOST_ROWS = 10_000


def driving_forces(study: Study, graph: MixedGraph, options: ForceOptions) -> dict[str, DrivingForce]:
    table, context = study.table, study.table.context
    if context is None or table.context_node is None or not options.components:
        return {}
    changing, forces = sorted(graph.children[table.context_node]), {}
    domains = [context.domains[domain] for domain in context.domain[context.points]]
    times = context.times(context.stamp[context.points]) if context.has_time else []
    parents_of = {variable: sorted(graph.parents[variable] - {table.context_node}) for variable in changing}
    jumps = module_change_points(features_of(table.thinned(MOST_ROWS)), parents_of) if context.has_time else {}
    study.progress.start("Estimating driving forces", len(changing))
    for variable, parents in parents_of.items():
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
            change_points=context.times(jumps[variable]) if variable in jumps else [],
        )
        study.progress.advance()
    return forces
