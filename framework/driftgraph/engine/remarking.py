"""Knowledge applied to a result's marks and confidences alone. It needs no rows, and none of the run's plugins."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from driftgraph.data.names import column_and_lag
from driftgraph.engine.denials import ends_of
from driftgraph.findings import Edge, Evidence, Findings
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.findings.separations import separating_test
from driftgraph.graph import MixedGraph
from driftgraph.plugin import GraphBackend, registry
from driftgraph.search import meek_arrows

# The keys of a result that hold whichever way its arrows point. Those without a default are of this kind too.
FROM_THE_SEARCH = ("changes_examined", "changes_decided_by", "changes_with", "hidden_factors", "triples", "target")
OF_EACH_VARIABLE = ("driving_forces", "courses", "changes_left_out")
SLOPE = dict.fromkeys(("sign", "effect", "effect_low", "effect_high"))
CYCLE = "as an arrow it would close a cycle with those that were supplied"


def remarked(findings: Findings, known: dict[str, Any]) -> Findings:
    """The edges under this knowledge. What was fitted to the old ones is still there: see `without_stale`."""
    knowledge, backend = NamedKnowledge(findings, known), registry().default("graph_backend")()
    edges = [new for edge in [*findings.edges, *_added(findings, known)] if (new := _obeying(edge, knowledge))]
    edges = _with_consequences(findings, _acyclic(edges, knowledge, backend), knowledge, backend)
    doubted, drawn = {ends_of(edge) for edge in edges if edge.doubt}, set(map(ends_of, edges))
    context = findings.context.columns if findings.context else []
    changing = {effect for cause, effect in known["required"] if cause in context}.union(findings.changing)
    changing -= {effect for cause, effect in known["forbidden"] if cause in context}
    update = {
        "edges": edges,
        "changing": [variable.name for variable in findings.variables if variable.name in changing],
        "conflicts": [conflict for conflict in findings.conflicts if frozenset(conflict.nodes) in doubted],
        "separating_sets": [each for each in findings.separating_sets if frozenset(each.nodes) not in drawn],
        "spec": findings.spec | {"knowledge": known},
    }
    return findings.model_copy(update=update)


def without_stale(before: Findings, after: Findings) -> tuple[Findings, list[str]]:
    """Without what was fitted to edges that have since changed, and the keys that lost something."""
    old, new = ({(edge.source, edge.target, edge.lag, edge.marks) for edge in each.edges} for each in (before, after))
    touched = {name for edge in old ^ new for name in edge[:2]} | (set(before.changing) ^ set(after.changing))
    if not touched:
        return after, []
    kept = {
        key: value
        for key, value in after
        if Findings.model_fields[key].is_required()
        or key in (*FROM_THE_SEARCH, "forces_estimated", "extras", "weights", "cycles")
    }
    for key in OF_EACH_VARIABLE:
        kept[key] = {name: value for name, value in getattr(after, key).items() if name not in touched}
    kept["changes"] = [change for change in after.changes if change.variable not in touched]
    kept["effect_curves"] = [curve for curve in after.effect_curves if curve.target not in touched]
    if touched.isdisjoint(before.changing):
        kept["busiest_period"] = after.busiest_period
    fresh = Findings.model_construct(**kept)
    dropped = [key for key, value in after if value != getattr(fresh, key)]
    edges = [edge.model_copy(update=SLOPE) if edge.target in touched else edge for edge in after.edges]
    slopes = ["slopes"] if any(edge.effect is not None and edge.target in touched for edge in before.edges) else []
    return fresh.model_copy(update={"edges": edges}), slopes + dropped


def _added(findings: Findings, known: dict[str, Any]) -> Iterator[Edge]:
    names, drawn = {variable.name for variable in findings.variables}, set(map(ends_of, findings.edges))
    for cause, effect in known["required"]:
        source, lag = column_and_lag(cause, names)
        edge = Edge(source=source, target=effect, lag=lag, directed=False)
        if source in names and ends_of(edge) not in drawn:
            yield edge.model_copy(update=dict(separating_test(findings, cause, effect)))


def _obeying(edge: Edge, knowledge: NamedKnowledge) -> Edge | None:
    """None where no edge is allowed."""
    source, target, lag = edge.source, edge.target, edge.lag
    forward, backward = knowledge.allows(source, target, lag), not lag and knowledge.allows(target, source)
    if not (forward or backward):
        return None
    turned = _turned(edge) if not forward else edge
    if knowledge.requires(turned.source, turned.target, lag):
        odds = {} if edge.hidden is None else {"confidence": 1.0, "hidden": 0.0}
        return _marked(turned, "-->", "knowledge", supplied=True, **odds)
    if lag or (forward and backward) or edge.supplied:
        return edge
    if edge.marks == "<->":
        return turned
    if edge.hidden is not None:  # what was the chance of the reverse passes to this direction
        marks = "-->" if edge.hidden <= 0.5 else "o->"
        return _marked(turned, marks, "knowledge", supplied=True, confidence=1 - edge.hidden)
    if edge.marks in ("---", "-->"):
        return _marked(turned, "-->", "knowledge", supplied=True)
    # Where hidden causes are allowed for, knowledge puts a head and no tail.
    marks = "<->" if edge.marks == "o->" and not forward else "o->"
    return _marked(turned, marks, "knowledge", supplied=marks == "o->")


def _turned(edge: Edge) -> Edge:
    reverse = None if edge.hidden is None else max(1 - (edge.confidence or 0) - edge.hidden, 0)
    return edge.model_copy(update={"source": edge.target, "target": edge.source, "confidence": reverse, **SLOPE})


def _marked(edge: Edge, marks: str, rule: str | None, **fields: Any) -> Edge:
    """The edge's tests and slope stay, and the reasons for its old marks go."""
    kept = {key: getattr(edge, key) for key in (*Evidence.model_fields, *SLOPE, "source", "target", "lag")}
    odds = {"confidence": None if edge.hidden is None else edge.confidence, "hidden": edge.hidden}
    return Edge.model_validate(kept | odds | {"marks": marks, "directed": marks == "-->", "oriented_by": rule} | fields)


