"""What Wang and Spirtes bound, measured against a known truth: the errors of kinds I to III, and the distance."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from driftgraph.errors import SpecError, listing
from driftgraph.findings import Edge, Findings
from driftgraph.findings.estimates import Axis, HistogramEstimate, Unknown, read_estimate
from driftgraph.graph import MixedGraph
from driftgraph.simulate import DiscreteModel


def error_kind(findings: Findings, arrows: Collection[tuple[str, str]]) -> Literal[0, 1, 2, 3]:
    """The first error found: 1 a false adjacency, 2 a false non-collider, 3 a false arrow; 0 for none.

    A missing edge is no error. Where the findings mark no triples, as with PC, every unshielded triple that is not
    drawn as a collider counts as a marked non-collider.
    """
    true = {(cause, effect) for cause, effect in arrows}
    edges = [edge for edge in findings.edges if not edge.lag]
    if any(true.isdisjoint([(edge.source, edge.target), (edge.target, edge.source)]) for edge in edges):
        return 1
    marked = [triple.nodes for triple in findings.triples if triple.mark == "noncollider"]
    noncolliders = marked if findings.triples else _not_drawn_as_colliders(edges)
    if any({(x, middle), (z, middle)} <= true for x, middle, z in noncolliders):
        return 2
    return 3 if any(edge.directed and (edge.source, edge.target) not in true for edge in edges) else 0


def distance(findings: Findings, model: DiscreteModel) -> tuple[float, float]:
    """d[M1, M2], the largest error of an estimated p(y | parents), and the share of the variables estimated.

    What is unknown counts as no error, so the distance means little without the share.
    """
    if strangers := sorted(set(findings.estimates) - set(model.names)):
        raise SpecError(f"The model has no variable {listing(strangers)}.")
    errors = []
    for name, entry in findings.estimates.items():
        if isinstance(estimate := read_estimate(entry), HistogramEstimate):
            errors.append(_largest_error(estimate, model))
        elif not isinstance(estimate, Unknown):
            raise SpecError(f"The estimate of {name!r} is linear, and the distance needs a table. Use a counting test.")
    return max(errors, default=0.0), len(errors) / len(model.names)


def _not_drawn_as_colliders(edges: list[Edge]) -> Iterator[tuple[str, str, str]]:
    names = sorted({name for edge in edges for name in (edge.source, edge.target)})
    node = {name: index for index, name in enumerate(names)}
    drawn = {(node[edge.source], node[edge.target]) for edge in edges if edge.directed}
    graph = MixedGraph(len(names), frozenset((node[edge.source], node[edge.target]) for edge in edges))
    for x, middle, z in graph.unshielded_triples():
        if not {(x, middle), (z, middle)} <= drawn:
            yield names[x], names[middle], names[z]


def _largest_error(estimate: HistogramEstimate, model: DiscreteModel) -> float:
    """Over the cells, and over all values of the true parents that the estimate left out."""
    child, largest = estimate.axis.name, 0.0
    values = {axis.name: _model_values(axis, model) for axis in (estimate.axis, *estimate.parent_axes)}
    for cell in estimate.cells:
        held = {name: values[name][level] for name, level in zip(estimate.parents, cell.levels, strict=True)}
        truth = model.conditional(child)[tuple(held.get(parent, slice(None)) for parent in model.parents[child])]
        estimated = np.bincount(values[child], cell.probabilities, model.levels[child])
        largest = max(largest, float(np.abs(truth - estimated).max()))
    return largest


def _model_values(axis: Axis, model: DiscreteModel) -> list[int]:
    known = {str(value): value for value in range(model.levels[axis.name])}
    if axis.edges or not set(axis.labels) <= set(known):
        raise SpecError(f"{axis.name!r} does not have the model's values, 0 to {len(known) - 1}, as a discrete column.")
    return [known[label] for label in axis.labels]
