"""The fitted model: from the signs at an edge to probabilities. `make calibration` writes its weights.

    u = logistic(weighted troubles), how untidy the table is around the edge
    log odds of a direction = weighted general votes + (1 - u) * weighted tidy votes + u * weighted untidy votes
    P(neither end acts on the other) = logistic(weighted doubts)

No weight is negative: a vote only ever counts for its own direction, and a trouble only ever for untidiness.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import tanh
from pathlib import Path
from typing import NamedTuple

from driftgraph.graph import Pair

WEIGHTS = Path(__file__).with_name("weights.json")
CONSTANT = "(constant)"

Signs = dict[str, float]  # by name


class Votes(NamedTuple):
    """Each is positive where it favours the first end as the cause."""

    general: Signs
    tidy: Signs  # these rest on the method's assumptions
    untidy: Signs  # rules of thumb, for where those fail


class Verdict(NamedTuple):
    ends: Pair  # the likelier cause first
    confidence: float
    hidden: float
    doubts: Signs  # what each sign adds to the log odds against any such cause
    is_settled: bool  # the reverse is ruled out
    is_opposed: bool = False  # by colliders at both ends

    @property
    def reverse(self) -> float:
        return 1 - self.confidence - self.hidden


@dataclass(frozen=True)
class Sum:
    """A constant plus weighted signs."""

    weights: Mapping[str, float]

    def terms(self, signs: Signs) -> Signs:
        return {name: self.weights[name] * value for name, value in signs.items()}

    def probability(self, signs: Signs) -> float:
        return logistic(self.weights[CONSTANT] + sum(self.terms(signs).values()))


@dataclass(frozen=True)
class Model:
    votes: Sum
    untidiness: Sum
    hidden: Sum  # neither end of an edge within a row acts on the other
    idle: Sum  # the source of a lagged edge does not act on its target
    backward: Sum  # and, given that, the target acts on the source
    forgetful: Sum  # a variable's own past does not act on it

    @classmethod
    def of(cls, weights: Mapping[str, Signs]) -> Model:
        return cls(**{part: Sum(own) for part, own in weights.items()})

    def weighed(self, votes: Votes, troubles: Signs) -> Signs:
        """What each vote adds to the log odds of the direction."""
        untidiness = self.untidiness.probability(troubles)
        return {
            name: share * term
            for share, signs in zip((1, 1 - untidiness, untidiness), votes, strict=True)
            for name, term in self.votes.terms(signs).items()
        }


@cache
def shipped_model() -> Model:
    return Model.of(json.loads(WEIGHTS.read_text()))


def logistic(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2
