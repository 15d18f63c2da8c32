"""What a search around one variable found."""

from __future__ import annotations

from typing import Literal

from driftgraph.data import Label
from driftgraph.data.focus import Focus
from driftgraph.frozen import Frozen
from driftgraph.graph import EdgeMarks

Role = Literal["cause", "effect", "open"]


class Driver(Frozen):
    """A neighbour of the target. One that has edges at several lags is listed for each."""

    variable: str
    role: Role  # open wherever the edge is no arrow
    strength: float | None
    stable: bool | None  # whether it is in the target's `stable` set. None where that could not be tested
    lag: int = 0  # the steps from `source` to `target`
    source: str  # these and the rest are the edge's own
    target: str
    marks: EdgeMarks
    confidence: float | None = None
    sign: int | None = None
    effect: float | None = None
    effect_low: float | None = None
    effect_high: float | None = None


class Errors(Frozen):
    """Of predicting the target in rows that the fit did not see: the root mean square, or the share of wrong labels."""

    rows: int
    stable: float | None  # from the stable set, if there is one
    all: float  # from all the neighbours
    none: float  # from the mean, or the commonest label, of the other rows


class HeldOut(Errors):
    """In one domain, a group of domains, or a period."""

    domains: list[Label] = []
    start: Label | None = None
    end: Label | None = None


class TargetSummary(Focus):
    is_tested: bool = False  # whether a stable set could be sought
    stable: list[str] | None = None  # neighbours, at their lags, given which it never changes. None if none was found
    p_value: float | None = None  # of the test of change, given those
    error: Errors | None = None  # over all the parts of `held_out`
    held_out: list[HeldOut] = []
