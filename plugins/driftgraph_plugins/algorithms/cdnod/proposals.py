"""Each variable's parents, as an order search on the Gram matrix proposes them."""

from __future__ import annotations

import numpy as np

from driftgraph.models.gram import Gram
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Score, Study
from driftgraph.search.orders import best_parents
from driftgraph_plugins.algorithms.cdnod.additive_score import AdditiveScore
from driftgraph_plugins.scores.bdeu import BDeu

MOST_CANDIDATES = 40  # parents of one variable
FEW_ROWS = 30  # up to which a parent need only pass the level. More rows afford a sparser, and so a surer, order


def gram_of(study: Study) -> Gram:
    """A linear test is offered linear models."""
    return study.models.gram(study.tester.test.capabilities.adjusts != "linear")


def proposed_parents(study: Study, score: Score, first_p_values: Floats, level: float) -> dict[int, frozenset[int]]:
    """The likeliest DAG of an order search, in its order. Lagged nodes are among the parents."""
    table, variables = study.table, list(study.table.variables)
    candidates, searched = None, variables
    if len(variables) > MOST_CANDIDATES:
        gram = gram_of(study)
        leads = gram.columns[variables, 0]
        closeness = np.abs(gram.matrix[np.ix_(leads, leads)])
        np.fill_diagonal(closeness, 0)
        closeness *= (first_p_values <= level) | (closeness > (2 * np.log(len(variables) ** 2) / gram.rows) ** 0.5)
        nearest = np.argsort(-closeness, axis=1)[:, :MOST_CANDIDATES]
        candidates = {v: nearest[v, closeness[v, nearest[v]] > 0].tolist() for v in variables}
        required = {end for arrow in study.knowledge.required for end in arrow}
        searched = [v for v in variables if candidates[v] or v in required]
    parents = best_parents(
        score, searched, study.knowledge, table.structure.past, 0.0, study.seed, study.progress, candidates
    )
    return {v: frozenset() for v in variables if v not in parents} | parents


def order_score(study: Study, level: float) -> Score:
    """Categories mostly act jointly, which a table of counts holds and an additive model does not."""
    table = study.table
    if not table.exogenous and all(node.kind == "categorical" for node in table.nodes):
        return BDeu(study.models.thinned(gram_of(study).rows + 1).table)
    return AdditiveScore(table, gram_of(study), level * np.clip(FEW_ROWS / table.rows, 0.02, 1))
