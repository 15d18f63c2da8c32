"""Why an edge points as it does, or does not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from driftgraph.findings import Edge, Findings
from driftgraph.report.text.wording import context_name, fixed, joined, p_text, source_name

EdgesAt = Mapping[str, Sequence[Edge]]  # the edges at each variable

MEEK_RULES = {
    1: "the reverse would make a collider at {source} that the tests deny",
    2: "a directed path already leads from {source} to {target}, so the reverse would close a cycle",
    3: "two non-adjacent neighbours of {source} both cause {target}, so the reverse forces a cycle or a collider",
    4: "arrows lead from a neighbour of {source} to {target}, so the reverse forces a cycle or a new collider",
}
RULES = {
    "knowledge": "The spec's knowledge requires this direction, or rules out the reverse.",
    "time": "{source} comes earlier, and causes precede their effects.",
    "colliders": "{target} is a collider: {source} and another of its causes are independent without it in the set.",
    "independent-change": "The mechanism of {target} changes more independently of its causes than in reverse.",
    "evidence": "A model of the mechanisms explains the rows better with this arrow than with the reverse.",
    "window": "From window to window, the mechanism varies less in this direction than in the reverse.",
}
SCORES = {
    "colliders": "With {target} in the set, their p-value is {p}.",
    "independent-change": "The dependence of the changes (Eq. 7) is {score:.3g}, where 0 is independent.",
    "evidence": "Its margin in log-likelihood over the best graph with the arrow reversed is {score:.1f} nats.",
}
# The strategy `weighed` credits an arrow to the rule that gave it most, and scores it by the sum of all three.
WEIGHED = {
    "colliders": "The unshielded triples favour this arrow: the reverse would undo a collider, or make one they deny.",
    "independent-change": RULES["independent-change"],
    "evidence": RULES["evidence"],
}
WEIGHED_SCORE = "Colliders, independent change and the model's fit together favour it by {score:.1f} nats."
PLAIN_SCORE = "Its score is {score:.3g}."


def why_directed(findings: Findings, edges_at: EdgesAt, edge: Edge) -> Iterator[str]:
    rule, score = edge.oriented_by or "unrecorded", edge.score
    strategies = [choice["name"] for choice in findings.spec.get("orientation") or ()]
    words = {"source": source_name(edge), "target": edge.target, "score": score, "p": p_text(score), "rule": rule}
    collider = None  # the node at which the rule sees or denies a collider, and this edge's other end
    if rule == "meek" and score in MEEK_RULES:
        reason, scored = f"By Meek's rule {score:.0f}, {MEEK_RULES[int(score or 0)]}.", ""
        collider = (edge.source, edge.target) if score == 1 else None
    elif rule in WEIGHED and "weighed" in strategies:
        # With the rule also listed on its own, the score could be either's.
        reason, scored = WEIGHED[rule], PLAIN_SCORE if rule in strategies else WEIGHED_SCORE
    else:
        reason, scored = RULES.get(rule, "The rule {rule!r} set the direction."), SCORES.get(rule, PLAIN_SCORE)
        collider = (edge.target, edge.source) if rule == "colliders" else None
    yield reason.format(**words)
    if scored and score is not None:
        yield scored.format(**words)
    if collider and (causes := _unshielded_causes(findings, edges_at, *collider)):
        yield f"Causes of {collider[0]} that are not adjacent to {collider[1]}: {joined(causes)}."
    if edge.confidence is not None and rule not in ("knowledge", "time"):
        yield f"Confidence in the direction: {fixed(edge.confidence)}."


def why_undirected(findings: Findings, edge: Edge) -> Iterator[str]:
    ends = {edge.source, edge.target}
    if edge.doubt:
        yield f"It is left open: {edge.doubt.rstrip('.')}."
    else:
        yield "No rule settled it: nothing that the run found tells one direction from the other."
    triples = [t.nodes for t in findings.triples if t.mark == "ambiguous" and t.nodes[1] in ends and ends < {*t.nodes}]
    if triples:
        yield f"The tests cannot tell whether there is a collider in {joined(map(' - '.join, triples), 4)}."


def _unshielded_causes(findings: Findings, edges_at: EdgesAt, effect: str, other: str) -> list[str]:
    """The causes of `effect`, the context among them, that are not adjacent to `other`."""
    near = {
        source_name(edge) if edge.target == other else edge.target
        for edge in edges_at[other]
        if edge.target == other or not edge.lag
    }
    causes = [source_name(edge) for edge in edges_at[effect] if edge.directed and edge.target == effect]
    context = [context_name(findings)] if effect in findings.changing and other not in findings.changing else []
    return [cause for cause in causes if cause != other and cause not in near] + context
