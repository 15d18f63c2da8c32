"""Arrows that follow from those already drawn."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.plugin import Orientation, Pattern, Proposal, Study
from driftgraph.search import meek_arrows

REASONS = {
    1: "the reverse would make a collider in {first} -> {source} - {target}, which the tests deny",
    2: "{source} -> {last} -> {target} is drawn, so the reverse would close a cycle",
    3: "{first} -> {target} <- {last} is a collider and {first} - {source} - {last} is not, "
    "so the reverse would force a cycle",
    4: "{first} -> {last} -> {target} is drawn and {first} - {source} - {target} is no collider, "
    "so the reverse would force a cycle",
}


class Meek(Orientation):
    """Meek's four rules: the arrows without which there would be a cycle or a collider that the tests deny."""

    name = "meek"
    repeats = True

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal]:
        """The score is the rule's number. An arrow is as confident as the weakest that it follows from."""
        triples, names = pattern.skeleton.triples, study.table.names

        def noncollider(x: int, middle: int, z: int) -> bool:
            test = triples.get((min(x, z), middle, max(x, z)))
            return test is not None and test.mark == "noncollider"

        for arrow, rule, premises in meek_arrows(pattern.graph, noncollider):
            source, target, first, last = names((*arrow, premises[0][0], premises[-1][0]))
            why = (
                f"By Meek's rule {rule}, {REASONS[rule].format(source=source, target=target, first=first, last=last)}."
            )
            yield Proposal(*arrow, min(pattern.reasons[each].confidence for each in premises), self.name, rule, (why,))
