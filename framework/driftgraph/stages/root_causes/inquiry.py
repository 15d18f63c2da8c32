"""Each mechanism of the usual rows, judged over a whole incident."""

from __future__ import annotations

from functools import cached_property
from math import exp, log
from typing import Any

import numpy as np

from driftgraph.data import Table
from driftgraph.data.names import lagged_name
from driftgraph.numerics.arrays import Floats
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.judging import Judgement
from driftgraph.stages.root_causes.missed import moved_with, with_followed, with_shared_noise
from driftgraph.stages.root_causes.readings import Readings, cost_of, most_doubtful
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.rows import Split
from driftgraph.stages.root_causes.traces import CLIP, SPANS
from driftgraph.stages.root_causes.usual import Parents, Usual, UsualGraph

FALSE_BLAME = 0.05  # the chance of any, in calm data
MOST_TURNS = 6  # arrows at one variable that may be turned round
MOST_SUSPECTS = 8  # between which missed edges are sought
CLOSE = 2.0  # nats, within which another explanation is worth naming,
POSSIBLE = 5.0  # and within which it still counts in the order


class Inquiry:
    def __init__(self, table: Table, split: Split, graph: UsualGraph, whole: UsualGraph) -> None:
        """`graph` is that of the usual rows. The `whole` table's serves only for columns that were constant in them."""
        assert table.context
        kept = split.usual | split.inside
        for lag in {lag for parents in graph.parents.values() for _, lag in parents if lag}:
            kept[table.context.previous(lag, np.flatnonzero(split.inside))] = True
        table, rows = table if kept.all() else table.take(np.flatnonzero(kept)), int(split.inside.sum())
        spans = [*SPANS, rows] if rows > 2 * SPANS[-1] else SPANS
        self.usual = with_followed(Usual(table, split.usual[kept], graph, pooled=True, spans=spans))
        self._inside, self._names = Records.of(table, split.inside[kept], pooled=True), table.names(table.variables)
        self._both = Records.of(table, (split.usual | split.inside)[kept], pooled=True)
        self._is_in_time, self._limit = split.domain is None, log(len(self._names) / FALSE_BLAME)
        self._judged: dict[tuple[str, Parents], Judgement] = {}
        self._woken = self._woken_parents(whole)
        graph = with_shared_noise(self.usual.graph, self._suspects(), self.usual.records)
        parents = {name: graph.parents_of(name) for name in self._names}
        self._readings = Readings(parents, most_doubtful(graph.turns, MOST_TURNS))
        broken = {name: np.array([self.is_doubtful(self._read(name, 0))]) for name in self._names}
        self._chosen = {name: int(cases[0]) for name, cases in self._readings.best(self._cost, broken).items()}
        self.verdicts = {name: self._read(name, reading) for name, reading in self._chosen.items()}

    def _woken_parents(self, whole: UsualGraph) -> dict[str, Parents]:
        """For each variable, its neighbours that were constant and left their value before it did."""
        onsets = {}
        for name in self._names:
            usual = self.usual.records.values[name][self.usual.records.rows]
            if (value := np.fmin.reduce(usual)) == np.fmax.reduce(usual):
                onsets[name] = int(np.argmax(np.abs(self._inside.values[name][self._inside.rows] - value) > 0))
        woken: dict[str, Parents] = dict.fromkeys(self._names, frozenset())
        for b, terms in whole.parents.items():
            for a, lag in (term for term in terms if term[0] != b):
                if a in onsets and onsets[a] <= onsets.get(b, onsets[a]):
                    woken[b] |= {(a, lag)}
                elif b in onsets and not lag and (a, b) in whole.turns:
                    woken[a] |= {(b, 0)}
        for name in (name for name in self._names if onsets and name not in onsets and not woken[name]):
            # A search takes their common step for a change of both, and may see no edge.
            gauges = self.usual.gauges(name, self.usual.graph.parents_of(name))
            others = [other for other in onsets if self.usual.graph.may_join(other, name)]
            if len(gauges) == 1 and (leader := moved_with(gauges[0], self._inside, others)):
                woken[name] = frozenset({(leader, 0)})
        return woken

    def _suspects(self) -> dict[str, Gauge]:
        """The variables that seem most broken, as the graph stands."""
        judged = {name: self.judged(name, self.usual.graph.parents_of(name)) for name in self._names}
        broken = [name for name, each in judged.items() if each.gauges and self.surprise(each) > self._limit]
        broken.sort(key=lambda name: -judged[name].sizes.mean())
        return {name: judged[name].clearest()[0] for name in broken[:MOST_SUSPECTS]}

    def judged(self, name: str, parents: Parents) -> Judgement:
        if (name, parents) not in self._judged:
            # The slope on a parent that was constant can only come from the incident.
            gauges = self.usual.fitted(name, parents, self._both) if parents & self._woken[name] else []
            gauges = gauges or self.usual.gauges(name, parents - self._woken[name])
            self._judged[name, parents] = Judgement(name, gauges, self.usual.habits(name), self._inside)
        return self._judged[name, parents]

    def _parents(self, name: str, reading: int) -> Parents:
        return self._readings.parents(name, reading) | self._woken[name]

    def _read(self, name: str, reading: int) -> Judgement:
        return self.judged(name, self._parents(name, reading))

    def _cost(self, name: str, reading: int) -> Floats:
        judged = self._read(name, reading)
        surprises = [[self.surprise(judged)], [(judged.strain - self._chance(judged)).max()]]
        return cost_of(np.array(surprises), judged.gauges, len(self._names))

    def _chance(self, judged: Judgement) -> Floats:
        """(traces, 1): the surprise that so many traces and so many rows would bring by chance."""
        lengths = judged.gauges[0].limits.lengths if judged.gauges else np.ones(1)
        return np.log(len(lengths) * (1 + len(self._inside.rows) / lengths))[:, None]

    def _evidence(self, judged: Judgement) -> Floats:
        return judged.surprise - self._chance(judged)

    def surprise(self, judged: Judgement) -> float:
        """Minus the log of its p-value."""
        return max(float(self._evidence(judged).max()), 0.0)

    def is_doubtful(self, judged: Judgement) -> bool:
        """Whether it may have changed, clearly or not."""
        return self.surprise(judged) > self._limit / 2

    @cached_property
    def _weights(self) -> Floats:
        """What a fault sets off comes after it, so the rows count less the longer after the first clear change."""
        assert self.usual.table.context
        times = np.unique(self.usual.table.context.stamp[self._inside.rows], return_inverse=True)[1] * self._is_in_time
        clear = np.any([(self._evidence(each) > self._limit).any(axis=0) for each in self.verdicts.values()], axis=0)
        return 1 / (1.0 + np.abs(times - times[clear.argmax()]))

    def _score(self, name: str) -> float:
        """A variable that stays put while its parent leaps may have changed, but has set nothing off."""

        def size(judged: Judgement) -> float:
            return float(np.average(judged.sizes**2, weights=self._weights)) ** 0.5

        given = size(self.verdicts[name])
        return given if given <= CLIP else min(given, max(size(self.judged(name, frozenset())), CLIP))

    def root_cause(self, name: str) -> dict[str, Any]:
        """The fields of a `RootCause`, but for its share."""
        judged, table = self.verdicts[name], self.usual.table
        assert table.context
        stamps = table.context.stamp[self._inside.rows]
        surprise = self.surprise(judged)
        cause = {
            "variable": name,
            "changed": surprise > self._limit,
            "score": self._score(name),
            "p_value": exp(-surprise) if judged.gauges or surprise else None,
            "given": [lagged_name(*term) for term in sorted(self._parents(name, self._chosen[name]))],
        }
        if not cause["changed"]:
            return cause
        beyond, rows = self._evidence(judged) > self._limit, slice(None)
        if self._is_in_time:
            first = int(beyond.any(axis=0).argmax())
            cause["onset"] = table.context.times(stamps[[first]])[0]
            rows = slice(judged.beginning(first), None)
            if beyond[0].sum() == 1 < len(stamps) and not beyond[1:].any():
                cause["at"], rows = cause["onset"], slice(first, first + 1)
        return cause | judged.described(rows) | {"unless": self._unless(name)}

    def _unless(self, name: str) -> list[str]:
        """Its close rivals, and its parents that are silent."""
        found = [u for u, _ in self._parents(name, self._chosen[name]) if u != name and self.verdicts[u].is_plain.any()]
        return sorted({*found, *(rival for rival, odds in self.rivals(name).items() if odds > exp(-CLOSE))})

    def rivals(self, name: str) -> dict[str, float]:
        """The variables that, as its causes, would clear it; each with the odds of that explanation."""

        def cost(name: str, reading: int) -> Floats:
            """Without the fit, which may settle the likeliest reading, but is too sure of itself to remove a doubt."""
            return self._cost(name, reading) * [[1], [0]]

        found: dict[str, float] = {}
        waiting = [(name, 0.0, {each: np.array([reading]) for each, reading in self._chosen.items()})]
        for last, lost, chosen in waiting:  # the blame is passed on, by turning one more arrow
            for arrow in self._readings.arrows[last]:
                other = arrow[arrow[0] == last]
                if other == name or other in found:
                    continue
                loss = lost - self._readings.gain(arrow, cost, chosen, np.array([0]))[0]
                turned = chosen | {end: chosen[end] ^ self._readings.bit(end, arrow) for end in arrow}
                is_cleared = self.surprise(self._read(last, int(turned[last][0]))) <= self._limit
                if loss < POSSIBLE and is_cleared and self.is_doubtful(self._read(other, int(turned[other][0]))):
                    found[other] = exp(-max(loss, 0))
                    waiting.append((other, loss, turned))
        return found
