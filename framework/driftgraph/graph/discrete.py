"""A discrete model that is known exactly, and the quantities of Wang and Spirtes, section 3."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from math import inf, prod
from typing import Self

import numpy as np
import pandas as pd

from driftgraph.errors import SpecError, listing, suggestion
from driftgraph.graph.random_dags import random_parents, shuffled_names

MAX_TABLE_CELLS = 2**22
MAX_K_CELLS = 2**29  # `largest_k` passes over a joint table once for each edge in a triangle and each subset
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class DiscreteModel:
    """A Bayesian network. `tables[v][a, b, ..., value]` is P(v = value | parents[v] = a, b, ...)."""

    parents: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        if unmatched := sorted(set(self._order) ^ set(self.tables) | set(self._order) - set(self.parents)):
            raise SpecError(f"Each variable needs its parents and a table, but {listing(unmatched)} lacks one.")
        for name, causes in self.parents.items():
            table, shape = self.conditional(name), tuple(self.levels[v] for v in (*causes, name))
            if table.shape != shape or (table < 0).any() or not np.allclose(table.sum(axis=-1), 1):
                raise SpecError(f"The table of {name!r} must have shape {shape}, with distributions on its last axis.")

    @classmethod
    def random(cls, variables: int = 5, *, degree: float = 2.0, levels: int = 2, seed: int = 0) -> Self:
        """A random DAG with unstructured tables, in which no probability is below 0.1 / levels."""
        rng = np.random.default_rng(seed)
        names = shuffled_names(rng, variables)
        causes = random_parents(rng, variables, degree)
        parents = dict(sorted((name, tuple(names[i] for i in own)) for name, own in zip(names, causes, strict=True)))
        check_cells(levels ** (1 + max(map(len, causes))), "The largest conditional table")
        draws = {name: rng.dirichlet(np.ones(levels), (levels,) * len(own)) for name, own in parents.items()}
        return cls(parents, {name: 0.9 * draw + 0.1 / levels for name, draw in draws.items()})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.parents)

    @cached_property
    def levels(self) -> dict[str, int]:
        return {name: self.conditional(name).shape[-1] for name in self.parents}

    @cached_property
    def arrows(self) -> frozenset[tuple[str, str]]:
        return frozenset((parent, child) for child, causes in self.parents.items() for parent in causes)

    def conditional(self, child: str) -> np.ndarray:
        """P(child | parents): one axis for each of `parents[child]`, then the child's."""
        return np.asarray(self.tables[self._known(child)], dtype=float)

    def sample(self, rows: int, seed: int | np.random.Generator = 0) -> pd.DataFrame:
        rng, values = np.random.default_rng(seed), dict[str, np.ndarray]()
        for name in self._order:
            thresholds = self.conditional(name).cumsum(axis=-1)[..., :-1]
            own = thresholds[tuple(values[parent] for parent in self.parents[name])]
            values[name] = (rng.random((rows, 1)) >= own).sum(axis=-1)
        return pd.DataFrame({name: values[name] for name in self.names})

    def joint(self, names: Sequence[str] | None = None) -> np.ndarray:
        """The distribution of `names` (by default all), with one axis for each. Only their ancestors are summed."""
        wanted = self.names if names is None else tuple(names)
        if len(set(wanted)) < len(wanted):
            raise SpecError(f"A variable is named twice among {listing(wanted)}.")
        axis = {name: i for i, name in enumerate(self._with_ancestors(wanted))}
        check_cells(prod(self.levels[name] for name in axis), f"The joint table behind {listing(wanted)}")
        joint: np.ndarray = np.ones(())
        for name, i in axis.items():
            family = [axis[v] for v in (*self.parents[name], name)]
            absent = tuple(j for j in range(i) if j not in family)
            joint = joint[..., None] * np.expand_dims(self.conditional(name).transpose(np.argsort(family)), absent)
        marginal = np.moveaxis(joint, [axis[name] for name in wanted], range(len(wanted)))
        return marginal.sum(axis=tuple(range(len(wanted), len(axis))))

    def edge_strength(self, parent: str, child: str) -> float:
        """e(parent -> child): the largest L1 change in P(child | parents) that this parent alone can make."""
        causes = self.parents[self._known(child)]
        if self._known(parent) not in causes:
            return 0.0
        table = np.moveaxis(self.conditional(child), causes.index(parent), 0)
        return max(float(np.abs(table - at_value).sum(axis=-1).max()) for at_value in table)

    def epsilon(self, x: str, y: str, given: Iterable[str] = ()) -> float:
        """The L1 distance between p(x, y, given) and p(x | given) p(y | given) p(given)."""
        return _epsilon(self.joint([x, y, *given]))

    def largest_k(self) -> float:
        """The largest k with epsilon(X, Y | W) >= k e(X -> Y) in every triangle X, Y, Z; infinite without one.

        W ranges over the sets that hold Z where Z is a collider between X and Y, and over those without Z otherwise.
        """
        edges = [edge for edge in sorted(self.arrows) if self._thirds(*edge) and self.edge_strength(*edge) > ROUNDING]
        if edges and len(edges) * prod(self.levels.values()) * 2 ** (len(self.names) - 2) > MAX_K_CELLS:
            raise SpecError(f"k ranges over all subsets, and {len(self.names)} variables are too many. Use fewer.")
        return min((min(self._guarded_epsilons(*edge)) / self.edge_strength(*edge) for edge in edges), default=inf)

    def _guarded_epsilons(self, x: str, y: str) -> Iterator[float]:
        """epsilon(x, y | W) for each W that some triangle on this edge bounds from below."""
        others = [name for name in self.names if name not in (x, y)]
        joint = self.joint([x, y, *others])
        collides = {z: {x, y} <= set(self.parents[z]) for z in self._thirds(x, y)}
        for size in range(len(others) + 1):
            for given in combinations(others, size):
                if any((z in given) == collider for z, collider in collides.items()):
                    yield _epsilon(joint.sum(axis=tuple(i for i, v in enumerate(others, 2) if v not in given)))

    def _thirds(self, x: str, y: str) -> list[str]:
        """The variables that make a triangle with x and y."""
        return [z for z in self.names if all((v, z) in self.arrows or (z, v) in self.arrows for v in (x, y))]

    def _with_ancestors(self, names: Iterable[str]) -> list[str]:
        needed = set(map(self._known, names))
        for name in reversed(self._order):
            if name in needed:
                needed.update(self.parents[name])
        return [name for name in self._order if name in needed]

    @cached_property
    def _order(self) -> tuple[str, ...]:
        try:
            return tuple(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            raise SpecError(f"The model has a cycle through {listing(error.args[1][1:])}.") from None

    def _known(self, name: str) -> str:
        if name not in self.parents:
            raise SpecError(f"The model has no variable {name!r}. {suggestion(name, self.parents)}")
        return name


def check_cells(cells: int, table: str) -> None:
    if cells > MAX_TABLE_CELLS:
        raise SpecError(f"{table} has over {MAX_TABLE_CELLS:,} cells. Use fewer variables, edges or levels.")


def _epsilon(joint: np.ndarray) -> float:
    """`joint` has the axes x, y, then those of the conditioning set."""
    strata = joint.sum(axis=(0, 1))
    product = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0, keepdims=True)
    return float(np.abs(joint - product / np.where(strata > 0, strata, 1)).sum())
