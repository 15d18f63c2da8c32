"""Each new row's verdict, from the rows up to it, and the stretches of alarm that these make."""

from __future__ import annotations

from functools import cache, lru_cache, partial
from math import log
from typing import Any, NamedTuple

import numpy as np

from driftgraph.data import Label
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.stages.checking.model import Model
from driftgraph.stages.root_causes.judging import Judgement
from driftgraph.stages.root_causes.readings import cost_of
from driftgraph.stages.root_causes.records import Records
from driftgraph.stages.root_causes.traces import KINDS, SPANS, smoothed, streaks

MOST_BANDS = 12
KEPT_ROWS = 200_000  # over all the judgements that are kept for a second use
TRACES = 1 + KINDS * len(SPANS)
ALL_CLEAR = 0.6  # of the limit, under which an alarm ends: one that ended at the limit itself would flicker


class Stretch(NamedTuple):
    rows: slice  # of the records
    variables: list[str]  # likeliest first
    fault: dict[str, Any]  # how the first differs
    ongoing: bool
    reading: int  # of the first


class Band(NamedTuple):
    variable: str
    category: Label | None
    rows: slice
    values: Floats  # (3, rows): as they were, and the ends of what its causes make usual
    alarm: Bools


class Verdicts(NamedTuple):
    """In the order of the records."""

    alarm: Bools
    variable: Ints  # the likeliest, where there is an alarm
    score: Floats  # the largest surprise, as a share of the limit
    stretches: list[Stretch]


def judged(model: Model, records: Records, name: str, reading: int, rows: slice = slice(None)) -> Judgement:
    watched = model.variables[name]
    return Judgement(name, model.gauges(name, reading), watched.habits, records.only(rows), len(watched.labels))


def verdicts(model: Model, records: Records) -> Verdicts:
    names, age = list(model.variables), records.age
    limit = log(len(names) * TRACES / model.false_alarms)

    judgement = lru_cache(KEPT_ROWS // len(age) + 1)(partial(judged, model, records))

    @cache
    def traces(name: str, reading: int) -> Floats:
        """Each row's surprise, and the size of the recent departures."""
        found = judgement(name, reading)
        return np.array([found.surprise.max(axis=0), smoothed(found.sizes * 1.0, age, SPANS[0])], dtype=np.float32)

    def cost(name: str, reading: int) -> Floats:
        surprises = np.array([traces(name, reading)[0], judgement(name, reading).strain.max(axis=0)])
        return cost_of(surprises - log(TRACES), model.gauges(name, reading), len(names))

    score = np.max([traces(name, 0)[0] for name in names], axis=0) / limit
    alarm = streaks(score <= 1, age) < streaks(score > ALL_CLEAR, age)
    chosen = model.readings.best(cost, {name: alarm & (traces(name, 0)[0] > ALL_CLEAR * limit) for name in names})
    blame = np.zeros((len(names), len(age)), dtype=np.float32)
    broken = np.zeros(blame.shape, dtype=bool)
    for name, row, is_broken in zip(names, blame, broken, strict=True):
        for reading in np.unique(chosen[name][alarm]).tolist():
            surprise, size = traces(name, reading)
            here = alarm & (chosen[name] == reading)
            row += here * np.minimum(surprise / limit, 1) ** 2 * size
            is_broken |= here & (surprise > limit)
    stretches = []
    for rows in _stretches(alarm, age):
        # What a fault sets off comes after it, so the early rows count most.
        weights = blame[:, rows] @ (1 / np.arange(1, rows.stop - rows.start + 1))
        ranked = np.argsort(-weights, kind="stable")
        first = names[ranked[0]]
        others = [names[v] for v in ranked[1:][broken[ranked[1:], rows].any(axis=1)]]
        reading = int(np.bincount(chosen[first][rows][alarm[rows]]).argmax())
        lead = min(int(age[rows.start]), max(model.variables[first].habits))  # a silence begins before its alarm
        found = judged(model, records, first, reading, slice(rows.start - lead, rows.stop))
        ongoing = bool(rows.stop == len(age) or not age[rows.stop])
        fault = found.described(slice(lead, None if ongoing else found.ending(lead)))
        stretches.append(Stretch(rows, [first, *others], fault, ongoing, reading))
    return Verdicts(alarm, blame.argmax(axis=0), score.astype(float), stretches)


def _stretches(alarm: Bools, age: Ints) -> list[slice]:
    """A short pause does not make two alarms of one."""
    rows = np.flatnonzero(alarm)
    starts = np.diff(rows, prepend=-len(age) - 1) > np.minimum(age[rows], SPANS[0])
    return list(map(slice, rows[starts].tolist(), (rows[np.roll(starts, -1)] + 1).tolist()))


def bands(model: Model, records: Records, found: Verdicts) -> list[Band]:
    """The variables that were blamed or, with no alarm, the first few; each in the domain of its longest alarm."""
    shown: dict[str, tuple[int, int]] = {}
    for stretch in sorted(found.stretches, key=lambda each: each.rows.start - each.rows.stop):
        for place, name in enumerate(stretch.variables[:3]):
            shown.setdefault(name, (stretch.rows.start, 0 if place else stretch.reading))
    domain, made = records.domain[records.rows], []
    for name, (row, reading) in list((shown or dict.fromkeys(model.variables, (0, 0))).items())[:MOST_BANDS]:
        rows = slice(*np.searchsorted(domain, [domain[row], domain[row] + 1]))
        each = judged(model, records, name, reading, rows)
        if each.gauges:
            gauge, (target, predicted, allowance, *_) = each.clearest()
            reach = allowance + 2 * np.hypot(gauge.scale, allowance)
            column = gauge.mechanism.inputs.target
            values = column.inverse(np.array([target, predicted - reach, predicted + reach]))
            made.append(Band(name, column.category, rows, values, found.alarm[rows]))
    return made
