"""Algorithm 3 of Huang et al. (2017): a cause's distribution and its effect's mechanism change independently."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import isnan, nan
from typing import Literal

from pydantic import Field

from driftgraph.numerics.embedded_modules import change_dependence, gram_factor
from driftgraph.plugin import Doubt, Options, Orientation, Pattern, Proposal, Study


class IndependentChangeOptions(Options):
    variant: Literal["authors", "printed"] = Field(
        "authors", description="Candidates: the changing variables, as the authors run it, or also their neighbours."
    )
    gram: Literal["gaussian", "linear"] = Field("gaussian", description="The Gram matrices in Eq. 7.")
    confounded: float = Field(0.6, gt=0, le=1, description="A dependence above this both ways suggests a confounder.")


class IndependentChange(Orientation):
    """The variable whose module changes most independently of its neighbours' distribution is their effect (Eq. 7)."""

    name = "independent-change"
    Options = IndependentChangeOptions

    def propose(self, study: Study, pattern: Pattern) -> Iterator[Proposal | Doubt]:
        """The score is the sink's Eq. 7; the confidence is how far it lies below that of the arrow's source."""
        table, graph = study.table, pattern.graph
        if table.context is None or table.context_node is None:
            return
        candidates = changing = graph.children[table.context_node]
        if self.options.variant == "printed":
            candidates = changing.union(*(graph.undirected[variable] for variable in changing))
        if len(table.context.points) < 3:
            reason = "with two domains, all changes are equally dependent"
            yield from (Doubt(a, b, reason) for a, b in graph.lines if a in changing and b in changing)
            return
        # A stable neighbour that a changing variable screens off from the context is its effect, never its cause.
        screened = {
            (v, n)
            for (n, v, c), test in pattern.skeleton.triples.items()
            if c == table.context_node and test.mark == "noncollider"
        }
        lines = {v: {n for n in graph.undirected[v] if (v, n) not in screened} for v in candidates}
        causes = {variable: graph.parents[variable] - {table.context_node} for variable in candidates}
        scores: dict[int, float] = {}
        while remaining := sorted(variable for variable in lines if lines[variable]):
            for variable in set(remaining) - set(scores):
                scores[variable] = self.dependence(study, variable, causes[variable] | lines[variable])
            if not (scored := [variable for variable in remaining if not isnan(scores[variable])]):
                return
            sink = min(scored, key=scores.__getitem__)
            for source in lines.pop(sink):
                yield self.verdict(source, sink, scores[sink], scores.pop(source, nan))
                if source in lines:
                    lines[source].discard(sink)

    def dependence(self, study: Study, effect: int, causes: Iterable[int]) -> float:
        """Eq. 7, between the changes of P(causes) and of P(effect | causes)."""
        causes = sorted(causes)
        modules = study.embedding.module(causes), study.embedding.module([effect], causes)
        return change_dependence(*(gram_factor(module, self.options.gram) for module in modules))

    def verdict(self, source: int, sink: int, score: float, reverse: float) -> Proposal | Doubt:
        if score > self.options.confounded and reverse > self.options.confounded:
            return Doubt(source, sink, "their changes are dependent both ways, which suggests a hidden common driver")
        return Proposal(source, sink, reverse / (score + reverse) if reverse > 0 else 0.5, self.name, score)
