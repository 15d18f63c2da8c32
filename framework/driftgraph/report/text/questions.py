"""What to ask the user, and which experiments to suggest, so that the fewest steps settle the most edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError
from driftgraph.findings import Edge, Findings
from driftgraph.findings.effects import TotalEffect
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.report.text.wording import variable_named

# How much is left to learn of an edge's direction. One head has already said most of it, and two that it has none.
OPENNESS = {"o-o": 1.0, "---": 1.0, "o->": 0.4, "<->": 0.2}


class Question(NamedTuple):
    """Which of the neighbours come before the variable? Or, for an experiment on it: which of them follow?"""

    variable: str
    neighbours: list[str]


def open_edges(findings: Findings) -> list[Edge]:
    """Those within one time step that are no arrow, and on whose direction the knowledge is silent."""
    knowledge = NamedKnowledge(findings)
    return [edge for edge in findings.edges if not (edge.lag or edge.directed or knowledge.orders(edge))]


def questions(findings: Findings, skipped: Container[frozenset[str]] = ()) -> list[Question]:
    """Each open edge is in one question, and the question that settles most is first."""
    edges = [edge for edge in open_edges(findings) if frozenset((edge.source, edge.target)) not in skipped]
    return list(_covering(edges, [variable.name for variable in findings.variables]))


def questions_on_effect(findings: Findings, cause: str, outcome: str, answer: TotalEffect | None) -> list[Question]:
    """The cause's open edges that bear on the outcome, and the variables without an edge that its `answer` doubts."""
    linked, knowledge = _linked_to(findings, outcome, without=cause), NamedKnowledge(findings)
    edges = [edge for edge in open_edges(findings) if {edge.source, edge.target} & linked]
    names = [name for question in _covering(edges, [cause]) for name in question.neighbours]
    joined = {
        end for e in findings.edges if not e.lag and cause in (e.source, e.target) for end in (e.source, e.target)
    }
    doubt = (answer.reason or "") if answer and answer.status != "estimated" else ""
    for name in (variable.name for variable in findings.variables):
        is_doubted = repr(name) in doubt and name not in {cause, *joined}
        if is_doubted and knowledge.allows(name, cause) and knowledge.allows(cause, name):
            names.append(name)
    return [Question(cause, names)] if names else []


def experiments(findings: Findings) -> list[Question]:
    """The variables to act on, but for those that have been, each with the open edges that this could inform."""
    done = acted_on(findings)
    return list(_covering(open_edges(findings), [each.name for each in findings.variables if each.name not in done]))


def acted_on(findings: Findings) -> set[str]:
    """The variables that the spec lists as set by an experiment, or by lot."""
    listed = {name for names in (findings.spec.get("interventions") or {}).values() for name in names}
    return listed.union((findings.spec.get("knowledge") or {}).get("randomized", ()))


def within_a_step(findings: Findings, name: str) -> str:
    """How knowledge names a variable without its past."""
    return f"{name}[t-0]" if findings.context and findings.context.kind != "domain" else name


def _covering(edges: list[Edge], variables: list[str]) -> Iterator[Question]:
    """A greedy vertex cover: each variable is ranked by the edges that no earlier one has taken."""
    left: dict[str, dict[str, Edge]] = defaultdict(dict)
    for edge in edges:
        left[edge.source][edge.target] = left[edge.target][edge.source] = edge

    def rank(name: str) -> tuple[float, float, str]:
        own = left[name].values()
        return -round(sum(OPENNESS[edge.marks] for edge in own), 6), -sum(edge.strength or 0 for edge in own), name

    queue = [rank(name) for name in variables if left[name]]
    heapify(queue)
    while queue:
        queued = heappop(queue)
        if not (own := left[name := queued[-1]]):
            continue
        if rank(name) != queued:
            heappush(queue, rank(name))
            continue
        yield Question(name, sorted(own, key=lambda other: (-OPENNESS[own[other].marks], -(own[other].strength or 0))))
        for other in own:
            del left[other][name]


def named_pair(findings: Findings, effect: Iterable[object]) -> tuple[str, str]:
    names = [] if isinstance(effect, str) else [str(name) for name in effect]
    if len(names) != 2:
        raise SpecError(f"effect: name a cause and an outcome, as in ('price', 'revenue'), not {effect!r}.")
    cause, _ = column_and_lag(names[0], [variable.name for variable in findings.variables])
    return variable_named(findings, cause), variable_named(findings, names[1])


def _linked_to(findings: Findings, outcome: str, without: str) -> set[str]:
    """The variables from which an open path may lead to the outcome, other than through the cause.

    An effect is identified once the cause's parents are known (Maathuis, Kalisch and Bühlmann 2009). Only a neighbour
    with such a path can be a confounder or a mediator.
    """
    causes, effects, confounded = (defaultdict[str, set[str]](set) for _ in range(3))
    for edge in (edge for edge in findings.edges if without not in (edge.source, edge.target)):
        ways = [(edge.source, edge.target), (edge.target, edge.source)]
        for source, target in ways[:1] if edge.lag or edge.marks[2] == ">" else ways:
            if edge.marks != "<->":
                causes[target].add(source)
                effects[source].add(target)
        for one, other in ways if edge.marks == "<->" else ():
            confounded[one].add(other)
    ancestors = _reached({outcome}, causes)
    return _reached(ancestors.union(*(confounded[name] for name in ancestors)), effects) - {without}


def _reached(start: set[str], steps: dict[str, set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = steps[pending.pop()] - reached
        reached |= new
        pending += new
    return reached
