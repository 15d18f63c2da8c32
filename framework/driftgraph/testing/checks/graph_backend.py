"""The checks of a graph backend: its answers against those from powers of the adjacency matrix."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from driftgraph.graph import Pair
from driftgraph.numerics.arrays import Bools
from driftgraph.testing.subject import Check, Subject, require

GRAPHS = 60
QUERIES = 5  # on each


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    for check in (reachable, ancestors, separated, cycles, topological_order, components, layout, to_native):
        yield check.__name__.replace("_", "-"), check


def reachable(subject: Subject) -> None:
    for backend, size, arrows, matrix in _graphs(subject):
        _require_same([backend.reachable(size, arrows, v) for v in range(size)], _sets(_closure(matrix)), arrows)


def ancestors(subject: Subject) -> None:
    for backend, size, arrows, matrix in _graphs(subject):
        for nodes in ([], [0], list(range(size))[1::3]):
            expected = set(np.nonzero(_closure(matrix)[:, nodes])[0].tolist())
            _require_same(backend.ancestors(size, arrows, nodes), expected, arrows)


def separated(subject: Subject) -> None:
    """In a linear model with random slopes, X and Y are uncorrelated given Z just where Z separates them."""
    rng = subject.rng("separated")
    for backend, size, arrows, matrix in _graphs(subject, acyclic=True):
        effects = np.linalg.inv(np.eye(size) - matrix * rng.uniform(0.5, 1, matrix.shape))
        for _ in range(QUERIES if size > 1 else 0):
            nodes = rng.permutation(size)[: rng.integers(2, size + 1)].tolist()
            ends = min(rng.integers(2, 4), len(nodes))
            precision = np.linalg.inv((effects.T @ effects)[np.ix_(nodes, nodes)])
            x, y, given = nodes[:1], nodes[1:ends], nodes[ends:]
            expected = bool(np.abs(precision[0, 1:ends]).max() < 1e-9)
            fault = f"given {arrows}, whether {given} separates {x} from {y} is {expected}"
            require(backend.separated(size, arrows, x, y, given) == expected, fault)


def cycles(subject: Subject) -> None:
    for backend, size, arrows, matrix in _graphs(subject):
        groups = _groups(_closure(matrix) & _closure(matrix.T))
        _require_same(backend.cycles(size, arrows), [group for group in groups if len(group) > 1], arrows)


def topological_order(subject: Subject) -> None:
    for backend, size, arrows, matrix in _graphs(subject, acyclic=True):
        generation = sum(np.linalg.matrix_power(matrix, length).any(axis=0) for length in range(size))
        _require_same(backend.topological_order(size, arrows), np.argsort(generation, kind="stable").tolist(), arrows)


def components(subject: Subject) -> None:
    for backend, size, arrows, matrix in _graphs(subject):
        _require_same(backend.components(size, arrows), _groups(_closure(matrix | matrix.T)), arrows)


def layout(subject: Subject) -> None:
    for backend, size, arrows, _ in _graphs(subject):
        places = backend.layout(size, arrows)
        require(np.shape(places) == (size, 2) and np.isfinite(places).all(), f"{size} nodes need finite (x, y) places")
        require(len(np.unique(places, axis=0)) == size, f"two nodes share a place, given {arrows}")
        require(np.allclose(places, backend.layout(size, arrows)), "a second call gives another layout")


def to_native(subject: Subject) -> None:
    nodes, edges = [{"name": "a", "changing": True}, {"name": "b"}], [(0, 1, {"lag": 0}), (0, 1, {"lag": 1})]
    require(subject.plugin(subject.options).to_native(nodes, edges) is not None, "it returns nothing")


def _graphs(subject: Subject, acyclic: bool = False) -> Iterator[tuple[Any, int, list[Pair], Bools]]:
    """The backend with each of some random graphs, of 1 to 10 nodes and from empty to dense."""
    backend, rng = subject.plugin(subject.options), subject.rng("graphs")
    for index in range(GRAPHS):
        rank = rng.permutation(size := 1 + index % 10)
        allowed = rank[:, None] < rank if acyclic else rank[:, None] != rank
        matrix = allowed & (rng.random((size, size)) < 0.5 * index / GRAPHS)
        yield backend, size, [(a, b) for a, b in rng.permutation(np.argwhere(matrix)).tolist()], matrix


def _closure(matrix: Bools) -> Bools:
    return np.linalg.matrix_power(matrix | np.eye(len(matrix), dtype=bool), len(matrix))


def _sets(relation: Bools) -> list[set[int]]:
    return [set(np.flatnonzero(row).tolist()) for row in relation]


def _groups(equivalence: Bools) -> list[set[int]]:
    return [group for node, group in enumerate(_sets(equivalence)) if node == min(group)]


def _require_same(found: object, expected: object, arrows: list[Pair]) -> None:
    require(found == expected, f"given {arrows} it answers {found}, not {expected}")
