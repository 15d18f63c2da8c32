"""What every algorithm's answer must satisfy."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.data.names import lagged_name
from driftgraph.errors import PluginError, listing
from driftgraph.findings import Findings
from driftgraph.graph import unordered
from driftgraph.plugin import Algorithm, Discovery, Study


def check_discovery(algorithm: Algorithm, study: Study, discovery: Discovery) -> None:
    for fault in _faults(study, discovery):
        raise PluginError(f"The algorithm {algorithm.name!r} returned {fault}.")


def _faults(study: Study, discovery: Discovery) -> Iterator[str]:
    if not isinstance(discovery, Discovery):
        yield f"{discovery!r:.60}, not a Discovery"
    table, graph, knowledge = study.table, discovery.pattern.graph, study.knowledge
    ends = {end for edge in graph.edges for end in edge}
    if graph.size != len(table.nodes) or not ends <= set(range(graph.size)):
        yield f"a graph that is not on the table's {len(table.nodes)} nodes"
    for cycle in study.backend.cycles(graph.size, graph.arrows):
        yield f"a cycle through {listing(table.names(sorted(cycle)))}"
    excluded, restricted = knowledge.excluded(), knowledge.forbidden or knowledge.tiers or knowledge.required
    for (source, target), marks in graph.edges.items():
        if source == target or target not in table.variables:
            fault = "but only another node can be an effect, and only if it is a variable"
            yield f"the edge {f' {marks} '.join(table.names((source, target)))}, {fault}"
        if restricted and (
            not knowledge.allows(source, target) if marks == "-->" else unordered(source, target) in excluded
        ):
            yield f"the edge {f' {marks} '.join(table.names((source, target)))}, which the knowledge rules out"
    for lag, source, target, _ in discovery.further_lags:
        cause, effect = table.names((source, target))
        named = (lagged_name(cause, lag), effect)
        if (source, target) in knowledge.forbidden:
            yield f"the edge {' -> '.join(named)}, which the knowledge rules out"
    if unknown := sorted(discovery.findings.keys() - Findings.model_fields.keys()):
        yield f"the findings {listing(unknown)}, which the result's format lacks. Put them under `extras`"