def _graph(edges: list[Edge], knowledge: NamedKnowledge) -> MixedGraph:
    node = knowledge.nodes
    marks = {(node[edge.source], node[edge.target]): edge.marks for edge in edges if not edge.lag}
    return MixedGraph.from_marks(len(node), marks)


def _acyclic(edges: list[Edge], knowledge: NamedKnowledge, backend: GraphBackend) -> list[Edge]:
    """In a cycle the least sure arrow that was found is opened, and one that was supplied only if there is no other."""
    edges, node = list(edges), knowledge.nodes
    while cycles := backend.cycles(len(node), _graph(edges, knowledge).arrows):
        inside = [e for e in edges if e.directed and not e.lag and cycles[0] >= {node[e.source], node[e.target]}]
        weakest = min(inside, key=lambda e: (knowledge.requires(e.source, e.target), e.supplied, e.confidence or 0))
        marks = "---" if weakest.hidden is None else "o-o"
        edges[edges.index(weakest)] = _marked(weakest, marks, None, doubt=CYCLE, confidence=None, hidden=None)
    return edges


def _with_consequences(
    findings: Findings, edges: list[Edge], knowledge: NamedKnowledge, backend: GraphBackend
) -> list[Edge]:
    """Meek's rules, on the plain lines of an algorithm that assumes no hidden cause."""
    edges, node = list(edges), knowledge.nodes
    ambiguous = {frozenset(map(node.get, triple.nodes)) for triple in findings.triples if triple.mark == "ambiguous"}
    lines = {
        frozenset((node[edge.source], node[edge.target])): place
        for place, edge in enumerate(edges)
        if edge.marks == "---" and not edge.lag and not edge.doubt
    }
    new = {(node[edge.source], node[edge.target]) for edge in edges if edge.supplied and not edge.lag}
    while lines:
        graph = _graph(edges, knowledge)
        rules = meek_arrows(graph, lambda *triple: frozenset(triple) not in ambiguous)
        forced = {arrow for arrow, _, premises in rules if not new.isdisjoint(premises)}
        forced = {arrow for arrow in forced if frozenset(arrow) in lines and arrow[::-1] not in forced}
        if not forced or backend.cycles(graph.size, graph.arrows | forced):
            break
        new |= forced
        for arrow in forced:
            edge = edges[place := lines.pop(frozenset(arrow))]
            edges[place] = _marked(edge if node[edge.source] == arrow[0] else _turned(edge), "-->", "meek")
    return edges
