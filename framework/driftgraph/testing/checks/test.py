"""The checks of a CI test that need no simulation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import cloudpickle
import numpy as np

from driftgraph.data import Table
from driftgraph.plugin import Answer, CITest, Queries, Query
from driftgraph.plugin.levels import ROUNDING
from driftgraph.testing.calibration import calibration_checks
from driftgraph.testing.invariances import (
    SEEDS,
    TOLERANCE,
    Readings,
    invariance_checks,
    leaves_table,
    require_alike,
    require_equal,
)
from driftgraph.testing.samples import ROWS, Sample, effect, network, networks, root
from driftgraph.testing.subject import Check, Subject, require

MANY_SEEDS = 48
FLOOR_TRIALS = 4
HARMLESS_FLOOR = 1e-12  # below any level of a search
# X, Y and Z by role. Most are true nulls, whose p-values show a difference that a tiny one would hide.
QUESTIONS = (("a", "b", ""), ("a", "d", "c"), ("b", "d", "ac"), ("a", "c", "d"), ("a", "c", ""))
ABOUT_THE_CONTEXT = (("a", "b", "t"), ("d", "t", "c"), ("a", "d", "ct"), ("c", "t", "d"), ("a", "t", ""))


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "range", in_range
    yield "symmetry", symmetry
    yield "query-order", query_order
    yield "batch", batch
    yield "pickling", pickling
    yield "leaves-table", partial(leaves_table, p_values)
    if not subject.able.oracle:
        if subject.able.missing:
            yield "no-rows", no_rows
        yield "smallest-p", smallest_p
        yield from invariance_checks(subject, probe)
        yield from calibration_checks(subject)


def queries(sample: Sample, test: CITest) -> dict[str, Query]:
    return {
        f"the p-value of ({x}, {y} | {', '.join(given)})": Query(*(sample.nodes(test.table, r) for r in (x, y, given)))
        for x, y, given in (ABOUT_THE_CONTEXT if sample.context else QUESTIONS)
    }


def p_values(sample: Sample, test: CITest, swapped: bool = False) -> Readings:
    asked = {label: _swapped(query) if swapped else query for label, query in queries(sample, test).items()}
    return {label: test.test(query).p_value for label, query in asked.items()}


def probe(subject: Subject, sample: Sample, seed: int, swapped: bool = False) -> Readings:
    return p_values(sample, subject.bound(sample.table(), seed), swapped)


def in_range(subject: Subject) -> None:
    for sample in networks(subject):
        test = subject.bound(sample.table())
        answers = [test.test(query) for query in queries(sample, test).values()]
        for answer in answers:
            require(isinstance(answer, Answer), f"`test` must return an Answer, not {answer!r:.60}")
            require(not (answer.p_value < 0 or answer.p_value > 1), f"the p-value {answer.p_value} is outside [0, 1]")
            require(not answer.effect < 0, f"the effect size {answer.effect} is negative")
            require(0 <= answer.rows <= test.table.rows, f"it claims {answer.rows} rows of {test.table.rows}")
        require(any(answer.testable for answer in answers), f"every query is untestable on {sample}")


def symmetry(subject: Subject) -> None:
    """A test may permute one side only. But then its random numbers are the same both ways, and so is its mean."""
    for place, sample in enumerate(networks(subject)):
        table, straight = sample.table(), partial(probe, subject, sample)
        test = subject.bound(table)
        for label, query in queries(sample, test).items():
            if query.y != (table.context_node,):
                answers = [test.test(query), test.test(_swapped(query)), _with_columns_exchanged(subject, table, query)]
                first, *others = (answer.p_value for answer in answers)
                require(
                    np.isclose(first, others, atol=TOLERANCE, equal_nan=True).any(),
                    f"{label} went from {first:.4g} to {others[0]:.4g} after swapping X and Y, on {sample}. "
                    "Random numbers must not depend on which is X: draw from `self.rng(query)`",
                )
        how = f"swapping X and Y, on {sample}"
        require_alike(straight, partial(straight, swapped=True), how, seeds=SEEDS if place else MANY_SEEDS)


def _swapped(query: Query) -> Query:
    return Query(query.y, query.x, query.given)


def _with_columns_exchanged(subject: Subject, table: Table, query: Query) -> Answer:
    """The swapped query on a table in which X and Y have changed places too: only the nodes' numbers differ."""
    order = np.arange(len(table.nodes))
    order[[*query.x, *query.y]] = [*query.y, *query.x]
    exchanged = replace(table, nodes=tuple(table.nodes[node] for node in order), values=table.values[order])
    return subject.bound(exchanged).test(_swapped(query))


