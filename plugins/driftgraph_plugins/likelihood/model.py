"""How probable a variable of any kind is, given a set of parents and the context.

This chooses the regressors. Each block of their coefficients has a Gaussian prior whose variance is fitted, so a block
that explains nothing costs nothing. `density` and `censored` have the two models of the noise.
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import accumulate, combinations

import numpy as np

from driftgraph.models import Models
from driftgraph.models.drift import gain_features
from driftgraph.numerics.arrays import Floats, indicators, normal_quantiles, standardise
from driftgraph.numerics.bases import gram_schmidt, kernel_features
from driftgraph.numerics.least_squares import cholesky, solve
from driftgraph_plugins.likelihood.block_regression import ROWS_PER_FEATURE, Block, Design, Fit, Regressors
from driftgraph_plugins.likelihood.censored import choices, fit_choices
from driftgraph_plugins.likelihood.density import densities, fit_density

FEATURES_OF_THE_PAST = 32  # shared among the lagged parents
SLOWEST_WAVES = 8  # of the drift, which are a block of their own
FEWEST_GAPS = 5
MOST_DOMAINS = 40  # that get a level and a gain each


class MechanismModel:
    """Each variable is fitted on the rows that have it, whatever its parents, so that its fits are comparable."""

    def __init__(self, models: Models) -> None:
        self.table, self.models = models.table, models
        self._fits: dict[tuple[int, frozenset[int]], Fit] = {}
        self._misfits: dict[tuple[int, frozenset[int]], float] = {}

    def has_density(self, variable: int) -> bool:
        return self.table.nodes[variable].kind == "continuous" and bool(densities(self.models, variable))

    def fit(self, variable: int, parents: frozenset[int]) -> Fit:
        """For a variable of any kind. The context is always allowed for, and is not to be among the parents."""
        if (variable, parents) not in self._fits:
            self._fits[variable, parents] = self._fit(variable, sorted(parents))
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

    def chi_square_of(self, course: Floats, variable: int, parents: frozenset[int]) -> float:
        """Of this one further regressor beside the parents, with the context left out."""
        design = Design.constant(len(course)).extended(
            [*self._parent_blocks(sorted(parents), len(course)), (course[None], [1])]
        )
        return design.posterior(self.models.scales(variable).both[1]).chi_squares[-1]

    def _fit(self, variable: int, parents: list[int]) -> Fit:
        table, rows = self.table, len(self._own(variable, self.table.values[variable]))
        if rows < ROWS_PER_FEATURE:
            return Fit(0.0, np.zeros(rows))

        def on_rows(blocks: list[Block]) -> list[Block]:
            return [(self._own(variable, features), sizes) for features, sizes in blocks]

        blocks = self._parent_blocks(parents, rows)
        offsets = _affordable(
            self._domain_means([variable, *parents]) + self._offsets, self._telling_rows(variable, rows)
        )
        design = Design.constant(rows).extended(on_rows(blocks + offsets))
        present = sum(not table.nodes[parent].lag and len(self.models.basis(parent)) > 0 for parent in parents)
        gaps = [np.isnan(table.values[[parent]]).astype(np.float32) for parent in parents if table.incomplete[parent]]
        regressors = Regressors(
            design,
            of_parents=[size for _, sizes in blocks for size in sizes],
            leads=design.features[1 : 1 + present],
            gains=on_rows(_affordable(self._gains, rows)),
            gaps=on_rows([(gap, [1]) for gap in gaps if gap.sum() > FEWEST_GAPS]),
        )
        if self.has_density(variable):
            return fit_density(densities(self.models, variable), regressors)
        return fit_choices(choices(self.models, variable), regressors)

    def _telling_rows(self, variable: int, rows: int) -> int:
        """A rare flag says as much as its few events do. A level for each of many times would fit those by chance."""
        if self.has_density(variable):
            return rows
        return round(rows * min(1, 4 * (1 - choices(self.models, variable)[0].shares.max())))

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
            blocks += [(part, [len(part)]) for part in np.split(drift, [SLOWEST_WAVES]) if len(part)]
        return blocks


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


def _halves(size: int, first: int) -> list[int]:
    return [size] if size <= first else [first, size - first]
