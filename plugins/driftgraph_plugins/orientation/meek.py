"""Arrows that follow from those already drawn."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.plugin import Orientation, Pattern, Proposal, Study
from driftgraph.search import meek_arrows


class Meek(Orientation):
    """Meek's four rules: the arrows without which there would be a cycle or a collider that the tests deny."""

    name = "meek"
    repeats = True

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal]:
        """The score is the rule's number. An arrow is as confident as the weakest that it follows from."""
        triples = pattern.skeleton.triples

        def noncollider(x: int, middle: int, z: int) -> bool:
            return triples[min(x, z), middle, max(x, z)].mark == "noncollider"

        for (source, target), rule, premises in meek_arrows(pattern.graph, noncollider):
            yield Proposal(
                source, target, min(pattern.reasons[arrow].confidence for arrow in premises), self.name, rule
            )
