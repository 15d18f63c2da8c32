"""All that independences can tell of a known DAG: its pattern, or with hidden nodes its partial ancestral graph."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import combinations

from driftgraph.graph import Mark, MixedGraph, Pair, Triple, unordered
from driftgraph.plugin import GraphBackend
from driftgraph.search.meek import meek_closure
from driftgraph.search.zhang import End, Ends, complete


def triples_of(dag: MixedGraph) -> dict[Triple, Mark]:
    return {
        (x, middle, z): "collider" if x in dag.parents[middle] and z in dag.parents[middle] else "noncollider"
        for x, middle, z in dag.unshielded_triples()
    }


def true_pattern(size: int, arrows: Iterable[Pair], known: Iterable[Pair] = ()) -> MixedGraph:
    """The CPDAG: the arrows that all equivalent DAGs share, among those that have the `known` ones."""
    dag = MixedGraph(size, frozenset(arrows))
    colliders = [(end, t[1]) for t, mark in triples_of(dag).items() if mark == "collider" for end in (t[0], t[2])]
    skeleton = MixedGraph(size, lines=frozenset(unordered(*arrow) for arrow in dag.arrows))
    return meek_closure(skeleton.oriented([*colliders, *known]))


def true_pag(
    backend: GraphBackend, size: int, arrows: Collection[Pair], hidden: Collection[int], exogenous: Collection[int] = ()
) -> MixedGraph:
    """The PAG, in which the hidden nodes have no edges. The `exogenous` ones are known to have no causes."""
    unseen = set(hidden)
    ancestors = [backend.ancestors(size, arrows, [node]) - unseen for node in range(size)]

    def separator(a: int, b: int) -> set[int]:
        """If any observed set separates two nodes, their observed ancestors do (Richardson and Spirtes 2002)."""
        return (ancestors[a] | ancestors[b]) - {a, b}

    lines = {unordered(*arrow) for arrow in arrows if unseen.isdisjoint(arrow)}
    # An inducing path stays among nodes that hidden ones join, but for its ends, which may be their parents.
    for group in backend.components(size, [arrow for arrow in arrows if arrow[0] in unseen]):
        if group & unseen:
            near = group.union(source for source, target in arrows if target in group) - unseen
            pairs = set(combinations(sorted(near), 2)) - lines
            lines |= {(a, b) for a, b in pairs if not backend.separated(size, arrows, [a], [b], separator(a, b))}
    skeleton = MixedGraph(size, lines=frozenset(lines))
    triples: dict[Triple, Mark] = {
        (x, middle, z): "noncollider" if middle in separator(x, z) else "collider"
        for x, middle, z in skeleton.unshielded_triples()
    }
    ends = Ends(skeleton, triples)
    ends.put([End(node, other, "-", "context") for node in exogenous for other in skeleton.neighbours[node]])
    complete(ends, lambda x, z, middle: middle in separator(x, z))
    return MixedGraph.from_marks(size, ends.edges())
