"""Sharp or wavy responses to a variable, such as a jump at 65 years or two rush hours, which smooth features miss.

What a regression misses of such a curve passes for an edge between any two variables that follow it.
"""

from __future__ import annotations

import numpy as np

from driftgraph.data.table import GOLDEN_RATIO, Table
from driftgraph.models.encoder import Curve
from driftgraph.numerics.arrays import Floats, Ints, runs, standardise
from driftgraph.numerics.bases import cosines, gram_schmidt, steps
from driftgraph.numerics.segmentation import segment

MOST_BINS = 32
ROWS_PER_BIN = 15
FALSE_ALARMS = 0.002  # in a table
SIMPLE = 3  # features, which are all that a test sees of a variable
# Shares of the variance that all the smooth features leave of a response.
SHARP = 0.01  # what bins would explain
WAVY = 0.25  # what the features past the simple ones did


class Responses:
    """From (variables, rows) values, beyond what the context and the seasons explain."""

    def __init__(self, table: Table, values: Floats) -> None:
        self._table, self._values, context = table, values, table.context
        # Neighbours in time are alike, so they go to the same half.
        turns = 4 * context.position if context and context.has_time else np.arange(table.rows) * GOLDEN_RATIO
        self._half = (turns % 1 < 0.5).astype(np.float32)
        self.nbytes = values.nbytes

    def missed_curve(self, node: int, features: Floats) -> Curve | None:
        """The clearest such response to a node with these uncorrelated features. Mostly there is none."""
        table, own = self._table, self._table.values[node]
        order = np.argsort(own)[: np.count_nonzero(~np.isnan(own))]
        (starts, ties), rows = runs(own[order]), len(order)
        bins, places = min(MOST_BINS, rows // ROWS_PER_BIN), (starts + ties / 2) / max(rows, 1)
        if len(starts) <= min(4 * MOST_BINS, 2 * rows // ROWS_PER_BIN):  # each value can have a bin, as codes need
            bins, places = len(starts), (np.arange(len(starts)) + 0.5) / max(len(starts), 1)
        if bins <= SIMPLE + 1:
            return None
        rank = np.repeat(places, ties)
        smooth = np.vstack([np.ones(rows, np.float32), features.take(order, axis=1)])
        others = [v for v in table.variables if table.nodes[v].name != table.nodes[node].name]
        values = self._values[others].take(order, axis=1)
        weights = values @ smooth.T / rows
        left = values - weights @ smooth
        variances = np.vecdot(left, left) / rows + 1e-6
        sharp = _shared_by_halves(left, variances, (rank * bins).astype(int), self._half[order]) / SHARP
        wavy = np.sum(weights[:, 1 + SIMPLE :] ** 2, axis=1) / variances / (WAVY + 2 * bins / rows)
        if (excess := np.maximum(sharp, wavy)).max(initial=0) < 1:
            return None
        response = values[excess.argmax()]
        (jumps,) = segment(np.repeat(np.add.reduceat(response, starts) / ties, ties)[None])
        fine = np.vstack([smooth, steps(own[order], own[order][jumps.places]), cosines(rank, bins - 1)])
        fitted = _clear_part(response, gram_schmidt(fine[1:].astype(float)))
        return Curve(own[order][starts], standardise(fitted)[starts])


def _clear_part(response: Floats, features: Floats) -> Floats:
    """A fit on the features that stand out. One that held the response's noise would seem to depend on it."""
    weights = features @ response / len(response)
    chance = np.var(response - weights @ features) / (len(response) - len(features))
    # Each feature that is kept makes the next one cheaper, as under a false discovery rate.
    order = np.argsort(-(weights**2))
    gains = weights[order] ** 2 / (chance + 1e-12) - 2 * np.log(len(order) / np.arange(1, len(order) + 1)) - 2
    kept = order[: gains.cumsum().argmax() + 1]
    return weights[kept] @ features[kept]


def _shared_by_halves(left: Floats, variances: Floats, bin_of: Ints, half: Floats) -> Floats:
    """The share of each of (variables, rows) that the bins explain alike in both halves. Zero unless that is clear."""
    starts, sizes = runs(bin_of)
    sums, of_half, in_half = (np.add.reduceat(each, starts, axis=-1) for each in (left, left * half, half))
    agreement, pairs = np.vecdot(of_half, sums - of_half) / variances, in_half @ (sizes - in_half) + 1
    is_clear = agreement > np.sqrt(2 * np.log((len(left) + 1) ** 2 / FALSE_ALARMS) * pairs)
    return is_clear * agreement / pairs
