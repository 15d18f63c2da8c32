"""Where mechanisms changed, what lay behind an incident, and effects, all in the data's units."""

from __future__ import annotations

from typing import Literal

from driftgraph.data import Label
from driftgraph.findings.effects import EffectCurve, TotalEffect
from driftgraph.frozen import Frozen

Aspect = Literal["level", "spread", "gain", "shape", "trend"]
Fault = Literal[Aspect, "silence", "category"]  # a column may also lack its values, or hold an unknown category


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
    category: Label | None = None  # of a categorical variable: the one whose share `size` speaks of
    settled: float | None = None  # of a level, where the variable follows its own past: what `size` builds up to
    gradual: bool = False  # it drifts in or out, so `start` and `end` are rough


class Course(Frozen):
    """The mean at average parents, the noise's standard deviation or a slope, over the context, with a 95% band."""

    aspect: Aspect
    parent: str | None = None
    category: Label | None = None
    context: list[Label]  # times, or else domains. A stretch of time is there twice: its first time and its last
    values: list[float]
    low: list[float]
    high: list[float]
    usual: float | None = None  # what `changes` are measured from


class Period(Frozen):
    """A stretch of time, and the variables whose mechanisms moved in it."""

    start: Label
    end: Label
    variables: list[str]


class RootCause(Frozen):
    variable: str
    changed: bool
    score: float
    p_value: float | None = None
    share: float | None = None  # of the outcome's shift, with its 95% interval
    low: float | None = None
    high: float | None = None
    contribution: float | None = None  # that share in the outcome's units
    aspect: Fault | None = None  # how it differs most clearly
    size: float | None = None  # as in a `Change`. None for a gain
    onset: Label | None = None  # the first time at which the change was clear
    at: Label | None = None  # where only a single time stands out, of which `size` then speaks
    category: Label | None = None
    given: list[str] = []  # the parents that were held
    unless: list[str] = []  # neighbours that may be its causes, and would then explain it


class Alarm(Frozen):
    """A stretch of new rows that are not as usual."""

    start: Label | None  # None without a time
    end: Label | None
    domain: Label | None
    rows: int
    variable: str  # whose mechanism is likeliest to have broken
    aspect: Fault
    size: float | None  # as in a `Change`
    category: Label | None
    variables: list[str]  # all that broke, likeliest first
    ongoing: bool  # whether it lasts to the last row


class Incident(Frozen):
    """What `root_causes` answer."""

    domain: Label | None = None
    start: Label | None = None  # its first and last time in the table
    end: Label | None = None
    rows: int
    usual_rows: int  # those it was compared with
    outcome: str | None = None
    usual: float | None = None  # the outcome's mean in those
    shift: float | None = None  # the outcome's mean in the incident less `usual`, with its 95% interval
    low: float | None = None
    high: float | None = None


class Shifts(Frozen):
    """The keys of a result that say what the changes and the edges amount to."""

    changes: list[Change] = []  # strongest first
    changes_left_out: dict[str, int] = {}  # by variable, where there were too many to list
    busiest_period: Period | None = None  # in which most mechanisms moved, if several did
    courses: dict[str, list[Course]] = {}  # by changing variable
    incident: Incident | None = None
    root_causes: list[RootCause] = []  # likeliest first
    effect_curves: list[EffectCurve] = []
    total_effects: list[TotalEffect] = []
