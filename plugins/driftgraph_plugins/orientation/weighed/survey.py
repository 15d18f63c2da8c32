"""What the edges of one table have in common: its columns, what the graph leaves unexplained, and signs of trouble.

Every sign is named by the words in which it is reported, and is about 0 where there is nothing to report.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from math import isnan, log, log1p

import numpy as np

from driftgraph.graph import Pair, unordered
from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import Floats
from driftgraph.search.equivalence import true_pattern
from driftgraph_plugins.orientation.weighed.columns import column
from driftgraph_plugins.orientation.weighed.leftovers import Leftovers, beyond_chance
from driftgraph_plugins.orientation.weighed.likeliest import Likeliest
from driftgraph_plugins.orientation.weighed.model import Signs


class Survey:
    def __init__(self, best: Likeliest) -> None:
        self.best, self.table = best, best.likelihood.model.table
        table, likelihood, parents = self.table, best.likelihood, best.dag.parents
        self.lagged: dict[Pair, list[int]] = {}  # (variable, its effect) -> the lagged nodes that act
        near: dict[int, set[int]] = defaultdict(set)
        for node, target in sorted(edge for edge in best.pattern.graph.edges if edge[0] not in table.exogenous):
            source = table.variable_of(node)
            if source != node:
                self.lagged.setdefault((source, target), []).append(node)
            if source != target:
                near[source].add(target)
                near[target].add(source)
        self.near = dict(near)  # the variables joined to each at any lag
        self.causes = {v: set(map(table.variable_of, parents[v].difference(table.exogenous))) - {v} for v in near}
        self.columns = {v: column(likelihood.model.models, v) for v in near}
        self.leftovers = Leftovers(table, {v: likelihood.fit(v, parents[v]).noise for v in near})
        self.surprises = Leftovers(table, {v: _surprises(likelihood.model.models, v) for v in near})
        self.by_score = self._arrows_by_score()
        self.troubles = self._troubles()

    def significance(self, source: int, target: int) -> float:
        """Of the test that came closest to removing the edge: from -1.2 where it nearly did, to 1.9."""
        witness = self.best.pattern.skeleton.witnesses.get(unordered(source, target))
        p_value = 1e-3 if witness is None or isnan(witness.p_value) else witness.p_value
        return log(max(-log(max(p_value, 1e-30)), 3) / 10)

    def company(self, variable: int) -> float:
        """Its mean absolute correlation with the other variables that have an edge."""
        return float(np.abs(self.surprises.correlation[variable]).sum()) / (len(self.near) - 1)

    def shared_noise(self, variable: int) -> float:
        return log1p(self.leftovers.shared[variable].sum() / 10)

    def lead(self, leader: int, follower: int) -> float:
        """How clearly one series' surprises come before the other's."""
        return beyond_chance(self.surprises.following(leader, follower)) if self.table.structure.past else 0.0

    def echo(self, leader: int, follower: int) -> float:
        """The same for what the graph leaves unexplained."""
        return beyond_chance(self.leftovers.following(leader, follower)) if self.table.structure.past else 0.0

    def _arrows_by_score(self) -> frozenset[Pair]:
        """Those that the score search proposed, and that all the graphs equivalent to its own have."""
        lagged = [(node, target) for (_, target), nodes in self.lagged.items() for node in nodes]
        return true_pattern(len(self.table.nodes), [*self.best.pattern.skeleton.proposed, *lagged], lagged).arrows

    def _troubles(self) -> Signs:
        best, near = self.best, self.near
        lines = [line for line in best.pattern.skeleton.graph.lines if near.keys() >= set(line)]
        misfits = (best.likelihood.misfit(variable, best.dag.parents[variable]) for variable in near)
        return {
            "many columns have few values": _mean(each.coarseness for each in self.columns.values()),
            "many mechanisms fit badly": _mean(log1p(misfit / 5) for misfit in misfits),
            "much noise is shared between variables": _mean(map(self.shared_noise, near)),
            "the graph is full of triangles": _mean(bool(near[a] & near[b]) for a in near for b in near[a] if a < b),
            "many triangles have a weak side": _mean(
                2 - self.significance(a, b) for a, b in lines if near[a] & near[b]
            ),
        }


@memoized
def _surprises(models: Models, variable: int) -> Floats:
    """What is new in a variable, given only its own past and the context, on the rows that have it."""
    table = models.table
    if variable in table.structure.past:
        new = models.innovations(None, True).of(variable).features
    else:
        design = models.context_design(frozenset(table.exogenous), frozenset(), np.float32)
        new = design.residualize(np.nan_to_num(models.lead(variable)[None]).astype(np.float32))
    return new[0, ~np.isnan(table.values[variable])]


def _mean(values: Iterable[float]) -> float:
    """Shrunk towards 0, which is also the mean of nothing."""
    listed = list(values)
    return sum(listed) / (len(listed) + 1)
