"""The contract of a conditional independence test."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.plugin.base import BoundPlugin


class Query(NamedTuple):
    """Is X independent of Y given Z? Each is a tuple of the table's nodes."""

    x: tuple[int, ...]
    y: tuple[int, ...]
    given: tuple[int, ...] = ()


class Answer(NamedTuple):
    """`effect` is the size of the dependence on the scale of a correlation; `rows` is how many were used."""

    p_value: float
    statistic: float = nan
    effect: float = nan
    rows: int = 0

    @classmethod
    def untestable(cls, rows: int = 0) -> Answer:
        """The data cannot answer. This is never taken for independence."""
        return cls(nan, rows=rows)

    @property
    def testable(self) -> bool:
        return not np.isnan(self.p_value)


@dataclass(frozen=True)
class Queries:
    """Many queries about single nodes, with conditioning sets of one size."""

    x: Ints  # (queries,)
    y: Ints  # (queries,)
    given: Ints  # (queries, size), each row ascending

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: Ints | Bools | slice) -> Queries:
        return Queries(self.x[which], self.y[which], self.given[which])

    def __iter__(self) -> Iterator[Query]:
        for x, y, given in zip(self.x.tolist(), self.y.tolist(), self.given.tolist(), strict=True):
            yield Query((x,), (y,), tuple(given))


class Answers(NamedTuple):
    """The fields of `Answer`, with one entry for each query. A p-value of NaN means untestable."""

    p_value: Floats
    statistic: Floats
    effect: Floats
    rows: Floats

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Answers:
        return cls(*np.array(list(answers), dtype=float).reshape(-1, 4).T)

    def at(self, index: int) -> Answer:
        p_value, statistic, effect, rows = (float(column[index]) for column in self)
        return Answer(p_value, statistic, effect, int(rows))


class CITest(BoundPlugin, ABC):
    """A test bound to one table. The framework caches and validates its answers."""

    kind = "test"
    piece_size = 16  # the most queries that `test_batch` gets at once: aim for a tenth of a second's work
    threads = False  # whether `test_batch` is safe in several threads at once, and mostly outside the interpreter

    @abstractmethod
    def test(self, query: Query) -> Answer:
        """Answer one query. `x, y, z = self.table.arrays(*query)` gives its complete rows."""

    def test_batch(self, queries: Queries) -> Answers:
        """The fast path, if there is one. It must give the answers that `test` gives."""
        return Answers.of(map(self.test, queries))

    @property
    def smallest_p(self) -> float:
        """The least p-value that it can give. Override this where the options or the table decide it."""
        return self.capabilities.smallest_p

    def cautious(self) -> CITest:
        """The variant that says "untestable" where this one has no power and yet says "independent"."""
        return self

    def rng(self, query: Query) -> np.random.Generator:
        """Random numbers that depend on the seed and the query, not on the order of work or which side is X."""
        return np.random.default_rng([self.seed, *sorted((*query.x, *query.y)), len(query.given), *sorted(query.given)])
