"""What an estimate rests on, in words, and how far a hidden cause would have to go to undo it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from driftgraph.stages.effects.designs import Planned
from driftgraph.stages.effects.inquiry import Inquiry
from driftgraph.stages.effects.question import FEW_VALUES

BY_DESIGN = {
    "between": "the units with different {cause} would otherwise have had the same {outcome}",
    "differences": "without the steps in {cause}, {outcome} would have moved in parallel in all units",
    "interrupted": "nothing else moved {outcome} when {cause} did, beyond a smooth trend",
}


def assumptions(inquiry: Inquiry) -> str:
    """One sentence."""
    return f"It assumes that {'; that '.join(_clauses(inquiry))}."


def _clauses(inquiry: Inquiry) -> Iterator[str]:
    asked, design, table = inquiry.asked, inquiry.design, inquiry.asked.table
    cause, outcome = map(repr, table.names([asked.cause, asked.outcome]))
    if inquiry.order.is_randomized:
        yield f"{cause} was assigned at random, as the knowledge says"
    elif isinstance(design, Planned):
        yield BY_DESIGN[design.kind].format(cause=cause, outcome=outcome)
    elif table.nodes_with("factor"):
        yield f"nothing unmeasured but the hidden factors acts on both {cause} and {outcome}{_doubt(inquiry)}"
        yield "the variables that measure these have no part in the effect"
    else:
        yield f"nothing unmeasured acts on both {cause} and {outcome}{_doubt(inquiry)}"
    if not inquiry.order.is_randomized and _has_inferred_arrow(inquiry):
        yield f"the arrows at {cause} point the right way"
    if inquiry.builds_up:
        yield "the mechanisms keep their slopes under a lasting change"
    if asked.values and len(asked.distinct) > FEW_VALUES and not table.nodes[asked.cause].labels:
        yield "the fitted curve also holds for kinds of row that never come near these values"
    if table.incomplete[[asked.cause, asked.outcome]].any():
        yield "the rows with missing cells are like the others"


def _doubt(inquiry: Inquiry) -> str:
    """The odds against the assumption, where they kept the pair's own edge from being an arrow."""
    pair = inquiry.asked.cause, inquiry.asked.outcome
    chances = [link.hidden for link in inquiry.links.all if link[:2] == pair and link.marks == "o->" and link.hidden]
    return (
        f", though their edge leaves a chance of {max(chances):.2f} that neither acts on the other" if chances else ""
    )


def _has_inferred_arrow(inquiry: Inquiry) -> bool:
    return any(
        inquiry.asked.cause in (source, target) and not lag and marks[2] == ">" and inquiry.order.allows(target, source)
        for source, target, lag, marks, _ in inquiry.links.all
    )


def robustness_value(t_value: float, freedom: int) -> float:
    """Cinelli and Hazlett (2020), in a form that keeps its digits where t is large."""
    return float(2 / (1 + np.hypot(1, 2 * freedom**0.5 / t_value))) if t_value else 0.0
