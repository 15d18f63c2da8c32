"""What to hold so that a regression gives a total effect, under every reading of the marks at the cause.

Holding the cause's own causes is enough whatever the rest of the graph is (Maathuis, Kalisch and Bühlmann 2009), so
only the marks at the cause can change the answer. The outcome's other causes are held as well, for precision.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from driftgraph.graph import EdgeMarks, Pair
from driftgraph.models.mechanism.terms import earlier_terms
from driftgraph.stages.fitted_graph import FittedGraph


class Doubtful(NamedTuple):
    """A neighbour of the cause that may not be its effect, and what must be held too if it is not."""

    node: int
    marks: EdgeMarks
    held: set[int]


class Unrolled:
    """The graph over time, up to the outcome. Node `variable + count * steps` is the variable so many steps earlier."""

    def __init__(self, found: FittedGraph, cause: int, outcome: int, lag: int) -> None:
        nodes, self.count, self._backend = found.table.nodes, len(found.table.variables), found.backend
        self.cause, self.outcome, self._lag = cause + self.count * lag, outcome, lag
        self._size = self.count * (lag + 1 + max(node.lag for node in nodes))
        self.edges: dict[Pair, EdgeMarks] = {}
        for (source, target), marks in found.edges.items():
            variable, back = found.table.variable_of(source), nodes[source].lag
            if back and marks != "<->":  # time gives the head, and a variable's memory is its own
                marks = "-->" if variable == target or marks == "-->" else "o->"
            for steps in range(lag + 1):
                self.edges[variable + self.count * (steps + back), target + self.count * steps] = marks
        self._into: dict[int, dict[int, EdgeMarks]] = defaultdict(dict)  # the edges with a head at each node
        for (a, b), marks in self.edges.items():
            if marks[2] == ">":
                self._into[b][a] = marks
            if marks[0] == "<" and a // self.count == b // self.count:
                self._into[a][b] = marks
        sure = [edge for edge, marks in self.edges.items() if marks == "-->"]
        self._surely_after = self._backend.reachable(self._size, sure, self.cause)
        before = self._into[self.cause].keys() - self._surely_after
        possible = [edge for edge, marks in self.edges.items() if marks != "<->"]
        possible += [(b, a) for (a, b), marks in self.edges.items() if marks[2] != ">"]
        self._after = self._backend.reachable(self._size, [e for e in possible if e[1] not in before], self.cause)
        self.ancestors = self._backend.ancestors(self._size, [e for e in possible if self.cause not in e], [outcome])

    @property
    def has_path(self) -> bool:
        return self.outcome in self._after

    @property
    def confounded(self) -> list[int]:
        """The outcome, or nodes on the way to it, where they share a hidden cause with the cause."""
        hidden = {sum(edge) - self.cause for edge, m in self.edges.items() if m == "<->" and self.cause in edge}
        return sorted(hidden & ((self._surely_after & self.ancestors) | {self.outcome}))

    def held(self) -> set[int]:
        on_paths = (self._after & self.ancestors) - {self.cause}
        # Of the time between cause and outcome, only the outcome's own causes are worth their coefficients.
        useful = {a for b in on_paths for a in self._into[b] if b == self.outcome or a // self.count >= self._lag}
        held, count = self._behind(self.cause) | (useful - self._after), self.count
        memories = {(a - b) // count for b in on_paths for a in self._into[b] if (a - b) % count == 0}
        own = {node % count for node in on_paths}
        terms = [
            (node % count, node // count)
            for node in {self.cause, *held}
            if node % count not in own or node == self.cause
        ]
        return held | {v + count * lag for v, lag in earlier_terms(terms, memories) if lag > self._lag}

    def doubtful(self) -> list[Doubtful]:
        apart = [edge for edge in self.edges if self.cause not in edge]
        linked = next(part for part in self._backend.components(self._size, apart) if self.outcome in part)
        found = []
        for edge, marks in self.edges.items():
            if self.cause not in edge or (other := sum(edge) - self.cause) in self._into[self.cause]:
                continue
            can_be_a_cause = marks[2] != ">" and other not in self._surely_after
            if (can_be_a_cause and other in linked) or (marks[0] in "o<" and other in self.ancestors):
                found.append(Doubtful(other, marks, {other} | self._behind(other)))
        return found

    def _behind(self, node: int) -> set[int]:
        """All with a head at the node. To hold one that shares a hidden cause with it opens paths, so its own too."""
        found: set[int] = set()
        waiting = [node]
        while waiting:
            for other, marks in self._into[waiting.pop()].items():
                if other not in found and other not in self._after:
                    found.add(other)
                    waiting += [other] * (marks != "-->")
        return found
