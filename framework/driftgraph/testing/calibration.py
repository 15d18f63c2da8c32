"""The level and the power of a CI test, by simulation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from math import isnan, log
from typing import NamedTuple

import numpy as np

from driftgraph.compare.summary import rate_interval
from driftgraph.data import Table
from driftgraph.plugin import Query
from driftgraph.testing.designs import Design, designs_for, with_known_odds
from driftgraph.testing.samples import Sample
from driftgraph.testing.subject import Check, CheckFailed, Subject, require

ROWS, MORE_ROWS = 200, 1000  # the second, for a test that can say little with the first


class Level(NamedTuple):
    """Wald's sequential test of the rate of false rejections. A clear case takes few trials."""

    alpha: float
    fair: float
    unfair: float
    odds_to_pass: float

    def evidence(self, p_value: float) -> float:
        """What one trial adds to the log odds of the unfair rate against the fair one."""
        return log(self.unfair / self.fair if p_value <= self.alpha else (1 - self.unfair) / (1 - self.fair))


USUAL, STRICT = Level(0.05, 0.06, 0.15, 500), Level(0.01, 0.015, 0.05, 100)
ODDS_TO_FAIL = 10_000
FEWEST_TRIALS, MOST_TRIALS = 100, 1000
POWER_TRIALS, LEAST_POWER = 20, 0.5
TAIL_TRIALS, TAIL_EXCESS, MOST_IN_TAIL = 60, 1000, 7


def calibration_checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    designs = designs_for(subject.able)
    yield from ((f"level-{name}", partial(level, design)) for name, design in designs.items())
    yield "level-tail", tail
    first = subject.able.columns[0]
    designs |= {name: Design(first, first, first, slope=slope) for name, slope in (("rising", 1), ("falling", -1))}
    if "domain" in designs:
        designs["two-domains"] = replace(designs["domain"], two_domains=True)
    yield from ((f"power-{name}", partial(power, design)) for name, design in designs.items())


def level(design: Design, subject: Subject) -> str:
    levels = (USUAL, STRICT) if design.strict else (USUAL,)
    for rows in _sizes(subject, design):
        p_values = enough_to_judge(_p_values(subject, design, rows, null=True), levels)
        if 2 * len(p_values) >= FEWEST_TRIALS:
            break
    require(len(p_values), f"every query is untestable, even on {rows} rows")
    counts = {at.alpha: int(np.sum(p_values <= at.alpha)) for at in levels}
    rates = (f"{share(count, len(p_values))} true nulls at alpha {alpha}" for alpha, count in counts.items())
    measured = f"rejects {', and '.join(rates)}"
    curved = design.z and subject.able.adjusts != "linear"
    hint = '. X and Y follow curves of Z: a test that removes only lines must declare `adjusts="linear"`'
    require(keeps_its_level(p_values, levels), measured + (hint if curved else ""))
    return measured


def power(design: Design, subject: Subject) -> str:
    for rows in _sizes(subject, design):
        p_values = np.fromiter(_p_values(subject, design, rows, null=False), float, POWER_TRIALS)
        found = int(np.sum(p_values <= USUAL.alpha))
        measured = f"finds {share(found, POWER_TRIALS)} strong dependences on {rows} rows"
        if found >= LEAST_POWER * POWER_TRIALS:
            return measured
    hint = ""
    if np.isnan(p_values).mean() > 1 - LEAST_POWER:
        hint = ". Most were untestable"
    elif design.two_domains:
        hint = ". Only two domains differ: `arrays` gives a column for each, and all must be used"
    elif not (design.slope or subject.able.detects == "linear"):
        hint = '. They leave no correlation: a test that sees nothing else must declare `detects="linear"`'
    raise CheckFailed(measured + hint)


def tail(subject: Subject) -> str:
    """Small p-values are too rare under the null to be counted there, so they are judged on faint dependences.

    By Neyman and Pearson's lemma, a valid p-value is seldom far below the likelihood ratio of the null to the truth.
    """
    rng, rows, kind = subject.rng("tail"), subject.rows(ROWS), subject.able.columns[0]
    tables: dict[bool, Table] = {}
    excessive = 0
    for trial in range(TAIL_TRIALS):
        given = bool(trial % 2)
        sample, log_odds = with_known_odds(rng, kind, rows, given, deviations=3 + trial % 3)
        first = tables[given] = tables.get(given) or sample.table()
        p_value = _p_value(subject, sample, first, ["x", "y", "z" * given], rng)
        excessive += bool(p_value * TAIL_EXCESS < np.exp(-log_odds))
    measured = f"{excessive} of {TAIL_TRIALS} p-values are {TAIL_EXCESS:,} times smaller than the evidence allows"
    require(excessive <= MOST_IN_TAIL, measured + ". With B permutations, the least is 1 / (B + 1), not 0")
    return measured


def enough_to_judge(p_values: Iterable[float], levels: Sequence[Level]) -> np.ndarray:
    """The first of these that are testable, up to where one level is clearly broken, or each clearly kept."""
    kept: list[float] = []
    odds = dict.fromkeys(levels, 0.0)
    for trials, p_value in enumerate(islice(p_values, MOST_TRIALS), 1):
        if not isnan(p_value):
            kept.append(p_value)
            odds = {at: odds[at] + at.evidence(p_value) for at in levels}
        decided = max(odds.values()) > log(ODDS_TO_FAIL) or all(odds[at] < -log(at.odds_to_pass) for at in levels)
        if trials >= FEWEST_TRIALS and (decided or 2 * len(kept) < trials):
            break
    return np.array(kept)


def keeps_its_level(p_values: np.ndarray, levels: Sequence[Level]) -> bool:
    return all(sum(map(at.evidence, p_values)) < 0 for at in levels)


def share(count: int, trials: int) -> str:
    """With Wilson's 95% interval."""
    rate, low, high = rate_interval(np.repeat([1.0, 0.0], [count, trials - count]))
    return f"{rate:.0%} ({low:.0%} to {high:.0%}) of {trials}"


def _sizes(subject: Subject, design: Design) -> list[int]:
    return sorted({subject.rows(rows * design.growth) for rows in (ROWS, MORE_ROWS)})


def _p_values(subject: Subject, design: Design, rows: int, null: bool) -> Iterator[float]:
    rng = subject.rng(f"{design} {null}")
    first = design.draw(rng, rows, subject.able, null)[0].table()
    while True:
        sample, roles = design.draw(rng, rows, subject.able, null)
        yield _p_value(subject, sample, first, roles, rng)


def _p_value(subject: Subject, sample: Sample, like: Table, roles: list[str], rng: np.random.Generator) -> float:
    table = sample.table_like(like)
    test = subject.bound(table, int(rng.integers(2**31)))
    return float(test.test(Query(*(sample.nodes(table, each) for each in roles))).p_value)
