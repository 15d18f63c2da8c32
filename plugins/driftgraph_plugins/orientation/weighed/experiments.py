"""What known interventions say: a variable that nobody acted on keeps its mechanism, given its true parents."""

from __future__ import annotations

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import standardise
from driftgraph.numerics.least_squares import Ridge
from driftgraph.plugin import Study
from driftgraph.search import acted_on

MOST_ROWS = 20_000
FEWEST_ROWS = 5
CHANCE = 6.0  # a chi-square of three degrees of freedom is mostly below this


class Experiments:
    def __init__(self, study: Study) -> None:
        self._models, self._targets = study.models, acted_on(study.table, study.settings)

    def steadiness(self, node: int, parents: frozenset[int]) -> float:
        """A score that falls with each experiment on other variables in which the node's mechanism stands out."""
        return -sum(self._disturbances(node, parents).values())

    def passed_on(self, cause: int, effect: int, parents: frozenset[int]) -> float:
        """How far the experiments on the cause disturb the effect, and cease to once the cause is among its parents."""
        own = [domain for domain, targets in self._targets.items() if cause in targets]
        if not own:
            return 0.0
        before, after = self._disturbances(effect, parents - {cause}), self._disturbances(effect, parents | {cause})
        return sum(before[domain] - after[domain] for domain in own if domain in before)

    def _disturbances(self, node: int, parents: frozenset[int]) -> dict[int, float]:
        sparing = tuple(domain for domain, targets in self._targets.items() if node not in targets)
        if not sparing:
            return {}
        acting = tuple(sorted(self._targets.keys() - sparing))
        return _disturbances(self._models.thinned(MOST_ROWS), node, parents, sparing, acting)


@memoized
def _disturbances(
    models: Models, node: int, parents: frozenset[int], sparing: tuple[int, ...], acting: tuple[int, ...]
) -> dict[int, float]:
    """For each domain that spares the node, on a log scale: how far its level, spread or gain stands out there."""
    table = models.table
    assert table.context
    rows = ~np.isin(table.context.domain, acting) & ~np.isnan(table.values[node])
    if rows.sum() < 2 * FEWEST_ROWS:
        return {}
    causes = [models.basis(parent)[:5, rows] for parent in sorted(parents.difference(table.exogenous))]
    values = models.lead(node)[None, rows]
    left = Ridge(np.vstack([np.ones((1, rows.sum())), *causes])).residuals(values)
    noise = np.tanh(standardise(left) / 3)
    aspects = standardise(np.vstack([noise, np.abs(noise), noise * np.tanh(standardise(values - left))]))
    found = {}
    for domain in sparing:
        inside = table.context.domain[rows] == domain
        if FEWEST_ROWS <= inside.sum() <= len(inside) - FEWEST_ROWS:
            chi_square = np.sum(aspects[:, inside].sum(axis=1) ** 2) / (len(inside) * inside.var())
            found[domain] = float(np.log1p(chi_square / CHANCE))
    return found
