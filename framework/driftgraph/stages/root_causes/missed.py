"""Edges that the search missed, and without which a variable that only follows another would be blamed."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.rows import FEWEST_USUAL_ROWS, WINDOWS
from driftgraph.stages.root_causes.traces import CLIP
from driftgraph.stages.root_causes.usual import Usual, UsualGraph

CLEAR = 5.0  # standard errors
PLAIN = 3.3  # standard errors of a count of signs
SOME_MEMORY = 0.3  # the correlation of successive residuals
LEFT_OVER = 0.25  # of their wandering, at most, once the series that they follow is held


def with_followed(usual: Usual) -> Usual:
    """Where a mechanism's level wanders just as another series does, that series becomes a parent.

    The search compares what is new at each time, of which a smooth cause shows too little.
    """
    table = usual.table
    if not table.context or not table.context.has_time:
        return usual
    for name in table.names(table.variables):
        gauges, graph = usual.plain(name, usual.graph.parents_of(name)), usual.graph
        if len(gauges) != 1 or not (gauges[0].persistence > SOME_MEMORY or name in graph.jumps):
            continue
        barred = graph.descendants(name) | set(usual.records.labels)
        others = [other for other in usual.records.values if other not in barred and graph.may_join(other, name)]
        if others and (leader := _followed(gauges[0], usual.records, others)):
            usual = usual.with_parent(name, leader)
    return usual


def _followed(gauge: Gauge, records: Records, others: list[str]) -> str | None:
    series = np.array([gauge.departures(records).residual, *(records.values[name][records.rows] for name in others)])
    place = np.full(len(records.line) + 1, -1)
    place[records.rows] = np.arange(len(records.rows))
    before = place[records.earlier(1)]
    if (pairs := int((before >= 0).sum())) < FEWEST_USUAL_ROWS:
        return None
    present = ~np.isnan(series)
    series = np.where(present, series - (np.nansum(series, axis=1) / present.sum(axis=1).clip(1))[:, None], 0)
    held = [records.clock[records.rows]]  # any two trends go together, and any two seasons
    if records.seasons is not None:
        held += list(records.seasons[:, records.rows])
    series = ContextDesign([Groups(records.domain[records.rows])], np.array(held)).residualize(series)
    slopes = series[1:] @ series[0] / (np.square(series[1:]).sum(axis=1) + 1e-300)
    series[1:] = series[0] - slopes[:, None] * series[1:]
    squares = np.square(series).mean(axis=1) + 1e-300
    lasting = (series[:, before >= 0] * series[:, before[before >= 0]]).mean(axis=1)
    best = int(squares[1:].argmin()) + 1
    memory = np.clip(lasting[best] / squares[best], 0, 1)
    evidence = pairs * (1 - memory) / (1 + memory) * (squares[0] / squares[best] - 1)
    return others[best - 1] if evidence > CLEAR**2 and lasting[best] < LEFT_OVER * lasting[0] else None


def moved_with(gauge: Gauge, records: Records, others: list[str]) -> str | None:
    """The series whose steps go most clearly with the residual's. Only their signs count, so one leap is nothing."""
    steps = np.diff([gauge.departures(records).residual, *(records.values[name][records.rows] for name in others)])
    agreements = np.nan_to_num(np.sign(steps[1:] * steps[0]))
    evidence = np.abs(agreements.sum(axis=1)) / np.sqrt(np.abs(agreements).sum(axis=1).clip(1))
    return others[int(evidence.argmax())] if evidence.max(initial=0) > PLAIN else None


def with_shared_noise(graph: UsualGraph, suspects: Mapping[str, Gauge], usual: Records) -> UsualGraph:
    """An open edge between any two of the variables that seem broken, if their usual residuals go together."""
    noise = {
        name: np.nan_to_num(g.departures(usual).residual / g.scale).clip(-CLIP, CLIP) for name, g in suspects.items()
    }
    for a, b in combinations(noise, 2):
        if graph.may_join(a, b) and _go_together(noise[a], noise[b]):
            graph = graph.with_edge(b, a, 0) if a in graph.descendants(b) else graph.with_edge(a, b, 0)
    return graph


def _go_together(a: Floats, b: Floats) -> bool:
    """By the products' sums over stretches of rows, so that memory does not pass for evidence."""
    products = (a - a.mean()) * (b - b.mean())
    sums = np.add.reduceat(products, np.arange(0, len(a), max(len(a) // WINDOWS, 1)))
    return bool(abs(sums.mean()) * len(sums) ** 0.5 > CLEAR * sums.std())
