"""A skeleton -> a partial ancestral graph, with the reason for each mark."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.plugin import Doubt, Pattern, Proposal, Skeleton, Study
from driftgraph.search.orient import exogenous_arrow
from driftgraph.search.zhang import End, Ends, complete

# Each follows "{node} causes {other}" for a tail, or "{node} does not cause {other}" for a head.
BECAUSE = {
    "knowledge": "the spec's knowledge says so",
    "time": "causes precede their effects",
    "R0": "{other} and {0} are independent given a set without {node}, which makes it a collider",
    "R1": "an arrowhead comes from {0}, and the tests deny a collider there (rule 1)",
    "R2": "with the path through {0}, that would close a cycle (rule 2)",
    "R3": "{0} and {1} collide at {node} but not at {other} (rule 3)",
    "R4": "the set that separates {0} from {1} settles whether {2} is a collider on a path between them (rule 4)",
    "R8": "a directed path leads there through {0} (rule 8)",
    "R9": "otherwise the path through {0} would need a collider that the tests deny (rule 9)",
    "R10": "the tests deny a collider between {0} and {1}, and the paths through both lead to {other} (rule 10)",
}


def partial_ancestral_graph(study: Study, skeleton: Skeleton) -> Pattern:
    def in_separator(x: int, z: int, middle: int) -> bool | None:
        if (pair := unordered(x, z)) in excluded or (pair not in skeleton.witnesses and pair[1] not in variables):
            return None
        return pair in skeleton.witnesses and middle in skeleton.witnesses[pair].given

    excluded, variables = study.knowledge.excluded(), study.table.variables
    ends = Ends(skeleton.graph, {triple: test.mark for triple, test in skeleton.triples.items()})
    ends.put(list(_known_ends(study, skeleton.graph)))
    complete(ends, in_separator)
    edges = ends.edges()
    doubts = {pair: Doubt(*pair, "the tests point both ways", conflict=True) for pair in ends.conflicts}
    # Tests that err can make the rules close a cycle. Its tails are then not to be believed.
    for cycle in study.backend.cycles(skeleton.graph.size, [edge for edge in edges if edges[edge] == "-->"]):
        for edge in [edge for edge in edges if edges[edge] == "-->" and cycle.issuperset(edge)]:
            if ends.reasons[edge].rule != "knowledge":
                edges[edge] = "o->"
                del ends.reasons[edge]
                doubts[unordered(*edge)] = Doubt(*edge, "as an arrow it would close a cycle", conflict=True)
    names = study.table.names(range(skeleton.graph.size))
    reasons = {edge: _reason(study, names, edge, ends) for edge, marks in edges.items() if marks != "o-o"}
    return Pattern(skeleton, MixedGraph.from_marks(skeleton.graph.size, edges), reasons, doubts)


def _known_ends(study: Study, graph: MixedGraph) -> Iterator[End]:
    """Nothing causes the context. The past is no effect of the present, but the two may share a hidden cause."""
    knowledge = study.knowledge
    yield from (End(*arrow, "-", "knowledge") for arrow in knowledge.required)
    for source, target in graph.arrows:
        yield End(target, source, ">", "time") if study.table.nodes[source].lag else End(source, target, "-", "context")
    for line in graph.lines if knowledge.forbidden or knowledge.tiers else ():
        yield from (End(a, b, ">", "knowledge") for a, b in (line, line[::-1]) if not knowledge.allows(a, b))


def _reason(study: Study, names: list[str], edge: Pair, ends: Ends) -> Proposal:
    if edge[0] == study.table.context_node:
        return exogenous_arrow(study.table, *edge)
    settled = [ends.reasons[end] for end in (edge, edge[::-1]) if end in ends.reasons]
    if len(settled) == 2 and settled[0].mark == "-" and settled[0][3:] == settled[1][3:]:
        del settled[1]  # the head only follows from the tail
    why = []
    for node, other, mark, rule, witnesses in settled:
        because = BECAUSE[rule].format(*[names[w] for w in witnesses], node=names[node], other=names[other])
        why.append(f"{names[node]} {'causes' if mark == '-' else 'does not cause'} {names[other]}: {because}.")
    rule = settled[0].rule
    return Proposal(*edge, 1.0, "fci" if rule.startswith("R") else rule, why=tuple(why))
