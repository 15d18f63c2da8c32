"""Is the middle of an unshielded triple a collider?"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from driftgraph.graph import Mark, Pair
from driftgraph.plugin import NOBODY, Skeleton, Study, TripleTest, padded
from driftgraph.search.subsets import without

MOST_SETS_FOR_AN_EXCLUDED_PAIR = 256
CLEAR_RATIO = 5  # where both sets separate, the one whose p-value is this many times larger is believed
AMBIGUOUS, NONCOLLIDER = TripleTest("ambiguous"), TripleTest("noncollider")


def mark_triples(study: Study, skeleton: Skeleton, textbook: bool = False) -> Skeleton:
    """The skeleton with its triples marked, by testing the ends' separating set without and with the middle.

    `textbook` goes only by whether the separating set holds the middle, as PC does.
    """
    variables, excluded, witnesses = len(study.table.variables), study.knowledge.excluded(), skeleton.witnesses
    marks, tested, sets, past = {}, [], [], study.table.structure.past
    lesser = set() if textbook else _lesser_lags(study, skeleton)
    for triple in skeleton.graph.unshielded_triples():
        x, middle, z = triple
        if x >= variables or middle >= variables or (z, middle) in lesser:
            continue
        if (x, z) in excluded or (z >= variables and (x, z) not in witnesses):
            separator = _separator(study, skeleton, (x, z), (x, z) in excluded)
        elif (x, z) in witnesses:
            separator = witnesses[x, z].given
        else:
            separator = (*sorted({*past.get(x, ()), *past.get(z, ())}), *skeleton.base)
        if separator is None or (textbook and middle in separator):
            marks[triple] = AMBIGUOUS if separator is None else NONCOLLIDER
        elif textbook and not study.strategies:  # only a strategy would read the p-values
            marks[triple] = TripleTest("collider")
        else:
            tested.append(triple)
            sets.append(separator)
    if tested:
        study.progress.start("Looking for colliders")
        xs, middles, zs = np.array(tested * 2).T
        given = np.column_stack([without(padded(sets * 2), middles), middles])
        given[: len(tested), -1] = NOBODY
        p_without, p_with = study.tester.ask(xs, zs, given).p_value.reshape(2, -1).tolist()
        for triple, outside, inside in zip(tested, p_without, p_with, strict=True):
            marks[triple] = TripleTest("collider" if textbook else _mark(outside, inside, study.alpha), outside, inside)
    return replace(skeleton, triples=marks)


def _lesser_lags(study: Study, skeleton: Skeleton) -> set[Pair]:
    """The lagged edges beside the clearest from the same variable, whose triples would only repeat that one's."""
    table, witnesses = study.table, skeleton.witnesses
    lagged = [(lag, v) for lag, v in skeleton.graph.arrows if table.nodes[lag].lag and (v, lag) in witnesses]
    lagged.sort(key=lambda arrow: (np.nan_to_num(witnesses[arrow[::-1]].effect), -arrow[0]))
    clearest = {(table.variable_of(lag), v): (lag, v) for lag, v in lagged}
    return set(lagged).difference(clearest.values())


def _mark(p_without: float, p_with: float, alpha: float) -> Mark:
    if p_without > alpha and (p_with <= alpha or p_without > CLEAR_RATIO * p_with):
        return "collider"
    if p_with > alpha and (p_without <= alpha or p_with > CLEAR_RATIO * p_without):
        return "noncollider"
    return "ambiguous"


def _separator(study: Study, skeleton: Skeleton, pair: Pair, excluded: bool) -> tuple[int, ...] | None:
    """A separating set for a pair that has none on record, such as one that the user kept apart."""
    graph, ends = skeleton.graph, [end for end in pair if end in study.table.variables]
    fixed = sorted(
        {*skeleton.base, *(cause for end in ends for cause in study.table.structure.past.get(end, ()))} - set(pair)
    )
    if not excluded:  # a lagged node that was never a candidate: the rest of the past separates it
        return tuple(fixed)
    around = sorted({node for end in ends for node in graph.undirected[end]})
    subsets = (subset for size in range(len(around) + 1) for subset in combinations(around, size))
    sets = [(*fixed, *subset) for subset in islice(subsets, MOST_SETS_FOR_AN_EXCLUDED_PAIR)]
    x, z = (np.full(len(sets), end) for end in pair)
    p_values = np.nan_to_num(study.tester.ask(x, z, padded(sets)).p_value)
    return sets[p_values.argmax()] if p_values.max() > study.alpha else None
