"""The top of result.json."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import model_validator

from driftgraph.data import ColumnKind, ContextKind
from driftgraph.findings.edges import Conflict, Edge, Evidence, FirstTests, LagScreening, MarkedTriple, Separation
from driftgraph.findings.forces import DrivingForce, HiddenFactor
from driftgraph.findings.migration import migrated
from driftgraph.findings.shifts import Shifts
from driftgraph.findings.target import Driver, TargetSummary
from driftgraph.frozen import Frozen


class Variable(Frozen):
    name: str
    kind: ColumnKind
    missing: int  # cells


class ContextSummary(Frozen):
    columns: list[str]
    kind: ContextKind
    step_seconds: float | None = None  # the length of a time step, where the times are dates
    zone: str | None = None  # such as "Europe/Rome", where the table named it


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


class Surroundings(Frozen):
    """With a target: these keys for all the columns that were kept. Away from the target they are no findings."""

    variables: list[Variable]
    edges: list[Edge]
    conflicts: list[Conflict]
    changing: list[str]
    change_tests: dict[str, Evidence]
    triples: list[MarkedTriple]
    separating_sets: list[Separation]
    first_tests: FirstTests


class Findings(Shifts):
    format_version: Literal[3] = 3
    variables: list[Variable]
    context: ContextSummary | None
    rows: int
    edges: list[Edge]
    conflicts: list[Conflict]
    cycles: list[tuple[str, str]] = []  # the arrows that the algorithm drew on cycles, which `edges` leaves open
    weights: list[tuple[str, str, int, float]] = []  # (source, target, lag, weight), drawn or not, where it gave any
    changing: list[str]
    changes_examined: bool = True  # if not, an empty `changing` says nothing
    changes_with: dict[str, list[Literal["time", "domain"]]] = {}  # in a panel: over time, between units, or both
    changes_decided_by: dict[str, str] = {}  # by variable: the change test, the algorithm, or "knowledge"
    change_tests: dict[str, Evidence]  # each variable against the context, changing or not
    driving_forces: dict[str, DrivingForce] = {}
    forces_estimated: bool = False  # if not, a changing variable has none for that reason alone
    hidden_factors: list[HiddenFactor] = []
    seasons: dict[str, list[float]]  # the periods of each variable's cycles, in time steps
    lag_screen: LagScreening | None = None  # None where no lags were sought
    triples: list[MarkedTriple] = []
    markov_confirmed: bool | None = None
    markov_check: dict[str, Any] = {}
    estimates: dict[str, dict[str, Any]] = {}
    stability: Stability | None = None
    target: TargetSummary | None = None
    drivers: list[Driver] = []  # strongest first
    surroundings: Surroundings | None = None
    warnings: list[str]
    separating_sets: list[Separation]
    first_tests: FirstTests
    search: SearchSummary | None  # None where the algorithm runs no test
    model: dict[str, Any] | None = None  # what `check` needs. A `Result` holds it apart, and fits it when first asked
    extras: dict[str, dict[str, Any]] = {}  # whatever else a plugin returned, under its name
    spec: dict[str, Any]  # resolved; plain data, so that a result opens without its plugins
    data_hash: str
    versions: dict[str, str]
    timings: dict[str, float]  # seconds

    def widened(self) -> Findings:
        """As the search left them, with a target's surroundings back in place."""
        if self.surroundings is None:
            return self
        return self.model_copy(update={**dict(self.surroundings), "surroundings": None, "drivers": []})

    @model_validator(mode="before")
    @classmethod
    def _in_this_format(cls, document: Any) -> Any:
        return migrated(document) if isinstance(document, dict) and "format_version" in document else document
