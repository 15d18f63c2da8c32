"""How probable a variable is, given a set of parents.

    value = offset(C) + gain(C) * f(parents) + spread(C, parents) * noise

The value is raw, logged or in normal scores, whichever is likeliest, and the noise has any distribution. Each block of
coefficients has a Gaussian prior whose variance is fitted, so a block that explains nothing costs nothing. A variable
with heavy ties has the model of `censored`, and a categorical one a chain of them.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import accumulate, combinations

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.models.drift import gain_features
from driftgraph.numerics.arrays import (
    Bools,
    Floats,
    Ints,
    indicators,
    normal_quantiles,
    normal_scores,
    runs,
    standardise,
)
from driftgraph.numerics.bases import gram_schmidt, kernel_features
from driftgraph.numerics.entropy import clear_deficit
from driftgraph.numerics.least_squares import cholesky, solve
from driftgraph_plugins.likelihood.block_regression import Block, Design
from driftgraph_plugins.likelihood.censored import Fit, Levels, fit_censored

LARGEST_TIE = 0.15  # a larger share of equal values has no density to compare
LARGEST_ATOM = 0.02  # nor has this share at one value, where that is far commoner than the values beside it
MOST_CATEGORIES = 5  # that are fitted; the rarer ones count as one
ROWS_PER_FEATURE = 8
FEATURES_OF_THE_PAST = 32  # shared among the lagged parents
FEWEST_GAPS = 5
FLAT = 0.1
MOST_DOMAINS = 40  # that get a level and a gain each
LEAST_SPREAD = 0.2  # of the mean spread

Choice = tuple[Bools | None, Levels]  # the rows on which it is made, if not all, and what was chosen in them


class MechanismModel:
    """Each variable is fitted on the rows that have it, whatever its parents, so that its fits are comparable."""

    def __init__(self, models: Models) -> None:
        self.table, self.models = models.table, models
        self._fits: dict[tuple[int, frozenset[int]], Fit] = {}
        self._misfits: dict[tuple[int, frozenset[int]], float] = {}

    def has_density(self, variable: int) -> bool:
        return self.table.nodes[variable].kind == "continuous" and bool(self._scales(variable))

    def fit(self, variable: int, parents: frozenset[int]) -> Fit:
        """For a variable of any kind. The context is always allowed for, and is not to be among the parents."""
        if (variable, parents) not in self._fits:
            rows = len(self._own(variable, self.table.values[variable]))
            if rows < ROWS_PER_FEATURE:
                return Fit(0.0, np.zeros(rows))
            blocks = self._parent_blocks(sorted(parents), rows)
            # A missing parent stands at its mean, which leaves more noise in those rows.
            gaps = [
                np.isnan(self.table.values[[p]]).astype(np.float32) for p in sorted(parents) if self.table.incomplete[p]
            ]
            gaps = [gap for gap in gaps if gap.sum() > FEWEST_GAPS]
            offsets = self._domain_means([variable, *sorted(parents)]) + self._offsets
            groups = (blocks, _affordable(offsets, rows), _affordable(self._gains, rows), [(gap, [1]) for gap in gaps])
            on_rows = [[(self._own(variable, features), sizes) for features, sizes in group] for group in groups]
            design = Design.constant(rows).extended(on_rows[0] + on_rows[1])
            of_parents = [size for _, sizes in blocks for size in sizes]
            if self.has_density(variable):
                present = sum(not self.table.nodes[p].lag and len(self.models.basis(p)) > 0 for p in parents)
                fits = [_fit(*scale, design, present, of_parents, *on_rows[2:]) for scale in self._scales(variable)]
            else:
                fits = [_fit_tied(self._choices(variable), design, of_parents, on_rows[2])]
            self._fits[variable, parents] = max(fits, key=lambda fit: fit.log_evidence)
        return self._fits[variable, parents]

    def misfit(self, variable: int, parents: frozenset[int]) -> float:
        """How much the noise still depends on the parents and the context, in nats beyond what chance gives."""
        if (variable, parents) not in self._misfits:
            causes = [self.models.basis(parent)[:3] for parent in sorted(parents)] + [g[:8] for g, _ in self._gains]
            noise, testable = self.fit(variable, parents).noise, self.has_density(variable) and any(map(len, causes))
            testable &= len(noise) > 2 * sum(map(len, causes))
            self._misfits[variable, parents] = (
                _dependence(noise, self._own(variable, np.vstack(causes))) if testable else 0
            )
        return self._misfits[variable, parents]

    def level_course(self, variable: int, parents: frozenset[int]) -> Floats:
        """For each row, the standardised part of the variable that is due to the context, given the parents."""
        causes, rows = self._parent_blocks(sorted(parents), self.table.rows), self.table.rows
        design = Design.constant(rows).extended(causes + _affordable(self._offsets, rows))
        weights = design.posterior(self.models.scales(variable).both[1]).weights
        first = 1 + sum(len(features) for features, _ in causes)
        return standardise(weights[first:] @ design.features[first:])

    def gain_from(self, course: Floats, variable: int, parents: frozenset[int]) -> float:
        """The nats that this one further regressor adds to the parents, with the context left out."""
        design = Design.constant(len(course)).extended(
            [*self._parent_blocks(sorted(parents), len(course)), (course[None], [1])]
        )
        return design.posterior(self.models.scales(variable).both[1]).worth[-1]

    def _own(self, variable: int, features: Floats) -> Floats:
        return features[..., ~np.isnan(self.table.values[variable])] if self.table.incomplete[variable] else features

    def _parent_blocks(self, parents: list[int], rows: int) -> list[Block]:
        most = max(rows // (ROWS_PER_FEATURE * max(len(parents), 1)), 1)
        lagged = [parent for parent in parents if self.table.nodes[parent].lag]
        sizes = dict.fromkeys(lagged, min(most, max(FEATURES_OF_THE_PAST // max(len(lagged), 1), 1)))
        own = [self.models.basis(parent)[: sizes.get(parent, most)] for parent in parents]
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
        if context is None or not 1 < len(context.domains) <= MOST_DOMAINS:
            return []
        contrasts = gram_schmidt(indicators(context.domain, len(context.domains))).astype(np.float32)
        return [(contrasts, [len(contrasts)])] if len(contrasts) else []

    def _domain_means(self, nodes: list[int]) -> list[Block]:
        """Among many domains, a row's level is told by the other rows of its domain (after Mundlak 1978)."""
        context = self.table.context
        if context is None or len(context.domains) <= MOST_DOMAINS:
            return []
        leads, others = np.vstack([self.models.basis(node)[:1] for node in nodes]), np.bincount(context.domain) - 1
        totals = [np.bincount(context.domain, lead)[context.domain] - lead for lead in leads]
        means = np.array(totals / np.maximum(others, 1)[context.domain], dtype=np.float32)
        return [(means, [1] * len(means))] if len(means) else []

    @cached_property
    def _gains(self) -> list[Block]:
        blocks = list(self._domains)
        if self.table.context and len(time := gain_features(self.table.context, self.table.structure.breaks)):
            blocks.append((time, _halves(len(time), len(time) if len(time) < 12 else 8)))
        return blocks

    @cached_property
    def _offsets(self) -> list[Block]:
        held = [self.models.basis(node) for node in self.table.exogenous if node != self.table.context_node]
        blocks = [(features, [len(features)]) for features in held if len(features)] + self._domains
        if self.table.context and len(drift := self.models.drift()):
            blocks.append((drift, _halves(len(drift), 8)))
        return blocks

    def _scales(self, variable: int) -> list[tuple[Floats, float]]:
        return _densities(self.models, variable)

    def _choices(self, variable: int) -> list[Choice]:
        return _choices(self.models, variable)


