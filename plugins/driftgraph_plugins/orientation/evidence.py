"""Arrows from the graph under which the data are most probable."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import exp
from typing import Any

from pydantic import Field

from driftgraph.graph import Pair, nearest_dag
from driftgraph.mechanisms.likelihood import MechanismModel
from driftgraph.plugin import Doubt, Options, Orientation, Pattern, Proposal, Study
from driftgraph.search import apply_strategies
from driftgraph_plugins.orientation.best_dag import BestDag, LocalScore, Parents
from driftgraph_plugins.orientation.colliders import Colliders
from driftgraph_plugins.orientation.meek import Meek

NATS_PER_LOG_ODDS = 3.0  # the model is never exactly right, so its odds are not taken at face value
MISFIT_THAT_HALVES = 50.0  # nats
ROWS_PER_DOMAIN = 40
CLEAR = 2  # margins; below that, an arrow gets a second look
SECOND_LOOK = 4  # times the rows


class EvidenceOptions(Options):
    margin: float = Field(6.0, gt=0, description="The nats by which an arrow must beat its reverse to be drawn.")
    most_rows: int = Field(2000, ge=100, description="The rows of the first look; close calls get four times as many.")


class Evidence(Orientation):
    """The orientation with the highest marginal likelihood, under nonlinear mechanisms that may change."""

    name = "evidence"
    Options = EvidenceOptions

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        self._models: tuple[object, list[MechanismModel]] | None = None

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal | Doubt]:
        """The score is the arrow's margin over the best graph that reverses it, discounted where the model misfits."""
        likelihood = self.likelihood(study, pattern)
        lines = [line for line in pattern.graph.lines if all(map(likelihood.model.has_density, line))]
        dag = best_dag(study, pattern, lines, likelihood.score)
        for arrow, rival in dag.optimise().items():
            yield self.verdict(arrow, likelihood.margin(dag, arrow, rival), self.name, rival)

    def likelihood(self, study: Study, pattern: Pattern) -> Likelihood:
        table = study.table
        if self._models is None or self._models[0] is not table:
            domains = len(table.context.domains) if table.context else 0
            rows = max(self.options.most_rows, ROWS_PER_DOMAIN * domains)
            sizes = [rows, SECOND_LOOK * rows] if table.rows > 1.5 * rows else [table.rows]
            self._models = table, [MechanismModel(table.thinned(size)) for size in sizes]
        return Likelihood(self._models[1], pattern, clear=CLEAR * self.options.margin)

    def verdict(self, arrow: Pair, margin: float, rule: str, rival: Parents) -> Proposal | Doubt:
        if not rival:  # the reverse would close a cycle with arrows that were drawn before
            return Proposal(*arrow, 1.0, "meek", 2)
        if margin < self.options.margin:
            return Doubt(*arrow, "the data fit both directions about equally well")
        return Proposal(*arrow, 1 / (1 + exp(-margin / NATS_PER_LOG_ODDS)), rule, margin)


class Likelihood:
    """The score of each node, for the orientations of one pattern. A second model, on more rows, judges close calls."""

    def __init__(self, models: list[MechanismModel], pattern: Pattern, clear: float) -> None:
        self.model, self._models, self._clear = models[0], models, clear
        self._shared: dict[BestDag, dict[int, float]] = {}
        table = self.model.table
        scored = [v for v in table.variables if pattern.graph.neighbours[v] and self.model.has_density(v)]
        # A neighbour with no density cannot be scored as a child. It counts as a parent either way, so that the
        # likelihood has no say about that edge. So do all likely lagged causes.
        self._always = {
            v: frozenset(pattern.graph.undirected[v]).difference(scored).union(table.past.get(v, ())) for v in scored
        }

    def score(self, node: int, parents: frozenset[int], model: MechanismModel | None = None) -> float:
        if node not in self._always:
            return 0.0
        return (model or self.model).fit(node, self._causes(node, parents)).log_evidence

    def margin(self, dag: BestDag, arrow: Pair, rival: Parents) -> float:
        """The arrow's lead over its rival, shrunk by signs that the model is wrong about the nodes that differ."""
        if dag not in self._shared:
            self._shared[dag] = self.model.shared_noise({v: self._causes(v, dag.parents[v]) for v in self._always})
        shared, margin = sum(self._shared[dag].get(node, 0) for node in rival), 0.0
        for model in self._models:
            if margin < self._clear and all(model.has_density(node) for node in rival if node in self._always):
                ends = [end for end in arrow if end in self._always and end in rival]
                misfit = shared + sum(model.misfit(end, self._causes(end, dag.parents[end])) for end in ends)
                margin = advantage(partial(self.score, model=model), dag, rival) / (1 + misfit / MISFIT_THAT_HALVES)
        return margin

    def _causes(self, node: int, parents: frozenset[int]) -> frozenset[int]:
        return (parents | self._always[node]) - {self.model.table.context_node}


def best_dag(study: Study, pattern: Pattern, lines: list[Pair], score: LocalScore) -> BestDag:
    """A search that starts from a DAG which agrees with the tests, and so has less far to go."""
    start = nearest_dag(apply_strategies(study, pattern, [Colliders(), Meek()]).graph)
    assert start
    return BestDag(pattern.graph, study.backend.topological_order(start.graph.size, start.graph.arrows), lines, score)


def advantage(score: LocalScore, dag: BestDag, rival: Parents) -> float:
    return sum(score(node, dag.parents[node]) - score(node, parents) for node, parents in rival.items())
