"""What one variable does to another, in the data's units."""

from __future__ import annotations

from typing import Literal

from driftgraph.data import Label
from driftgraph.frozen import Frozen


class EffectCurve(Frozen):
    """The target's mean as one parent moves and the others are held, with a 95% band."""

    source: str
    target: str
    lag: int = 0
    category: Label | None = None  # of a target with two categories: the one whose share the values are
    at: list[Label]  # the source's values
    values: list[float]
    low: list[float]
    high: list[float]


class LaterEffect(Frozen):
    lag: int
    value: float
    low: float
    high: float


class TotalEffect(Frozen):
    """The outcome's mean change through every path, when the cause is raised by one unit or moved between levels."""

    cause: str
    outcome: str
    status: Literal["estimated", "can't tell"]
    value: float | None = None
    low: float | None = None  # the ends of its 95% interval
    high: float | None = None
    adjusted_for: list[str] = []
    reason: str | None = None  # why it can't tell, or why it is exactly zero
    lag: int = 0  # the steps from cause to outcome: the fewest that any path takes, unless asked for as in `x[t-2]`
    later: list[LaterEffect] = []  # at the following lags, where the graph can tell
    cause_levels: list[Label] = []  # the cause goes from the first to the second. Empty: up by one unit
    category: Label | None = None  # of a categorical outcome: the one whose share moves
    sustained: bool = False  # the change of the cause lasts, and is not made at one time only
    assumes: str | None = None  # what the value or the bounds rest on
    # The share of the remaining variance of both the cause and the outcome that a hidden cause would have to explain
    # for the effect to be zero (Cinelli and Hazlett 2020).
    robustness: float | None = None
    bounds: list[float] | None = None  # with "can't tell": the lowest and highest over the open edges' readings, at 95%
    question: int | None = None  # its place in the spec's `effects`, where one question may have several rows
