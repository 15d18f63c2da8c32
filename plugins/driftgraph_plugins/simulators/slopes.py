"""Gaussian, discrete and [0, 1] models whose means are linear in the parents, so that paths can cancel exactly."""

from collections.abc import Sequence
from math import comb

import numpy as np

from driftgraph.graph.discrete import DiscreteModel, check_cells
from driftgraph.graph.random_dags import Parents
from driftgraph.numerics.arrays import standardise
from driftgraph.simulate.drifting import NOISE_SCALE

Slopes = list[dict[int, float]]  # for each child, by parent: the slope of the child's mean

UNIFORM_SHARE = 0.1  # mixed into the bounded models, which keeps their densities away from zero: NZ(T)
CONCENTRATION = 10.0  # of the Beta densities on [0, 1]

# For each design: the norm in which a child's slopes are limited, and the limit.
SLOPE_LIMITS = {
    "linear": (2, 0.8),
    "discrete": (1, 1 - UNIFORM_SHARE),
    "unit": (1, (1 - UNIFORM_SHARE) * CONCENTRATION / (CONCENTRATION + 2)),
}


def random_slopes(
    rng: np.random.Generator,
    parents: Parents,
    design: str,
    *,
    weak: float,
    weak_scale: float,
    cancelling: int,
    cancellation: float,
) -> Slopes:
    """Slopes for these edges, and for `cancelling` added triangles in which X -> Y offsets the other paths from X."""
    triangles = np.sort(rng.permutation(len(parents))[: 3 * cancelling].reshape(-1, 3)).tolist()
    slopes = [{parent: _slope(rng) for parent in causes} for causes in parents]
    edges = [(parent, child) for child, causes in enumerate(parents) for parent in causes]
    for edge in rng.permutation(len(edges))[: round(weak * len(edges))]:
        parent, child = edges[edge]
        slopes[child][parent] *= weak_scale
    for source, middle, sink in triangles:
        slopes[source] = {}  # as a root, its total effect is all of its association with the sink
        slopes[middle][source], slopes[sink][middle], slopes[sink][source] = _slope(rng), _slope(rng), 0.0

    norm, limit = SLOPE_LIMITS[design]
    total_effects = np.zeros((len(parents), cancelling))  # of each triangle's source on each variable
    for child, own in enumerate(slopes):
        for triangle, (source, _, sink) in enumerate(triangles):
            total_effects[child, triangle] = child == source
            if child == sink:
                own[source] = -cancellation * sum(slope * total_effects[i, triangle] for i, slope in own.items())
        weights = np.array(list(own.values()))
        weights *= limit / max(1.0, float(np.linalg.norm(weights, norm)))
        slopes[child] = dict(zip(own, weights.tolist(), strict=True))
        total_effects[child] += weights @ total_effects[list(own)]
    return slopes


def linear_values(rng: np.random.Generator, rows: int, slopes: Slopes) -> np.ndarray:
    """Variables x rows, standardised so that the variances do not give the causal order away."""
    values = rng.normal(size=(len(slopes), rows))
    for child, own in enumerate(slopes):
        if own:
            values[child] = list(own.values()) @ values[list(own)] + NOISE_SCALE * values[child]
    return standardise(values)


def unit_values(rng: np.random.Generator, rows: int, slopes: Slopes) -> np.ndarray:
    """Variables x rows. Roots are uniform; a child is mostly Beta, with a mode that follows its parents."""
    values = rng.random((len(slopes), rows))
    for child, own in enumerate(slopes):
        if own:
            mode = _location(own, values[list(own)], "unit")
            peaked = rng.beta(1 + CONCENTRATION * mode, 1 + CONCENTRATION * (1 - mode))
            values[child] = np.where(rng.random(rows) < UNIFORM_SHARE, values[child], peaked)
    return values


def discrete_model(slopes: Slopes, names: Sequence[str], levels: int) -> DiscreteModel:
    """Roots are uniform; a child is mostly binomial, with a chance that follows its parents."""
    check_cells(levels ** (1 + max(map(len, slopes))), "The largest conditional table")
    value, ways = np.arange(levels), np.array([comb(levels - 1, k) for k in range(levels)])
    parents, tables = {}, {}
    for name, own in sorted(zip(names, slopes, strict=True)):
        chance = _location(own, np.indices((levels,) * len(own)) / (levels - 1), "discrete")[..., None]
        binomial = ways * chance**value * (1 - chance) ** value[::-1]
        parents[name] = tuple(names[parent] for parent in own)
        tables[name] = (1 - UNIFORM_SHARE) * binomial + UNIFORM_SHARE / levels if own else np.full(levels, 1 / levels)
    return DiscreteModel(parents, tables)


def _location(slopes: dict[int, float], parents: np.ndarray, design: str) -> np.ndarray:
    """The parameter in [0, 1] that gives a bounded child these slopes. `parents` has one leading axis entry each."""
    _, limit = SLOPE_LIMITS[design]
    return np.asarray(0.5 + np.tensordot(list(slopes.values()), parents - 0.5, axes=1) / limit)


def _slope(rng: np.random.Generator) -> float:
    return rng.uniform(0.6, 1) * (1 if rng.random() < 0.5 else -1)
