"""The likeliest acyclic graph on a skeleton, from which the signs for and against each arrow are read."""

from __future__ import annotations

from collections import defaultdict
from math import isnan, log, tanh

from driftgraph.plugin import Pattern, Study, TripleTest
from driftgraph_plugins.orientation.best_dag import LocalScore
from driftgraph_plugins.orientation.likelihood import Likelihood, best_dag
from driftgraph_plugins.orientation.weighed.experiments import steadiness

# These only steer the search for a graph. What each sign is worth in the end is fitted.
TEST_NATS = 12.0
CERTAIN_NATS = 1e6


class Likeliest:
    """`dag` is the graph. `rivals` has, for each of its free arrows, the best graph that reverses it."""

    def __init__(self, study: Study, pattern: Pattern, likelihood: Likelihood) -> None:
        self.study, self.pattern, self.likelihood = study, pattern, likelihood
        self.score = GraphScore(study, pattern, likelihood)
        self.dag = best_dag(study, pattern, self.score, self.score.tests)
        self.rivals = self.dag.optimise()


class GraphScore:
    """The likelihood of a node given its parents, with the tests for colliders and the interventions counted in."""

    def __init__(self, study: Study, pattern: Pattern, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        self.steadiness: LocalScore = steadiness(study)
        self._nats = CERTAIN_NATS if study.tester.test.capabilities.oracle else TEST_NATS
        # By middle, then by one end and the other: from 1 for a clear collider to -1 for a clear non-collider.
        self.triples: dict[int, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
        near = pattern.graph.neighbours
        for (x, middle, z), test in pattern.skeleton.triples.items():
            if {x, z} <= near[middle] and z not in near[x]:
                self.triples[middle][x][z] = self.triples[middle][z][x] = _clarity(test)

    def __call__(self, node: int, parents: frozenset[int]) -> float:
        steadiness = self._nats * self.steadiness(node, parents) / 2
        return self._likelihood.score(node, parents) + self.tests(node, parents) + steadiness

    def tests(self, node: int, parents: frozenset[int]) -> float:
        return self._nats * self.colliding(node, parents)

    def colliding(self, node: int, parents: frozenset[int]) -> float:
        """How far the tests agree that the unshielded pairs of these parents collide."""
        return sum(clarity for x in parents for z, clarity in self.triples[node][x].items() if x < z and z in parents)


def _clarity(test: TripleTest) -> float:
    if isnan(test.p_without + test.p_with):
        return {"collider": 0.7, "noncollider": -0.7, "ambiguous": 0.0}[test.mark]
    return tanh(log(max(test.p_without, 1e-9) / max(test.p_with, 1e-9)) / 8)
