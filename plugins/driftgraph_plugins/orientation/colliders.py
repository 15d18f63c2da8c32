"""Arrows into the middle of each unshielded collider."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan

from driftgraph.graph import Pair
from driftgraph.plugin import Orientation, Pattern, Proposal, Study

OVERRULES = 10  # times smaller a p-value


class Colliders(Orientation):
    """X -> M <- Z where X and Z are separated without M. Z may be the context, which settles one-sided changes."""

    name = "colliders"

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal]:
        """The score is the ends' p-value given the middle too; the confidence is how much better they do without."""
        near, children = pattern.graph.neighbours, pattern.graph.children
        found = [
            (test.p_with, x, middle, z, test.p_without)
            for (x, middle, z), test in pattern.skeleton.triples.items()
            if test.mark == "collider"
            and x in near[middle]
            and z in near[middle]
            and children[middle].isdisjoint((x, z))
        ]
        clearest: dict[Pair, float] = {}
        for p_with, x, middle, z, _ in found:
            for arrow in ((x, middle), (z, middle)):
                clearest[arrow] = min(clearest.get(arrow, 1), p_with)
        for p_with, x, middle, z, p_without in found:
            # Colliders that contradict each other are a conflict, unless one is far better attested.
            if not any(clearest.get((middle, end), 1) * OVERRULES < p_with for end in (x, z)):
                confidence = 0.5 if isnan(p_without + p_with) else p_without / (p_without + p_with or 1)
                why = (collider_sentence(study.table.names((x, middle, z)), p_without, p_with),)
                yield Proposal(x, middle, confidence, self.name, p_with, why)
                yield Proposal(z, middle, confidence, self.name, p_with, why)


def collider_sentence(names: list[str], p_without: float, p_with: float) -> str:
    x, middle, z = names
    tests = "" if isnan(p_without + p_with) else f" (p = {p_without:.2g} without it, {p_with:.2g} with it)"
    return f"{x} -> {middle} <- {z} is a collider: {x} and {z} are independent without {middle} held{tests}."
