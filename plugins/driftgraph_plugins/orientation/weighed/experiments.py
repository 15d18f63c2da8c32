"""What known interventions say: a variable that nobody acted on keeps its mechanism, given its true parents."""

from __future__ import annotations

from math import log1p

import numpy as np

from driftgraph.data import Label
from driftgraph.models import Models, memoized
from driftgraph.models.change import standing_out
from driftgraph.plugin import Study
from driftgraph.search import acted_on

MOST_ROWS = 20_000
CHANCE = 2.0  # the mean of a few chi-squares is mostly below this


class Experiments:
    def __init__(self, study: Study) -> None:
        self._models, context = study.models, study.table.context
        labels = context.domains if context else ()
        self._targets = {labels[domain]: own for domain, own in acted_on(study.table, study.settings).items()}

    def steadiness(self, node: int, parents: frozenset[int]) -> float:
        """A score that falls with each experiment on other variables in which the node's mechanism stands out."""
        return -sum(self._disturbances(node, parents).values())

    def passed_on(self, cause: int, effect: int, parents: frozenset[int]) -> float:
        """How far the experiments on the cause disturb the effect, and cease to once the cause is among its parents."""
        own = [domain for domain, targets in self._targets.items() if cause in targets]
        if not own:
            return 0.0
        before, after = self._disturbances(effect, parents - {cause}), self._disturbances(effect, parents | {cause})
        return sum(before[domain] - after[domain] for domain in own if domain in before and domain in after)

    def _disturbances(self, node: int, parents: frozenset[int]) -> dict[Label, float]:
        """For each experiment that spares the node, on a log scale: how far its mechanism stands out there."""
        acting = frozenset(domain for domain, targets in self._targets.items() if node in targets)
        if len(acting) == len(self._targets) or not (models := _without(self._models, acting)):
            return {}
        found = standing_out(models, node, parents.difference(models.table.exogenous))
        return {domain: log1p(size / CHANCE) for domain, size in found.items() if domain in self._targets}


@memoized
def _without(models: Models, domains: frozenset[Label]) -> Models | None:
    """Those of a sample of the other domains' rows, if it has any."""
    table = models.thinned(MOST_ROWS).table
    assert table.context
    rows = np.flatnonzero(np.array([label not in domains for label in table.context.domains])[table.context.domain])
    return models.part(table.take(rows)) if len(rows) else None
