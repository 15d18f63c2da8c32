"""Single questions about a table, without a search."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from driftgraph.api.inputs import spec_and_frame
from driftgraph.engine import build_study, load_table
from driftgraph.errors import DataError, SpecError, listing
from driftgraph.graph import MixedGraph
from driftgraph.numerics.runtime import one_blas_thread
from driftgraph.plugin import Answer, Pattern, Progress, Proposal, Query, Skeleton, Study, registry

Columns = str | Iterable[str]


class BoundTest:
    """A CI test on one table, asked by column name."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def answer(self, x: Columns, y: Columns, given: Columns = ()) -> Answer:
        """The p-value, statistic, effect size and rows used. X and Y may be lists of columns."""
        table = self._study.table
        query = Query(*(tuple({table.index(n) for n in ([s] if isinstance(s, str) else s)}) for s in (x, y, given)))
        nodes = [*query.x, *query.y, *query.given]
        if repeated := sorted({node for node in nodes if nodes.count(node) > 1}):
            raise SpecError(f"{listing(table.names(repeated))} can be only one of x, y and given.")
        if not (query.x and query.y):
            raise SpecError("x and y each need a column.")
        with one_blas_thread():
            return self._study.tester.answer(query)

    def p_value(self, x: Columns, y: Columns, given: Columns = ()) -> float:
        """The p-value of "x is independent of y, given these". NaN where the data cannot answer."""
        return self.answer(x, y, given).p_value


class Direction(NamedTuple):
    """`cause` and `effect` are None where the rule cannot tell, and `reason` then says why."""

    cause: str | None
    effect: str | None
    confidence: float | None = None  # None unless the rule gives a calibrated probability
    score: float | None = None  # Eq. 7 in the chosen direction
    reason: str | None = None


def ci_test(data: Any, test: str | dict[str, Any] | None = None, **fields: Any) -> BoundTest:
    """Bind a CI test, by default the usual one, to a table. The keywords are a spec's fields, such as `context`."""
    return BoundTest(study_of(data, {"test": test, "orientation": [], "forces": {"components": 0}, **fields}))


def causal_direction(data: Any, x: str, y: str, context: Columns, **fields: Any) -> Direction:
    """The two-variable rule of CD-NOD: of two adjacent variables, the cause changes independently of the mechanism."""
    study = study_of(
        data, {"context": context, "orientation": registry().defaults("two-variable rule"), "lags": 0, **fields}
    )
    table, ends = study.table, sorted({study.table.index(x), study.table.index(y)})
    if (node := table.context_node) is None or len(ends) < 2 or node in ends:
        raise DataError("The rule needs two different variables, and a context with more than one value.")
    with one_blas_thread():
        changes = [study.tester.answer(Query((end,), (node,))).p_value <= study.alpha for end in ends]
        if not any(changes):
            return Direction(None, None, reason=f"neither {x!r} nor {y!r} changes with the context")
        graph = MixedGraph(len(table.nodes), frozenset((node, end) for end in ends), frozenset([(ends[0], ends[1])]))
        verdict = next(iter(study.strategies[0].propose(study, Pattern(Skeleton(graph), graph))), None)
    if isinstance(verdict, Proposal):
        cause, effect = table.names(verdict[:2])
        return Direction(cause, effect, verdict.probability, verdict.score)
    return Direction(None, None, reason=verdict.reason if verdict else "no module changes")


def study_of(data: Any, fields: dict[str, Any]) -> Study:
    """The table and plugins that a run with these fields would have."""
    return build_study(*load_table(*spec_and_frame(data, fields)), Progress())
