"""Is the middle of an unshielded triple a collider?"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from driftgraph.graph import Mark, Pair
from driftgraph.plugin import Skeleton, Study, TripleTest, padded
from driftgraph.search.subsets import union, without

MOST_SETS_FOR_AN_EXCLUDED_PAIR = 256
CLEAR_RATIO = 5  # where both sets separate, the one whose p-value is this many times larger is believed


def mark_triples(study: Study, skeleton: Skeleton, textbook: bool = False) -> Skeleton:
    """The skeleton with its triples marked, by testing the ends' separating set without and with the middle.

    `textbook` goes only by whether the separating set holds the middle, as PC does.
    """
    variables = len(study.table.variables)
    triples = [t for t in skeleton.graph.unshielded_triples() if t[0] < variables and t[1] < variables]
    excluded = study.knowledge.excluded()
    separators = {(x, z): _separator(study, skeleton, (x, z), (x, z) in excluded) for x, _, z in triples}
    marks = dict.fromkeys(triples, TripleTest("ambiguous"))
    tested, sets = [], []
    for triple in triples:
        if (separator := separators[triple[0], triple[2]]) is None:
            continue
        if textbook and triple[1] in separator:
            marks[triple] = TripleTest("noncollider")
        else:
            tested.append(triple)
            sets.append(separator)
    if tested:
        study.progress.start("Looking for colliders")
        x, middle, z = np.array(tested).T
        given = without(padded(sets), middle)
        p_without = study.tester.ask(x, z, given).p_value.tolist()
        p_with = study.tester.ask(x, z, union(given, middle[:, None])).p_value.tolist()
        for triple, outside, inside in zip(tested, p_without, p_with, strict=True):
            marks[triple] = TripleTest("collider" if textbook else _mark(outside, inside, study.alpha), outside, inside)
    return replace(skeleton, triples=marks)


def _mark(p_without: float, p_with: float, alpha: float) -> Mark:
    if p_without > alpha and (p_with <= alpha or p_without > CLEAR_RATIO * p_with):
        return "collider"
    if p_with > alpha and (p_without <= alpha or p_with > CLEAR_RATIO * p_without):
        return "noncollider"
    return "ambiguous"


def _separator(study: Study, skeleton: Skeleton, pair: Pair, excluded: bool) -> tuple[int, ...] | None:
    """The set that separated a pair. One that the user kept apart has none on record, so look for one."""
    if not excluded and pair in skeleton.witnesses:
        return skeleton.witnesses[pair].given
    if not excluded and pair[1] < len(study.table.variables):
        return skeleton.base
    graph, ends = skeleton.graph, [end for end in pair if end in study.table.variables]
    fixed = sorted({*skeleton.base, *(cause for end in ends for cause in study.table.past.get(end, ()))} - set(pair))
    if not excluded:  # a lagged node that was never a candidate: the rest of the past separates it
        return tuple(fixed)
    around = sorted({node for end in ends for node in graph.undirected[end]})
    subsets = (subset for size in range(len(around) + 1) for subset in combinations(around, size))
    sets = [(*fixed, *subset) for subset in islice(subsets, MOST_SETS_FOR_AN_EXCLUDED_PAIR)]
    x, z = (np.full(len(sets), end) for end in pair)
    p_values = np.nan_to_num(study.tester.ask(x, z, padded(sets)).p_value)
    return sets[p_values.argmax()] if p_values.max() > study.alpha else None
