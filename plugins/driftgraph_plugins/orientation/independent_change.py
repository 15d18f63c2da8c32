"""Algorithm 3 of Huang et al. (2017): a cause's distribution and its effect's mechanism change independently."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from math import isnan, nan
from typing import Literal

from pydantic import Field

from driftgraph.data import Table
from driftgraph.numerics.embedded_modules import change_dependence, gram_factor
from driftgraph.plugin import Doubt, Options, Orientation, Pattern, Proposal, Study

Adjacent = Mapping[int, set[int]]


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
        changing = graph.children[table.context_node]
        if len(table.context.points) < 3:
            reason = "with two domains, all changes are equally dependent"
            yield from (Doubt(a, b, reason) for a, b in graph.lines if a in changing and b in changing)
            return
        candidates = _as_printed if self.options.variant == "printed" else _as_the_authors_run_it

        def dependence(effect: int, neighbours: set[int]) -> float:
            return self.dependence(study, effect, neighbours | graph.parents[effect] - {table.context_node})

        for source, sink, score, reverse in algorithm_3(candidates(pattern, table.context_node), dependence):
            yield self.verdict(table, source, sink, score, reverse)

    def dependence(self, study: Study, effect: int, causes: Iterable[int]) -> float:
        """Eq. 7, between the changes of P(causes) and of P(effect | causes)."""
        causes = sorted(causes)
        modules = study.embedding.module(causes), study.embedding.module([effect], causes)
        return change_dependence(*(gram_factor(module, self.options.gram) for module in modules))

    def verdict(self, table: Table, source: int, sink: int, score: float, reverse: float) -> Proposal | Doubt:
        if score > self.options.confounded and reverse > self.options.confounded:
            return Doubt(source, sink, "their changes are dependent both ways, which suggests a hidden common driver")
        cause, effect = table.names((source, sink))
        why = (
            f"The mechanism of {effect} changes most independently of its neighbours' distribution: the dependence "
            f"(Eq. 7, where 0 is none) is {score:.2g}"
            + ("." if isnan(reverse) else f", against {reverse:.2g} for {cause}.")
        )
        return Proposal(source, sink, reverse / (score + reverse) if reverse > 0 else 0.5, self.name, score, (why,))


def algorithm_3(
    adjacent: Adjacent, dependence: Callable[[int, set[int]], float]
) -> Iterator[tuple[int, int, float, float]]:
    """Causal direction determination. Gives (source, sink, the sink's Eq. 7, the source's) for each arrow."""
    # 1. The input is V_S, the keys of `adjacent`, with the skeleton's undirected edges at each.
    # 2. Let R be V_S.
    remaining = {variable: frozenset(around) for variable, around in sorted(adjacent.items())}
    estimate = cache(lambda variable, around: dependence(variable, set(around)) if around else nan)
    while True:
        # 3. For each V_i in R, the dependence between P(Ad_i) and P(V_i | Ad_i). V_l has the least.
        scores = {v: score for v, around in remaining.items() if not isnan(score := estimate(v, around))}
        if not scores:
            return  # 7. The output is the arrows.
        leaf = min(scores, key=scores.__getitem__)
        # 4. Orient all edges at V_l into it.
        yield from ((source, leaf, scores[leaf], scores.get(source, nan)) for source in sorted(remaining[leaf]))
        # 5. Remove V_l from R, and from each Ad_i, or a later leaf would reverse these arrows. 6. Repeat.
        remaining = {variable: around - {leaf} for variable, around in remaining.items() if variable != leaf}


def _as_printed(pattern: Pattern, context: int) -> Adjacent:
    """The changing variables and their neighbours."""
    changing, lines = pattern.graph.children[context], pattern.graph.undirected
    return {variable: lines[variable] for variable in changing.union(*(lines[each] for each in changing))}


def _as_the_authors_run_it(pattern: Pattern, context: int) -> Adjacent:
    """The changing variables. A stable neighbour that one of them screens off from the context is never its cause."""
    triples, graph = pattern.skeleton.triples, pattern.graph
    screened = {
        (v, other) for (other, v, end), test in triples.items() if end == context and test.mark == "noncollider"
    }
    return {v: {other for other in graph.undirected[v] if (v, other) not in screened} for v in graph.children[context]}
