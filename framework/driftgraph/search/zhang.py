"""The rules that complete a partial ancestral graph (Zhang 2008). Rules 5 to 7 are for selection bias, and left out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import combinations
from typing import NamedTuple

from driftgraph.graph import EdgeMarks, Mark, MixedGraph, Pair, Triple, unordered

# (x, z, middle): whether the set that separates x from z holds the middle. None where no such set is known.
InSeparator = Callable[[int, int, int], bool | None]


class End(NamedTuple):
    """A head (>) or a tail (-) at `node`, on its edge with `other`."""

    node: int
    other: int
    mark: str
    rule: str  # "R0" for a collider, "R1" to "R10", or whatever else settled it
    witnesses: tuple[int, ...] = ()  # the further nodes that the rule names


class Ends:
    """The marks of a skeleton's edges, which start as circles. Without selection, a tail always faces a head."""

    def __init__(self, skeleton: MixedGraph, triples: Mapping[Triple, Mark]) -> None:
        self.neighbours, self.triples = skeleton.neighbours, triples
        # For each node, the neighbours whose edges have that mark at the node.
        self.circles = [set(around) for around in self.neighbours]
        self.heads: list[set[int]] = [set() for _ in self.neighbours]
        self.tails: list[set[int]] = [set() for _ in self.neighbours]
        self.parents: list[set[int]] = [set() for _ in self.neighbours]
        self.reasons: dict[Pair, End] = {}  # by (node, other)
        self.conflicts: set[Pair] = set()  # edges that stay as they were, smaller node first

    def put(self, ends: list[End]) -> bool:
        """Replace circles, all at once so that the order never matters. False if nothing changed."""
        ends = [end for end in ends if end.other in self.circles[end.node]]
        ends += [End(end.other, end.node, ">", *end[3:]) for end in ends if end.mark == "-"]
        heads = {end[:2] for end in ends if end.mark == ">"}
        self.conflicts |= {unordered(*end[:2]) for end in ends if end.mark == "-" and end[:2] in heads}
        before = len(self.reasons)
        for end in ends:
            node, other = end[:2]
            if other in self.circles[node] and unordered(node, other) not in self.conflicts:
                self.circles[node].remove(other)
                (self.heads if end.mark == ">" else self.tails)[node].add(other)
                if end.mark == "-":
                    self.parents[other].add(node)
                self.reasons[node, other] = end
        return len(self.reasons) > before

    def is_noncollider(self, x: int, middle: int, z: int) -> bool:
        """Whether the triple is unshielded, and marked so."""
        return self.triples.get((x, middle, z) if x < z else (z, middle, x)) == "noncollider"

    def edges(self) -> dict[Pair, EdgeMarks]:
        edges: dict[Pair, EdgeMarks] = {}
        for a, around in enumerate(self.neighbours):
            for b in around:
                if b not in self.heads[a] and a in self.heads[b]:
                    edges[a, b] = "-->" if b in self.tails[a] else "o->"
                elif a < b and (b in self.heads[a]) == (a in self.heads[b]):
                    edges[a, b] = "<->" if b in self.heads[a] else "o-o"
        return edges


def complete(ends: Ends, in_separator: InSeparator) -> None:
    """Mark the colliders, then apply the rules until none has anything to add."""
    colliders = [triple for triple, mark in ends.triples.items() if mark == "collider"]
    ends.put([End(middle, a, ">", "R0", (b,)) for x, middle, z in colliders for a, b in ((x, z), (z, x))])
    while ends.put([*_rules_1_to_3(ends)]) or ends.put([*_rule_4(ends, in_separator)]) or ends.put([*_tails(ends)]):
        pass


def _rules_1_to_3(ends: Ends) -> Iterator[End]:
    heads, tails, parents, circles = ends.heads, ends.tails, ends.parents, ends.circles
    for node, into in enumerate(heads):
        for other in circles[node] if into else ():
            for a in into:  # a *-> node o-* other
                if ends.is_noncollider(a, node, other):
                    yield End(node, other, "-", "R1", (a,))
            for b in into & tails[other] or [b for b in parents[node] if other in heads[b]]:
                yield End(node, other, ">", "R2", (b,))
            for a, c in combinations(into & circles[other], 2):
                if ends.is_noncollider(a, other, c):
                    yield End(node, other, ">", "R3", (a, c))


def _rule_4(ends: Ends, in_separator: InSeparator) -> Iterator[End]:
    """A discriminating path <far, ..., a, b, c>: every node between far and b is a collider and a parent of c."""
    for b, others in enumerate(ends.circles):
        for c in others:
            for a in ends.parents[c] & ends.neighbours[b]:
                path, seen = [a] if b in ends.heads[a] else [], {a, b, c}
                for last in path:
                    for far in ends.heads[last] - seen:
                        if far in ends.parents[c] and last in ends.heads[far]:
                            path.append(far)
                            seen.add(far)
                        elif far not in ends.neighbours[c] and (inside := in_separator(far, c, b)) is not None:
                            marks = [(b, c, "-")] if inside else [(b, c, ">"), (c, b, ">"), (b, a, ">")]
                            yield from (End(*mark, "R4", (far, c, b)) for mark in marks)


def _tails(ends: Ends) -> Iterator[End]:
    """Rules 8 to 10, each of which turns a o-> c into a --> c."""

    @cache
    def reached(start: int, first: int) -> set[int]:
        """Where uncovered, possibly directed paths lead that begin with this edge."""
        steps, seen = [(start, first)], {(start, first)}
        for before, here in steps:
            for after in ends.neighbours[here] - ends.heads[here]:
                if (here, after) not in seen and ends.is_noncollider(before, here, after):
                    steps.append((here, after))
                    seen.add((here, after))
        return {node for _, node in steps}

    for a, others in enumerate(ends.circles):
        for c in (c for c in others if a in ends.heads[c]):
            firsts, parents = ends.neighbours[a] - ends.heads[a] - {c}, ends.parents[c]
            for b in ends.tails[a] & parents:
                yield End(a, c, "-", "R8", (b,))
            for b in firsts:
                if ends.is_noncollider(b, a, c) and c in reached(a, b):
                    yield End(a, c, "-", "R9", (b,))
            for b, d in combinations(firsts, 2) if len(parents) > 1 else ():
                if ends.is_noncollider(b, a, d) and parents & reached(a, b) and parents & reached(a, d):
                    yield End(a, c, "-", "R10", (b, d))
