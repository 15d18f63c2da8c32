"""The kernel embedding of a changing module (Huang et al. 2017, Eq. 3), in low-rank form."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.numerics.arrays import Floats, Ints, standardise
from driftgraph.numerics.groups import within_domains
from driftgraph.numerics.kernels import gaussian_factor
from driftgraph.numerics.least_squares import Ridge, cholesky, log_determinant, solve
from driftgraph.plugin import Embedding, Options

X_WIDTHS = (0.8, 1.6, 3.2)  # for each parent's standard deviation
TIME_WIDTHS = (0.015, 0.03, 0.06, 0.1)  # shares of the whole span; wider ones smooth a change of spread away
RIDGES = (0.3, 1.5)
OUTLIER = 8.0


class KernelOptions(Options):
    x_width: float | None = Field(None, gt=0, description="The width of K_x. Default: by marginal likelihood.")
    time_width: float | None = Field(None, gt=0, description="The width of K_c, as a share of the span. Likewise.")
    ridge: float | None = Field(None, gt=0, description="The regularisation lambda. Likewise.")
    y_width: float = Field(1.0, gt=0, description="The width of K_y, in standard deviations.")
    linear_term: bool = Field(
        True, description="First remove the parents' common linear effect, so that their own shifts are no change."
    )
    tolerance: float = Field(0.01, gt=0, lt=1, description="The share of each kernel's trace that may be dropped.")
    most_rank: int = Field(160, ge=4, description="The most features of any kernel, or of their product.")
    most_rows: int = Field(4000, ge=100, description="Longer tables are thinned evenly to about this many rows.")


class Module(NamedTuple):
    """The complete rows of P(Y | X), sorted by domain."""

    y: Floats  # (rows, features)
    x: Floats
    rows: Ints  # into the thinned table


class Fit(NamedTuple):
    """The regression of Y's features on the products of X's and time's, in each domain."""

    evidence: float  # the log marginal likelihood
    x_width: float
    time_width: float
    ridge: float
    a: Floats  # (rank, rows), with K_x = a'a
    pairs: tuple[Ints, Ints]  # the features of X and of time in each product
    betas: list[Floats]  # for each domain, (products, features of Y)


