"""The default: colliders, independent change and evidence, on one scale."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import log

from driftgraph.graph import Pair
from driftgraph.plugin import Doubt, Pattern, Proposal, Study
from driftgraph_plugins.orientation.best_dag import Parents
from driftgraph_plugins.orientation.evidence import Evidence, advantage, best_dag
from driftgraph_plugins.orientation.independent_change import IndependentChange

TRIPLE_NATS = 10.0  # enough for a marked triple to draw its arrows alone, unless the evidence objects
CERTAIN_NATS = 1e6
CHANGE_NATS = 5.0  # for each factor of e between the two directions' Eq. 7


class Weighed(Evidence):
    """Adds up colliders, independent change and evidence, and draws the arrows that they settle together."""

    name = "weighed"

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal | Doubt]:
        """Each arrow is credited to the rule that gave it most, and its score is the sum, in nats."""
        likelihood, graph = self.likelihood(study, pattern), pattern.graph
        marked, nats = defaultdict(list), CERTAIN_NATS if study.tester.test.capabilities.oracle else TRIPLE_NATS
        for (x, middle, z), test in pattern.skeleton.triples.items():
            if test.mark != "ambiguous":
                marked[middle].append((x, z, nats if test.mark == "collider" else -nats))

        def triples(node: int, parents: frozenset[int]) -> float:
            return sum(vote for x, z, vote in marked[node] if x in parents and z in parents)

        dag = best_dag(study, pattern, list(graph.lines), lambda *node: likelihood.score(*node) + triples(*node))
        changing = set() if study.table.context_node is None else graph.children[study.table.context_node]
        for arrow, rival in dag.optimise().items():
            votes = {"evidence": likelihood.margin(dag, arrow, rival), "colliders": advantage(triples, dag, rival)}
            # Eq. 7 is slow and the weakest of the three, so it is heard only where it could tip the balance.
            if rival and sum(votes.values()) < 2 * self.options.margin and changing.issuperset(arrow):
                vote = self._independent_change(study, pattern, arrow)
                if isinstance(vote, Doubt):
                    yield vote
                    continue
                votes["independent-change"] = vote
            yield self._decided(arrow, rival, votes)

    def _decided(self, arrow: Pair, rival: Parents, votes: dict[str, float]) -> Proposal | Doubt:
        weakest, *_, strongest = sorted(votes, key=votes.__getitem__)
        total, needed = sum(votes.values()), self.options.margin
        if total < -needed and weakest == "independent-change" and len(rival) == 2:  # no other arrow has to follow
            return self.verdict(arrow[::-1], -total, weakest, rival)
        if total < needed <= min(votes[strongest], -votes[weakest]):
            return Doubt(*arrow, f"{strongest} and {weakest} point opposite ways", conflict=True)
        return self.verdict(arrow, total, strongest, rival)

    def _independent_change(self, study: Study, pattern: Pattern, arrow: Pair) -> float | Doubt:
        """Eq. 7's vote for the arrow, in nats."""
        rule, known = IndependentChange(), pattern.graph.parents
        if len(study.embedding.context.points) < 3:
            return 0.0
        forward, backward = (
            rule.dependence(study, effect, known[effect] - {study.table.context_node} | {cause})
            for cause, effect in (arrow, arrow[::-1])
        )
        if isinstance(doubt := rule.verdict(*arrow, forward, backward), Doubt):
            return doubt
        return CHANGE_NATS * log(backward / forward) if forward > 0 and backward > 0 else 0.0
