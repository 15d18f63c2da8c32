"""Which of two variables is the cause, from how their mechanisms change."""

from __future__ import annotations

from typing import Any, NamedTuple

from driftgraph.api.queries import Columns, study_of
from driftgraph.errors import DataError
from driftgraph.graph import MixedGraph
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Pattern, Proposal, Skeleton, Study, registry
from driftgraph.stages.changes.changing import change_level, verdict_of


class Direction(NamedTuple):
    """`cause` and `effect` are None where the rule cannot tell, and `reason` then says why."""

    cause: str | None
    effect: str | None
    confidence: float | None = None  # None unless the rule gives a calibrated probability
    score: float | None = None  # Eq. 7 in the chosen direction
    reason: str | None = None


def causal_direction(data: Any, x: str, y: str, context: Columns, **fields: Any) -> Direction:
    """The two-variable rule of CD-NOD: of two adjacent variables, the cause changes independently of the mechanism."""
    study = study_of(data, {"context": context, "orientation": registry().defaults("two-variable rule"), **fields})
    table, ends = study.table, sorted({study.table.index(x), study.table.index(y)})
    if (node := table.context_node) is None or len(ends) < 2 or node in ends:
        raise DataError("The rule needs two different variables, and a context with more than one value.")
    with one_blas_thread():
        if not _either_changes(study, ends):
            return Direction(None, None, reason=f"neither {x!r} nor {y!r} changes with the context")
        graph = MixedGraph(len(table.nodes), frozenset((node, end) for end in ends), frozenset([(ends[0], ends[1])]))
        verdict = next(iter(study.strategies[0].propose(study, Pattern(Skeleton(graph), graph))), None)
    if isinstance(verdict, Proposal):
        cause, effect = table.names(verdict[:2])
        return Direction(cause, effect, verdict.probability, verdict.score)
    return Direction(None, None, reason=verdict.reason if verdict else "no module changes")


def _either_changes(study: Study, ends: list[int]) -> bool:
    """By the test and the level of `discover`: each given its own past, without the other and with it."""
    table, past = study.table, study.table.structure.past
    own = {end: frozenset(lag for lag in past.get(end, ()) if table.variable_of(lag) == end) for end in ends}
    verdicts = [verdict_of(study, end, own[end] | held) for end in ends for held in (set(), {*ends} - {end})]
    level = change_level(study, verdicts)
    return any(verdict.p_value <= level for verdict in verdicts)
