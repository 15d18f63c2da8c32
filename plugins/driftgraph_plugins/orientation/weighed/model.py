"""The fitted model: from the signs at an edge to probabilities. `make calibration` writes its weights.

    log odds of a direction = sum over kinds of vote of trust(troubles) * sum of weight * vote
    P(neither end acts on the other) = logistic(sum of weight * sign)

No weight is negative: a vote only ever counts for its own direction, and a trouble only ever lowers the trust.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import tanh
from pathlib import Path
from typing import Any, NamedTuple

from driftgraph.graph import Pair

WEIGHTS = Path(__file__).with_name("weights.json")
CONSTANT = "(constant)"

Signs = dict[str, float]  # by name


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
    votes: Mapping[str, Sum]  # by kind of vote
    distrust: Mapping[str, Sum]  # by kind of vote: the share of it that the troubles take away
    hidden: Sum  # neither end of an edge within a row acts on the other
    idle: Sum  # the source of a lagged edge does not act on its target
    backward: Sum  # and, given that, the target acts on the source
    forgetful: Sum  # a variable's own past does not act on it

    @classmethod
    def of(cls, plain: Mapping[str, Any]) -> Model:
        parts: dict[str, Any] = {
            part: {kind: Sum(each) for kind, each in own.items()} if part in ("votes", "distrust") else Sum(own)
            for part, own in plain.items()
        }
        return cls(**parts)

    def weighed(self, votes: Mapping[str, Signs], troubles: Signs) -> Signs:
        """What each vote adds to the log odds of the direction."""
        trust = {kind: 1 - self.distrust[kind].probability(troubles) for kind in votes}
        return {
            name: trust[kind] * term for kind in votes for name, term in self.votes[kind].terms(votes[kind]).items()
        }


@cache
def shipped_model() -> Model:
    return Model.of(json.loads(WEIGHTS.read_text()))


def logistic(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2
