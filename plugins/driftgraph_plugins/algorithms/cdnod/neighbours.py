"""Rows without a previous row may still resemble their neighbours in the file, as a series without its time does."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.models.innovations import CHANNELS, FEWEST_ROWS, series_values
from driftgraph.numerics.arrays import Floats, Ints, normal_scores, standardise
from driftgraph.numerics.serial_null import has_alike_neighbours, serial_p_value

MOST_CATEGORIES = 8
LARGE_GROUPS = 10  # rows, on average
CLEARLY = 4  # deviations


def neighbours_p_value(models: Models, a: int, b: int, given: Sequence[int], is_linear: bool) -> float:
    """From a null that allows for alike neighbours. Zero where either end has none, or the user said so."""
    table = models.table
    if table.given_order is None or not (_resembles_neighbours(models, a) and _resembles_neighbours(models, b)):
        return 0.0
    members = [node for node in given if node in table.variables]
    gaps = models.gaps_among([a, b, *members])

    def features(node: int) -> Floats:
        count = MOST_CATEGORIES if table.nodes[node].labels else 1 if is_linear else CHANNELS
        return models.smooth_basis(node)[:count]  # sharp responses are fitted as if the rows were independent

    sets = [features(a), features(b), np.vstack([np.empty((0, table.rows), np.float32), *map(features, members)])]
    if table.complete(gaps).sum() < FEWEST_ROWS + len(sets[2]):
        return 0.0
    if _are_grouped(table.values[[a, b]][:, _complete_in_order(models, gaps)]):
        return 0.0
    return serial_p_value(*(_in_order(models, each, gaps).astype(float) for each in sets))


def _are_grouped(ends: Floats) -> bool:
    """Whether the file is sorted or grouped by one of (2, rows): where its runs of one value end, the other jumps.

    A series would run on smoothly there.
    """
    from scipy.special import chdtr

    changes = ends[:, 1:] != ends[:, :-1]
    key = int(changes.sum(axis=1).argmin())
    borders, steps = changes[key], np.diff(normal_scores(ends[1 - key])) ** 2
    if borders.sum() * LARGE_GROUPS <= len(borders):
        if chdtr(borders.sum(), steps[borders].sum() / 2) > 0.01:  # as far as between any two rows
            return True
    elif np.array_equal(*changes):  # readings that are held, or rows that are repeated
        return False
    together = standardise(borders.astype(float)) @ standardise(np.sqrt(steps))
    return bool(together > CLEARLY * len(steps) ** 0.5)


@memoized
def _resembles_neighbours(models: Models, variable: int) -> bool:
    """In its level or its size."""
    values = series_values(models.table, variable).astype(np.float32)
    level = _in_order(models, values[None], models.gaps_among([variable]))[0]
    if len(level) < FEWEST_ROWS:
        return False
    level = np.tanh(level / (2 * level.std() + np.float32(1e-12)))
    return any(has_alike_neighbours(series - series.mean()) for series in (level, np.abs(level)))


def _in_order(models: Models, features: Floats, gaps: frozenset[int]) -> Floats:
    """Less the context, on the complete rows: by their place in the context, and then as the user gave them."""
    design = models.context_design(frozenset(models.table.exogenous), gaps, np.float32)
    order = _complete_in_order(models, gaps)
    if gaps:
        order = (np.cumsum(models.table.complete(gaps)) - 1)[order]
    return design.residualize(models.on_rows(features, gaps)).take(order, axis=1)


def _complete_in_order(models: Models, gaps: frozenset[int]) -> Ints:
    order = _whole_order(models)
    return order[models.table.complete(gaps)[order]] if gaps else order


@memoized
def _whole_order(models: Models) -> Ints:
    given, context = models.table.given_order, models.table.context
    assert given is not None
    return np.argsort(given) if context is None else np.lexsort([given, context.cell])
