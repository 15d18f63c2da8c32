"""What `check` needs of the usual rows, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from pydantic_core import to_json

from driftgraph.data import Label, Node, Table
from driftgraph.data.seasons import Seasons
from driftgraph.numerics.arrays import Bools
from driftgraph.stages.checking.timing import Timing
from driftgraph.stages.fitted_graph import FittedGraph
from driftgraph.stages.root_causes.gauge import Gauge
from driftgraph.stages.root_causes.missed import with_followed
from driftgraph.stages.root_causes.readings import Readings, most_doubtful
from driftgraph.stages.root_causes.rows import learning_split
from driftgraph.stages.root_causes.usual import Habits, Usual, UsualGraph

FALSE_ALARMS = 0.005  # the share of usual rows in which an alarm may begin
MOST_TURNS = 2  # arrows at one variable that may be turned round. Each doubles its gauges
MOST_TURNING = 200  # variables, beyond which only the likeliest reading is kept


class Watched(NamedTuple):
    """A variable."""

    labels: list[Label]  # of its categories
    habits: Habits
    readings: list[list[dict[str, Any]]]  # the gauges under each


@dataclass(frozen=True)
class Model:
    variables: dict[str, Watched]
    readings: Readings
    timing: Timing | None
    seasons: Seasons | None
    # By domain and column: what the lags of the next rows need, up to the history's last time. None is missing.
    past: dict[str, dict[str, list[float | None]]]
    false_alarms: float = FALSE_ALARMS

    @classmethod
    def learnt(cls, table: Table, rows: Bools, graph: UsualGraph) -> Model:
        names, context = table.names(table.variables), table.context
        timing = None
        if context and context.has_time:
            timing = Timing.of(context, int(context.stamp[rows].max()))
        # The units of a short panel are often people, and a level of a few rows would all but be a row.
        own_levels = not (context and context.is_short_panel)
        kept = table.take(np.flatnonzero(rows))
        usual = with_followed(Usual(kept, np.ones(kept.rows, dtype=bool), graph, own_levels=own_levels))
        parents = {name: usual.graph.parents_of(name) for name in names}
        readings = Readings(parents, most_doubtful(usual.graph.turns, MOST_TURNS * (len(names) <= MOST_TURNING)))
        variables, reach = {}, dict[str, int]()
        for name, node in zip(names, table.nodes, strict=False):
            each = [usual.gauges(name, readings.parents(name, k)) for k in range(2 ** len(readings.arrows[name]))]
            saved = [[gauge.to_dict() for gauge in gauges] for gauges in each]
            variables[name] = Watched(list(node.labels), usual.habits(name), saved)
            for column in (column for gauges in each for gauge in gauges for column in gauge.mechanism.inputs.columns):
                reach[column.name] = max(reach.get(column.name, 0), column.lag)
        if constants := _constants(kept):
            for name in kept.constants:
                gauges = constants.gauges(name, frozenset())
                variables[name] = Watched([], constants.habits(name), [[gauge.to_dict() for gauge in gauges]])
        readings = Readings(dict.fromkeys(variables, frozenset[tuple[str, int]]()) | parents, readings.turns)
        seasons = table.structure.season_model if graph.seasonal else None
        return cls(variables, readings, timing, seasons, _past(usual.table, reach))

    @cached_property
    def _gauges(self) -> dict[tuple[str, int], list[Gauge]]:
        return {}

    def gauges(self, name: str, reading: int) -> list[Gauge]:
        if (name, reading) not in self._gauges:
            self._gauges[name, reading] = list(map(Gauge.from_dict, self.variables[name].readings[reading]))
        return self._gauges[name, reading]

    def to_dict(self) -> dict[str, Any]:
        variables = {
            name: {
                "labels": watched.labels,
                "parents": sorted(map(list, self.readings.parents(name, 0))),
                "habits": watched.habits._asdict(),
                "readings": watched.readings,
            }
            for name, watched in self.variables.items()
        }
        saved = {
            "false_alarms": self.false_alarms,
            "timing": self.timing and self.timing._asdict(),
            "seasons": self.seasons and self.seasons.to_dict(),
            "turns": [[*arrow, odds] for arrow, odds in self.readings.turns.items()],
            "past": self.past,
            "variables": variables,
        }
        return saved | {"checksum": checksum(saved)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Model:
        each = saved["variables"].items()
        parents = {name: frozenset(map(tuple, about["parents"])) for name, about in each}
        return cls(
            {name: Watched(about["labels"], Habits(**about["habits"]), about["readings"]) for name, about in each},
            Readings(parents, {(a, b): odds for a, b, odds in saved["turns"]}),
            saved["timing"] and Timing(**saved["timing"]),
            saved["seasons"] and Seasons.from_dict(saved["seasons"]),
            saved["past"],
            saved["false_alarms"],
        )


def checksum(saved: Mapping[str, Any]) -> int:
    """When a check fails, this tells a damaged file from a fault of the program."""
    return crc32(to_json({key: part for key, part in saved.items() if key != "checksum"}, inf_nan_mode="null"))


def model_of(found: FittedGraph, graph: UsualGraph | None) -> Model:
    """`graph` is that of the usual rows, where they were searched alone."""
    split = learning_split(found.table, found.settings.incident, found.settings.baseline)
    return Model.learnt(found.table, split.usual, graph or UsualGraph.of(found))


def _constants(table: Table) -> Usual | None:
    """A counter of errors may be zero all through the history. With a target, only the columns near it are watched."""
    if not table.constants or table.focus:
        return None
    nodes = tuple(Node(name, "continuous") for name in table.constants)
    values = np.outer(list(table.constants.values()), np.ones(table.rows))
    return Usual(Table(nodes, values), np.ones(table.rows, dtype=bool), UsualGraph({}, {}, frozenset(), {}))


def _past(table: Table, reach: Mapping[str, int]) -> dict[str, dict[str, list[float | None]]]:
    """Nothing is kept of a short panel, whose units are often people."""
    context, longest = table.context, max(reach.values(), default=0)
    if not context or not longest or context.is_short_panel or context.has_replicates:
        return {}
    past = {}
    for last in np.flatnonzero(context.stamp == context.stamp.max()).tolist():
        rows = np.arange(max(last - longest + 1, 0), last + 1)
        back = context.slot[last] - context.slot[rows]
        kept = (context.domain[rows] == context.domain[last]) & (back < longest)
        values = np.full((len(table.variables), longest), np.nan)
        values[:, longest - 1 - back[kept]] = table.values[: len(values), rows[kept]]
        past[str(context.domains[context.domain[last]])] = {
            name: [None if np.isnan(value) else value for value in values[table.index(name), -lag:].tolist()]
            for name, lag in reach.items()
            if lag
        }
    return past
