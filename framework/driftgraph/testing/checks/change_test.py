"""The checks of a test of change, on a cause and its effect with independent rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from driftgraph.api.queries import study_of
from driftgraph.plugin import ChangeVerdict
from driftgraph.testing.subject import Check, Subject, require

ROWS, DOMAINS = 400, 4
TRIALS = 20
LEVEL = 0.05
MOST_FALSE, LEAST_FOUND = 0.3, 0.8
CONTEXTS = {"time": ["t"], "domain": ["site"], "panel": ["site", "t"]}


def checks(subject: Subject) -> Iterator[tuple[str, Check]]:
    for kind in subject.able.contexts:
        for check in (verdicts, level, power):
            yield f"{check.__name__}-{kind}", partial(check, kind=kind)


def verdicts(subject: Subject, kind: str) -> None:
    frame = _pair(subject, subject.rng("verdicts"), kind, 0, 0.5)
    first, second = (_verdict(subject, frame, kind) for _ in range(2))
    require(isinstance(first, ChangeVerdict), f"{first!r:.60} is no ChangeVerdict")
    require(all(0 <= p <= 1 for p in (first.p_value, *first.axes.values())), f"{first!r:.80} has no p-value")
    require({*first.axes} <= {"time", "domain"}, "its `axes` can be only 'time' and 'domain'")
    require(first.p_value == second.p_value, "a second call gives another p-value")


def level(subject: Subject, kind: str) -> str:
    """The cause shifts, and the effect only follows it."""
    share = _rejected(subject, kind, cause_shift=1.5, effect_shift=0)
    require(share <= MOST_FALSE, measured := f"it calls {share:.0%} of steady mechanisms changing")
    return measured


def power(subject: Subject, kind: str) -> str:
    share = _rejected(subject, kind, cause_shift=0, effect_shift=2.5)
    require(share >= LEAST_FOUND, measured := f"it finds {share:.0%} of clear shifts")
    return measured


def _rejected(subject: Subject, kind: str, cause_shift: float, effect_shift: float) -> float:
    rng = subject.rng(f"{kind} {cause_shift}")
    frames = (_pair(subject, rng, kind, cause_shift, effect_shift) for _ in range(TRIALS))
    return float(np.mean([_verdict(subject, frame, kind).p_value <= LEVEL for frame in frames]))


def _pair(
    subject: Subject, rng: np.random.Generator, kind: str, cause_shift: float, effect_shift: float
) -> pd.DataFrame:
    rows = subject.rows(ROWS)
    place, each = np.arange(rows), -(-rows // DOMAINS)
    later = place >= rows // 2
    cause = rng.normal(size=rows) + cause_shift * later
    effect = cause + rng.normal(size=rows) + effect_shift * later
    site = [f"site {number}" for number in place // each]
    frame = pd.DataFrame({"x": cause, "y": effect, "site": site, "t": place % each if kind == "panel" else place})
    return frame[["x", "y", *CONTEXTS[kind]]]


def _verdict(subject: Subject, frame: pd.DataFrame, kind: str) -> ChangeVerdict:
    study = study_of(frame, {"context": CONTEXTS[kind], "lags": 0, "seasons": []})
    cause, effect = study.table.index("x"), study.table.index("y")
    verdict: ChangeVerdict = subject.plugin(subject.options).test(study, effect, frozenset([cause]))
    return verdict
