"""What an estimate rests on, in words, and how far a hidden cause would have to go to undo it."""

from __future__ import annotations

from collections.abc import Iterator

from driftgraph.stages.effects.designs import Design, Planned
from driftgraph.stages.effects.question import FEW_VALUES, Question
from driftgraph.stages.fitted_graph import FittedGraph

BY_DESIGN = {
    "between": "the units with different {cause} would otherwise have had the same {outcome}",
    "differences": "without the steps in {cause}, {outcome} would have moved in parallel in all units",
    "interrupted": "nothing else moved {outcome} when {cause} did, beyond a smooth trend",
}


def assumptions(found: FittedGraph, asked: Question, design: Design, is_randomized: bool) -> str:
    """One sentence."""
    return f"It assumes that {'; that '.join(_clauses(found, asked, design, is_randomized))}."


def _clauses(found: FittedGraph, asked: Question, design: Design, is_randomized: bool) -> Iterator[str]:
    cause, outcome = map(repr, asked.table.names([asked.cause, asked.outcome]))
    if is_randomized:
        yield f"{cause} was assigned at random, as the knowledge says"
    elif isinstance(design, Planned):
        yield BY_DESIGN[design.kind].format(cause=cause, outcome=outcome)
    elif found.table.nodes_with("factor"):
        yield f"nothing unmeasured acts on both {cause} and {outcome}, but for the hidden factors that were found"
        yield "the variables that measure these have no part in the effect"
    else:
        yield f"nothing unmeasured acts on both {cause} and {outcome}"
    if not is_randomized and _has_inferred_arrow(found, asked.cause):
        yield f"the arrows at {cause} point the right way"
    if asked.sustained and not isinstance(design, Planned):
        yield "the mechanisms keep their slopes under a lasting change"
    if asked.values and len(asked.distinct) > FEW_VALUES and not asked.table.nodes[asked.cause].labels:
        yield "the fitted curve also holds for kinds of row that never come near these values"
    if asked.table.incomplete[[asked.cause, asked.outcome]].any():
        yield "the rows with missing cells are like the others"


def _has_inferred_arrow(found: FittedGraph, cause: int) -> bool:
    return any(
        cause in edge
        and max(edge) in found.table.variables
        and marks[2] == ">"
        and not found.knowledge.gives(*edge, marks)
        for edge, marks in found.edges.items()
    )


def robustness_value(t_value: float, freedom: int) -> float:
    """Cinelli and Hazlett (2020), in a form that keeps its digits where t is large."""
    f = abs(t_value) / freedom**0.5
    return float(2 * f / (f + (f * f + 4) ** 0.5)) if f < 1e100 else 1.0
