"""A graph's edges between variables, each with its lag."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from driftgraph.graph import EdgeMarks
from driftgraph.stages.effects.common import closure
from driftgraph.stages.fitted_graph import FittedGraph


class Link(NamedTuple):
    source: int
    target: int
    lag: int
    marks: EdgeMarks
    hidden: float | None = None  # the probability that neither end acts on the other


class Links:
    def __init__(self, found: FittedGraph) -> None:
        table = found.table
        hidden = {edge: reason.hidden for edge, reason in found.reasons.items()}
        self.all = [
            Link(table.variable_of(a), b, table.nodes[a].lag, marks, hidden.get((a, b), hidden.get((b, a))))
            for (a, b), marks in found.edges.items()
        ]
        self.all += [Link(source, target, lag, marks) for lag, source, target, marks in found.further_lags]

    @cached_property
    def is_ancestral(self) -> bool:
        """Circles without odds are those of a partial ancestral graph, whose arrows may hide a common cause."""
        is_calibrated = any(link.hidden is not None for link in self.all)
        return not is_calibrated and any(link.marks not in ("-->", "---") for link in self.all)

    @cached_property
    def possible(self) -> list[Link]:
        """Each way in which one variable may act on another."""
        forwards = [link for link in self.all if link.marks != "<->"]
        backwards = [link for link in forwards if link.marks[2] != ">" and not link.lag]
        return forwards + [link._replace(source=link.target, target=link.source) for link in backwards]

    def descendants(self, variables: Iterable[int], surely: bool = False) -> set[int]:
        """These variables and those on which they may act, or surely act, at any lag."""
        return closure(variables, (self._sure_children if surely else self._children).__getitem__)

    def ancestors(self, variables: Iterable[int], avoiding: int | None = None) -> set[int]:
        """These variables and those that may act on them, at any lag."""
        return closure(variables, lambda variable: self._parents[variable] - {avoiding})

    def feeds_back(self, variables: Iterable[int], inputs: Iterable[int]) -> bool:
        """Whether a loop over time, beyond a variable's own memory, may lead from these variables to the inputs."""
        lagged = [link for link in self.possible if link.lag and link.source != link.target]
        if not lagged:
            return False
        after, before = self.descendants(variables), self.ancestors(inputs)
        return any(link.source in after and link.source in self.descendants([link.target]) & before for link in lagged)

    def near(self, variables: Iterable[int]) -> set[int]:
        """These variables and their neighbours."""
        return {other for variable in variables for other in (variable, *self._neighbours[variable])}

    @cached_property
    def _children(self) -> dict[int, set[int]]:
        return _grouped(link[:2] for link in self.possible)

    @cached_property
    def _sure_children(self) -> dict[int, set[int]]:
        return _grouped(link[:2] for link in self.all if link.marks == "-->")

    @cached_property
    def _parents(self) -> dict[int, set[int]]:
        return _grouped((link.target, link.source) for link in self.possible)

    @cached_property
    def _neighbours(self) -> dict[int, set[int]]:
        return _grouped(pair for link in self.all for pair in (link[:2], (link.target, link.source)))


def _grouped(pairs: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
    groups = defaultdict(set)
    for key, member in pairs:
        groups[key].add(member)
    return groups
