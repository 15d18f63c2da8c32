"""The acyclic orientation of some lines with the best total score, and how much each arrow's reversal would cost."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

from driftgraph.graph import MixedGraph, Pair
from driftgraph.plugin import Progress

LocalScore = Callable[[int, frozenset[int]], float]  # (node, all its parents) -> higher is better
Parents = dict[int, frozenset[int]]

LONGEST_CHAIN = 40
COSTLY = 6.0  # nats. A flip that loses more ends its chain
MOST_SWEEPS = 8


class BestDag:
    """Local search by chains of flips (after Kernighan and Lin 1970).

    Reversing one arrow often pays only once its neighbours follow, as along a path whose direction the data leave
    open. So each arrow is reversed and pinned, and then a neighbouring flip is made, again and again.
    """

    def __init__(
        self, graph: MixedGraph, order: list[int], lines: Iterable[Pair], score: LocalScore, cheap: LocalScore
    ) -> None:
        """Start by pointing the lines along `order`, a topological order of the graph's arrows.

        `cheap` is a part of the score that takes no fitting.
        """
        self.score, self.cheap = cache(score), cache(cheap)
        rank = {node: place for place, node in enumerate(order)}
        self.lines, self.neighbours = sorted(lines), graph.neighbours
        self.parents = [frozenset(parents) for parents in graph.parents]
        self.free: list[list[int]] = [[] for _ in range(graph.size)]
        for line in self.lines:
            source, target = sorted(line, key=rank.__getitem__)
            self.parents[target] |= {source}
            self.free[source].append(target)
            self.free[target].append(source)

    def arrow(self, a: int, b: int) -> Pair:
        return (a, b) if a in self.parents[b] else (b, a)

    def optimise(self, progress: Progress) -> dict[Pair, Parents]:
        """For each arrow of the best graph found, the parent sets that differ in the best one that reverses it."""
        for _ in range(MOST_SWEEPS):
            rivals, settled = {}, True
            progress.expect(len(self.lines))
            for line in self.lines:
                progress.advance()
                arrow = self.arrow(*line)
                gain, rivals[arrow] = self._chain(*arrow)
                if gain > 1e-6:
                    settled = False
                    for node, parents in rivals[arrow].items():
                        self.parents[node] = parents
            if settled:
                return rivals
        return {self.arrow(*line): self._chain(*self.arrow(*line))[1] for line in self.lines}

    def _chain(self, source: int, target: int) -> tuple[float, Parents]:
        """The best change of score with source -> target reversed, and its parent sets. Empty if it cannot be."""
        trial = _Trial(self)
        if not trial.reverse(source, target):
            return 0.0, {}
        # First undo each new collider in turn. That leads to an equivalent graph, if there is one, however costly
        # the graphs on the way.
        best = trial.copy()
        for parent, child in trial.pinned:  # it grows as we go
            for other in sorted(trial.parents[child] - self.neighbours[parent] - {parent}):
                if len(trial.pinned) < LONGEST_CHAIN and other in trial.parents[child] and trial.reverse(other, child):
                    best = trial.copy() if trial.gain > best.gain else best
        trial = best.copy()
        while len(trial.pinned) < LONGEST_CHAIN and (step := trial.promising_flip()):
            if trial.flip([step]) < -COSTLY:
                break
            best = trial.copy() if trial.gain > best.gain else best
        return best.gain, best.changed()


class _Trial:
    """The search's graph after some flips, none of which may be undone."""

    def __init__(self, search: BestDag) -> None:
        self.search, self.parents = search, list(search.parents)
        self.pinned: list[Pair] = []
        self.gain = 0.0

    def copy(self) -> _Trial:
        twin = _Trial(self.search)
        twin.parents, twin.pinned, twin.gain = list(self.parents), list(self.pinned), self.gain
        return twin

    def changed(self) -> Parents:
        return {node: self.parents[node] for arrow in self.pinned for node in arrow}

    def reverse(self, source: int, target: int) -> bool:
        """Reverse an arrow along with those that would close a cycle: the source's, or the target's."""
        if not self._is_loose(source, target):
            return False
        above = self._ancestors(target)
        ways = [[(source, node) for node in sorted(above) if source in self.parents[node]]]
        if len(ways[0]) > 1:
            ways.append([(node, target) for node in sorted(self.parents[target]) if source in self._ancestors(node)])
        if ways := [way for way in ways if all(self._is_loose(*arrow) for arrow in way)]:
            self.flip(max(ways, key=self._change))
        return bool(ways)

    def promising_flip(self) -> Pair | None:
        """Of the loose arrows beside those flipped, the one that closes no cycle and seems best to reverse.

        To fit each here would be most of the search's work. So what it gains in the search's own graph, which is known
        from its own chain, is corrected by the cheap part of the score.
        """
        start, cheap = _Trial(self.search), self.search.cheap

        def promise(arrow: Pair) -> float:
            return start._change([arrow]) + self._change([arrow], cheap) - start._change([arrow], cheap)

        near = {(a, b) if a in self.parents[b] else (b, a) for a in self.changed() for b in self.search.free[a]}
        for a, b in sorted(sorted(near - set(self.pinned)), key=promise, reverse=True):
            if a not in self._ancestors(*self.parents[b] - {a}):
                return a, b
        return None

    def flip(self, arrows: list[Pair]) -> float:
        self.gain += (gain := self._change(arrows))
        for node, parents in self._after(arrows).items():
            self.parents[node] = parents
        self.pinned += [(b, a) for a, b in arrows]
        return gain

    def _after(self, arrows: list[Pair]) -> Parents:
        after: Parents = {}
        for a, b in arrows:
            after[a], after[b] = after.get(a, self.parents[a]) | {b}, after.get(b, self.parents[b]) - {a}
        return after

    def _change(self, arrows: list[Pair], score: LocalScore | None = None) -> float:
        score = score or self.search.score
        return sum(score(node, new) - score(node, self.parents[node]) for node, new in self._after(arrows).items())

    def _is_loose(self, source: int, target: int) -> bool:
        return target in self.search.free[source] and (source, target) not in self.pinned

    def _ancestors(self, *nodes: int) -> set[int]:
        """The nodes too. This runs thousands of times on a changing graph, too often for a graph backend."""
        found, pending = set(nodes), list(nodes)
        while pending:
            new = self.parents[pending.pop()] - found
            found |= new
            pending += new
        return found
