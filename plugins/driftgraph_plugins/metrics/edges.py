"""The edges found, against the true ones."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Set

from driftgraph.findings import Findings
from driftgraph.plugin import Metric, Truth

Sets = tuple[Set[object], Set[object]]  # what was found, and what is true


def f1(found: Set[object], true: Set[object]) -> float:
    return 2 * len(found & true) / (len(found) + len(true)) if found or true else 1.0


def adjacencies(findings: Findings, truth: Truth) -> Sets:
    found = {frozenset((edge.source, edge.target)) for edge in findings.edges if not edge.lag}
    return found, {*map(frozenset, truth.arrows), *truth.confounded}


def arrows(findings: Findings, truth: Truth) -> Sets:
    return {(edge.source, edge.target) for edge in findings.edges if edge.directed and not edge.lag}, truth.arrows


def rightly_directed(findings: Findings, truth: Truth) -> set[frozenset[str]]:
    """The pairs that have their true arrow, and no false one beside it."""
    found = {(edge.source, edge.target) for edge in findings.edges if edge.directed and not edge.lag}
    return set(map(frozenset, found & truth.arrows)) - set(map(frozenset, found ^ truth.arrows))


def lagged(findings: Findings, truth: Truth) -> Sets | None:
    if not findings.context or findings.context.kind == "domain":
        return None
    found = {(edge.source, edge.target, edge.lag) for edge in findings.edges if edge.lag}
    return found, truth.lagged or set()


class Retrieval(Metric):
    scale = "share"

    @staticmethod
    @abstractmethod
    def sets(findings: Findings, truth: Truth) -> Sets | None: ...


class F1(Retrieval):
    def measure(self, findings: Findings, truth: Truth) -> float | None:
        return f1(*sets) if (sets := self.sets(findings, truth)) else None


class Precision(Retrieval):
    def measure(self, findings: Findings, truth: Truth) -> float | None:
        found, true = self.sets(findings, truth) or (set(), set())
        return len(found & true) / len(found) if found else None


class Recall(Retrieval):
    def measure(self, findings: Findings, truth: Truth) -> float | None:
        found, true = self.sets(findings, truth) or (set(), set())
        return len(found & true) / len(true) if true else None


class SkeletonF1(F1):
    """The harmonic mean of the skeleton's precision and recall."""

    name, title, headline = "skeleton_f1", "Skeleton F1", True
    sets = staticmethod(adjacencies)


class SkeletonPrecision(Precision):
    """The share of the edges found at lag 0 in which one end acts on the other, or both share a hidden cause."""

    name, title = "skeleton_precision", "Skeleton precision"
    sets = staticmethod(adjacencies)


class SkeletonRecall(Recall):
    """The share of the true edges at lag 0 that were found, in any direction."""

    name, title = "skeleton_recall", "Skeleton recall"
    sets = staticmethod(adjacencies)


class ArrowF1(F1):
    """The harmonic mean of the arrows' precision and recall. An edge with an open mark is no arrow."""

    name, title, headline = "arrow_f1", "Arrow F1", True
    sets = staticmethod(arrows)


class ArrowPrecision(Precision):
    """The share of the arrows found at lag 0 that are true."""

    name, title = "arrow_precision", "Arrow precision"
    sets = staticmethod(arrows)


class ArrowRecall(Recall):
    """The share of the true arrows at lag 0 that were found as arrows."""

    name, title = "arrow_recall", "Arrow recall"
    sets = staticmethod(arrows)


class DirectionAccuracy(Metric):
    """Of the true arrows whose ends were joined, the share that point the right way. Undirected counts as wrong."""

    name, title, headline = "direction_accuracy", "Direction accuracy", True
    scale = "share"

    def measure(self, findings: Findings, truth: Truth) -> float | None:
        joined = adjacencies(findings, truth)[0] & set(map(frozenset, truth.arrows))
        return len(rightly_directed(findings, truth)) / len(joined) if joined else None


class HammingDistance(Metric):
    """The pairs whose edge is missing, extra, reversed or undirected. A hidden cause alone should show as <->."""

    name, title = "shd", "Structural Hamming distance"
    scale, higher_is_better = "amount", False

    def measure(self, findings: Findings, truth: Truth) -> float:
        found, true = adjacencies(findings, truth)
        two_headed = {frozenset((e.source, e.target)) for e in findings.edges if e.marks == "<->" and not e.lag}
        only_confounded = truth.confounded - set(map(frozenset, truth.arrows))
        return len(found | true) - len(rightly_directed(findings, truth)) - len(two_headed & only_confounded)


class LaggedF1(F1):
    """The harmonic mean of the lagged edges' precision and recall. It is 1 where none is true and none is found."""

    name, title, needs = "lagged_f1", "Lagged-edge F1", ("lagged",)
    sets = staticmethod(lagged)


class LaggedPrecision(Precision):
    """The share of the lagged edges found that are true, at that very lag. A variable's own past counts."""

    name, title, needs = "lagged_precision", "Lagged-edge precision", ("lagged",)
    sets = staticmethod(lagged)


class LaggedRecall(Recall):
    """The share of the true lagged edges that were found, at that very lag."""

    name, title, needs = "lagged_recall", "Lagged-edge recall", ("lagged",)
    sets = staticmethod(lagged)


class Cyclic(Metric):
    """Whether the algorithm returned a cycle at lag 0. Such a graph is scored as returned."""

    name, title = "cyclic", "Cyclic graphs"
    scale, higher_is_better, needs = "event", None, ()

    def measure(self, findings: Findings, truth: Truth) -> float:
        return bool(findings.cycles)


METRICS: list[type[Metric]] = [
    SkeletonF1, SkeletonPrecision, SkeletonRecall, ArrowF1, ArrowPrecision, ArrowRecall, DirectionAccuracy,
    HammingDistance, LaggedF1, LaggedPrecision, LaggedRecall, Cyclic,
]  # fmt: skip
