"""What a run found about each pair of variables."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import Field

from driftgraph.frozen import Frozen
from driftgraph.graph import EdgeMarks, Mark


class Evidence(Frozen):
    """Of the tests run on a pair, the one that came closest to independence. None where none could be run."""

    p_value: float | None = None
    strength: float | None = None  # the dependence left in that test, on the scale of a correlation
    given: list[str] = []
    rows: int | None = None


class Edge(Evidence):
    source: str
    target: str
    directed: bool  # true only for the marks -->
    marks: EdgeMarks = Field(default_factory=lambda edge: "-->" if edge.get("directed") else "---")
    lag: int = 0
    oriented_by: str | None = None  # the rule
    # The user's knowledge gave the edge or its direction. Formats 1 and 2 say that only through the rule.
    supplied: bool = Field(
        default_factory=lambda edge: edge.get("oriented_by") == "knowledge" and edge.get("marks") in ("-->", "o->")
    )
    denied: str | None = None  # what the data say against an edge that was supplied
    confidence: float | None = None  # that the source acts on the target
    hidden: float | None = None  # the probability that neither end acts on the other
    score: float | None = None  # in the rule's own units
    why: list[str] = []  # the rule's own sentences on what speaks for and against these marks
    doubt: str | None = None  # why it has no direction, where there is more to say than that no rule applied
    sign: int | None = None  # 1, -1, or 0 where the effect rises and falls. None for categories
    effect: float | None = None  # the target's mean change for one unit of the source, with its other parents held
    effect_low: float | None = None  # the ends of its 95% interval
    effect_high: float | None = None


@dataclass(slots=True)
class Separation:
    """A pair without an edge, and the test that separated it. There can be very many, so this is kept light."""

    nodes: tuple[str, str]
    given: tuple[str, ...] = ()
    p_value: float | None = None
    strength: float | None = None
    rows: int | None = None


class FirstTests(Frozen):
    """The first test of every pair. It separated those that have neither an edge nor a `Separation`."""

    given: list[str] = []
    p_values: list[float | None] = []  # for `itertools.combinations(variables, 2)`


class Conflict(Frozen):
    nodes: tuple[str, str]
    reason: str


class MarkedTriple(Frozen):
    nodes: tuple[str, str, str]
    mark: Mark


class LagScreening(Frozen):
    """Which lags the test was asked about. No other lag was tested."""

    name: str  # of the screen that nominated them
    longest: int  # the furthest lag that it considered
    nominated: dict[str, list[tuple[str, int]]]  # for an effect, each (cause, lag), with those that knowledge requires
