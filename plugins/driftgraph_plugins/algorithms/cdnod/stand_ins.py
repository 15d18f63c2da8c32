"""Variables that hide each other's effects, as an age does those of its age group, or a sensor those of its twin."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from driftgraph.graph import Pair
from driftgraph.plugin import Score, Witness
from driftgraph_plugins.algorithms.cdnod.levels import Levels
from driftgraph_plugins.algorithms.cdnod.questioner import FIXED, Questioner

UNEXPLAINED = 0.5  # the share of its gain in score that a hidden cause keeps beside its effect's neighbours


class StandIn(NamedTuple):
    """With the `rest`, a `member` separates its neighbour, the `end`, from the `other`."""

    member: int
    end: int
    other: int
    rest: frozenset[int]


def stand_ins(
    score: Score,
    questioner: Questioner,
    levels: Levels,
    around: Mapping[int, set[int]],
    separated: Mapping[Pair, Witness],
) -> list[StandIn]:
    """The members of these pairs' sets that one end separates from the other in turn, and that have the weaker claim.

    `around` are each variable's neighbours.

    An end that is a function of the member says the same more simply. Otherwise the score decides: a true mediator or
    common cause explains the other end better, since all that the two ends share passes through it.
    """
    leads: dict[StandIn, tuple[bool, float]] = {}

    def gain(cause: int, each: StandIn, beside: Collection[int]) -> float:
        given = questioner.held((each.end, each.other), beside) - {each.member}
        return score.local(each.other, given | {cause}) - score.local(each.other, given)

    for each, witness in _suspects(around, separated):
        lead = witness.p_value == FIXED, gain(each.end, each, each.rest) - gain(each.member, each, each.rest)
        if lead > (False, 0):
            # Twins may both be far from the other end, whose own neighbours then account for them.
            left = gain(each.end, each, each.rest | around[each.other])
            if left > UNEXPLAINED * max(gain(each.end, each, ()), 0):
                leads[each] = lead
    pairs = [(each.member, each.other) for each in leads]
    sets = [questioner.held(pair, each.rest | {each.end}) for pair, each in zip(pairs, leads, strict=True)]
    return [
        each
        for each, pair, answer in zip(leads, pairs, questioner.ask(pairs, sets), strict=True)
        if answer.p_value > levels.of(pair) and leads[each] > (answer.p_value == FIXED, 0)
    ]


def _suspects(around: Mapping[int, set[int]], separated: Mapping[Pair, Witness]) -> Iterator[tuple[StandIn, Witness]]:
    """The members that lost their own edge to one end, or have it and determine that end."""
    witnesses = {**separated, **{(b, a): witness for (a, b), witness in separated.items()}}
    for (end, other), witness in witnesses.items():
        for member in around[end].intersection(witness.given):
            if member in around[other]:
                is_suspect = witness.p_value == FIXED
            else:
                is_suspect = (member, other) in witnesses and end in witnesses[member, other].given
            if is_suspect:
                yield StandIn(member, end, other, frozenset(around.keys() & witness.given) - {member}), witness
