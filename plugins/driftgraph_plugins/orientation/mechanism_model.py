"""The model behind `evidence`: how probable a variable is, given a set of parents.

    value = offset(C) + gain(C) * f(parents) + spread(C, f) * noise

The value is raw, logged or in normal scores, whichever is likeliest, and the noise has any distribution. Each block of
coefficients has a Gaussian prior whose variance is fitted, so a block that explains nothing costs nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.data.drift import gain_features
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, indicators, normal_scores, run_starts, standardise
from driftgraph.numerics.bases import in_order, kernel_features, unskewed
from driftgraph.numerics.entropy import clear_deficit
from driftgraph.numerics.ridge import cholesky

BLOCK_COST = 1.5  # nats, for letting a block's variance be fitted
LARGEST_TIE = 0.15  # a larger share of equal values has no density to compare
FEWEST_ROWS = 50
FEWEST_GAPS = 5
MOST_DOMAINS_WITH_GAINS = 120
LEAST_SPREAD = 0.2  # of the mean spread

Block = tuple[Floats, list[int]]  # features, and the sizes of the groups that share a prior


class Fit(NamedTuple):
    log_evidence: float  # in nats, up to a constant of the variable
    noise: Floats


class MechanismModel:
    """Each variable is fitted on the rows that have it, whatever its parents, so that its fits are comparable."""

    def __init__(self, table: Table) -> None:
        self.table, self._features = table, Features(table)
        self._fits: dict[tuple[int, frozenset[int]], Fit] = {}
        self._misfits: dict[tuple[int, frozenset[int]], float] = {}

    def has_density(self, variable: int) -> bool:
        return self.table.nodes[variable].kind == "continuous" and bool(self._scales(variable))

    def fit(self, variable: int, parents: frozenset[int]) -> Fit:
        if (variable, parents) not in self._fits:
            blocks = self._parent_blocks(sorted(parents))
            # A missing parent stands at its mean, which leaves more noise in those rows.
            gaps = [
                np.isnan(self.table.values[[p]]).astype(np.float32) for p in sorted(parents) if self.table.incomplete[p]
            ]
            gaps = [gap for gap in gaps if gap.sum() > FEWEST_GAPS]
            groups = (blocks, self._offsets, self._gains, [(gap, [1]) for gap in gaps])
            on_rows = [[(self._own(variable, features), sizes) for features, sizes in group] for group in groups]
            fits = [_fit(values, stretch, *on_rows) for values, stretch in self._scales(variable)]
            self._fits[variable, parents] = max(fits, key=lambda fit: fit.log_evidence)
        return self._fits[variable, parents]

    def misfit(self, variable: int, parents: frozenset[int]) -> float:
        """How much the noise still depends on the parents and the context, in nats beyond what chance gives."""
        causes = [self._features.of(parent)[:3] for parent in sorted(parents)] + [g[:8] for g, _ in self._gains]
        if causes and (variable, parents) not in self._misfits:
            scores = normal_scores(self.fit(variable, parents).noise).astype(np.float32)
            shapes = in_order(np.vstack([scores, kernel_features(scores, 3)]))
            overlap = shapes @ in_order(self._own(variable, np.vstack(causes))).T
            excess = float(np.vdot(overlap, overlap)) / len(scores) - overlap.size - 2 * (2 * overlap.size) ** 0.5
            self._misfits[variable, parents] = max(excess / 2, 0)
        return self._misfits.get((variable, parents), 0.0)

    def shared_noise(self, parents: Mapping[int, frozenset[int]]) -> dict[int, float]:
        """How much each variable's noise goes with the others', in nats beyond chance: a sign of hidden causes."""
        noises = np.zeros((len(parents), self.table.rows), dtype=np.float32)
        for noise, (variable, causes) in zip(noises, parents.items(), strict=True):
            noise[~np.isnan(self.table.values[variable])] = standardise(np.tanh(self.fit(variable, causes).noise / 3))
        chi_squares = (noises @ noises.T) ** 2 / self.table.rows
        np.fill_diagonal(chi_squares, 0)
        excess = np.maximum(chi_squares - 2 * np.log(4 * len(parents) + 1), 0).sum(axis=1) / 2
        return dict(zip(parents, excess.tolist(), strict=True))

    def _own(self, variable: int, features: Floats) -> Floats:
        return features[..., ~np.isnan(self.table.values[variable])] if self.table.incomplete[variable] else features

    def _parent_blocks(self, parents: list[int]) -> list[Block]:
        own = [self._features.of(parent) for parent in parents]
        own = [features for features in own if len(features)]
        if not own:
            return []
        # All the leading features first, so that no parent's curve is charged for another's slope.
        blocks = [(np.concatenate([features[:1] for features in own]), [1] * len(own))]
        blocks += [(features[1:], _halves(len(features) - 1, 3)) for features in own if len(features) > 1]
        if 1 < len(own) <= 6:
            products = np.array([a[0] * b[0] for a, b in combinations(own, 2)])
            blocks.append((products, [len(products)]))
        return blocks

    @cached_property
    def _domains(self) -> list[Block]:
        context = self.table.context
        if context is None or not context.has_domains:
            return []
        contrasts = in_order(indicators(context.domain, len(context.domains))).astype(np.float32)
        return [(contrasts, [len(contrasts)])] if len(contrasts) else []

    @cached_property
    def _gains(self) -> list[Block]:
        blocks = [block for block in self._domains if len(block[0]) < MOST_DOMAINS_WITH_GAINS]
        if self.table.context and len(time := gain_features(self.table.context)):
            blocks.append((time, _halves(len(time), len(time) if len(time) < 12 else 8)))
        return blocks

    @cached_property
    def _offsets(self) -> list[Block]:
        seasons = [self._features.of(node) for node in self.table.exogenous[:-1]]
        blocks = [(features, [len(features)]) for features in seasons] + self._domains
        if self.table.context and len(drift := self._features.drift()):
            blocks.append((drift, _halves(len(drift), 8)))
        return blocks

    def _scales(self, variable: int) -> list[tuple[Floats, float]]:
        """The variable on each scale, with that scale's log Jacobian. Rounded values are spread over their step."""

        def make() -> list[tuple[Floats, float]]:
            values = self._own(variable, self.table.values[variable])
            ordered = np.sort(values)
            starts = run_starts(ordered)
            if len(values) < FEWEST_ROWS or np.diff(starts, append=len(values)).max() > LARGEST_TIE * len(values):
                return []
            if len(starts) < len(values):
                distinct = ordered[starts]
                step = np.gradient(distinct)[np.searchsorted(distinct, values)]
                values = values + step * (np.random.default_rng(0).random(len(values)) - 0.5)
            raw = standardise(values)
            stretch = clear_deficit(raw)
            scales = [(raw.astype(np.float32), 0.0), (normal_scores(raw).astype(np.float32), stretch)]
            if logged := unskewed(raw):
                scales.append((logged[0].astype(np.float32), logged[1]))
            return scales if stretch else scales[:1]

        return self._features.kept(("densities", variable), make)


