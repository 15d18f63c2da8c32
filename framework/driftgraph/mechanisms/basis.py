"""The functions of its parents that a fitted mechanism is a sum of.

Unlike kernel features, these can be evaluated at new values, and they run on straight beyond the data. That is what
slopes, incidents and domains with ranges of their own need.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints

# The quantiles at which a curve may bend. Each later set refines those before it.
KNOTS = ((0.15, 0.5, 0.85), (0.04, 0.32, 0.68, 0.96), (0.01, 0.23, 0.41, 0.59, 0.77, 0.99))
ROWS_FOR_KNOTS = (40, 400, 4000)
NARROWEST_BEND = 0.05  # in standard deviations
MOST_INTERACTING = 6
JOINT = -1  # the owner of a feature of several inputs


@dataclass(frozen=True)
class Basis:
    """Of standardised (inputs, rows): the inputs themselves, then smooth bends, then products of two.

    A bend is a function of one input or, where `bent` is JOINT, of their weighted sum `index`.
    """

    index: Floats  # (inputs,)
    bent: Ints
    knots: Floats
    widths: Floats
    pairs: Ints  # (products, 2)

    @property
    def is_linear(self) -> bool:
        return not len(self.bent) and not len(self.pairs)

    @property
    def owners(self) -> Ints:
        """The input of each feature."""
        return np.concatenate([np.arange(len(self.index)), self.bent, np.full(len(self.pairs), JOINT)])

    def __call__(self, inputs: Floats) -> Floats:
        """(features, rows)."""
        return inputs if self.is_linear else np.concatenate([inputs, self.curved(inputs)])

    def curved(self, inputs: Floats) -> Floats:
        """The features after the inputs themselves."""
        features = np.empty((len(self.bent) + len(self.pairs), inputs.shape[1]))
        bends = features[: len(self.bent)]
        inputs.take(self.bent, axis=0, out=bends, mode="wrap")
        if len(self.bent) and self.bent[-1] == JOINT:
            bends[self.bent == JOINT] = self.index @ inputs
        bends -= self.knots[:, None]
        bends *= bends
        bends += self.widths[:, None] ** 2
        np.sqrt(bends, out=bends)
        for row, (a, b) in zip(features[len(self.bent) :], self.pairs.tolist(), strict=True):
            np.multiply(inputs[a], inputs[b], out=row)
        return features

    def only(self, kept: Bools) -> Basis:
        """With these of its curved features."""
        bends, products = kept[: len(self.bent)], kept[len(self.bent) :]
        chosen = {name: getattr(self, name)[bends] for name in ("bent", "knots", "widths")}
        return replace(self, pairs=self.pairs[products], **chosen)


def candidates(
    sample: Floats, ordered: list[int], interacting: list[int], index: Floats, rows: int
) -> tuple[Basis, list[tuple[int, int]]]:
    """Every feature worth trying, from a sample of the inputs; and the (owner, size) of their blocks, in order.

    `ordered` inputs may bend. `index` holds the slopes of a straight fit.
    """
    depth = sum(rows >= fewest * max(len(ordered) / 3, 1) for fewest in ROWS_FOR_KNOTS)
    interacting = interacting if depth and 1 < len(interacting) <= MOST_INTERACTING else []
    summed = index @ sample
    index, summed = index / (scale := summed.std() or 1), summed / scale
    values = np.sort(np.concatenate([sample, summed[None]]), axis=1)
    blocks = [(owner, level) for level in range(depth) for owner in ordered]
    blocks += [(JOINT, level) for level in range(min(depth, 2)) if interacting]
    bent = np.array([owner for owner, level in blocks for _ in KNOTS[level]], dtype=int)
    shares = np.array([share for _, level in blocks for share in KNOTS[level]])
    reach = np.array([0.15 / (1 + level) for _, level in blocks for _ in KNOTS[level]])
    places = (np.array([shares - reach, shares, shares + reach]).clip(0.005, 0.995) * values.shape[1]).astype(int)
    below, knots, above = values[bent, places]
    pairs = np.array(list(combinations(interacting, 2)), dtype=int).reshape(-1, 2)
    sizes = [(owner, len(KNOTS[level])) for owner, level in blocks] + [(JOINT - 1 - k, 1) for k in range(len(pairs))]
    return Basis(index, bent, knots, np.maximum((above - below) / 2, NARROWEST_BEND), pairs), sizes
