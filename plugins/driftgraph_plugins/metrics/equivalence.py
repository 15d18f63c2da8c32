"""The graph found, against what independences can tell of the true one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from driftgraph.findings import Findings
from driftgraph.graph import MixedGraph, Pair, nearest_dag, unordered
from driftgraph.graph.cycles import arrows_on_cycles
from driftgraph.plugin import Metric, Truth, registry
from driftgraph.search.equivalence import true_pag, true_pattern


class PatternDistance(Metric):
    """The pairs on which the found graph's equivalence class (its CPDAG) differs from the true one's.

    So a direction that independences cannot tell is neither right nor wrong. It needs a truth without hidden causes.
    """

    name, title = "shd_cpdag", "Hamming distance of the CPDAGs"
    scale, higher_is_better = "amount", False

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        if (graphs := without_hidden_causes(findings, truth)) is None:
            return None
        found, dag = graphs
        ours, true = equivalence_class(found), true_pattern(dag.size, dag.arrows)
        return len({unordered(*edge) for edge in (ours.arrows ^ true.arrows) | (ours.lines ^ true.lines)})


class PagDistance(Metric):
    """The pairs whose edge or marks differ from those of the true partial ancestral graph (PAG). --- counts as o-o."""

    name, title = "shd_pag", "Hamming distance to the PAG"
    scale, higher_is_better = "amount", False

    def measure(self, findings: Findings, truth: Truth) -> float:
        return sum(ours != true for ours, true in _marks_beside_the_pag(findings, truth))


class PagMarks(Metric):
    """Over the edges of either graph, the share of the ends whose mark is that of the true partial ancestral graph."""

    name, title = "pag_marks", "Marks that equal the PAG's"
    scale = "share"

    def measure(self, findings: Findings, truth: Truth) -> float:
        same = [a == b for edge in _marks_beside_the_pag(findings, truth) for a, b in zip(*edge, strict=True)]
        return float(np.mean(same)) if same else 1.0


def equivalence_class(found: MixedGraph) -> MixedGraph:
    """The CPDAG with this skeleton and these colliders. Where no DAG has them, the graph itself, less its cycles."""
    heads = {
        (end, middle)
        for x, middle, z in found.unshielded_triples()
        if found.mark_at(middle, x) == found.mark_at(middle, z) == ">"
        for end in (x, z)
    }
    extension = nearest_dag(_with_arrows(found, heads))
    return true_pattern(found.size, extension.graph.arrows) if extension and extension.consistent else acyclic(found)


def acyclic(found: MixedGraph) -> MixedGraph:
    """Its arrows on cycles, and its open marks, as lines."""
    return _with_arrows(found, found.arrows - arrows_on_cycles(found.size, found.arrows))


def _with_arrows(graph: MixedGraph, arrows: Iterable[Pair]) -> MixedGraph:
    return MixedGraph(graph.size, lines=frozenset(unordered(*edge) for edge in graph.edges)).oriented(arrows)


def _numbered(findings: Findings, truth: Truth) -> tuple[dict[str, int], MixedGraph]:
    """The node of each variable, and the graph found at lag 0."""
    names = sorted({*truth.variables, *(variable.name for variable in findings.variables)})
    node = {name: number for number, name in enumerate(names)}
    edges = {(node[edge.source], node[edge.target]): edge.marks for edge in findings.edges if not edge.lag}
    both_ways = [edge for edge in edges if edge[::-1] in edges]
    return node, MixedGraph.from_marks(len(node), edges | dict.fromkeys(both_ways, "---"))


def without_hidden_causes(findings: Findings, truth: Truth) -> tuple[MixedGraph, MixedGraph] | None:
    """The graph found and the true DAG, if there is one among the variables."""
    node, found = _numbered(findings, truth)
    dag = MixedGraph(len(node), frozenset((node[cause], node[effect]) for cause, effect in truth.arrows))
    return None if truth.confounded or nearest_dag(dag) is None else (found, dag)


def _marks_beside_the_pag(findings: Findings, truth: Truth) -> Iterator[tuple[str, str]]:
    """For each pair with an edge in either graph, the marks of its two ends in each. The context is exogenous."""
    node, found = _numbered(findings, truth)
    hidden = {name: number for number, name in enumerate(sorted(truth.hidden), len(node))}
    node, context = node | hidden, len(node) + len(hidden)
    arrows = {(node[cause], node[effect]) for cause, effect in truth.dag or ()}
    arrows |= {(context, node[name]) for name in truth.changing or () if truth.context}
    pag = true_pag(registry().default("graph_backend")(), context + 1, arrows, hidden.values(), [context])
    for pair in {unordered(*edge) for edge in (*found.edges, *pag.edges) if context not in edge}:
        yield _marks(found, pair), _marks(pag, pair)


def _marks(graph: MixedGraph, pair: Pair) -> str:
    a, b = pair
    return (graph.mark_at(a, b) + graph.mark_at(b, a)).replace("--", "oo") if b in graph.neighbours[a] else "  "
