"""What the user can do about open edges. It promises no more than the method can keep."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.findings import Edge, Findings
from driftgraph.report.text.effects import total_effect_sentence
from driftgraph.report.text.questions import Question, acted_on, experiments, open_edges, questions
from driftgraph.report.text.wording import counted, edge_name, joined

MOST_EXPERIMENTS = 3


def next_step(findings: Findings) -> list[str]:
    """Empty where no direction is open."""
    if not (asked := questions(findings)):
        return []
    total, first = sum(len(question.neighbours) for question in asked), asked[0]
    are = "edge is" if total == 1 else "edges are"
    opening = f"{total:,} {are} open, and you may know what the rows do not show."
    if len(asked) == 1:
        return [opening, question_text(first)]
    covered = sum(len(question.neighbours) for question in asked[:3])
    answers, share = "Two" if len(asked) == 2 else "Three", "all" if covered == total else f"{covered:,}"
    return [opening, f"{answers} answers can order {share} of them. The first: {question_text(first)}"]


def question_text(question: Question, most: int = 5) -> str:
    if len(question.neighbours) == 1:
        return f"Does {question.neighbours[0]} come before {question.variable}?"
    return f"Which of {joined(question.neighbours, most)} come before {question.variable}?"


def experiment_advice(findings: Findings) -> Iterator[str]:
    if not open_edges(findings):
        return
    ranked = [f"{name} ({counted(len(others), 'open edge')})" for name, others in experiments(findings)]
    if findings.spec.get("interventions"):
        yield "The edges that are open stayed so despite the listed experiments."
    if ranked:
        best = ", then on ".join(ranked[:MOST_EXPERIMENTS])
        yield f"If you can set such a variable, an experiment may help most on {best}."
        yield "Add its rows as a domain, and list it under `interventions`."


def edge_advice(findings: Findings, edge: Edge, is_ordered: bool) -> Iterator[str]:
    """For an edge that is no arrow. Where time or knowledge has ordered its ends, only a hidden cause is in doubt."""
    if edge.directed or edge.source == edge.target:
        return
    ends = [edge.source] if is_ordered else [edge.source, edge.target]
    listed = acted_on(findings)
    if not is_ordered and edge.marks != "<->":
        yield "If you know which comes first, say so: `driftgraph ask` takes the answer."
    if done := [end for end in ends if end in listed]:
        yield f"The experiment{'s' * (len(done) > 1)} on {joined(done)} did not settle it."
    if untried := [end for end in ends if end not in listed]:
        yield f"An experiment on {' or '.join(untried)}, listed under `interventions`, may help."
    if edge.hidden is not None and edge.hidden >= max(1 - edge.hidden - (edge.confidence or 0), 0.2):
        yield "If something else drives both, a column for it would show that."


def what_it_settled(before: Findings, after: Findings) -> list[str]:
    """What knowledge changed between two results, and the warnings that came with it."""
    old = {(edge_name(edge), edge.supplied) for edge in before.edges}
    changed = [edge for edge in after.edges if (edge_name(edge), edge.supplied) not in old]
    groups = {
        "As you said": [edge for edge in changed if edge.supplied],
        "Given that, the data now suggest": [edge for edge in changed if not edge.supplied],
    }
    lines = [f"{title}: {joined(map(edge_name, edges), 12)}." for title, edges in groups.items() if edges]
    lines += [total_effect_sentence(effect) for effect in after.total_effects if effect not in before.total_effects]
    lines += [f"Warning: {warning}" for warning in after.warnings if warning not in before.warnings]
    return [*lines, f"Open edges: {len(open_edges(after)):,}, from {len(open_edges(before)):,}."]
