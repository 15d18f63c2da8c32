"""What the steps of an algorithm hand to each other, and the algorithm to the engine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

from driftgraph.graph import Mark, MixedGraph, Pair, Triple
from driftgraph.numerics.arrays import Floats


class Witness(NamedTuple):
    """Of the tests run on a pair, the one that came closest to independence, or found it."""

    given: tuple[int, ...]
    p_value: float
    effect: float
    rows: int


class TripleTest(NamedTuple):
    """The mark of an unshielded triple, and the p-values of its ends without and with its middle in the set."""

    mark: Mark
    p_without: float = nan
    p_with: float = nan


@dataclass(frozen=True)
class Skeleton:
    """The adjacencies, with their evidence. Pairs have the smaller node first."""

    graph: MixedGraph  # lines between variables; arrows from the context and from lagged nodes
    # For every edge that was tested, and for each pair that a set other than `base` separated.
    witnesses: Mapping[Pair, Witness] = field(default_factory=dict)
    base: tuple[int, ...] = ()  # the first conditioning set, which separated the pairs that have no witness
    first_p_values: Floats | None = None  # (variables, variables), given `base`
    alpha: float | None = None  # the level that decided the edges, where that is stricter than the study's
    triples: Mapping[Triple, TripleTest] = field(default_factory=dict)


class Proposal(NamedTuple):
    """An arrow that a strategy would draw. `score` is in the rule's own units."""

    source: int
    target: int
    confidence: float
    rule: str
    score: float | None = None


class Doubt(NamedTuple):
    """Why the edge between two nodes has no direction. A conflict keeps later strategies from giving it one."""

    a: int
    b: int
    reason: str
    conflict: bool = False


@dataclass(frozen=True)
class Pattern:
    """A partly oriented skeleton, with the reason for each arrow and for each line that has one."""

    skeleton: Skeleton
    graph: MixedGraph
    reasons: Mapping[Pair, Proposal] = field(default_factory=dict)  # by (source, target)
    doubts: Mapping[Pair, Doubt] = field(default_factory=dict)  # smaller node first


@dataclass(frozen=True)
class Discovery:
    """An algorithm's answer. A variable's mechanism changes where the graph has an arrow from the context to it."""

    pattern: Pattern
    warnings: tuple[str, ...] = ()
    # Further keys of the result, by name and as plain data: `triples`, `markov_confirmed`, `estimates` and so on.
    extras: Mapping[str, Any] = field(default_factory=dict)
