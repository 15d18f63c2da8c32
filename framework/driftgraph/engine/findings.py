"""What a run found, as plain frozen data by column name. This is the format of result.json."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from driftgraph.data import ColumnKind, ContextKind, Label
from driftgraph.graph import Mark
from driftgraph.plugin import Frozen


class Variable(Frozen):
    name: str
    kind: ColumnKind
    missing: int  # cells


class ContextSummary(Frozen):
    columns: list[str]
    kind: ContextKind


class Evidence(Frozen):
    """Of the tests run on a pair, the one that came closest to independence. None where none could be run."""

    p_value: float | None = None
    strength: float | None = None  # the dependence left in that test, on the scale of a correlation
    given: list[str] = []
    rows: int | None = None


class Edge(Evidence):
    source: str
    target: str
    directed: bool
    lag: int = 0
    oriented_by: str | None = None  # the rule
    confidence: float | None = None  # in the direction, from 0 to 1
    score: float | None = None  # in the rule's own units
    doubt: str | None = None  # why it has no direction, where there is more to say than that no rule applied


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


class DrivingForce(Frozen):
    parents: list[str]  # the module is P(variable | parents)
    context: list[Label]  # times, or else domains
    domains: list[Label] = []  # in a panel, the domain of each time
    components: list[list[float]]  # each aligned with `context`
    eigenvalues: list[float]
    explained: list[float]  # each component's share of the variation
    change_points: list[Label]  # the first time after each jump


class MarkedTriple(Frozen):
    nodes: tuple[str, str, str]
    mark: Mark


class SearchSummary(Frozen):
    alpha: float
    tests: int
    untestable: int
    largest_set: int
    variant: str | None = None  # where the algorithm has several


class EdgeStability(Frozen):
    """The shares of the subsamples in which the pair was adjacent, and had each arrow."""

    source: str
    target: str
    lag: int
    adjacent: float
    forward: float
    backward: float


class Band(Frozen):
    """The central 90% of a driving force's leading component over the subsamples, aligned with its context."""

    low: list[float]
    high: list[float]


class Stability(Frozen):
    resamples: int  # those that finished
    edges: list[EdgeStability]
    changing: dict[str, float]
    bands: dict[str, Band]


class Findings(Frozen):
    format_version: Literal[1] = 1
    variables: list[Variable]
    context: ContextSummary | None
    rows: int
    edges: list[Edge]
    conflicts: list[Conflict]
    changing: list[str]
    change_tests: dict[str, Evidence]  # each variable against the context, changing or not
    driving_forces: dict[str, DrivingForce]
    seasons: dict[str, list[float]]  # the periods of each variable's cycles, in time steps
    triples: list[MarkedTriple] = []
    markov_confirmed: bool | None = None
    markov_check: dict[str, Any] = {}
    estimates: dict[str, dict[str, Any]] = {}
    stability: Stability | None = None
    warnings: list[str]
    separating_sets: list[Separation]
    first_tests: FirstTests
    search: SearchSummary
    spec: dict[str, Any]  # resolved; plain data, so that a result opens without its plugins
    data_hash: str
    versions: dict[str, str]
    timings: dict[str, float]  # seconds
