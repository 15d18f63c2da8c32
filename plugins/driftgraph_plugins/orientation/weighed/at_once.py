"""The signs at an edge between two variables of the same row."""

from __future__ import annotations

from dataclasses import dataclass
from math import asinh, log, log1p, tanh
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.graph import Pair
from driftgraph_plugins.orientation.best_dag import Parents
from driftgraph_plugins.orientation.likelihood import advantage, flipped
from driftgraph_plugins.orientation.weighed.likeliest import Likeliest
from driftgraph_plugins.orientation.weighed.model import Model, Signs, Verdict, logistic
from driftgraph_plugins.orientation.weighed.survey import Survey

BOTH_COLLIDE = "there are colliders at both ends"


class End(NamedTuple):
    """What the triples and the plain correlations say at one end of an edge. Most are from 0 to 1."""

    collides: dict[str, float]  # with a third node, by that node's role
    colliders: float
    passes_on: dict[str, float]  # a cause of this end reaches the other end only through it
    screens_off: float  # the same for any neighbour, cause or not
    feeds_colliders: float  # elsewhere
    mixes: float  # it goes with a variable from which the other end is independent
    mixes_many: float
    head: float  # one neighbour shows both ways, by the test and by the correlations, that this end is no cause
    company: float  # how many variables it goes with at all


@dataclass(frozen=True)
class AtOnce:
    """Votes are positive where they favour the first of `ends` as the cause."""

    ends: Pair
    is_settled: bool  # knowledge, or a cycle with what is drawn, rules out the reverse
    votes: dict[str, Signs]  # by kind
    troubles: Signs
    doubts: tuple[Signs, Signs]  # that there is any cause between the ends, if the first or the second is the likelier

    def log_odds(self, model: Model) -> float:
        return sum(model.weighed(self.votes, self.troubles).values())

    def signs_of_hidden(self, log_odds: float) -> Signs:
        return self.doubts[log_odds < 0] | {"neither direction stands out": 1 - min(abs(log_odds), 10) / 3}

    def verdict(self, model: Model) -> Verdict:
        log_odds = self.log_odds(model)
        signs = self.signs_of_hidden(abs(log_odds) if self.is_settled else log_odds)
        hidden, share = model.hidden.probability(signs), 1 if self.is_settled else logistic(abs(log_odds))
        ends = self.ends if self.is_settled or log_odds >= 0 else self.ends[::-1]
        return Verdict(
            ends, (1 - hidden) * share, hidden, model.hidden.terms(signs), self.is_settled, signs[BOTH_COLLIDE] > 0.5
        )


