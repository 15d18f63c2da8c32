"""The values of result_knowledge.html: the next step, and what the page needs to take the user's knowledge."""

from __future__ import annotations

from typing import Any

from driftgraph.findings import Findings
from driftgraph.findings.knowledge import NamedKnowledge
from driftgraph.report.charts.graph import MOST_EDGES
from driftgraph.report.text.advice import experiment_advice, next_step
from driftgraph.report.text.questions import questions, within_a_step
from driftgraph.report.text.wording import strongest_first

MOST_QUESTIONS = 8


def knowledge_values(findings: Findings) -> dict[str, Any]:
    knowledge, names = NamedKnowledge(findings), [variable.name for variable in findings.variables]
    edges = []
    for edge in strongest_first(findings.edges)[:MOST_EDGES]:
        if not edge.lag:
            ends = [knowledge.nodes[edge.source], knowledge.nodes[edge.target]]
            ends = ends if knowledge.allows(edge.source, edge.target) else ends[::-1]
            edges.append({"ends": ends, "marks": edge.marks, "known": knowledge.orders(edge)})
    return {
        "next_step": next_step(findings),
        "experiments": list(experiment_advice(findings)),
        "questions": questions(findings)[:MOST_QUESTIONS],
        "editable": {"names": names, "atOnce": [within_a_step(findings, name) for name in names], "edges": edges},
    }
