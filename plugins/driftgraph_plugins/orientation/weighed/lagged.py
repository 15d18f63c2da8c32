"""The signs at the lagged edges from one series to another. To come earlier is not yet to cause."""

from __future__ import annotations

from dataclasses import dataclass
from math import asinh, log, log1p, tanh

import numpy as np

from driftgraph.graph import Pair
from driftgraph_plugins.orientation.likelihood import advantage
from driftgraph_plugins.orientation.weighed.leftovers import beyond_chance
from driftgraph_plugins.orientation.weighed.model import Model, Signs, Verdict
from driftgraph_plugins.orientation.weighed.survey import Survey


@dataclass(frozen=True)
class Lagged:
    """All the lags of a pair share one verdict, which is about the two series."""

    ends: Pair  # variables
    nodes: tuple[int, ...]  # the lagged nodes of the first that act on the second
    is_settled: bool  # knowledge rules out the reverse
    doubts: Signs  # that the first acts on the second
    reversal: Signs  # that, if it does not, the second acts on the first

    @property
    def is_own_past(self) -> bool:
        return self.ends[0] == self.ends[1]

    def verdict(self, model: Model) -> Verdict:
        doubting = model.forgetful if self.is_own_past else model.idle
        idle = doubting.probability(self.doubts)
        backward = 0 if self.is_own_past else idle * model.backward.probability(self.reversal)
        possible = 1 - backward * self.is_settled
        confidence, hidden = (1 - idle) / possible, (idle - backward) / possible
        return Verdict(self.ends, confidence, hidden, doubting.terms(self.doubts), self.is_settled)


def lagged(survey: Survey, a: int, b: int) -> Lagged:
    best, table, nodes = survey.best, survey.table, tuple(survey.lagged[a, b])
    shortest = min(table.nodes[node].lag for node in nodes)
    doubts = {
        "a test came close to removing it": 1 - max(survey.significance(node, b) for node in nodes),
        "the shortest lag is long": log(shortest),
    }
    if a == b:
        return Lagged((a, b), nodes, False, doubts, {})
    following = survey.surprises.following(a, b, first=max(shortest - 2, 1))
    # Between series that hardly move from step to step, the surprises show more than a fit of the values can.
    gain = max(_gain(survey, a, b), float(np.max(following**2)) / 2)
    rows = max(int(table.complete([nodes[0], b]).sum()), 1)
    within_a_step = _lead_within_a_step(survey, a, b)
    reversal = {
        "the target moves first as well": survey.lead(b, a),
        "within a step the reverse fits better": max(-within_a_step, 0),
    }
    causes, near = survey.causes, survey.near
    doubts |= reversal | survey.troubles
    doubts |= {
        "the link is weak": 3 - asinh(gain / 10),
        "it explains little of the target": 1 - asinh(10 * gain / rows),
        "the source's surprises hardly come before the target's": 3 - beyond_chance(following),
        "the target acts on the source with a lag": asinh(_gain(survey, b, a) / 10),
        "no edge within a step agrees": 1 - max(within_a_step, 0),
        "it is spread over several lags": log(len(nodes)),
        "the source's causes may reach the target too": log1p(len(causes[a] - near[b] - {b})),
        "the target has few other causes": 1 - log1p(len(causes[b] - near[a] - {a})),
        "the target is not persistent": 0.7 - survey.columns[b].memory,
    }
    return Lagged((a, b), nodes, not best.study.knowledge.allows(b, a), doubts, reversal)


def _gain(survey: Survey, a: int, b: int) -> float:
    """The nats by which the past of a improves the fit of b, if it has an edge to it."""
    if (a, b) not in survey.lagged:
        return 0.0
    likelihood = survey.best.likelihood
    causes = likelihood.causes(b, survey.best.dag.parents[b])
    others = frozenset(node for node in causes if node == a or survey.table.variable_of(node) != a)
    return max(likelihood.model.fit(b, causes).log_evidence - likelihood.model.fit(b, others).log_evidence, 0)


def _lead_within_a_step(survey: Survey, a: int, b: int) -> float:
    """From -1 to 1: how far the likeliest graph prefers a -> b to b -> a."""
    best = survey.best
    if a not in best.dag.parents[b]:
        return -_lead_within_a_step(survey, b, a) if b in best.dag.parents[a] else 0.0
    rival = best.rivals.get((a, b))
    return tanh(advantage(best.dag.score, best.dag, rival) / 20) if rival else 1.0
