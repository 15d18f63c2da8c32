"""What the edges of one table have in common: its columns, what the graph leaves unexplained, and signs of trouble.

Every sign is named by the words in which it is reported, and is about 0 where there is nothing to report.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from math import exp, isnan, log, log1p
from typing import NamedTuple

import numpy as np

from driftgraph.graph import Pair, unordered
from driftgraph.numerics.arrays import Floats
from driftgraph.search.equivalence import true_pattern
from driftgraph_plugins.orientation.weighed.leftovers import Leftovers, beyond_chance
from driftgraph_plugins.orientation.weighed.likeliest import Likeliest
from driftgraph_plugins.orientation.weighed.model import Signs
from driftgraph_plugins.scores.overlap import explained
from driftgraph_plugins.scores.second_opinion import parents_by_score

MOST_SCORED = 30  # variables that go together. More would cost more than all the other signs


class Column(NamedTuple):
    labelled: bool
    tied: bool
    skew: float
    flatness: float  # of tails that are lighter than a Gaussian's
    memory: float
    long_memory: bool  # more than one of its own lags acts on it, as where it is a noisy view of something else
    misfit: float
    shared_noise: float
    determined: float  # by its neighbours, from 0 where they leave a tenth of its variance


class Survey:
    def __init__(self, best: Likeliest) -> None:
        self.best, self.table = best, best.likelihood.model.table
        table, likelihood, parents = self.table, best.likelihood, best.dag.parents
        self.lagged: dict[Pair, list[int]] = defaultdict(list)  # (variable, its effect) -> the lagged nodes that act
        self.near: dict[int, set[int]] = defaultdict(set)  # the variables joined to each at any lag
        for node, target in sorted(best.pattern.graph.edges):
            if node not in table.exogenous:
                if (source := self.variable_of(node)) != node:
                    self.lagged[source, target].append(node)
                if source != target:
                    self.near[source].add(target)
                    self.near[target].add(source)
        self.lagged, self.near = dict(self.lagged), dict(self.near)
        self.causes = {
            v: {self.variable_of(p) for p in parents[v].difference(table.exogenous)} - {v} for v in self.near
        }
        fits = {v: likelihood.fit(v, parents[v]) for v in self.near}
        self._shapes = [log1p(20 * fit.shape / table.rows) for fit in fits.values()]
        self.leftovers = Leftovers(table, {v: fit.noise for v, fit in fits.items()})
        self.surprises = Leftovers(table, self._surprises())
        self.columns = {variable: self._column(variable) for variable in self.near}
        self.pairs = [(a, b) for a, others in self.near.items() for b in others if a < b]
        self.by_score = self._arrows_by_score()
        self.troubles = self._troubles()

    def variable_of(self, node: int) -> int:
        return self.table.index(self.table.nodes[node].name) if self.table.nodes[node].lag else node

    def significance(self, source: int, target: int) -> float:
        """Of the test that came closest to removing the edge: from -1.2 where it nearly did, to 1.9."""
        witness = self.best.pattern.skeleton.witnesses.get(unordered(source, target))
        p_value = 1e-3 if witness is None or isnan(witness.p_value) else witness.p_value
        return log(max(-log(max(p_value, 1e-30)), 3) / 10)

    def chance(self, source: int, target: int) -> float:
        """From 1 where the edge's p-value is one that chance often gives, to 0."""
        return exp(-((10 * exp(self.significance(source, target)) - 3) / 3))

    def lead(self, leader: int, follower: int) -> float:
        """How clearly one series' surprises come before the other's."""
        return beyond_chance(self.surprises.following(leader, follower)) if self.table.structure.past else 0.0

    def echo(self, leader: int, follower: int) -> float:
        """The same for what the graph leaves unexplained."""
        return beyond_chance(self.leftovers.following(leader, follower)) if self.table.structure.past else 0.0

    def bypass(self, middle: int, end: int) -> float:
        """How far the other neighbours of `middle` still go with `end`, in ways that the graph does not explain."""
        return log1p(max((self.leftovers.shared[end, other] for other in self.near[middle]), default=0) / 5)

    def _arrows_by_score(self) -> frozenset[Pair]:
        """Those on which all the graphs agree that score best."""
        parents = parents_by_score(self.best.study, self.best.pattern.skeleton, MOST_SCORED)
        arrows = [(cause, variable) for variable, causes in parents.items() for cause in causes]
        settled = [arrow for arrow in arrows if arrow[0] not in self.table.variables]
        return true_pattern(len(self.table.nodes), arrows, settled).arrows

    def _surprises(self) -> dict[int, Floats]:
        """What is new in each variable, given only its own past and the context."""
        table, model = self.table, self.best.likelihood.model
        series = model.models.innovations(None if table.structure.past else 0, True)
        return {
            v: series.of(v).features[0, ~np.isnan(table.values[v])]
            if v in table.structure.past
            else model.fit(v, frozenset()).noise
            for v in self.near
        }

    def _column(self, variable: int) -> Column:
        table, best, kind = self.table, self.best, self.table.nodes[variable].kind
        scores, raw = best.likelihood.model.models.scales(variable).both
        squares = raw * raw
        return Column(
            labelled=len(table.nodes[variable].labels) > 2,
            tied=not best.likelihood.model.has_density(variable),
            skew=log1p(abs(float(squares @ raw)) / table.rows) * (kind == "continuous"),
            flatness=min(max(3 - float(squares @ squares) / table.rows, 0), 1.5) * (kind == "continuous"),
            memory=max(float(scores[1:] @ scores[:-1]) / table.rows, 0) * bool(table.structure.past),
            long_memory=len(self.lagged.get((variable, variable), ())) > 1,
            misfit=best.likelihood.misfit(variable, best.dag.parents[variable]),
            determined=max(-log(10.1 - 10 * explained(best.study.models, variable, self.near[variable])), 0),
            shared_noise=log1p(self.leftovers.shared[variable].sum() / 10),
        )

    def _troubles(self) -> Signs:
        best, columns, lagged, context = self.best, self.columns.values(), self.lagged, self.table.context
        pairs, lines = self.pairs, self.best.pattern.graph.lines
        triples = [
            (clarity, {x, z} <= best.dag.parents[middle])
            for middle, ends in best.score.triples.items()
            for x, others in ends.items()
            for z, clarity in others.items()
            if x < z
        ]
        denied = sum(abs(clarity) for clarity, collides in triples if (clarity > 0) != collides)
        links = (
            len(lagged.get((a, b), ())) + len(lagged.get((b, a), ())) + (b in best.pattern.graph.neighbours[a])
            for a, b in pairs
        )
        return {
            "many mechanisms fit badly": _mean(log1p(column.misfit / 5) for column in columns),
            "many variables share their noise": _mean(column.shared_noise for column in columns),
            "the graph is full of triangles": _mean(bool(self.near[a] & self.near[b]) for a, b in pairs),
            "many triangles have a weak side": _mean(
                (2 - self.significance(a, b)) for a, b in lines if self.near[a] & self.near[b]
            ),
            "the tests contradict each other": denied / (2 + sum(abs(clarity) for clarity, _ in triples)),
            "many columns nearly follow from others": _mean(column.determined for column in columns),
            "many columns are coarse": _mean(column.tied for column in columns),
            "many columns are skewed": _mean(column.skew for column in columns),
            "the noise is far from Gaussian": _mean(self._shapes),
            "few variables are linked": max(log(8 / (len(self.near) + 1)), 0),
            "many series have a long memory": _mean(column.long_memory for column in columns),
            "many pairs lead each other": _mean((a, b) in lagged and (b, a) in lagged for a, b in pairs),
            "many pairs are linked at several lags": _mean(count > 1 for count in links),
            "the table is a panel": float(context is not None and context.kind == "panel"),
        }


def _mean(values: Iterable[float]) -> float:
    """Shrunk towards 0, which is also the mean of nothing."""
    listed = list(values)
    return sum(listed) / (len(listed) + 1)
