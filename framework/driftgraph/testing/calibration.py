"""The level and the power of a CI test, by simulation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import log

import numpy as np

from driftgraph.data import ColumnKind, ContextKind
from driftgraph.numerics.arrays import Floats
from driftgraph.plugin import Query
from driftgraph.testing.samples import Sample, context_columns, effect, root, with_gaps
from driftgraph.testing.subject import Check, Subject, require

ALPHA = 0.05
ROWS = 200
# Wald's sequential test of the rate of false rejections. A clear case takes few trials.
FAIR_RATE, UNFAIR_RATE = 0.06, 0.15
ODDS_TO_FAIL, ODDS_TO_PASS = 10_000, 500
FEWEST_TRIALS, MOST_TRIALS = 100, 1000
POWER_TRIALS, LEAST_POWER = 20, 0.5


@dataclass(frozen=True)
class Design:
    """X and Y both follow Z: a column of the kind `z`, the context, or nothing."""

    x: ColumnKind
    y: ColumnKind
    z: ColumnKind | None = None
    context: ContextKind | None = None
    missing: bool = False
    sets: bool = False  # X is a pair, whose first member is noise

    def draw(self, rng: np.random.Generator, rows: int, linear: bool, null: bool) -> tuple[Sample, list[str]]:
        """A table, and the roles of X, Y and Z in the query. The alternative with a context is that Y changes."""

        def link(cause: Floats) -> Floats:
            return cause if linear else 2 * cause**2 - 1  # uncorrelated with its cause

        columns, cause = context_columns(self.context, rows)
        kinds, roles = {"x": self.x, "y": self.y}, ["wx" if self.sets else "x", "y", "t" if self.context else ""]
        if self.z:
            kinds["z"], roles[2] = self.z, "z"
            columns["z"] = cause = root(rng, self.z, rows)
        if self.sets:
            kinds["w"], columns["w"] = self.x, root(rng, self.x, rows)
        signal = link(cause) if roles[2] else cause
        columns["x"] = effect(rng, self.x, signal) if null else root(rng, self.x, rows)
        columns["y"] = effect(rng, self.y, signal if null or self.context else 0.8 * link(columns["x"]) + 0.2 * signal)
        sample = Sample(columns, kinds, self.context)
        return with_gaps(rng, sample) if self.missing else sample, [
            "y",
            "t",
            "",
        ] if self.context and not null else roles


def calibration_checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    able, first = subject.able, subject.able.columns[0]
    designs = {"marginal": Design(first, first)}
    designs |= {kind: Design(kind, kind, kind) for kind in able.columns}
    if len(able.columns) > 1:
        designs["mixed"] = Design(first, able.columns[-1], able.columns[1])
    designs |= {context: Design(first, first, context=context) for context in able.contexts}
    if able.missing:
        designs["missing"] = Design(first, first, first, missing=True)
    if able.sets:
        designs["sets"] = Design(first, first, first, sets=True)
    yield from ((f"level-{name}", partial(level, design)) for name, design in designs.items())
    yield from ((f"power-{name}", partial(power, design)) for name, design in designs.items())


def level(design: Design, subject: Subject) -> str:
    valid, rejected, trials = judge_level(_rejections(subject, design, null=True))
    measured = f"rejects {share(rejected, trials)} true nulls at alpha {ALPHA}"
    require(valid, measured + _hint(design, subject))
    return measured


def power(design: Design, subject: Subject) -> str:
    rejected = sum(islice(_rejections(subject, design, null=False), POWER_TRIALS))
    measured = f"finds {share(rejected, POWER_TRIALS)} strong dependences"
    require(rejected >= LEAST_POWER * POWER_TRIALS, measured + _hint(design, subject))
    return measured


def judge_level(rejections: Iterable[bool]) -> tuple[bool, int, int]:
    """Whether the rate is fair, and the rejections and the trials that it took to tell."""
    log_odds, rejected, trials = 0.0, 0, 0
    for rejection in islice(rejections, MOST_TRIALS):
        rejected, trials = rejected + rejection, trials + 1
        log_odds += log(UNFAIR_RATE / FAIR_RATE) if rejection else log((1 - UNFAIR_RATE) / (1 - FAIR_RATE))
        if trials >= FEWEST_TRIALS and not -log(ODDS_TO_PASS) < log_odds < log(ODDS_TO_FAIL):
            break
    return log_odds < 0, rejected, trials


def share(count: int, trials: int) -> str:
    """With Wilson's 95% interval."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(count, trials, method="wilson")
    return f"{count / trials:.0%} ({low:.0%} to {high:.0%}) of {trials}"


def _rejections(subject: Subject, design: Design, null: bool) -> Iterator[bool]:
    rng, rows, linear = subject.rng(f"{design} {null}"), subject.rows(ROWS), subject.able.linear
    first = design.draw(rng, rows, linear, null)[0].table()
    while True:
        sample, roles = design.draw(rng, rows, linear, null)
        table = sample.table_like(first)
        test = subject.bound(table, int(rng.integers(2**31)))
        yield bool(test.test(Query(*(sample.nodes(table, each) for each in roles))).p_value <= ALPHA)


def _hint(design: Design, subject: Subject) -> str:
    plain = subject.able.linear or design.context
    return "" if plain else ". The links are quadratic: a test that assumes linear ones must declare `linear=True`"