def at_once(survey: Survey, a: int, b: int) -> AtOnce:
    """For the arrow a -> b of the likeliest graph."""
    best, likelihood, dag = survey.best, survey.best.likelihood, survey.best.dag
    flip = flipped(dag, (a, b))
    rival = best.rivals.get((a, b)) or flip
    judge = likelihood.judge(dag, rival)
    # How the fit of each end differs if this arrow alone is reversed.
    now, then = ([likelihood.fit(end, parents[end], judge) for end in (a, b)] for parents in (dag.parents, flip))
    gain = max(then[0].log_evidence - now[0].log_evidence, now[1].log_evidence - then[1].log_evidence, 0)
    first, second = survey.columns[a], survey.columns[b]
    # Where one hidden driver moves both ends, it is chance which direction needs the smaller changes.
    saving, shared = sum(fit.cost for fit in then) - sum(fit.cost for fit in now), _shared_driver(best, a, b)
    margin = _beyond_noise(likelihood.margin(dag, rival) - shared * saving, judge.table, rival)
    misfits = log1p((first.misfit + second.misfit) / 5), log1p(sum(likelihood.misfit(*end) for end in flip.items()) / 5)
    at_a, at_b = _end(survey, a, b), _end(survey, b, a)

    def steadiness(node: int, parents: frozenset[int]) -> float:
        return (shared - 1) * tanh(log1p(likelihood.fit(node, parents, judge).change / 6))

    votes = {
        "fit": {
            "fits better": tanh(margin / 8),
            "fits far better": asinh(margin / 8),
            "fits better for so weak a link": asinh(margin / (gain / 4 + 20)),
            "needs simpler mechanisms": asinh(_beyond_noise((1 - shared) * saving, judge.table, flip) / 8),
            "needs fewer changes": advantage(steadiness, dag, rival),
            "needs fewer changes at its ends": advantage(steadiness, dag, flip),
            "leaves more independent noise": misfits[1] - misfits[0],
        },
        "tests": _votes_of_tests(best, rival, at_a, at_b),
        "score search": {"agrees": float(((a, b) in survey.by_score) - ((b, a) in survey.by_score))},
        "hints": _hints(survey, rival, a, b),
    }
    for vote in ("leads with the tests counted in", "passes on the context", "screens off a neighbour"):
        votes["tests"][vote] *= 1 - shared
    votes["score search"]["agrees"] *= 1 - shared
    bypass, strength = max(survey.bypass(a, b), survey.bypass(b, a)), log1p(5 * gain / judge.table.rows)
    troubles = survey.troubles | {
        "neither direction fits well": min(misfits),
        "the ends share noise with other variables": first.shared_noise + second.shared_noise,
        "a neighbour of one end goes with the other in a way that the graph does not explain": bypass,
        "the ends have common neighbours": log1p(len(survey.near[a] & survey.near[b])),
        "the ends have many neighbours": log(len(survey.near[a]) * len(survey.near[b]) / 4),
        "an end nearly follows from its neighbours": max(first.determined, second.determined),
        "one hidden driver seems to move both ends": shared,
        "an end is coarse": float(first.tied + second.tied),
        "an end has missing cells": float(survey.table.incomplete[[a, b]].any()),
        "an end is skewed": first.skew + second.skew,
        "each series leads the other": min(survey.lead(a, b), survey.lead(b, a)),
    }
    opposed = (at_a.head * at_b.head) ** 0.5
    colliders = min(max(end.collides.values()) for end in (at_a, at_b))
    untidiness = troubles["many columns are coarse"] + troubles["the noise is far from Gaussian"] / 2
    doubts = troubles | {
        "the link is weak": log(11 / (1 + gain / 10)),
        "it explains little of either end": 0.4 - strength,
        "its strength proves little in so untidy a table": strength * untidiness,
        "a test came close to removing it": 1 - survey.significance(a, b),
        "with many rows even an indirect link shows": log(judge.table.rows / 1000),
        BOTH_COLLIDE: colliders,
        "neither end can be the cause": opposed,
        "no direction explains both colliders": opposed * tanh(bypass) * (1 - tanh(abs(margin) / (gain + 10))),
        "each end mixes in a variable that is independent of the other": min(at_a.mixes, at_b.mixes),
    }
    troubles |= {"one end nearly fixes the other": strength}
    each_way = doubts | _as_cause(survey, a, b, at_a, at_b), doubts | _as_cause(survey, b, a, at_b, at_a)
    return AtOnce((a, b), not best.rivals.get((a, b)), votes, troubles, each_way)


def _votes_of_tests(best: Likeliest, rival: Parents, at_a: End, at_b: End) -> Signs:
    lead = _beyond_noise(advantage(best.score, best.dag, rival), best.likelihood.model.table, rival)
    return {
        "leads with the tests counted in": tanh(lead / 8),
        "agrees with the triples": asinh(advantage(best.score.colliding, best.dag, rival)),
        "colliders": at_b.colliders - at_a.colliders,
        "collider with the past": at_b.collides["lag"] - at_a.collides["lag"],
        "collider with the context": at_b.collides["context"] - at_a.collides["context"],
        "passes on the past": at_a.passes_on["lag"] - at_b.passes_on["lag"],
        "passes on the context": at_a.passes_on["context"] - at_b.passes_on["context"],
        "screens off a neighbour": at_a.screens_off - at_b.screens_off,
        "feeds other colliders": at_a.feeds_colliders - at_b.feeds_colliders,
        "mixes independent variables": at_b.mixes - at_a.mixes,
        "mixes many": at_b.mixes_many - at_a.mixes_many,
        "goes with more variables": at_b.company - at_a.company,
    }


