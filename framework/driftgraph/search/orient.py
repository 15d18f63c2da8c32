"""The one place where arrows are drawn. It guards knowledge, acyclicity and the context."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

from driftgraph.data import Table
from driftgraph.errors import PluginError
from driftgraph.graph import EdgeMarks, MixedGraph, Pair, unordered
from driftgraph.plugin import Doubt, Orientation, Pattern, Proposal, Skeleton, Study, blamed_on


def orient(study: Study, skeleton: Skeleton) -> Pattern:
    """Apply the study's strategies in turn, for the final marks."""
    with study.stopwatch.stage("marks"):
        return _with_marks(apply_strategies(study, start_pattern(study, skeleton), study.strategies))


def apply_strategies(study: Study, pattern: Pattern, strategies: Iterable[Orientation]) -> Pattern:
    for strategy in strategies:
        study.progress.start(f"Orienting by {strategy.name}")
        while (lines := len(pattern.graph.lines)) or strategy.calibrated:
            with blamed_on(strategy):
                proposals = list(strategy.propose(study, pattern))
                pattern = apply_proposals(study, pattern, proposals) if proposals else pattern
            if not strategy.repeats or len(pattern.graph.lines) == lines:
                break
    return pattern


def start_pattern(study: Study, skeleton: Skeleton) -> Pattern:
    """The skeleton with the arrows that time, the context and the user's knowledge settle."""
    graph, knowledge = skeleton.graph, study.knowledge
    reasons = {arrow: exogenous_arrow(study.table, *arrow) for arrow in graph.arrows}
    required = [Proposal(*arrow, 1.0, "knowledge") for arrow in knowledge.required]
    forced = [
        Proposal(a, b, 1.0, "knowledge")
        for line in (graph.lines if knowledge.forbidden or knowledge.tiers else ())
        for a, b in (line, line[::-1])
        if not knowledge.allows(b, a)
    ]
    # Required arrows go first, so that a cycle among the forced ones cannot cost one of them.
    pattern = apply_proposals(study, Pattern(skeleton, graph, reasons), required)
    return apply_proposals(study, pattern, forced) if forced else pattern


def exogenous_arrow(table: Table, source: int, target: int) -> Proposal:
    """An arrow from the past or from the context, which can point no other way."""
    return Proposal(source, target, 1.0, "time" if table.nodes[source].lag else "context")


def apply_proposals(study: Study, pattern: Pattern, proposals: Iterable[Proposal | Doubt]) -> Pattern:
    """Draw the proposed arrows, whatever their order. Those that oppose each other or close a cycle stay lines."""
    graph, doubts = pattern.graph, dict(pattern.doubts)
    chosen: dict[Pair, Proposal] = {}
    judged: dict[Pair, Proposal] = {}  # these are the edge's reason, whether or not it is drawn

    def is_open(a: int, b: int) -> bool:
        line = unordered(a, b)
        return line in graph.lines and not (line in doubts and doubts[line].conflict)

    def doubt(item: Doubt) -> None:
        if is_open(item.a, item.b):
            doubts[unordered(item.a, item.b)] = item

    for item in proposals:
        if isinstance(item, Doubt):
            doubt(item)
            continue
        _check(item)
        arrow = item.source, item.target
        if item.hidden is not None and (arrow in graph.arrows or is_open(*arrow)):
            judged[unordered(*arrow)] = item
        if item.marks == "-->" and (arrow not in chosen or item[2:4] > chosen[arrow][2:4]):
            chosen[arrow] = item
    chosen = {arrow: item for arrow, item in chosen.items() if study.knowledge.allows(*arrow)}
    for (a, b), item in chosen.items():
        if a < b and (b, a) in chosen:
            rules = " and ".join(sorted({item.rule, chosen[b, a].rule}))
            doubt(Doubt(a, b, f"the tests point both ways (by {rules})", conflict=True))
    chosen = {arrow: item for arrow, item in chosen.items() if is_open(*arrow)}
    for item in _closing_cycles(study, graph, dict(chosen)):
        doubt(Doubt(item.source, item.target, f"the arrow from {item.rule} would close a cycle", conflict=True))
        del chosen[item.source, item.target]
    graph = graph.oriented(chosen) if chosen else graph
    doubts = {line: item for line, item in doubts.items() if line in graph.lines}
    new = {(item.source, item.target): item for item in judged.values() if item[1::-1] not in chosen} | chosen
    kept = {arrow: item for arrow, item in pattern.reasons.items() if arrow[::-1] not in new}
    return Pattern(pattern.skeleton, graph, kept | new, doubts)


def _check(item: Proposal) -> None:
    if not 0 <= item.confidence <= 1:
        raise PluginError(f"The orientation rule {item.rule!r} gave the confidence {item.confidence}, not in [0, 1].")
    if item.hidden is not None and not 0 <= item.hidden <= 1 + 1e-9 - item.confidence:
        raise PluginError(
            f"The orientation rule {item.rule!r} gave {item.hidden} as `hidden`, not in [0, 1 - confidence]."
        )
    if item.marks not in (("-->",) if item.hidden is None else get_args(EdgeMarks)):
        raise PluginError(
            f"The orientation rule {item.rule!r} gave the marks {item.marks!r}: unknown, or without `hidden`."
        )


def _with_marks(pattern: Pattern) -> Pattern:
    """Each judged edge under its marks, likelier cause first. This comes last: strategies know lines only as open."""
    graph = pattern.graph
    marks: dict[Pair, EdgeMarks] = {
        edge: "o-o" if item.marks == "-->" else item.marks  # an arrow that was refused, as it would close a cycle
        for edge, item in pattern.reasons.items()
        if item.marks != "-->" or edge not in graph.arrows
    }
    lines = graph.lines.union(unordered(*edge) for edge in marks)
    return (
        replace(pattern, graph=MixedGraph(graph.size, graph.arrows.difference(marks), lines, marks))
        if marks
        else pattern
    )


def _closing_cycles(study: Study, graph: MixedGraph, new: dict[Pair, Proposal]) -> Iterator[Proposal]:
    """In each cycle the least confident new arrows, until none is left."""
    while cycles := study.backend.cycles(graph.size, [*graph.arrows, *new]):
        for cycle in cycles:
            inside = [item for item in new.values() if item.source in cycle and item.target in cycle]
            least = min(item.confidence for item in inside)
            yield from (new.pop((item.source, item.target)) for item in inside if item.confidence == least)
