"""What an edge's marks say, how sure they are, and why it has them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from driftgraph.findings import Edge, Findings
from driftgraph.report.text.wording import (
    LIKELY,
    Signs,
    calibrated,
    chance,
    context_name,
    counted,
    edge_name,
    joined,
    likelihood,
    source_name,
)

EdgesAt = Mapping[str, Sequence[Edge]]  # the edges at each variable

MOST_NAMES = 20
# Where there are no probabilities, the marks say what the algorithm's assumptions imply.
MEANINGS = {
    "o->": "{target} does not cause {source}. Either {source} causes {target}, or something unmeasured causes both.",
    "<->": "The tests suggest that neither causes the other, and that something unmeasured causes both.",
    "o-o": "Either may cause the other, or something unmeasured may cause both.",
    "---": "The two are linked, but which causes which is open.",
}
LAGGED_MEANING = "{source} comes earlier. Either it causes {target}, or something unmeasured causes both."
OLD_ADVICE = "would settle it."  # a promise that results of format 2 hold among an edge's reasons


def how_sure(edge: Edge, is_required: bool = False) -> Iterator[str]:
    source, target, confidence = source_name(edge), edge.target, calibrated(edge)
    if edge.denied:
        yield f"Warning: {edge.denied}"
    if is_required:
        yield "This arrow was supplied as knowledge. It is no finding."
        return
    if edge.supplied:
        yield "The link was found, but its direction was supplied as knowledge."
    if not edge.directed:
        yield _meaning(edge).format(source=source, target=target)
    if confidence is not None:
        yield (
            f"{'Given that knowledge, the' if edge.supplied else 'The'} probability that {source} acts on {target} is "
            f"{chance(confidence)}, and that neither acts on the other {chance(edge.hidden)}."
        )


def _meaning(edge: Edge) -> str:
    if edge.lag and edge.marks != "<->":
        return LAGGED_MEANING
    if edge.hidden is None or edge.confidence is None or edge.marks in ("o-o", "---"):
        return MEANINGS[edge.marks]
    if edge.marks == "<->":
        return f"It is {likelihood(edge.hidden)} that neither causes the other, and something unmeasured causes both."
    return f"It is {likelihood(edge.confidence + edge.hidden)} that {MEANINGS['o->']}"


def neighbourhood(name: str, edges: Sequence[Edge], signs: Signs) -> Iterator[str]:
    """A variable's edges. What was supplied, and what is less than likely, is kept apart from the findings."""
    found = [edge for edge in edges if edge.directed and not edge.supplied and (calibrated(edge) or 1) >= LIKELY]
    if causes := [source_name(edge) for edge in found if edge.target == name]:
        yield f"Caused by {joined(causes, MOST_NAMES)}."
    effects = [edge for edge in found if edge.source == name]
    lags = sorted({edge.lag for edge in effects})
    for lag in lags:
        when = f", {counted(lag, 'step')} later" if lag else ", within the same step" * (len(lags) > 1)
        yield f"Acts on {joined((edge.target for edge in effects if edge.lag == lag), MOST_NAMES)}{when}."
    if shared := [source_name(edge) if edge.target == name else edge.target for edge in edges if edge.marks == "<->"]:
        yield f"May share a hidden cause with {joined(shared, MOST_NAMES)}."
    told = set(map(id, found))
    rest = [edge for edge in edges if id(edge) not in told and edge.marks != "<->"]
    for title, supplied in (("Supplied as knowledge", True), ("Uncertain edges", False)):
        if group := [edge_name(edge, signs) for edge in rest if edge.supplied == supplied]:
            yield f"{title}: {joined(group, MOST_NAMES)}."


def why_marked(findings: Findings, edges_at: EdgesAt, edge: Edge, known: bool) -> Iterator[str]:
    """The rule's own sentences or, where it left none, what the graph shows. `known` arrows are the user's."""
    yield from (sentence for sentence in edge.why if OLD_ADVICE not in sentence)
    if edge.directed and not edge.why:
        yield from _from_the_graph(findings, edges_at, edge, known)
    if edge.directed:
        return
    if edge.doubt and not any(edge.doubt.rstrip(".").lower() in sentence.lower() for sentence in edge.why):
        yield f"It is left open: {edge.doubt.rstrip('.')}."
    elif not edge.why and edge.marks in ("---", "o-o") and not edge.lag:
        yield "No rule settled it: nothing that the run found tells one direction from the other."
    ends = {edge.source, edge.target}
    triples = [t.nodes for t in findings.triples if t.mark == "ambiguous" and t.nodes[1] in ends and ends < {*t.nodes}]
    if triples:
        yield f"The tests cannot tell whether there is a collider in {joined(map(' - '.join, triples), 4)}."


def _from_the_graph(findings: Findings, edges_at: EdgesAt, edge: Edge, known: bool) -> Iterator[str]:
    source, target = source_name(edge), edge.target
    if edge.lag:
        yield f"{source} comes earlier, and causes precede their effects."
    elif known:
        yield "The spec's knowledge requires this direction, or rules out the reverse."
    else:
        if edge.oriented_by:
            score = "" if edge.score is None else f" Its score, in that rule's own units, is {edge.score:.3g}."
            yield f"The rule {edge.oriented_by!r} set the direction.{score}"
        if causes := _unshielded_causes(findings, edges_at, target, source):
            yield f"{target} is a collider: it is also caused by {joined(causes)}, with no edge to {source}."
        if causes := _unshielded_causes(findings, edges_at, source, target):
            yield f"The reverse would make a collider at {source} with {joined(causes)}, which the graph does not have."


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
