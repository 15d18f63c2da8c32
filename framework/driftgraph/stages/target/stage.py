"""The stage that says how the target's neighbours predict it."""

from __future__ import annotations

from dataclasses import replace
from math import isnan, nan
from typing import Any

from driftgraph.findings.target import TargetSummary
from driftgraph.graph import Pair, unordered
from driftgraph.models.mechanism.terms import module_terms
from driftgraph.plugin import ChangeVerdict, Discovery, Study, reachable_level
from driftgraph.stages.changes.changing import verdict_of
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.target.held_out import held_out_errors
from driftgraph.stages.target.invariance import Invariance, Members

CHANGE_LEVEL = 0.01  # each neighbour of a stable set faces it, and a false alarm costs a predictor


def with_target(study: Study, discovery: Discovery) -> Discovery:
    table, found = study.table, FittedGraph(study, discovery)
    assert table.focus
    target = table.index(table.focus.variable)
    edges = {sum(edge) - target: edge for edge in found.edges if target in edge}  # by the other end
    strengths = {node: _strength(study, discovery, edge, target, {*edges}) for node, edge in edges.items()}
    edge_findings = dict(discovery.edge_findings)
    for node, edge in edges.items():
        edge_findings[edge] = {**edge_findings.get(edge, {}), "strength": strengths[node]}
    summary: dict[str, Any] = dict(table.focus)
    if table.context and not study.tester.test.capabilities.oracle:
        study.progress.start("Seeking a stable set")
        summary |= _prediction(study, found, target, sorted(edges, key=lambda node: -strengths[node]))
    return replace(discovery, edge_findings=edge_findings).with_findings(target=TargetSummary(**summary))


def _strength(study: Study, discovery: Discovery, edge: Pair, target: int, neighbours: set[int]) -> float:
    """Where no test gave one, the partial correlation given the other neighbours."""
    witness = discovery.pattern.skeleton.witnesses.get(unordered(*edge))
    if witness and not isnan(witness.effect):
        return witness.effect
    gram = study.models.gram(True)
    with_it, without = (gram.explained(target, given) for given in (neighbours, neighbours - {*edge}))
    return float(max(with_it - without, 0) / max(1 - without, 1e-9)) ** 0.5


def _prediction(study: Study, found: FittedGraph, target: int, sources: list[int]) -> dict[str, Any]:
    """The target's own past is in every set."""
    table = study.table
    own_past = frozenset(node for node in sources if table.variable_of(node) == target)
    neighbours = [node for node in sources if node not in own_past]

    def verdict(members: Members) -> ChangeVerdict:
        return verdict_of(study, target, members | own_past)

    def reverse(neighbour: int, members: Members) -> ChangeVerdict:
        if neighbour not in table.variables:
            return ChangeVerdict(nan)
        its_past = {node for node in found.parents[neighbour] if table.variable_of(node) == neighbour}
        return verdict_of(study, neighbour, members | own_past | its_past | {target})

    def noise(members: Members) -> float:
        mechanisms = study.models.fit(target, tuple(module_terms(table, target, sorted(members | own_past))), None)
        return mechanisms[0].noise if mechanisms else nan

    causes = frozenset(found.parents[target]) - own_past
    level, given_causes = reachable_level(study.tester.test, CHANGE_LEVEL), verdict(causes).p_value
    if target in found.changing and level < given_causes <= 5 * CHANGE_LEVEL:  # the result has called that a change
        level = given_causes
    stable = Invariance(verdict, reverse, noise, level).largest_set(neighbours, causes)
    error, parts = held_out_errors(study.models, target, sources, None if stable is None else stable | own_past)
    fields = {"is_tested": stable is not None or not isnan(given_causes), "error": error, "held_out": parts}
    if stable is None:
        return fields
    return fields | {"stable": table.names(n for n in neighbours if n in stable), "p_value": verdict(stable).p_value}
