"""Variables that hide each other's effects, as an age does those of its age group, or a sensor those of its twin."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from driftgraph.graph import Pair
from driftgraph.plugin import Score, Witness
from driftgraph_plugins.algorithms.cdnod.levels import Levels
from driftgraph_plugins.algorithms.cdnod.questioner import FIXED, Questioner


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
    parents: Mapping[int, set[int]],
    separated: Mapping[Pair, Witness],
) -> list[StandIn]:
    """The members of these pairs' sets that one end separates from the other in turn, and that have the weaker claim.

    An end that is a function of the member says the same more simply. Otherwise the score decides: a true mediator or
    common cause explains the other end better, since all that the two ends share passes through it.
    """
    leads: dict[StandIn, tuple[bool, float]] = {}
    for each, witness in _suspects(parents, separated):
        rest = questioner.held((each.end, each.other), each.rest)
        own = score.local(each.other, rest | {each.end})
        lead = witness.p_value == FIXED, own - score.local(each.other, rest | {each.member})
        if lead > (False, 0) and own > score.local(each.other, rest):
            leads[each] = lead
    pairs = [(each.member, each.other) for each in leads]
    sets = [questioner.held(pair, each.rest | {each.end}) for pair, each in zip(pairs, leads, strict=True)]
    return [
        each
        for each, pair, answer in zip(leads, pairs, questioner.ask(pairs, sets), strict=True)
        if answer.p_value > levels.of(pair) and leads[each] > (answer.p_value == FIXED, 0)
    ]


def _suspects(parents: Mapping[int, set[int]], separated: Mapping[Pair, Witness]) -> Iterator[tuple[StandIn, Witness]]:
    """The members that have an edge to the other end, or lost it to this one."""
    edges = {edge for v, own in parents.items() for u in own for edge in ((u, v), (v, u))}
    witnesses = {**separated, **{(b, a): witness for (a, b), witness in separated.items()}}
    for (end, other), witness in witnesses.items():
        for member in (node for node in witness.given if node in parents and (node, end) in edges):
            rival = witnesses.get((member, other))
            if (member, other) in edges or (rival and end in rival.given):
                rest = frozenset(node for node in witness.given if node in parents and node != member)
                yield StandIn(member, end, other, rest), witness