class KernelEmbedding(Embedding):
    """Eq. 3 through pivoted Cholesky factors: linear in the rows."""

    name = "kernel"
    Options = KernelOptions

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._time_factors: dict[float, tuple[Floats, Floats]] = {}

    @cached_property
    def sample(self) -> Table:
        return self.table.thinned(max(self.options.most_rows, 100 * len(self.context.domains)))

    def embed(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Floats:
        """With K_x = A'A and K_c = B'B, the embedding at c is B(c)' T, where T[b] = (AA' / N) beta[:, b, :]."""
        module = self.module_rows(children, parents)
        if len(module.rows) < 3:
            return np.zeros((len(self.context.points), 1))
        fit = self.best_fit(module)
        at_points, (of_x, of_time) = self._time_factor(fit.time_width)[1], fit.pairs
        energy = np.mean(fit.a**2, axis=1)  # A's rows are orthogonal, so AA' is diagonal
        domains, embedded = self.context.domain[self.context.points], []
        weights = np.zeros((len(fit.betas), len(at_points), of_x.max() + 1, fit.betas[0].shape[1]))
        weights[:, of_time, of_x] = np.array(fit.betas) * energy[of_x, None]
        stacked = weights.reshape(weights.shape[0] * weights.shape[1], -1)
        if stacked.shape[1] > len(stacked):  # the same Gram matrix from fewer columns
            stacked = np.asarray(np.linalg.qr(stacked.T, mode="r")).T
        for domain, block in enumerate(stacked.reshape(len(fit.betas), len(at_points), -1)):
            embedded.append(at_points[:, domains == domain].T @ block)
        return np.vstack(embedded)

    def module_rows(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Module:
        rows = np.flatnonzero(self.sample.complete((*children, *parents)))
        y, x = self._coordinates(children, rows), self._coordinates(parents, rows)
        if self.options.linear_term and x.size and len(rows) > 2 * x.shape[1]:
            y = self._beyond_slopes(y, x, rows)
        return Module(y, x, rows)

    def _beyond_slopes(self, y: Floats, x: Floats, rows: Ints) -> Floats:
        """A local kernel knows nothing where a domain's parents never go, so it would take their shift for a change."""
        assert self.sample.context
        inside = within_domains(x.T, self.sample.context.domain[rows])
        slopes = Ridge(inside, 1e-6 * len(rows)).coefficients(y.T)
        return standardise(y.T - slopes @ x.T).T / y.shape[1] ** 0.5

    def best_fit(self, module: Module) -> Fit:
        """Climb the grid of widths, one step at a time, to the highest marginal likelihood of Y's features."""
        options = self.options
        responses = gaussian_factor(module.y, options.y_width, options.tolerance, options.most_rank)
        responses -= responses.mean(axis=1, keepdims=True)
        x_widths = [options.x_width] if options.x_width else X_WIDTHS if module.x.size else [1.0]
        time_widths = [options.time_width] if options.time_width else TIME_WIDTHS if self.context.has_time else [1.0]
        factors: dict[int, Floats] = {}

        def fit(i: int, j: int) -> Fit:
            if i not in factors:
                factors[i] = gaussian_factor(module.x, x_widths[i], options.tolerance, options.most_rank)
            return self._fit(responses, factors[i], module.rows, x_widths[i], time_widths[j])

        place = [len(x_widths) // 2, len(time_widths) // 2]
        best = fit(*place)
        for axis, size in ((1, len(time_widths)), (0, len(x_widths))):
            start = place[axis]
            for step in (1, -1):
                while 0 <= place[axis] + step < size:
                    trial = fit(*(index + step * (k == axis) for k, index in enumerate(place)))
                    if trial.evidence <= best.evidence:
                        break
                    best, place[axis] = trial, place[axis] + step
                if place[axis] != start:
                    break
        return best

    def _fit(self, responses: Floats, a: Floats, rows: Ints, x_width: float, time_width: float) -> Fit:
        assert self.sample.context
        options, b = self.options, self._time_factor(time_width)[0]
        b = b if len(rows) == b.shape[1] else b.take(rows, axis=1)
        energy = np.vecdot(a, a)[:, None] * np.vecdot(b, b)
        strongest = np.argsort(-energy, axis=None)[: options.most_rank]
        strongest = strongest[energy.flat[strongest] > options.tolerance * energy.max() / 20]
        pairs = np.divmod(np.sort(strongest), len(b))
        # Single precision is twice as fast, and as exact as a loose tolerance needs.
        precision: Any = np.float32 if options.tolerance > 1e-4 else np.float64
        products, targets = a.astype(precision).take(pairs[0], axis=0), responses.astype(precision)
        products *= b.astype(precision).take(pairs[1], axis=0)
        # K_c is zero between domains, so each has a regression of its own.
        bounds = np.searchsorted(self.sample.context.domain[rows], np.arange(len(self.context.domains) + 1))
        blocks = [(products[:, i:j], targets[:, i:j]) for i, j in pairwise(bounds)]
        systems = [(w @ w.T, w @ f.T) for w, f in blocks]
        fits = []
        for ridge in [options.ridge] if options.ridge else RIDGES:
            factors = [cholesky(gram, ridge) for gram, _ in systems]
            betas = [solve(factor, cross) for factor, (_, cross) in zip(factors, systems, strict=True)]
            left = np.vdot(responses, responses) - sum(
                np.vdot(beta, s[1]) for beta, s in zip(betas, systems, strict=True)
            )
            volume = sum(log_determinant(factor) - len(factor) * np.log(ridge) for factor in factors)
            evidence = -(len(rows) * np.log(max(left, 1e-12)) + volume) / 2
            fits.append(Fit(evidence, x_width, time_width, ridge, a, pairs, betas))
        return max(fits, key=lambda fit: fit.evidence)

    def _time_factor(self, width: float) -> tuple[Floats, Floats]:
        """One factor of the kernel over time, at the rows and at the points. Without time it is a single one."""
        if width not in self._time_factors:
            assert self.sample.context
            at_rows, at_points = self.sample.context.stamp, self.context.stamp[self.context.points]
            stamps, places = np.unique(np.concatenate([at_rows, at_points]), return_inverse=True)
            position = (stamps[:, None] + 0.5) / len(self.context.stamps)
            factor = gaussian_factor(position, width, self.options.tolerance / 10, self.options.most_rank)
            of_rows, of_points = np.split(factor.take(places, axis=1), [len(at_rows)], axis=1)
            self._time_factors[width] = of_rows, of_points
        return self._time_factors[width]

    def _coordinates(self, nodes: tuple[int, ...], rows: Ints) -> Floats:
        """(rows, features), scaled so that a width means the same for any number of nodes."""
        columns: list[Floats] = [np.empty((0, len(rows)))]
        for node in nodes if len(rows) else ():
            values = self.sample.numeric(node)[:, rows]
            if self.sample.nodes[node].kind != "categorical":
                values = standardise(values)
                if np.abs(values).max() > OUTLIER:  # a few extremes would squeeze the rest into one kernel width
                    values = self.sample.scores(node)[None, rows]
            columns.append(values)
        return np.vstack(columns).T / max(len(nodes), 1) ** 0.5
