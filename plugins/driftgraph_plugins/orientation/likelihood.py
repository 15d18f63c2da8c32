"""How well each orientation of a pattern explains the rows."""

from __future__ import annotations

from functools import partial

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.data.table import GOLDEN_RATIO
from driftgraph.graph import Pair, nearest_dag
from driftgraph.models import Models, memoized
from driftgraph.plugin import Options, Orientation, Pattern, Proposal, Study
from driftgraph.search import apply_proposals, apply_strategies
from driftgraph_plugins.likelihood.block_regression import Fit
from driftgraph_plugins.likelihood.counts import countable, fit_counts
from driftgraph_plugins.likelihood.model import MechanismModel
from driftgraph_plugins.orientation.best_dag import BestDag, LocalScore, Parents
from driftgraph_plugins.orientation.colliders import Colliders
from driftgraph_plugins.orientation.meek import Meek

CLEAR = 2  # margins; below that, an arrow gets a second look
SECOND_LOOK = 4  # times the rows
STRETCH = 50  # consecutive rows


class LikelihoodOptions(Options):
    margin: float = Field(6.0, gt=0, description="The lead over its reverse, in nats, that makes an arrow likely.")
    most_rows: int = Field(2000, ge=100, description="The rows of the first look; close calls get four times as many.")


class ByLikelihood(Orientation):
    """The base of the strategies that fit mechanisms."""

    Options = LikelihoodOptions

    def likelihood(self, study: Study, pattern: Pattern) -> Likelihood:
        table, rows = study.table, self.options.most_rows
        sizes = [rows, SECOND_LOOK * rows] if table.rows > 1.5 * rows else [table.rows]
        return Likelihood([_model(study.models, size) for size in sizes], pattern, clear=CLEAR * self.options.margin)


@memoized
def _model(models: Models, rows: int) -> MechanismModel:
    return MechanismModel(models.part(_sample(models.table, rows)))


class Likelihood:
    """The score of each node, given any parents. A second model, on more rows, judges close calls."""

    def __init__(self, models: list[MechanismModel], pattern: Pattern, clear: float) -> None:
        self.model, self._models, self._pattern, self._clear = models[0], models, pattern, clear
        few, neighbours = countable(self.model.models), pattern.graph.neighbours
        self.counted = {variable for variable in few if few.keys() >= neighbours[variable]}

    def causes(self, node: int, parents: frozenset[int]) -> frozenset[int]:
        """All likely lagged causes count as parents. The model allows for the exogenous nodes by itself."""
        table = self.model.table
        return parents.union(table.structure.past.get(node, ())).difference(table.exogenous)

    def fit(self, node: int, parents: frozenset[int], model: MechanismModel | None = None) -> Fit:
        model = model or self.model
        if node in model.table.defined:  # its formula leaves nothing for a further parent to explain
            return Fit(0.0, np.empty(0))
        if node in self.counted:
            return fit_counts(model.models, node, parents)
        return model.fit(node, self.causes(node, parents))

    def score(self, node: int, parents: frozenset[int], model: MechanismModel | None = None) -> float:
        return self.fit(node, parents, model).log_evidence

    def misfit(self, node: int, parents: frozenset[int]) -> float:
        return 0.0 if node in self.model.table.defined else self.model.misfit(node, self.causes(node, parents))

    def judge(self, dag: BestDag, rival: Parents) -> MechanismModel:
        """The model that is to compare the graph with this rival."""
        return self.model if abs(advantage(self.score, dag, rival)) >= self._clear else self._models[-1]

    def margin(self, dag: BestDag, rival: Parents) -> float:
        return advantage(partial(self.score, model=self.judge(dag, rival)), dag, rival)


def best_dag(study: Study, pattern: Pattern, score: LocalScore, cheap: LocalScore = lambda *_: 0.0) -> BestDag:
    """A search that starts from the DAG of a score search or of the tests, and so has less far to go."""
    if pattern.skeleton.proposed:
        proposals = [Proposal(*arrow, 1.0, "score") for arrow in sorted(pattern.skeleton.proposed)]
        drafted = apply_proposals(study, pattern, proposals)
    else:
        drafted = apply_strategies(study, pattern, [Colliders(), Meek()])
    start = nearest_dag(drafted.graph)
    assert start
    order = study.backend.topological_order(start.graph.size, start.graph.arrows)
    return BestDag(pattern.graph, order, pattern.graph.lines, score, cheap)


def advantage(score: LocalScore, dag: BestDag, rival: Parents) -> float:
    return sum(score(node, dag.parents[node]) - score(node, parents) for node, parents in rival.items())


def flipped(dag: BestDag, arrow: Pair) -> Parents:
    """The two parent sets that differ if this arrow alone is reversed, be it into a cycle."""
    source, target = arrow
    return {source: dag.parents[source] | {target}, target: dag.parents[target] - {source}}


def _sample(table: Table, rows: int) -> Table:
    """Series and small domains are sampled in stretches, so that rows keep their neighbours."""
    if table.rows <= rows or not (
        table.structure.past or (table.context and len(table.context.domains) * STRETCH > rows)
    ):
        return table.thinned(rows)
    return table.take(np.flatnonzero(np.arange(table.rows) // STRETCH * GOLDEN_RATIO % 1 < rows / table.rows))