def query_order(subject: Subject) -> None:
    """Queries are cached and spread over workers, so an answer may not depend on those before it."""
    for sample in networks(subject):
        test = subject.bound(sample.table())
        backwards = {label: test.test(query).p_value for label, query in reversed(queries(sample, test).items())}
        require_equal(probe(subject, sample, 0), backwards, "asking in another order (draw from `self.rng(query)`)")


def batch(subject: Subject) -> None:
    for sample in networks(subject) if subject.plugin.test_batch is not CITest.test_batch else ():
        table = sample.table()
        single, batched, nodes = subject.bound(table), subject.bound(table), range(len(table.nodes))
        for size in range(3):
            asked = np.array(
                [
                    (*ends, *z)
                    for ends in combinations(nodes, 2)
                    for z in combinations(nodes, size)
                    if not {*z} & {*ends}
                ]
            )
            asked = subject.rng("batch").permutation(asked)[: min(8, single.piece_size)]
            piece = Queries(asked[:, 0], asked[:, 1], asked[:, 2:])
            answers = batched.test_batch(piece)
            require(np.shape(answers) == (4, len(piece)), "`test_batch` must return Answers, one entry for each query")
            for index, query in enumerate(piece):
                one, many = single.test(query), answers.at(index)
                same = np.allclose(one, many, rtol=2e-3, atol=2e-3, equal_nan=True)
                require(same, f"on {sample}, `test` gives {one} and `test_batch` gives {many}")


def pickling(subject: Subject) -> None:
    """A test travels to workers by cloudpickle, with whatever it has kept from earlier queries."""
    for sample in networks(subject):
        test = subject.bound(sample.table())
        expected = p_values(sample, test)
        require_equal(expected, p_values(sample, cloudpickle.loads(cloudpickle.dumps(test))), "pickling")


def no_rows(subject: Subject) -> None:
    rows = subject.rows(ROWS)
    sample, early = network(subject.rng("no-rows"), subject.able.columns, None, rows), np.arange(rows) < rows / 2
    a, b = sample.columns["a"], sample.columns["b"]
    table = sample.changed(a=np.where(early, a, np.nan), b=np.where(early, np.nan, b)).table()
    answer = subject.bound(table).test(Query(sample.nodes(table, "a"), sample.nodes(table, "b")))
    require(not answer.testable, "X and Y are never observed together, so the answer must be `Answer.untestable()`")


def smallest_p(subject: Subject) -> str:
    """On overwhelming dependences a test with a floor gives that very p-value, again and again."""
    rng, rows, kind = subject.rng("smallest-p"), subject.rows(ROWS), subject.able.columns[0]
    found = []
    for seed in range(FLOOR_TRIALS):
        x = root(rng, kind, rows)
        sample = Sample({"x": x, "y": effect(rng, kind, x, noise=0.1)}, {"x": kind, "y": kind})
        test = subject.bound(sample.table(), seed)
        found.append(test.test(Query((0,), (1,))).p_value)
    least, declared = float(np.fmin.reduce(found)), test.smallest_p
    measured = f"its least p-value on strong dependences is {least:.6g}, and its `smallest_p` is {declared:.6g}"
    require(not least < declared * (1 - ROUNDING), measured)
    is_floor = least > HARMLESS_FLOOR and found.count(least) > 1
    require(
        not (is_floor and least > declared * (1 + ROUNDING)),
        f"{measured}. At a stricter level it would find no edge: declare `Capabilities(smallest_p={least:.6g})`, or "
        "override the property `smallest_p` where options decide it",
    )
    return measured