def _hints(survey: Survey, rival: Parents, a: int, b: int) -> Signs:
    best, first, second = survey.best, survey.columns[a], survey.columns[b]
    lags = [log1p(len(survey.lagged.get(pair, ()))) for pair in ((a, b), (b, a))]
    return {
        "interventions": asinh(advantage(best.score.steadiness, best.dag, rival)),
        "is a category": float(first.labelled - second.labelled),
        "has few values": float(first.tied - second.tied),
        "has more neighbours": log(len(survey.near[a]) / len(survey.near[b])),
        "is evenly spread": first.flatness - second.flatness,
        "has more memory": second.memory - first.memory,
        "acts with a lag": lags[0] - lags[1],
        "moves first": survey.lead(a, b) - survey.lead(b, a),
        "its noise moves first": survey.echo(a, b) - survey.echo(b, a),
    }


def _shared_driver(best: Likeliest, a: int, b: int) -> float:
    """From 0 to 1: given a, b still changes, and mostly along the course of a. Among few domains, any change does."""
    likelihood, parents, context = best.likelihood, best.dag.parents, best.study.table.context
    if context is None or not (context.has_time or len(context.domains) > 5):
        return 0.0
    if likelihood.fit(a, parents[a]).change < 20:
        return 0.0
    course = likelihood.model.level_course(a, likelihood.causes(a, parents[a]))
    along = likelihood.model.gain_from(course, b, likelihood.causes(b, parents[b]))
    return min(max(along - 0.5, 0) / 2, 1) * (along > 0.5 * likelihood.fit(b, parents[b]).change)


def _beyond_noise(nats: float, table: Table, rival: Parents) -> float:
    """Equivalent graphs differ by a few nats, since each fit makes its own choices, and by more with missing cells."""
    missing = sum(int(np.isnan(table.values[node]).sum()) for node in rival if table.incomplete[node])
    return nats**3 / (nats**2 + 16 + missing)


def _as_cause(survey: Survey, cause: int, effect: int, at_cause: End, at_effect: End) -> Signs:
    return {
        "the cause has causes of its own": log1p(len(survey.causes[cause] - {effect})),
        "nothing is known to reach the effect through the cause": 1 - max(at_cause.passes_on.values()),
        "the cause's other neighbours bypass it": survey.bypass(cause, effect),
        "the cause is a collider itself": max(at_cause.collides.values()),
        "the effect mixes in nothing that is independent of the cause": 0.5 - at_effect.mixes_many,
        "the cause does not act with a lag": bool(survey.table.structure.past) * ((cause, effect) not in survey.lagged),
    }


def _end(survey: Survey, end: int, other: int) -> End:
    triples, nodes = survey.best.score.triples, survey.table.nodes
    collides, passes_on = (dict.fromkeys(("variable", "lag", "context"), 0.0) for _ in range(2))
    for third, clarity in triples[end][other].items():
        role = nodes[third].role if nodes[third].role in collides else "context"
        # Only a variable needs a collider of its own to be known as a cause.
        is_cause = max([0, *(c for z, c in triples[end][third].items() if z != other)]) if role == "variable" else 1
        collides[role], passes_on[role] = max(collides[role], clarity), max(passes_on[role], -clarity * is_cause)
    rows, (own, others) = survey.table.rows, survey.surprises.correlation[[end, other]]
    # Were the other end an effect of this one alone, each correlation of this one would carry over to it.
    odds = rows / 2 * np.maximum((others - own[other] * own) ** 2 - others**2, 0)
    mixed = np.tanh(odds / 10) * np.exp(-rows * others**2 / 12)
    mixed[[end, other]] = 0
    company = np.tanh(rows * own**2 / 20)
    beside = survey.best.pattern.graph.undirected[end] - {other}
    # Where another path joins the two ends of a triple, they may be independent only because the paths cancel.
    lone = {third for third in survey.near[end] if survey.near[third] & survey.near[other] == {end}}
    return End(
        collides=collides,
        colliders=log1p(sum(max(clarity, 0) for clarity in triples[end][other].values())),
        passes_on=passes_on,
        screens_off=-min([0, *triples[end][other].values()]),
        feeds_colliders=log1p(sum(max(triples[middle][end].values(), default=0) > 0.5 for middle in beside)),
        mixes=float(mixed.max()),
        head=max(
            [0, *(clarity * float(mixed[third]) for third, clarity in triples[end][other].items() if third in lone)]
        ),
        mixes_many=log1p(mixed.sum()),
        company=log1p(company.sum() - company[other]),
    )