@memoized
def _densities(models: Models, variable: int) -> list[tuple[Floats, float]]:
    """The variable on each scale, with that scale's log Jacobian. Rounded values are spread over their step."""
    values = models.table.values[variable]
    values = values[~np.isnan(values)]
    ordered = np.sort(values)
    starts, ties = runs(ordered)
    if len(values) < ROWS_PER_FEATURE or _has_heavy_ties(ties):
        return []
    encoder = models.smooth_encoder(variable)
    if encoder.grows:
        scales = [encoder.plain, encoder.other]
    else:
        if len(starts) < len(values):
            distinct = ordered[starts]
            step = np.gradient(distinct)[np.searchsorted(distinct, values)]
            values = values + step * (np.random.default_rng(0).random(len(values)) - 0.5)
        scales = [scale for scale in reversed(encoder.scales) if scale is not encoder.other]  # the plain one first
    found = [(scale.forward(values), scale.log_jacobian - encoder.plain.log_jacobian) for scale in scales]
    deficit = 0.0 if encoder.grows else clear_deficit(standardise(found[0][0]))
    if deficit:
        found.append((normal_scores(values), deficit - float(np.log(found[0][0].std()))))
    return [(scaled.astype(np.float32), log_jacobian) for scaled, log_jacobian in found]


@memoized
def _choices(models: Models, variable: int) -> list[Choice]:
    """An ordered variable is one choice. Categories are asked for in turn, each on the rows still open."""
    node, present = models.table.nodes[variable], ~np.isnan(models.table.values[variable])
    if node.kind != "categorical":
        return [(None, Levels.of(models.table.values[variable, present]))]
    members = models.indicators(variable)[:MOST_CATEGORIES, present]
    left = [members[:k].sum(axis=0) == 0 for k in range(max(min(len(members), len(node.labels) - 1), 1))]
    return [(rows if k else None, Levels.of(members[k, rows])) for k, rows in enumerate(left) if rows.any()]


def _affordable(blocks: list[Block], rows: int) -> list[Block]:
    """The first blocks, up to one feature for four rows. A sparse column would be fitted exactly by more."""
    widths = accumulate(len(features) for features, _ in blocks)
    return [block for block, width in zip(blocks, widths, strict=True) if 4 * width <= rows]


