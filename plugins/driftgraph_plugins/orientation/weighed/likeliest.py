"""The likeliest acyclic graph on a skeleton, from which the signs for and against each arrow are read."""

from __future__ import annotations

from collections import defaultdict
from math import isnan, log, tanh

from driftgraph.plugin import Pattern, Study, TripleTest
from driftgraph_plugins.orientation.likelihood import Likelihood, best_dag
from driftgraph_plugins.orientation.weighed.experiments import Experiments

TEST_NATS = 12.0  # of a clear collider. This steers the search for a graph; what each sign is worth is fitted
CHANGE_NATS = 4.0  # from which a variable clearly changes by itself


class Likeliest:
    """`dag` is the graph. `rivals` has, for each of its free arrows, the best graph that reverses it."""

    def __init__(self, study: Study, pattern: Pattern, likelihood: Likelihood) -> None:
        self.study, self.pattern, self.likelihood = study, pattern, likelihood
        self.experiments = Experiments(study)
        # By middle, then by one end and the other: from 1 for a clear collider to -1 for a clear non-collider.
        self.triples: dict[int, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
        near = pattern.graph.neighbours
        for (x, middle, z), test in pattern.skeleton.triples.items():
            if {x, z} <= near[middle] and z not in near[x]:
                clarity = _clarity(test)
                if clarity > 0 and study.table.context_node in (x, z):
                    # A link may change while neither end does by itself. Then either end would pass for the collider.
                    clarity *= tanh(max(likelihood.fit(middle, frozenset()).change, 0) / CHANGE_NATS)
                self.triples[middle][x][z] = self.triples[middle][z][x] = clarity
        self.dag = best_dag(study, pattern, self._score, self._colliding)
        self.rivals = self.dag.optimise(study.progress)

    def _score(self, node: int, parents: frozenset[int]) -> float:
        """The likelihood of a node given its parents, with the tests for colliders and the interventions counted in."""
        steadiness = TEST_NATS / 2 * self.experiments.steadiness(node, parents)
        return self.likelihood.score(node, parents) + self._colliding(node, parents) + steadiness

    def _colliding(self, node: int, parents: frozenset[int]) -> float:
        """How far the tests agree that the unshielded pairs of these parents collide."""
        triples = self.triples[node]
        return TEST_NATS * sum(clarity for x in parents for z, clarity in triples[x].items() if x < z and z in parents)


def _clarity(test: TripleTest) -> float:
    if isnan(test.p_without + test.p_with):
        return {"collider": 0.7, "noncollider": -0.7, "ambiguous": 0.0}[test.mark]
    return tanh(log(max(test.p_without, 1e-9) / max(test.p_with, 1e-9)) / 8)
