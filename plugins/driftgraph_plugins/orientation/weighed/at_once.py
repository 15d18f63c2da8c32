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
from driftgraph_plugins.orientation.weighed.model import Model, Signs, Verdict, Votes, logistic
from driftgraph_plugins.orientation.weighed.survey import Survey

CLEAR = 0.5  # a triple's clarity


class End(NamedTuple):
    """What the triples say at one end of an edge."""

    collides: float  # the clarity of the clearest collider that the edge makes here
    colliders: float  # how many there are, on a log scale
    screens_off: float  # the clarity with which a neighbour reaches the other end only through this one
    passes_on: float  # the same for a neighbour that is known to be a cause
    feeds_colliders: float  # elsewhere
    head: float  # one neighbour shows both ways, by the test and by the correlations, that this end is no cause


@dataclass(frozen=True)
class AtOnce:
    ends: Pair
    is_settled: bool  # knowledge, or a cycle with what is drawn, rules out the reverse
    is_opposed: bool  # there are colliders at both ends
    strength: float
    votes: Votes
    troubles: Signs
    doubts: tuple[Signs, Signs]  # that there is any cause between the ends, if the first or the second is the likelier

    def log_odds(self, model: Model) -> float:
        return float(sum(model.weighed(self.votes, self.troubles).values()))

    def signs_of_hidden(self, model: Model) -> Signs:
        log_odds, untidiness = self.log_odds(model), model.untidiness.probability(self.troubles)
        return self.doubts[log_odds < 0 and not self.is_settled] | {
            "neither direction stands out": 1 - min(abs(log_odds), 10) / 3,
            "its strength proves little in so untidy a table": self.strength * untidiness,
        }

    def verdict(self, model: Model) -> Verdict:
        log_odds, signs = self.log_odds(model), self.signs_of_hidden(model)
        hidden = model.hidden.probability(signs)
        share = 1 if self.is_settled else logistic(abs(log_odds))
        ends = self.ends if self.is_settled or log_odds >= 0 else self.ends[::-1]
        return Verdict(ends, (1 - hidden) * share, hidden, model.hidden.terms(signs), self.is_settled, self.is_opposed)


class Comparison(NamedTuple):
    """In nats, between an arrow of the likeliest graph and its reverse."""

    gain: float  # of the link, in the direction that gains more
    margin: float  # of the likelihood, over the best graph that reverses the arrow
    lead: float  # the same, with the tests and the interventions counted in
    saving: float  # in the cost of the two ends' coefficients
    rows: int


def at_once(survey: Survey, a: int, b: int) -> AtOnce:
    """For the arrow a -> b of the likeliest graph."""
    best, fits = survey.best, _compare(survey.best, a, b)
    at_a, at_b = _end(survey, a, b), _end(survey, b, a)
    counted = {"the mechanisms are modelled, not counted": -float(best.likelihood.counted >= {a, b})}
    troubles = survey.troubles | counted
    troubles["the ends share noise with other variables"] = survey.shared_noise(a) + survey.shared_noise(b)
    strength, weakness = log1p(5 * fits.gain / fits.rows), log(11 / (1 + fits.gain / 10))
    doubts = troubles | {
        "the link is weak": weakness,
        "it explains little of either end": 0.4 - strength,
        "with many rows even an indirect link shows": log(fits.rows / 1000),
        "neither end can be the cause": (at_a.head * at_b.head) ** 0.5,
        "there is a collider at each end": min(at_a.collides, at_b.collides),
        "the ends have a neighbour in common": float(bool(survey.near[a] & survey.near[b])),
    }
    return AtOnce(
        (a, b),
        is_settled=not best.rivals.get((a, b)),
        is_opposed=min(at_a.collides, at_b.collides) > CLEAR,
        strength=strength,
        votes=_votes(survey, a, b, fits, at_a, at_b),
        troubles=troubles,
        doubts=(doubts | _as_cause(best, a, b, at_a), doubts | _as_cause(best, b, a, at_b)),
    )


def _votes(survey: Survey, a: int, b: int, fits: Comparison, at_a: End, at_b: End) -> Votes:
    best, first, second = survey.best, survey.columns[a], survey.columns[b]
    dag, likelihood, flip = best.dag, best.likelihood, flipped(best.dag, (a, b))
    lags = [len(survey.lagged.get(pair, ())) for pair in ((a, b), (b, a))]
    passed_on = best.experiments.passed_on(a, b, dag.parents[b]) - best.experiments.passed_on(b, a, dag.parents[a])
    # Where one hidden driver moves both ends, it is chance which direction needs the smaller changes.
    trust = 1 - _shared_driver(best, a, b)
    # A lead that a whole path of arrows shares may rest on one far junction, and errs for all of them at once.
    turned = max(len(best.rivals.get((a, b)) or flip) - 1, 1)
    general = {
        "leads with the tests counted in": trust * asinh(fits.lead / 8) / turned**0.5,
        "interventions": asinh(advantage(best.experiments.steadiness, dag, best.rivals.get((a, b)) or flip)),
        "passes on an intervention": asinh(passed_on),
        "acts with a lag": log1p(lags[0]) - log1p(lags[1]),
        "needs simpler mechanisms": trust * asinh(fits.saving / 8),
        "has fewer values": log(second.values / first.values),
        "has light tails": first.flatness - second.flatness,
    }
    tidy = {
        "fits better": tanh(fits.margin / 8),
        "fits better for so weak a link": asinh(fits.margin / (fits.gain / 4 + 20)),
        "colliders": at_b.colliders - at_a.colliders,
        "screens off a neighbour": at_a.screens_off - at_b.screens_off,
        "score search": float(((a, b) in survey.by_score) - ((b, a) in survey.by_score)),
        "its noise moves first": survey.echo(a, b) - survey.echo(b, a),
        "has ties": float(likelihood.model.has_density(b) - likelihood.model.has_density(a)),
        "is a category": float(first.is_labelled - second.is_labelled),
        "mixes independent variables": at_b.head - at_a.head,
    }
    untidy = {
        "is less skewed": second.skew - first.skew if first.is_number and second.is_number else 0.0,
        "is balanced": first.balance - second.balance,
        "goes less with the others": survey.company(b) - survey.company(a),
        "feeds other colliders": at_a.feeds_colliders - at_b.feeds_colliders,
    }
    return Votes(general, {name: trust * vote for name, vote in tidy.items()}, untidy)


