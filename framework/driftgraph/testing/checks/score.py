"""The checks of a score. A constant of the node is free, so they all go by gains: differences between parent sets."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import isfinite
from numbers import Real

import numpy as np

from driftgraph.data import ColumnKind
from driftgraph.plugin import Score
from driftgraph.testing.invariances import Readings, invariance_checks, leaves_table, require_equal
from driftgraph.testing.samples import Sample, network, networks
from driftgraph.testing.subject import Check, Subject, require

FAMILIES = (("c", "a"), ("c", "ab"), ("d", "c"), ("d", "abc"), ("a", "b"))  # a child and its parents, by role
RIVALS = (("c", "ab", "a"), ("c", "ab", "b"), ("d", "c", ""), ("d", "c", "ab"))  # a child, its parents, and others
TOLERANCE = 0.01  # nats for each row
ROWS = 1000
TRIALS = 10
LEAST_SHARE = 0.7


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    yield "finite", finite
    yield "query-order", query_order
    yield "toggled", toggled
    if subject.plugin.equivalent:
        yield "equivalence", equivalence
    yield "leaves-table", partial(leaves_table, gains)
    yield from invariance_checks(subject, probe, TOLERANCE)
    yield from ((f"fit-{kind}", partial(fit, kind)) for kind in subject.able.columns)
    yield "penalty", penalty


def gains(sample: Sample, score: Score, families: tuple[tuple[str, str], ...] = FAMILIES) -> Readings:
    return {
        f"the gain for each row of {child} from {' and '.join(parents)}": (
            _gain(sample, score, child, parents, "") / score.table.rows
        )
        for child, parents in families
    }


def probe(subject: Subject, sample: Sample, seed: int) -> Readings:
    return gains(sample, subject.bound(sample.table(), seed))


def finite(subject: Subject) -> None:
    for sample in networks(subject):
        score = subject.bound(sample.table())
        for child, parents in (*FAMILIES, ("a", ""), *([("a", "t")] if sample.context else [])):
            value = _local(sample, score, child, parents)
            require(isinstance(value, Real) and isfinite(value), f"`local` gave {value!r:.60} on {sample}")


def query_order(subject: Subject) -> None:
    """A search caches local scores, so none may depend on those before it."""
    for sample in networks(subject):
        backwards = gains(sample, subject.bound(sample.table()), FAMILIES[::-1])
        require_equal(probe(subject, sample, 0), backwards, "asking in another order", 1e-6)


def toggled(subject: Subject) -> None:
    for sample in networks(subject):
        fast, plain = (subject.bound(sample.table()) for _ in range(2))
        for child, roles in FAMILIES:
            (node,), parents = sample.nodes(fast.table, child), frozenset(sample.nodes(fast.table, roles))
            others = np.delete(np.arange(len(fast.table.nodes)), node)
            expected = [plain.local(node, parents ^ {other}) for other in others.tolist()]
            same = np.allclose(fast.toggled(node, parents, others), expected, rtol=1e-4, atol=1e-2)
            require(same, f"`toggled` differs from `local` for {child} given {' and '.join(roles)}, on {sample}")


def equivalence(subject: Subject) -> None:
    """Turning a covered arrow leads from a DAG to an equivalent one. With gaps, the two would see different rows."""
    for sample in (sample for sample in networks(subject) if not sample.has_gaps):
        score = subject.bound(sample.table())
        for shared in ("", "b"):
            ways = [_gain(sample, score, child, parent + shared, shared) for parent, child in ("ac", "ca")]
            fault = f"it declares `equivalent`, but a -> c gains {ways[0]:.4g} and c -> a {ways[1]:.4g}, on {sample}"
            require(np.isclose(ways[0], ways[1], rtol=1e-4, atol=1e-2), fault)


def fit(kind: ColumnKind, subject: Subject) -> str:
    wins = np.array([[_gain(*scored, *rival) > 0 for rival in RIVALS] for scored in _scored(subject, kind)])
    measured = f"the true parents beat sets that lack one in {wins.mean():.0%} of {wins.size} cases"
    require(wins.mean(axis=0).min() >= LEAST_SHARE, measured + ". Higher must be better")
    return measured


def penalty(subject: Subject) -> str:
    wins = sum(_gain(*scored, "d", "c", "ac") > 0 for scored in _scored(subject, subject.able.columns[0]))
    require(wins >= LEAST_SHARE * TRIALS, measured := f"a needless parent lowers it in {wins} of {TRIALS} tables")
    return measured


def _scored(subject: Subject, kind: ColumnKind) -> Iterator[tuple[Sample, Score]]:
    rng = subject.rng(f"fit {kind}")
    for _ in range(TRIALS):
        sample = network(rng, [kind], None, subject.rows(ROWS))
        yield sample, subject.bound(sample.table())


def _gain(sample: Sample, score: Score, child: str, parents: str, rivals: str) -> float:
    return _local(sample, score, child, parents) - _local(sample, score, child, rivals)


def _local(sample: Sample, score: Score, child: str, parents: str) -> float:
    return score.local(sample.nodes(score.table, child)[0], frozenset(sample.nodes(score.table, parents)))
