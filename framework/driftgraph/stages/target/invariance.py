"""Neighbours given which the target never changes: invariant prediction (Peters, Bühlmann and Meinshausen 2016).

They intersect all such sets, to find causes. The aim here is to predict, so the set is made as large as it can be.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan

from driftgraph.plugin import ChangeVerdict

MOST_TESTS = 150  # in the backward search
SHRINKAGE = 0.5  # to which leaving neighbours out must bring a change, in the target's units

Members = frozenset[int]


@dataclass(frozen=True)
class Invariance:
    verdict: Callable[[Members], ChangeVerdict]  # on the target, given these
    reverse: Callable[[int, Members], ChangeVerdict]  # on a neighbour, given the target and these
    noise: Callable[[Members], float]  # the target's, given these
    level: float

    def largest_set(self, neighbours: Sequence[int], causes: Members) -> Members | None:
        """It grows from the likeliest causes if they pass, and by the strongest neighbours, which come first."""
        found = causes if self._is_steady(causes) else self._backward(frozenset(neighbours))
        if found is None:
            return None
        for member in sorted(found - causes):
            if self._is_steady(found - {member}) and not self._may_join(member, found - {member}):
                found -= {member}
        for neighbour in neighbours:
            if neighbour not in found and self._may_join(neighbour, found):
                found |= {neighbour}
        return found

    def _is_steady(self, members: Members) -> bool:
        return self.verdict(members).p_value > self.level

    def _may_join(self, neighbour: int, steady: Members) -> bool:
        """With P(target | set) steady, a change of P(neighbour | target, set) changes P(target | both) too (Bayes).

        It is far clearer that way round: a pooled fit makes little use of a proxy whose slope differs.
        """
        return not self.reverse(neighbour, steady).p_value <= self.level and self._is_steady(steady | {neighbour})

    def _backward(self, everyone: Members) -> Members | None:
        """Leave out, one at a time, the neighbour without which least change is left."""
        members, tests = everyone, 0
        while not self._is_steady(members):
            tests += len(members)
            if not members or tests > MOST_TESTS:
                return None
            members = min((members - {member} for member in sorted(members)), key=self._rank)
        # Leaving out a strong cause can also drown a change in noise. Then it is as large as it was.
        is_drowned = members != everyone and self._size(members) > SHRINKAGE * self._size(everyone)
        return None if is_drowned else members

    def _rank(self, members: Members) -> tuple[bool, float, float]:
        p_value, strength = self.verdict(members)[:2]
        return not self._is_steady(members), 1.0 if isnan(strength) else strength, 0.0 if isnan(p_value) else -p_value

    def _size(self, members: Members) -> float:
        return self.verdict(members).strength * self.noise(members)
