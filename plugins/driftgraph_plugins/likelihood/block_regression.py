"""Bayesian regression in which each group of coefficients has a prior variance of its own, fitted in closed form."""

from __future__ import annotations

from math import log
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.least_squares import cholesky, coefficients_of_effects, sequential_effects

GROUP_COST = 1.5  # nats, for letting a group's variance be fitted
ROWS_PER_FEATURE = 8

Block = tuple[Floats, list[int]]  # (features, rows), and the sizes of its groups


class Posterior(NamedTuple):
    weights: Floats  # the mean of the coefficients
    cost: float  # the nats that their freedom takes
    worth: list[float]  # the nats that each group gains, less its cost
    chi_squares: Floats  # of each group, given those before it


class Regressors(NamedTuple):
    """All that one variable is regressed on."""

    design: Design  # the constant, the parents' groups, and then the context's offsets
    of_parents: list[int]  # the sizes of the parents' groups
    leads: Floats  # the first feature of each parent without a lag. They come first in the design
    gains: list[Block]  # by which a gain or a spread may vary with the context
    gaps: list[Block]  # the rows in which a parent is missing. It stands at its mean there, which leaves more noise


class Fit(NamedTuple):
    log_evidence: float  # in nats, up to a constant of the variable
    noise: Floats
    cost: float = 0.0  # the nats that the coefficients took: how intricate the mechanism had to be
    change: float = 0.0  # the nats that it owes to the context


class Design:
    """The constant, then groups of features. Each has a g-prior on what it adds to those before it."""

    def __init__(self, features: Floats, gram: Floats, sizes: list[int]) -> None:
        self.features, self._gram, self._sizes = features, gram, sizes
        self._factor: Floats | None = None

    @classmethod
    def constant(cls, rows: int) -> Design:
        return cls(np.ones((1, rows), dtype=np.float32), np.full((1, 1), rows, dtype=np.float32), [1])

    def extended(self, blocks: list[Block]) -> Design:
        features, old = np.concatenate([self.features, *(block for block, _ in blocks)]), len(self.features)
        if 2 * old < len(features):
            gram = features @ features.T
        else:  # only the border is new
            gram = np.empty((len(features),) * 2, dtype=np.float32)
            gram[:old, :old], gram[old:] = self._gram, features[old:] @ features.T
            gram[:old, old:] = gram[old:, :old].T
        return Design(features, gram, self._sizes + [size for _, sizes in blocks for size in sizes])

    def weighted(self, factors: Floats) -> Design:
        """With each row scaled by its factor."""
        return self._with(self.features * factors)

    def on(self, rows: Bools) -> Design:
        return self._with(self.features.compress(rows, axis=1))

    def _with(self, features: Floats) -> Design:
        return Design(features, features @ features.T, self._sizes)

    def as_block(self) -> Block:
        """All but the constant."""
        return self.features[1:], self._sizes[1:]

    def posterior(self, values: Floats) -> Posterior:
        rows, sizes = len(values), np.array(self._sizes)
        if self._factor is None:
            self._factor = cholesky(self._gram, 1e-5 * rows)
        effects = sequential_effects(self._factor, self.features @ values)
        explained = np.add.reduceat(effects * effects, sizes.cumsum() - sizes)
        variance = max(float(values @ values) - float(explained.sum()), 1e-7 * rows) / max(rows - len(effects), 1)
        shrinkage, cost, worth = [1.0] + [0.0] * (len(sizes) - 1), 0.0, [0.0] * len(sizes)
        for group, (size, squares) in enumerate(zip(self._sizes[1:], explained[1:].tolist(), strict=True), 1):
            ratio = squares / (variance * size)
            if ratio > 1 and (gain := size * (ratio - 1 - log(ratio)) / 2 - GROUP_COST) > 0:
                worth[group], shrinkage[group] = gain, 1 - 1 / ratio
                cost += size * (log(ratio) + shrinkage[group]) / 2 + GROUP_COST
        weights = coefficients_of_effects(self._factor, effects * np.array(shrinkage).repeat(sizes))
        return Posterior(weights.astype(np.float32), cost, worth, explained / variance)
