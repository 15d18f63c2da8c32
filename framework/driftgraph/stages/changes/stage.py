"""The stage: each changing mechanism is compared across domains and over time, and the differences are named."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Context, Table
from driftgraph.data.names import lagged_name
from driftgraph.findings.shifts import Change, Course, Period
from driftgraph.models.change import Description, Difference, describe, module_scores
from driftgraph.models.change.description import FALSE_CHANGES
from driftgraph.models.context_design import window_count
from driftgraph.models.mechanism.inputs import Term, evenly
from driftgraph.numerics.arrays import Ints
from driftgraph.plugin import Discovery, Study
from driftgraph.stages.fitted_graph import FittedGraph

MOST_CHANGES = 100  # listed for one variable
MOST_DOMAINS_IN_A_COURSE = 200
RETURN = 0.5  # the weight of a change's end, against its onset


class Move(NamedTuple):
    """The stamps between which a listed change begins or ends."""

    start: int
    end: int
    variable: str
    weight: float  # 1 for the onset of the variable's strongest


def with_changes(study: Study, discovery: Discovery) -> Discovery:
    """Adds `changes`, `courses` and `busiest_period`."""
    found, table, context = FittedGraph(study, discovery), study.table, study.table.context
    if context is None or not found.changing:
        return discovery
    changes, left_out, courses, moves = [], {}, {}, []
    for variable in study.progress.over("Describing the changes", sorted(found.changing)):
        name, parents = table.nodes[variable].name, found.parents[variable]
        rows, scores = module_scores(study.models, variable, parents, found.context_held(variable))
        own = context if len(rows) == table.rows else context.take(rows)
        level = FALSE_CHANGES / len(found.changing)
        description = describe(found.report(variable), scores, own, level, found.axes(variable))
        listed = description.differences[:MOST_CHANGES]
        changes += [_change(table, context, name, parents, difference) for difference in listed]
        if len(description.differences) > MOST_CHANGES:
            left_out[name] = len(description.differences) - MOST_CHANGES
        courses[name] = _courses(table, context, description)
        moves += _moves(name, listed, context)
    changes.sort(key=lambda change: -change.strength)
    busiest = _busiest_period(moves, context)
    return discovery.with_findings(changes=changes, changes_left_out=left_out, courses=courses, busiest_period=busiest)


def _name(table: Table, term: Term | None) -> str | None:
    return None if term is None else lagged_name(table.nodes[term[0]].name, term[1])


def _change(table: Table, context: Context, name: str, parents: list[int], difference: Difference) -> Change:
    found, category, domain, stamps, gradual = difference
    start, end = context.times(np.array(stamps)) if stamps else (None, None)
    sizes = {key: getattr(found, key) for key in ("aspect", "size", "low", "high", "strength", "p_value", "settled")}
    return Change(
        variable=name,
        given=table.names(parents),
        domain=None if domain is None else context.domains[domain],
        start=start,
        end=end,
        parent=_name(table, found.parent),
        category=category,
        gradual=gradual,
        **sizes,
    )


def _courses(table: Table, context: Context, description: Description) -> list[Course]:
    places = np.array(description.places, dtype=int)
    groups: Ints
    if context.has_time:
        groups, labels = np.arange(len(places)) // 2, context.times(places)
    else:
        groups = evenly(len(places), MOST_DOMAINS_IN_A_COURSE)
        labels = [context.domains[domain] for domain in places[groups]]
    courses = []
    for aspect, parent, category, usual, band in description.courses:
        if len(told := np.flatnonzero(np.isfinite(band[1, groups]))):
            low, values, high = band[:, groups[told]].tolist()
            course = Course(
                aspect=aspect,
                parent=_name(table, parent),
                category=category,
                context=[labels[place] for place in told.tolist()],
                values=values,
                low=low,
                high=high,
                usual=usual,
            )
            courses.append(course)
    return courses


def _moves(name: str, listed: list[Difference], context: Context) -> list[Move]:
    shared = [each for each in listed if each.stamps and each.domain is None]
    strongest, stamps = max((each.found.strength for each in shared), default=0) or 1, len(context.stamps)
    moves = []
    for each in shared:
        assert each.stamps
        reach = each.gradual * stamps // (2 * window_count(len(context.stamp)))
        for stamp, weight in ((each.stamps[0], 1), (each.stamps[1] + 1, RETURN)):
            if 0 < stamp < stamps:
                start, end = max(stamp - reach, 0), min(stamp + reach, stamps - 1)
                moves.append(Move(start, end, name, weight * each.found.strength / strongest))
    return moves


def _busiest_period(moves: list[Move], context: Context) -> Period | None:
    """Of the stretches that are one window long, the one in which most variables move, each by its largest move."""

    def weight(stretch: list[Move]) -> float:
        return sum({move.variable: move.weight for move in sorted(stretch, key=lambda move: move.weight)}.values())

    moves = sorted(moves, key=lambda move: move.start + move.end)
    middles = np.array([(move.start + move.end) / 2 for move in moves])
    ends = np.searchsorted(middles, middles + len(context.stamps) / window_count(len(context.stamp)))
    best = max((moves[first:end] for first, end in enumerate(ends.tolist())), key=weight, default=[])
    if len(names := sorted({move.variable for move in best})) < 2:
        return None
    starts, ends = np.sort([[move.start for move in best], [move.end for move in best]])
    start, end = context.times(np.array([starts[len(best) // 5], ends[-1 - len(best) // 5]]))  # without the stragglers
    return Period(start=start, end=end, variables=names)
