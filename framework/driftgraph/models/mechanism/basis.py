"""The functions of its parents that a fitted mechanism is a sum of.

They can be evaluated at new values, and they run on straight beyond the data. That is what
slopes, incidents and domains with ranges of their own need.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats, Ints
from driftgraph.numerics.bases import BEND_SPANS, NARROWEST_BEND, bends

BLOCKS = {30: slice(0, 2), 100: slice(2, 4), 400: slice(4, 8), 1500: slice(8, 10)}  # of bends, by the rows they take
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
        if self.is_linear:
            return inputs
        count = len(inputs)
        features = np.empty((count + len(self.bent) + len(self.pairs), inputs.shape[1]))
        features[:count], bent = inputs, features[count : count + len(self.bent)]
        sources = np.concatenate([inputs, (self.index @ inputs)[None]])  # so that JOINT is the last
        step = max(2**15 // max(inputs.shape[1], 1), 1)  # bends at a time, which stay in the cache
        for some in (slice(first, first + step) for first in range(0, len(bent), step)):
            bent[some] = bends(sources[self.bent[some]], self.knots[some], self.widths[some])
        for row, (a, b) in zip(features[count + len(self.bent) :], self.pairs.tolist(), strict=True):
            np.multiply(inputs[a], inputs[b], out=row)
        return features

    def only(self, kept: Bools) -> Basis:
        """With these of its curved features."""
        splines, products = kept[: len(self.bent)], kept[len(self.bent) :]
        chosen = {name: getattr(self, name)[splines] for name in ("bent", "knots", "widths")}
        return replace(self, pairs=self.pairs[products], **chosen)


def candidates(
    sample: Floats, ordered: list[int], interacting: list[int], index: Floats, rows: int
) -> tuple[Basis, list[tuple[int, int]]]:
    """Every feature worth trying, from a sample of the inputs; and the (owner, size) of their blocks, in order.

    `ordered` inputs may bend. `index` holds the slopes of a straight fit.
    """
    sets = [BEND_SPANS[block] for fewest, block in BLOCKS.items() if rows >= fewest * max(len(ordered) / 3, 1)]
    interacting = interacting if sets and 1 < len(interacting) <= MOST_INTERACTING else []
    summed = index @ sample
    index, summed = index / (scale := summed.std() or 1), summed / scale
    values = np.sort(np.concatenate([sample, summed[None]]), axis=1)
    blocks = [(owner, spans) for spans in sets for owner in ordered]
    blocks += [(JOINT, spans) for spans in sets[:3] if interacting]
    bent = np.array([owner for owner, spans in blocks for _ in spans], dtype=int)
    shares = np.array([span for _, spans in blocks for span in spans]).reshape(-1, 2)
    starts, ends = values[bent, (shares.T * values.shape[1]).astype(int)]
    pairs = np.array(list(combinations(interacting, 2)), dtype=int).reshape(-1, 2)
    sizes = [(owner, len(spans)) for owner, spans in blocks] + [(JOINT - 1 - k, 1) for k in range(len(pairs))]
    return Basis(index, bent, starts, np.maximum(ends - starts, NARROWEST_BEND), pairs), sizes
