"""Total effects that were not asked for before the screen, which may have left their confounders out."""

from __future__ import annotations

from driftgraph.data.names import column_and_lag
from driftgraph.errors import SpecError
from driftgraph.findings.effects import TotalEffect
from driftgraph.plugin.contracts.questions import EffectQuestion
from driftgraph.stages.effects.total import total_effects
from driftgraph.stages.fitted_graph import FittedGraph


def later_effects(found: FittedGraph, question: EffectQuestion) -> list[TotalEffect]:
    """`total_effects`, if the cause had all its neighbours kept, or is itself a neighbour of an outcome that had."""
    table, focus = found.table, found.table.focus
    if focus is None or not focus.left_out:
        return total_effects(found, question)
    names, again = table.names(table.variables), "Run again with this pair under `effects`."
    cause, outcome = column_and_lag(question.cause, [*names, *focus.left_out])[0], question.outcome
    for name in (name for name in (cause, outcome) if name in focus.left_out):
        raise SpecError(f"The screen around {focus.variable!r} left {name!r} out. {again}")
    effects = total_effects(found, question)
    if cause in focus.centres or cause not in names:  # nothing in the table acts on a column that the context fixes
        return effects
    neighbours = table.names(map(table.variable_of, found.graph.neighbours[table.index(outcome)]))
    if outcome not in focus.centres or cause not in neighbours:
        reason = f"Only the columns around {focus.variable!r} were searched. {again}"
        return [TotalEffect(cause=question.cause, outcome=outcome, status="can't tell", reason=reason)]
    caveat = f"Only the closest partners of {cause!r} were kept, so a column that was left out counts as unmeasured."
    return [each.model_copy(update={"assumes": each.assumes and f"{each.assumes} {caveat}"}) for each in effects]
