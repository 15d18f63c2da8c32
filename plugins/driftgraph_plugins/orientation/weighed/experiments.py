"""What known interventions say: a variable that nobody acted on keeps its mechanism, given its true parents."""

from __future__ import annotations

from functools import cache

import numpy as np

from driftgraph.numerics.arrays import orthonormal, project_out, standardise
from driftgraph.plugin import Study
from driftgraph.search import acted_on
from driftgraph_plugins.orientation.best_dag import LocalScore

MOST_ROWS = 20_000
FEWEST_ROWS = 5
CHANCE = 6.0  # a chi-square of three degrees of freedom is mostly below this


def steadiness(study: Study) -> LocalScore:
    """A score that falls with each experiment on other variables in which a node's level, spread or gain stands out."""
    if not (experiments := acted_on(study.table, study.settings)):
        return lambda node, parents: 0.0
    features = study.models.thinned(MOST_ROWS)
    table = features.table
    assert table.context
    domain = table.context.domain

    @cache
    def score(node: int, parents: frozenset[int]) -> float:
        acting = [place for place, targets in experiments.items() if node in targets]
        rows = ~np.isin(domain, acting) & ~np.isnan(table.values[node])
        if rows.sum() < 2 * FEWEST_ROWS:
            return 0.0
        causes = [features.basis(parent)[:5, rows] for parent in sorted(parents.difference(table.exogenous))]
        values = features.basis(node)[:1, rows].astype(float)
        left = project_out(values, orthonormal(np.vstack([np.ones((1, rows.sum())), *causes])))
        noise = np.tanh(standardise(left) / 3)
        aspects = standardise(np.vstack([noise, np.abs(noise), noise * np.tanh(standardise(values - left))]))
        total = 0.0
        for inside in (domain[rows] == place for place in experiments.keys() - acting):
            if FEWEST_ROWS <= inside.sum() <= len(inside) - FEWEST_ROWS:
                total -= np.log1p(np.sum(aspects[:, inside].sum(axis=1) ** 2) / (len(inside) * inside.var() * CHANCE))
        return float(total)

    return score
