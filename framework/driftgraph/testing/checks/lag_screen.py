"""The checks of a lag screen, on series in which a acts on b two steps later, and c is apart."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from driftgraph.data import Table
from driftgraph.plugin import Capabilities
from driftgraph.stages.time.lags import Causes, checked_nominees
from driftgraph.testing.samples import Sample, context_columns, effect, root, with_gaps
from driftgraph.testing.subject import Check, Subject, require

ROWS, LAG, LONGEST = 400, 2, 3
A, B = 0, 1


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    for check in (reach, determinism, units, planted_lag):
        yield check.__name__.replace("_", "-"), check


def reach(subject: Subject) -> None:
    for table in map(Sample.table, _samples(subject)):
        default = subject.bound(table).default_longest()
        require(isinstance(default, int) and default > 0, f"`default_longest` is {default!r}, not a count of steps")
        for longest in (1, LONGEST):
            _nominated(subject, table, longest)


def determinism(subject: Subject) -> None:
    for table in map(Sample.table, _samples(subject)):
        require(_nominated(subject, table) == _nominated(subject, table), "a second call nominates other lags")


def units(subject: Subject) -> None:
    for sample in _samples(subject):
        rescaled = sample.changed(**{r: 1024 * sample.columns[r] for r, k in sample.kinds.items() if k == "continuous"})
        before, after = (_nominated(subject, each.table()) for each in (sample, rescaled))
        require(before == after, f"on {sample}, it nominates {before}, but {after} in other units")


def planted_lag(subject: Subject) -> None:
    for sample in _samples(subject):
        found = _nominated(subject, sample.table()).get(B, ())
        require((A, LAG) in found, f"on {sample}, it misses a strong cause at lag {LAG}, which is then never tested")


def _nominated(subject: Subject, table: Table, longest: int = LONGEST) -> Causes:
    return checked_nominees(subject.bound(table), longest, Capabilities()).causes


def _samples(subject: Subject) -> Iterator[Sample]:
    able, rng, rows = subject.able, subject.rng("series"), subject.rows(ROWS)
    kinds = dict(zip("abc", cycle(able.columns)))
    for context in (kind for kind in able.contexts if kind != "domain"):
        a = root(rng, kinds["a"], rows)
        columns = {"a": a, "b": effect(rng, kinds["b"], np.roll(a, LAG)), "c": root(rng, kinds["c"], rows)}
        sample = Sample(columns | context_columns(context, rows)[0], kinds, context)
        yield sample
        if able.missing:
            yield with_gaps(rng, sample)
