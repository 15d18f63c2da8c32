"""Arrows into the middle of each unshielded collider."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan

from driftgraph.plugin import Orientation, Pattern, Proposal, Study


class Colliders(Orientation):
    """X -> M <- Z where X and Z are separated without M. Z may be the context, which settles one-sided changes."""

    name = "colliders"

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal]:
        """The score is the ends' p-value given the middle too; the confidence is how much better they do without."""
        for (x, middle, z), (mark, p_without, p_with) in pattern.skeleton.triples.items():
            if mark == "collider" and not pattern.graph.children[middle].intersection((x, z)):
                confidence = 0.5 if isnan(p_without + p_with) else p_without / (p_without + p_with or 1)
                yield Proposal(x, middle, confidence, self.name, p_with)
                yield Proposal(z, middle, confidence, self.name, p_with)
