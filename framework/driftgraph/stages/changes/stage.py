"""The stage: each changing mechanism is compared across domains and over time, and the differences are named."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Context
from driftgraph.findings.shifts import Period
from driftgraph.models.context_design import window_count
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.changes.account import Account, Move
from driftgraph.stages.fitted_graph import FittedGraph

FALSE_CHANGES = 0.05  # the chance of any, in the whole table
MOST_CHANGES = 100  # listed for one variable


def with_changes(study: Study, discovery: Discovery) -> Discovery:
    """Adds `changes`, `courses` and `busiest_period`. It uses the change points, so it comes after `with_forces`."""
    found, table, context = FittedGraph(study, discovery), study.table, study.table.context
    if context is None or not found.changing:
        return discovery
    changes, left_out, courses, moves = [], {}, {}, []
    for variable in sorted(found.changing):
        name, account = table.nodes[variable].name, Account(found, variable, FALSE_CHANGES / len(found.changing))
        changes += account.strongest(MOST_CHANGES)
        if account.count > MOST_CHANGES:
            left_out[name] = account.count - MOST_CHANGES
        courses[name] = account.courses
        moves += account.moves
        del account  # or its rows would be held while the next is made
    changes.sort(key=lambda change: -change.strength)
    busiest = _busiest_period(moves, context, table.rows)
    return discovery.with_findings(changes=changes, changes_left_out=left_out, courses=courses, busiest_period=busiest)


def _busiest_period(moves: list[Move], context: Context, rows: int) -> Period | None:
    """Of the stretches that are one window long, the one in which most variables move, each by its largest move."""

    def weight(stretch: list[Move]) -> float:
        return sum({move.variable: move.weight for move in sorted(stretch, key=lambda move: move.weight)}.values())

    moves = sorted(moves, key=lambda move: move.start + move.end)
    middles = np.array([(move.start + move.end) / 2 for move in moves])
    ends = np.searchsorted(middles, middles + len(context.stamps) / window_count(rows))
    best = max((moves[first:end] for first, end in enumerate(ends.tolist())), key=weight, default=[])
    if len(names := sorted({move.variable for move in best})) < 2:
        return None
    starts, ends = np.sort([[move.start for move in best], [move.end for move in best]])
    start, end = context.times(np.array([starts[len(best) // 5], ends[-1 - len(best) // 5]]))  # without the stragglers
    return Period(start=start, end=end, variables=names)
