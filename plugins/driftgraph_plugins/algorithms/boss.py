"""BOSS, a search over causal orders by a score (Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld 2023)."""

from __future__ import annotations

from collections.abc import Iterator
from math import log

from pydantic import Field

from driftgraph.data import Table
from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.plugin import (
    Algorithm,
    Capabilities,
    Discovery,
    Doubt,
    Options,
    Pattern,
    Proposal,
    Score,
    Settings,
    Skeleton,
    Study,
    TripleTest,
    blamed_on,
)
from driftgraph.search import apply_proposals, apply_strategies, meek_arrows, start_pattern
from driftgraph.search.equivalence import triples_of
from driftgraph.search.meek import meek_closure
from driftgraph.search.orders import best_parents
from driftgraph.stages import with_time_structure

MISFIT = 0.1  # the share of an edge's gain by which a model that is not quite right may favour either direction


class BOSSOptions(Options):
    edge_cost: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="The nats that an edge must gain, beyond the score's own penalty. Default: the log of the number "
        "of variables. The paper has 0.",
    )


class BOSS(Algorithm):
    """Best order score search. It runs no test, and does well on dense graphs without hidden causes."""

    name = "boss"
    Options = BOSSOptions
    default_test = None
    default_score = "bic"
    default_orientation = ()
    wants_forces = wants_changes = True

    def prepare(self, table: Table, settings: Settings, test: Capabilities) -> Table:
        return with_time_structure(table, settings, test)

    def run(self, study: Study) -> Discovery:
        table, score, cost = study.table, study.score, self.options.edge_cost
        assert score
        # Every other variable is a chance for a false edge, as in the extended BIC (Chen and Chen 2008).
        cost = log(len(table.variables)) if cost is None else cost
        outside = {v: (*table.structure.past.get(v, ()), *table.exogenous) for v in table.variables}
        with blamed_on(score):
            parents = best_parents(score, table.variables, study.knowledge, outside, cost, study.seed, study.progress)
            pattern = _shared_arrows(study, parents)
            if not score.equivalent:
                pattern = _with_preferred_arrows(study, score, pattern, parents)
        pattern = apply_strategies(study, pattern, study.strategies)
        return Discovery(pattern)


def _shared_arrows(study: Study, parents: dict[int, frozenset[int]]) -> Pattern:
    """The arrows of all the DAGs that have the same independences as the best one, and obey the knowledge."""
    table = study.table
    arrows = {(u, v) for v in parents for u in parents[v] if table.nodes[u].role in ("variable", "lag", "context")}
    lines = frozenset(unordered(u, v) for u, v in arrows if u in parents)
    graph = MixedGraph(len(table.nodes), frozenset(arrow for arrow in arrows if arrow[0] not in parents), lines)
    triples = triples_of(MixedGraph(graph.size, frozenset(arrows)))
    pattern = start_pattern(study, Skeleton(graph, triples={t: TripleTest(mark) for t, mark in triples.items()}))
    why = "The best graph has the collider {} -> {} <- {}. Without one, it would have other independences."
    colliders = [
        Proposal(end, triple[1], 1.0, "score", why=(why.format(*table.names(triple)),))
        for triple, mark in triples.items()
        if mark == "collider"
        for end in triple[::2]
    ]
    return _with_consequences(study, apply_proposals(study, pattern, colliders))


def _with_consequences(study: Study, pattern: Pattern) -> Pattern:
    while forced := list(meek_arrows(pattern.graph, lambda *_: True)):
        pattern = apply_proposals(study, pattern, [Proposal(*arrow, 1.0, "meek", rule) for arrow, rule, _ in forced])
    return pattern


def _with_preferred_arrows(study: Study, score: Score, pattern: Pattern, parents: dict[int, frozenset[int]]) -> Pattern:
    """Adds the best DAG's other arrows, where the nearest equivalent DAG with the reverse scores clearly less."""

    def verdicts() -> Iterator[Proposal | Doubt]:
        for source, target in dag:
            rival = _nearest_with(pattern.graph, (target, source), dag)
            changed = {v: parents[v] ^ {a + b - v for a, b in rival if v in (a, b)} for arrow in rival for v in arrow}
            margin = sum(score.local(v, parents[v]) - score.local(v, others) for v, others in changed.items())
            gain = score.local(target, parents[target]) - score.local(target, parents[target] - {source})
            if margin > log(study.table.rows) + MISFIT * max(gain, 0):
                why = f"The score {score.name!r} is {margin:.1f} nats lower for an equivalent graph with the reverse."
                yield Proposal(source, target, 1.0, "score", margin, (why,))
            else:
                yield Doubt(source, target, f"the score {score.name!r} is about as high with either direction")

    dag = [(u, v) for v in parents for u in parents if u in parents[v] and unordered(u, v) in pattern.graph.lines]
    return _with_consequences(study, apply_proposals(study, pattern, list(verdicts())))


def _nearest_with(pattern: MixedGraph, arrow: Pair, dag: list[Pair]) -> list[Pair]:
    """The arrows of `dag` that must turn round with this one, for it to stay a member of the pattern."""
    graph = meek_closure(pattern.oriented([arrow]))
    for own in dag:
        if unordered(*own) in graph.lines:
            graph = meek_closure(graph.oriented([own]))
    return [own for own in dag if own not in graph.arrows]