def _compare(best: Likeliest, a: int, b: int) -> Comparison:
    likelihood, dag, flip = best.likelihood, best.dag, flipped(best.dag, (a, b))
    rival = best.rivals.get((a, b)) or flip
    judge = likelihood.judge(dag, rival)
    now = [likelihood.fit(end, dag.parents[end], judge) for end in (a, b)]
    then = [likelihood.fit(end, flip[end], judge) for end in (a, b)]
    return Comparison(
        gain=max(then[0].log_evidence - now[0].log_evidence, now[1].log_evidence - then[1].log_evidence, 0),
        margin=_beyond_noise(likelihood.margin(dag, rival), judge.table, rival),
        lead=_beyond_noise(advantage(dag.score, dag, rival), likelihood.model.table, rival),
        saving=_beyond_noise(sum(fit.cost for fit in then) - sum(fit.cost for fit in now), judge.table, flip),
        rows=judge.table.rows,
    )


def _beyond_noise(nats: float, table: Table, rival: Parents) -> float:
    """Equivalent graphs differ by a few nats, since each fit makes its own choices, and by more with missing cells."""
    missing = sum(int(np.isnan(table.values[node]).sum()) for node in rival if table.incomplete[node])
    return nats**3 / (nats**2 + 16 + missing)


def _shared_driver(best: Likeliest, a: int, b: int) -> float:
    """From 0 to 1: given a, b still changes, and mostly along the course of a. Among few domains, any change does."""
    likelihood, parents, context = best.likelihood, best.dag.parents, best.study.table.context
    if context is None or not (context.has_time or len(context.domains) > 5):
        return 0.0
    if likelihood.fit(a, parents[a]).change < 20:
        return 0.0
    course = likelihood.model.level_course(a, likelihood.causes(a, parents[a]))
    chi_square = likelihood.model.chi_square_of(course, b, likelihood.causes(b, parents[b]))
    return float(np.clip(chi_square**0.5 - 1.8, 0, 1)) * (chi_square > likelihood.fit(b, parents[b]).change)


def _as_cause(best: Likeliest, cause: int, effect: int, at_cause: End) -> Signs:
    passed_on = best.experiments.passed_on(cause, effect, best.dag.parents[effect])
    return {
        "nothing is known to reach the effect through the cause": 1 - at_cause.passes_on,
        "the cause screens no neighbour off from the effect": 1 - at_cause.screens_off,
        "the effect does not follow an experiment on the cause": -asinh(passed_on),
    }


def _end(survey: Survey, end: int, other: int) -> End:
    triples, near = survey.best.triples, survey.near
    thirds = triples[end][other]

    def is_cause(third: int) -> float:
        """Only a variable needs a collider of its own to be known as a cause."""
        if third not in survey.table.variables:
            return 1.0
        return max([0, *(clarity for z, clarity in triples[end][third].items() if z != other)])

    def mixes(third: int) -> float:
        """Were the other end an effect of this one alone, this one's correlation with the third would carry over."""
        correlation, rows = survey.surprises.correlation, survey.table.rows
        found, carried = correlation[other, third], correlation[other, end] * correlation[end, third]
        return float(tanh(rows / 20 * max((found - carried) ** 2 - found**2, 0)) * np.exp(-rows * found**2 / 12))

    # Where another path joins the two ends of a triple, they may be independent only because the paths cancel.
    lone = [third for third in near[end] if third in thirds and near[third] & near[other] == {end}]
    beside = survey.best.pattern.graph.neighbours[end].intersection(near) - {other}
    return End(
        collides=max([0, *thirds.values()]),
        colliders=log1p(sum(max(clarity, 0) for clarity in thirds.values())),
        screens_off=-min([0, *thirds.values()]),
        passes_on=max([0, *(-clarity * is_cause(third) for third, clarity in thirds.items())]),
        feeds_colliders=log1p(sum(max(triples[middle][end].values(), default=0) > CLEAR for middle in beside)),
        head=max([0, *(thirds[third] * mixes(third) for third in lone)]),
    )