def _fit(
    values: Floats, stretch: float, parents: list[Block], offsets: list[Block], gains: list[Block], gaps: list[Block]
) -> Fit:
    rows, blocks, bends = len(values), [*parents, *offsets], []
    if parents:
        signal = _shrunk(blocks, values, keep=len(parents))[0]
        signal -= signal.sum() / rows
        signal /= np.float32((signal @ signal / rows) ** 0.5 + 1e-6)
        blocks += [(features * signal, sizes) for features, sizes in gains]
        bounded = np.tanh(np.float32(0.5) * signal)
        bends = [(np.array([bounded, np.abs(bounded), bounded * bounded]), [3])]
    mean, cost = _shrunk(blocks, values)
    residual = values - mean
    size = np.abs(residual) + np.float32(1e-7)
    spread, spread_cost = _shrunk([*gaps, *bends, *gains], size)
    spread = np.maximum(spread, LEAST_SPREAD * size.sum() / rows)
    noise = residual / spread
    scale = max(float(noise @ noise) / rows, 1e-12) ** 0.5
    per_row = stretch + clear_deficit(noise / scale) - np.log(scale)
    return Fit(rows * per_row - float(np.log(spread).sum(dtype=float)) - cost - spread_cost, noise)


def _halves(size: int, first: int) -> list[int]:
    return [size] if size <= first else [first, size - first]


def _shrunk(blocks: list[Block], values: Floats, keep: int | None = None) -> tuple[Floats, float]:
    """The posterior mean of a regression with a g-prior on each group in turn, and the nats that its freedom costs.

    With `keep`, the mean is the part that the first so many blocks contribute.
    """
    from scipy.linalg.lapack import dtrtrs

    rows = len(values)
    design = np.concatenate([np.ones((1, rows), dtype=np.float32), *(features for features, _ in blocks)])
    sizes = np.array([1, *(size for _, groups in blocks for size in groups)])
    factor = cholesky(design @ design.T, 1e-5 * rows)
    effects = dtrtrs(factor, design @ values, lower=True)[0]
    variance = max(float(values @ values) - effects @ effects, 1e-7 * rows) / max(rows - len(design), 1)
    ratio = np.maximum(np.add.reduceat(effects**2, sizes.cumsum() - sizes) / (variance * sizes), 1)
    on = sizes * (ratio - 1 - np.log(ratio)) > 2 * BLOCK_COST
    shrinkage = on * (1 - 1 / ratio)
    shrinkage[0], on[0] = 1, False
    weights = dtrtrs(factor, effects * shrinkage.repeat(sizes), lower=True, trans=True)[0].astype(np.float32)
    used = len(design) if keep is None else 1 + sum(len(features) for features, _ in blocks[:keep])
    return weights[:used] @ design[:used], float(on @ (sizes * (np.log(ratio) + shrinkage) / 2 + BLOCK_COST))
