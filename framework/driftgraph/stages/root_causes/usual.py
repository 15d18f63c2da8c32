"""The graph of the usual rows, and each variable's gauges under any reading of it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from driftgraph.data import Label, Table
from driftgraph.models import Models
from driftgraph.models.mechanism.terms import earlier_terms, fit_module
from driftgraph.numerics.arrays import Bools
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.rows import FEWEST_USUAL_ROWS
from driftgraph.stages.root_causes.traces import SPANS, streaks

LEAST_DOUBT = 0.02  # that any arrow which the user did not give points the other way
UNSTATED = 0.9  # the confidence in an arrow whose algorithm gives none
PERSISTENT = 0.7  # the correlation of successive residuals, from which a variable is given its own past
FEWEST_SILENT = 5  # rows

Parents = frozenset[tuple[str, int]]  # (name, lag)


class UsualGraph(NamedTuple):
    """By name, so that it serves any rows of the same columns."""

    parents: dict[str, Parents]
    turns: dict[tuple[str, str], float]  # the log odds against turning each arrow round, where that is allowed
    seasonal: frozenset[str]
    jumps: dict[str, list[Label]]  # for each changing variable, the times
    restricted: frozenset[str] = frozenset()  # the variables whose edges the user's knowledge limits

    @classmethod
    def of(cls, found: FittedGraph) -> UsualGraph:
        """The ends of <-> foretell each other too, so that edge is taken as an open one."""
        table, context, size = found.table, found.table.context, len(found.table.variables)
        sources = [set(parents) for parents in found.parents]
        arrows = [(u, v) for v in table.variables for u in sorted(sources[v]) if u < size]
        shared = [edge for edge, marks in found.edges.items() if marks == "<->" and edge[0] < size]
        for a, b in shared:
            cause, effect = (b, a) if a in found.backend.reachable(size, arrows, b) else (a, b)
            if found.knowledge.allows(cause, effect):
                sources[effect].add(cause)
                arrows.append((cause, effect))
        names, turns = table.names(table.variables), {}
        for a, b in arrows:
            forward = UNSTATED if found.edges.get((a, b)) in ("-->", "o->") else 0.5
            if (reason := found.reasons.get((a, b))) and reason.hidden is not None:
                forward = reason.confidence + reason.hidden / 2
            if found.knowledge.allows(b, a) and (a, b) not in found.knowledge.required:
                turns[names[a], names[b]] = log(max(forward, 0.5) / np.clip(1 - forward, LEAST_DOUBT, 0.5))
        terms = [{(table.nodes[u].name, table.nodes[u].lag) for u in nodes} for nodes in sources]
        for edge in found.further_lags:
            terms[edge.target].add((names[edge.source], edge.lag))
        jumps = {names[v]: context.times(np.array(found.breaks(v), dtype=int)) for v in found.changing if context}
        parents = dict(zip(names, map(frozenset, terms), strict=True))
        limited = {*found.knowledge.tiers, *(target for _, target in found.knowledge.forbidden)}
        restricted = frozenset(names[v] for v in limited if v < size)
        return cls(parents, turns, frozenset(table.structure.cycles), jumps, restricted)

    def parents_of(self, name: str) -> Parents:
        return self.parents.get(name, frozenset())

    def descendants(self, name: str) -> set[str]:
        """At the same time, and with the variable itself."""
        found, last = {name}, {name}
        while last:
            sources = {(each, 0) for each in last}
            last = {child for child, terms in self.parents.items() if terms & sources} - found
            found |= last
        return found

    def may_join(self, a: str, b: str) -> bool:
        are_joined = (a, 0) in self.parents_of(b) or (b, 0) in self.parents_of(a)
        return not are_joined and self.restricted.isdisjoint((a, b))

    def with_edge(self, a: str, b: str, odds: float) -> UsualGraph:
        parents = self.parents | {b: self.parents_of(b) | {(a, 0)}}
        return self._replace(parents=parents, turns=self.turns | {(a, b): odds})


class Habits(NamedTuple):
    """After how many rows a variable without a value is silent, and one with the same value is stuck (0 for never)."""

    silent: int
    stuck: int

    @classmethod
    def of(cls, name: str, usual: Records) -> Habits:
        silent, stuck = (int(lengths.max(initial=0)) for lengths in idle_streaks(name, usual))
        # A column that rests for long, as a flag does, may rest for ever.
        is_restless = stuck * FEWEST_USUAL_ROWS < len(usual.rows)
        return cls(3 * silent + FEWEST_SILENT, 3 * (stuck + FEWEST_SILENT) * is_restless)


def idle_streaks(name: str, records: Records) -> tuple[np.ndarray, np.ndarray]:
    values = records.values[name][records.rows]
    return streaks(np.isnan(values), records.age), streaks(np.diff(values, prepend=np.nan) == 0, records.age)


class Usual:
    """Fits gauges to the `rows` of a table, when they are first asked for."""

    def __init__(
        self,
        table: Table,
        rows: Bools,
        graph: UsualGraph,
        pooled: bool = False,
        spans: Sequence[int] = SPANS,
        own_levels: bool = True,
    ) -> None:
        self.table, self.rows, self.graph, self.records = table, rows, graph, Records.of(table, rows, pooled)
        # Where most units have one row, they have no level of their own to learn.
        self._has_units = own_levels and np.median(np.unique(self.records.domain[rows], return_counts=True)[1]) > 1
        self._models, self._spans = Models(table), spans
        self._gauges: dict[tuple[str, Parents], list[Gauge]] = {}
        self._plain: dict[tuple[str, Parents], list[Gauge]] = {}
        context = table.context
        self.has_past = bool(context and context.has_time and not context.is_short_panel and not context.has_replicates)

    def with_parent(self, name: str, parent: str) -> Usual:
        """The parent accounts for what seemed to be changes of its level."""
        further = copy(self)
        jumps = {other: times for other, times in self.graph.jumps.items() if other != name}
        further.graph = self.graph.with_edge(parent, name, -log(LEAST_DOUBT))._replace(jumps=jumps)
        return further

    def habits(self, name: str) -> Habits:
        return Habits.of(name, self.records)

    def gauges(self, name: str, parents: Parents) -> list[Gauge]:
        """One for each of the variable's columns. Where too few rows have all the parents, it is judged alone."""
        if (name, parents) not in self._gauges:
            gauges = self.plain(name, parents)
            if len(gauges) == 1 and gauges[0].persistence > PERSISTENT and self.has_past and (name, 1) not in parents:
                # As when an arrow is turned, and the variable loses the parent that had its memory.
                gauges = self.plain(name, parents | {(name, 1)})
            self._gauges[name, parents] = gauges
        return self._gauges[name, parents]

    def plain(self, name: str, parents: Parents) -> list[Gauge]:
        """With no more than these parents."""
        if (name, parents) not in self._plain:
            fitted = self.fitted(name, parents, self.records)
            self._plain[name, parents] = fitted or self.fitted(name, frozenset(), self.records)
        return self._plain[name, parents]

    def fitted(self, name: str, parents: Parents, records: Records) -> list[Gauge]:
        table, context, variable = self.table, self.table.context, self.table.index(name)
        terms = sorted((table.index(parent), lag) for parent, lag in parents)
        memories = [lag for node, lag in terms if node == variable]
        terms += sorted(earlier_terms((term for term in terms if term[0] != variable), memories) - set(terms))
        if name in self.graph.seasonal:
            terms += [(node, 0) for node in table.nodes_with("season")]
        observed = self._models.observe(variable, terms)
        records = records.only(np.isin(records.rows, observed.rows))
        if len(records.rows) < FEWEST_USUAL_ROWS / 2:
            return []
        breaks, regime = None, np.zeros(len(records.rows), dtype=int)
        if not self._has_units:
            records = replace(records, domain=np.zeros_like(records.domain), domains=("",), pooled=True)
        elif context and name in self.graph.jumps:
            stamps = context.stamp[records.rows]
            # A jump just before the end may be the beginning of a fault.
            breaks = [
                at for at in map(context.stamp_at, self.graph.jumps[name]) if (stamps >= at).sum() >= FEWEST_USUAL_ROWS
            ]
            regime = np.searchsorted(breaks, stamps, "right")
            if 1 in memories and not breaks and not context.has_domains:
                breaks = None  # its own past carries the drift on, as levels in windows cannot
        kept = observed.where(np.isin(observed.rows, records.rows))
        mechanisms = fit_module(self._models, variable, kept, breaks, logs=True)
        return [Gauge.of(mechanism, records, regime, self._spans) for mechanism in mechanisms]
