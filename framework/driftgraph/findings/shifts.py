"""Where mechanisms changed, what lay behind an incident, and effects, all in the data's units."""

from __future__ import annotations

from typing import Literal

from driftgraph.data import Label
from driftgraph.frozen import Frozen

Aspect = Literal["level", "spread", "gain", "shape"]


class Change(Frozen):
    """One way in which a mechanism differs from its usual self, in a domain or between two times."""

    variable: str
    domain: Label | None = None
    start: Label | None = None
    end: Label | None = None
    aspect: Aspect
    parent: str | None = None  # whose gain it is
    size: float  # a difference in the data's units, or a ratio for a spread
    low: float  # the ends of its 95% interval
    high: float
    strength: float  # comparable between variables
    p_value: float
    given: list[str] = []  # the parents that were held


class Course(Frozen):
    """One aspect of a mechanism over the context, with a 95% band."""

    aspect: Aspect
    parent: str | None = None
    context: list[Label]  # times, or else domains
    values: list[float]
    low: list[float]
    high: list[float]


class RootCause(Frozen):
    variable: str
    changed: bool
    score: float
    p_value: float | None = None
    share: float | None = None  # of the outcome's shift, with its 95% interval
    low: float | None = None
    high: float | None = None


class EffectCurve(Frozen):
    """The target's mean as one parent moves and the others are held, with a 95% band."""

    source: str
    target: str
    lag: int = 0
    at: list[Label]  # the source's values
    values: list[float]
    low: list[float]
    high: list[float]


class TotalEffect(Frozen):
    cause: str
    outcome: str
    status: Literal["estimated", "can't tell"]
    value: float | None = None
    low: float | None = None
    high: float | None = None
    adjusted_for: list[str] = []
    reason: str | None = None


class Shifts(Frozen):
    """The keys of a result that say what the changes and the edges amount to."""

    changes: list[Change] = []
    courses: dict[str, list[Course]] = {}  # by changing variable
    root_causes: list[RootCause] = []  # likeliest first
    effect_curves: list[EffectCurve] = []
    total_effects: list[TotalEffect] = []
