"""Near-copies, or a total and its parts, separate each other from their effect, which then has an edge to none."""

from __future__ import annotations

from driftgraph.graph import MixedGraph, Pair, unordered
from driftgraph.models import Models
from driftgraph.plugin import Pattern, Study, Witness
from driftgraph_plugins.algorithms.cdnod.retests import boundaries, strict_level, tested_given
from driftgraph_plugins.scores.overlap import explained

NEARLY_ALL = 0.85  # of a variable's variance
TWIN = 0.98  # the share past which holding a copy leaves nothing of a variable to test


def masked_edges(study: Study, pattern: Pattern) -> dict[Pair, Witness]:
    """A variable gets an edge to the closest stand-in, if it depends on that whichever of its neighbours are held.

    It and its own twins count as one, and two groups of near-copies get one edge between them.
    """
    graph, table, around, level = pattern.graph, study.table, boundaries(study, pattern), strict_level(study)
    pairs = _suspects(study, pattern)
    twins = {v: _with_copies(study.models, v, TWIN) for v in {v for v, _ in pairs}}
    given_parents = tested_given(study, pairs, [around[v] - twins[v] for v, _ in pairs])
    pairs = [pair for pair in pairs if given_parents[pair].p_value <= level]
    beside = {v: around[v].union(*(graph.neighbours[twin] for twin in own)) - own for v, own in twins.items()}
    left = tested_given(study, pairs, [beside[v] for v, _ in pairs])
    # Where the neighbours account for most of a dependence, the rest is more likely a flaw than a missing edge.
    plain = tested_given(study, pairs, [around[v].difference(table.variables) for v, _ in pairs])
    pairs = [pair for pair in pairs if left[pair].p_value <= level and not left[pair].effect < plain[pair].effect / 2]
    restored: dict[Pair, Witness] = {}
    for v, masked in sorted(pairs, key=lambda pair: -left[pair].effect):
        theirs = _with_copies(study.models, masked, NEARLY_ALL) - {v}
        own = _with_copies(study.models, v, NEARLY_ALL) - theirs
        is_joined = any(unordered(a, b) in restored or b in graph.neighbours[a] for a in own for b in theirs)
        if not is_joined and not any(v in pair for pair in restored):
            restored[unordered(v, masked)] = left[v, masked]
    return restored


def is_masked(models: Models, graph: MixedGraph, variable: int, other: int, given: tuple[int, ...]) -> bool:
    """Whether the set leaves almost nothing of `other` to test, by members to which `variable` has no edge."""
    if not any(node in models.table.variables and node not in graph.neighbours[variable] for node in given):
        return False
    return explained(models, other, given) > NEARLY_ALL > explained(models, other, graph.neighbours[variable] - {other})


def _suspects(study: Study, pattern: Pattern) -> list[Pair]:
    """(variable, stand-in) for each masked end of a separated pair, and for each member of the set that masked it."""
    graph, table, excluded = pattern.graph, study.table, study.knowledge.excluded()
    suspects = {
        (v, u)
        for (a, b), witness in pattern.skeleton.witnesses.items()
        if b in table.variables and b not in graph.neighbours[a]
        for v, other in ((a, b), (b, a))
        if is_masked(study.models, graph, v, other, witness.given)
        for u in (other, *witness.given)
        if u in table.variables and u not in graph.neighbours[v] and unordered(v, u) not in excluded
    }
    return sorted(suspects)


def _with_copies(models: Models, variable: int, share: float) -> set[int]:
    return {variable, *(other for other in models.table.variables if explained(models, other, [variable]) > share)}