def _dependence(noise: Floats, causes: Floats) -> float:
    """Half the chi-square of a few shapes of the noise against the causes' features, less what chance gives."""
    rows, shapes = len(noise), np.empty_like(_shapes(len(noise)))
    shapes[noise.argsort()] = _shapes(rows)
    overlap = causes @ shapes
    chi_square = float(np.vdot(overlap, solve(cholesky(causes @ causes.T, 1e-4 * rows), overlap)))
    return max(chi_square - overlap.size - 2 * (2 * overlap.size) ** 0.5, 0) / 2


@lru_cache(maxsize=8)
def _shapes(rows: int) -> Floats:
    """(rows, shapes): uncorrelated functions of a rank."""
    scores = normal_quantiles(rows)
    return gram_schmidt(np.vstack([scores, kernel_features(scores, 3)])).T.astype(np.float32, order="C")


def _has_heavy_ties(counts: Ints) -> bool:
    """From how often each distinct value occurs, in the order of the values."""
    rows, beside = counts.sum(), np.maximum(np.append(counts[1:], 1), np.append(1, counts[:-1]))
    atoms = (counts > LARGEST_ATOM * rows) & (counts > 5 * beside)
    return bool(counts.max(initial=0) > LARGEST_TIE * rows or atoms.any())


def _fit_tied(choices: list[Choice], design: Design, of_parents: list[int], gains: list[Block]) -> Fit:
    fits = [
        fit_censored(levels, design, of_parents, gains)
        if rows is None
        else fit_censored(levels, design.on(rows), of_parents, [(block[:, rows], sizes) for block, sizes in gains])
        for rows, levels in choices
    ]
    evidence, noises, costs, changes, _ = zip(*fits, strict=True)
    return Fit(sum(evidence), noises[0], sum(costs), sum(changes))


def _fit(
    values: Floats,
    log_jacobian: float,
    design: Design,
    present: int,
    of_parents: list[int],
    gains: list[Block],
    gaps: list[Block],
) -> Fit:
    """`design` holds the constant, groups of the sizes `of_parents`, and then the offsets.

    The first `present` of its features are the leading ones of the parents without a lag.
    """
    rows, leads, bends, flips = len(values), design.features[1 : 1 + present], [], []
    weights, cost, worth = design.posterior(values)
    if of_parents:
        signal = weights[1 : 1 + sum(of_parents)] @ design.features[1 : 1 + sum(of_parents)]
        signal /= np.float32((signal @ signal / rows) ** 0.5 + 1e-6)
        if gains:
            # A slope that flips its sign averages to nothing, and so is missing from the signal. It goes first, or
            # the other groups would be charged for their chance overlap with it.
            flat = leads[np.abs(weights[1 : 1 + present]) < FLAT]
            if flips := [block for lead in flat for block in _flips(lead, values, gains)]:
                design = Design.constant(rows).extended([*flips, design.as_block()])
            design = design.extended([(features * signal, sizes) for features, sizes in gains])
            weights, cost, worth = design.posterior(values)
        bounded = np.tanh(np.float32(0.5) * signal)
        bends = [(np.array([bounded, np.abs(bounded), bounded * bounded]), [3])]
        if len(leads):  # a parent may act on the spread alone
            bends.append((np.concatenate([leads, leads * leads]), [1] * (2 * len(leads))))
    residual = values - weights @ design.features
    size, spreads = np.abs(residual) + np.float32(1e-7), Design.constant(rows).extended([*gaps, *bends, *gains])
    weights, spread_cost, spread_worth = spreads.posterior(size)
    spread, least = weights @ spreads.features, LEAST_SPREAD * size.sum() / rows
    if spread.min() < least or spread.max() * LEAST_SPREAD > size.mean():
        # So uneven a spread is fitted on a log scale, and the loud rows must not decide the mean of the quiet ones.
        spread = np.exp(spreads.posterior(np.log(size + least / 4)).weights @ spreads.features)
        weights, cost, _ = design.weighted(1 / spread).posterior(values / spread)
        residual = values - weights @ design.features
        weights, spread_cost, _ = spreads.posterior(np.log(np.abs(residual) + spread / 4))
        spread = np.exp(weights @ spreads.features)
    noise = residual / spread
    scale = max(float(noise @ noise) / rows, 1e-12) ** 0.5
    shape, cost = rows * (log_jacobian + clear_deficit(noise / scale)), cost + spread_cost
    first = 1 + sum(len(sizes) for _, sizes in flips)
    steady = 1 + sum(len(sizes) for _, sizes in gaps + bends)
    change = sum(worth) - sum(worth[first : first + len(of_parents)]) + sum(spread_worth[steady:])
    evidence = shape - rows * float(np.log(scale)) - float(np.log(spread).sum(dtype=float)) - cost
    return Fit(evidence, noise, cost, change, max(shape, 0))


def _flips(lead: Floats, values: Floats, gains: list[Block]) -> list[Block]:
    """A parent's slope as a function of the context, if it clearly varies."""
    products = standardise(np.tanh(lead * values))
    overlaps = np.concatenate([features @ products for features, _ in gains])
    varies = overlaps @ overlaps / len(values) > 3 * len(overlaps) + 20
    return [(features * lead, sizes) for features, sizes in gains] if varies else []


def _halves(size: int, first: int) -> list[int]:
    return [size] if size <= first else [first, size - first]
