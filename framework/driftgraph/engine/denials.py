"""Where the user's knowledge is at odds with the data, or with itself. It is obeyed all the same, and named."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from driftgraph.data.names import lagged_name
from driftgraph.engine.naming import by_name
from driftgraph.engine.restoring import unoriented
from driftgraph.findings import Edge, Evidence, Findings
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.findings.separations import separating_test
from driftgraph.graph import Knowledge
from driftgraph.plugin import Discovery, Pattern, Query, Study
from driftgraph.search import orient

# A strict level is for claiming an edge. To deny one, the data must show next to nothing.
LEAST_P_TO_DENY = 0.05

Unaided = Mapping[frozenset[str], Evidence]  # by the names of two nodes: their edge, or the test that separates them


def ends_of(edge: Edge) -> frozenset[str]:
    return frozenset((lagged_name(edge.source, edge.lag), edge.target))


def unaided_by_search(study: Study, pattern: Pattern) -> Unaided:
    """What the data alone say of the edges of a search that obeyed the knowledge."""
    table, graph, knowledge = study.table, pattern.graph, study.knowledge
    if not knowledge.required and not any(
        knowledge.gives(*ends, marks, table.nodes[ends[0]].lag) for ends, marks in graph.edges.items()
    ):
        return {}
    unaided: dict[frozenset[str], Evidence] = {}
    if study.strategies:
        ignorant = replace(study, knowledge=Knowledge())
        edges = by_name(ignorant, Discovery(orient(ignorant, unoriented(table, pattern))))["edges"]
        # An identity holds in every direction, so the data cannot say which of its columns the others define.
        identities = {frozenset(table.names((part, v))) for v, parts in table.defined.items() for part in parts}
        unaided |= {ends_of(edge): edge for edge in map(Edge.model_validate, edges) if ends_of(edge) not in identities}
    for cause, effect in sorted(knowledge.required) if study.tester.computed else ():
        given = {*graph.parents[effect], *graph.undirected[effect], *pattern.skeleton.base} - {cause}
        p_value = study.tester.answer(Query((cause,), (effect,), tuple(given))).p_value
        if p_value > max(study.alpha, LEAST_P_TO_DENY):
            unaided[frozenset(table.names((cause, effect)))] = Evidence(p_value=p_value)
    return unaided


def unaided_on_record(findings: Findings, required: Iterable[tuple[str, str]]) -> Unaided:
    """What an earlier result says of its edges, and of the pairs that are now required."""
    separated = {frozenset(pair): separating_test(findings, *pair) for pair in required}
    return separated | {ends_of(edge): edge for edge in findings.edges}


def with_denials(findings: Findings, unaided: Unaided) -> Findings:
    """Each supplied edge that the data deny says so, and there is a warning for it."""
    if not any(findings.spec["knowledge"].values()):
        return findings
    knowledge, level = NamedKnowledge(findings), max(findings.search.alpha if findings.search else 0, LEAST_P_TO_DENY)
    edges = [
        edge.model_copy(update={"denied": _denial(edge, unaided.get(ends_of(edge)), level)}) if edge.supplied else edge
        for edge in findings.edges
    ]
    drawn = set(map(ends_of, edges))
    context = set(findings.context.columns if findings.context else ())
    changing = [(pair, test) for pair, test in unaided.items() if pair & context]
    warnings = [
        *findings.warnings,
        *(edge.denied for edge in edges if edge.denied),
        *(_removal(edge) for pair, edge in unaided.items() if isinstance(edge, Edge) and pair not in drawn),
        *(_no_change(findings, pair, test) for pair, test in changing if (test.p_value or 0) > level),
        *_circle(edges, knowledge),
    ]
    return findings.model_copy(update={"edges": edges, "warnings": list(dict.fromkeys(warnings))})


def _denial(edge: Edge, unaided: Evidence | None, level: float) -> str | None:
    source, target = lagged_name(edge.source, edge.lag), edge.target
    if isinstance(unaided, Edge) and unaided.supplied:
        return unaided.denied
    if isinstance(unaided, Edge):
        if unaided.source == edge.source or unaided.marks not in ("-->", "o->"):
            return None
        odds = ""
        if unaided.hidden is not None and unaided.confidence is not None:
            odds = f" They give it a probability of {max(1 - unaided.confidence - unaided.hidden, 0.01):.2f}."
        return f"The edge from {source} to {target} is drawn as supplied, but the data point the other way.{odds}"
    if unaided and unaided.p_value and unaided.p_value > level:
        shown = f"the data show no such dependence (p = {unaided.p_value:.2g})"
        return f"The required arrow {source} -> {target} is drawn, but {shown}."
    return None


def _no_change(findings: Findings, pair: frozenset[str], test: Evidence) -> str:
    """Of a required arrow from the context, which is no edge of the result."""
    names = " and ".join(sorted(pair.intersection(findings.changing)))
    return f"The mechanism of {names} is required to change, but the data show no change (p = {test.p_value:.2g})."


def _removal(edge: Edge) -> str:
    source = lagged_name(edge.source, edge.lag)
    return f"The knowledge allows no edge between {source} and {edge.target}, although the data show one."


def _circle(edges: list[Edge], knowledge: NamedKnowledge) -> Iterator[str]:
    order: TopologicalSorter[str] = TopologicalSorter()
    for edge in edges:
        for first, second in ((edge.source, edge.target), (edge.target, edge.source)):
            if not edge.lag and not knowledge.allows(second, first):
                order.add(second, first)
    try:
        order.prepare()
    except CycleError as error:
        yield f"The knowledge goes in a circle, so not all of it can be drawn: {' before '.join(error.args[1])}."
