"""Steps 1 to 3 of VCSGS: the adjacencies, and the three marks of the unshielded triples."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from math import nan
from typing import NamedTuple

import numpy as np

from driftgraph.graph import Mark, Pair, Triple
from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.plugin import NOBODY, Answers, Skeleton, Study, TripleTest


class Marking(NamedTuple):
    skeleton: Skeleton  # with its triples marked
    definite: frozenset[Pair]  # separated both with and without some middle, which no triangle allows
    crowded: frozenset[Pair]  # with too many neighbours to try all their subsets


def mark_conservatively(
    study: Study, skeleton: Skeleton, margin: float, neighbours_only: bool, most_candidates: int
) -> Marking:
    """Step 3: judge each triple by all the sets that its ends can be tested with."""
    graph, middles = skeleton.graph, defaultdict(list)
    for x, middle, z in graph.unshielded_triples():
        middles[x, z].append(middle)
    marks: dict[Triple, TripleTest] = {}
    definite, crowded = set(), set()
    study.progress.start(f"Marking the triples of {len(middles):,} pairs")
    for (x, z), between in middles.items():
        others = set(study.table.variables) - {x, z}
        pools = [graph.neighbours[x], graph.neighbours[z]] if neighbours_only else [others]
        if max(map(len, pools)) > most_candidates:
            crowded.add((x, z))
            marks |= {(x, middle, z): TripleTest("ambiguous") for middle in between}
            continue
        # The set that removed the edge may hold nodes that are no longer neighbours.
        witness = skeleton.witnesses[x, z].given if (x, z) in skeleton.witnesses else ()
        sets = _stacked([*map(_all_subsets, pools), np.array([witness], dtype=int)])
        answers = study.tester.ask(np.full(len(sets), x), np.full(len(sets), z), sets)
        for middle in between:
            marks[x, middle, z] = test = _judge(answers, (sets == middle).any(axis=1), study.alpha, margin)
            if test.p_without > study.alpha and test.p_with > study.alpha:
                definite.add((x, z))
    return Marking(replace(skeleton, triples=marks), frozenset(definite), frozenset(crowded))


def _judge(answers: Answers, has_middle: Bools, alpha: float, margin: float) -> TripleTest:
    """A mark needs a separating set of one kind, and clear dependence under every testable set of the other kind.

    Clear means larger by `margin` than under the separating set (Spirtes and Zhang 2014).
    """
    tested, separates = ~np.isnan(answers.p_value), answers.p_value > alpha
    kinds: dict[Mark, Bools] = {"collider": tested & ~has_middle, "noncollider": tested & has_middle}
    p_values = [_largest(answers.p_value[kind]) for kind in kinds.values()]
    for mark, own in kinds.items():
        other = tested & ~own
        if not (separates[own].any() and other.any()) or separates[other].any():
            continue
        if not margin or answers.effect[other].min() - answers.effect[separates].min() >= margin:
            return TripleTest(mark, *p_values)
    return TripleTest("ambiguous", *p_values)


def _largest(values: Floats) -> float:
    return float(values.max()) if len(values) else nan


def _all_subsets(pool: set[int]) -> Ints:
    chosen = np.arange(2 ** len(pool))[:, None] >> np.arange(len(pool)) & 1
    return np.where(chosen, np.array(sorted(pool), dtype=int), NOBODY)


def _stacked(parts: list[Ints]) -> Ints:
    width = max(part.shape[1] for part in parts)
    return np.vstack([np.pad(part, [(0, 0), (0, width - part.shape[1])], constant_values=NOBODY) for part in parts])
