"""A mechanism in the data's units, which changes, effects and root causes are all read from.

    value = f(parents) + level(context) + noise

f is straight unless bends or interactions earn their place. The level is free in each group of rows that is held.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftgraph.mechanisms.basis import Basis, candidates
from driftgraph.mechanisms.groups import Groups, freedom_of, take_out
from driftgraph.mechanisms.inputs import Inputs, Term
from driftgraph.mechanisms.own_past import corrected_for_levels
from driftgraph.mechanisms.uncertainty import Covariances, covariances
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.ridge import cholesky

SPARE_ROWS = 5  # beyond the coefficients
FEW_ROWS_EACH = 100  # for each coefficient
PENALTY = 1e-9  # only so that features may repeat each other
SHORTEST_STEP = 0.2  # in standard deviations, over which a slope is taken


@dataclass(frozen=True)
class Mechanism:
    inputs: Inputs
    basis: Basis
    weights: Floats
    covariances: Covariances
    noise: float  # its standard deviation
    mean: float  # of the variable
    mean_features: Floats
    varies: Bools  # which inputs do, beyond what is held

    def features(self, values: Floats) -> Floats:
        """(inputs, rows) in the data's units -> (features, rows), centred as in the fit."""
        return self.basis(self.inputs.standardised(values)) - self.mean_features[:, None]

    def predict(self, values: Floats) -> Floats:
        return self.mean + self.weights @ self.features(values)

    def mean_slope(self, place: int) -> Floats:
        """The contrast of the weights that is the mean change for one unit of an input, with the others held."""
        if self.basis.is_linear:
            return (np.arange(len(self.weights)) == place) / self.inputs.scales[place]
        sample = self.inputs.sample
        levels = np.unique(sample[place])
        step = max(SHORTEST_STEP, np.diff(levels).min()) if len(levels) > 1 else 1.0
        # From one level to the next where there are few, and never out of the range.
        below, above = sample.copy(), sample.copy()
        below[place] = np.maximum(
            np.minimum(sample[place] - step / 2 * (step == SHORTEST_STEP), levels[-1] - step), levels[0]
        )
        above[place] = below[place] + step
        return (self.basis(above) - self.basis(below)).mean(axis=1) / (step * self.inputs.scales[place])

    def estimate(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """For (..., features) contrasts of the weights: their values, and the half widths of their 95% intervals."""
        return contrasts @ self.weights, self.covariances.half_widths(contrasts)

    def updated(self, values: Floats, residual: Floats, offset_variance: float) -> Mechanism:
        """After further rows, whose residuals may share an offset: Bayes' rule, under the plain covariance."""
        features, rows, prior = self.features(values), len(residual), self.covariances.matrices[0]
        means = features.mean(axis=1)
        centred, trust = features - means[:, None], 1 / (self.noise**2 / rows + offset_variance)
        information = centred @ centred.T / self.noise**2 + trust * np.outer(means, means)
        score = centred @ residual / self.noise**2 + trust * means * residual.mean()
        kept = np.linalg.inv(np.eye(len(prior)) + prior @ information)
        matrices = kept @ self.covariances.matrices @ kept.T + kept @ prior @ information @ prior @ kept.T
        return replace(
            self, weights=self.weights + kept @ prior @ score, covariances=self.covariances._replace(matrices=matrices)
        )

    def depends_on(self, term: Term) -> bool:
        """Whether the rows show any effect of the term, at about the 1% level."""
        from scipy.special import chdtrc

        place, owners = self.inputs.places[term], self.basis.owners
        own = (owners >= place.start) & (owners < place.stop)
        if own.sum() > place.stop - place.start or np.isin(self.basis.pairs, range(place.start, place.stop)).any():
            return True  # its curve has earned its place
        weights, covariance = self.weights[own], self.covariances.matrices[0][np.ix_(own, own)]
        return bool(chdtrc(own.sum(), weights @ np.linalg.pinv(covariance, hermitian=True) @ weights) < 0.01)

    @property
    def memory(self) -> float:
        """The share of a lasting shift that the variable's own past carries over to the next step."""
        return sum(float(self.mean_slope(place) @ self.weights) for place in self.inputs.own_lags)


def fit(
    inputs: Inputs, values: Floats, target: Floats, ways: Iterator[list[Groups]], clusters: Sequence[Groups]
) -> Mechanism | None:
    """Regress a (rows,) target on (inputs, rows) values. None where there are too few rows.

    Of the ever finer `ways` to hold the context, it takes the first that leaves no drift.
    The intervals hold whether rows depend on each other within any one of `clusters`, or not at all.
    """
    rows, count, mean, held = len(target), len(values), float(target.mean()), next(ways)
    standardised = inputs.standardised(values)
    straight = np.concatenate([standardised, target[None] - mean])
    while True:
        if (freedom := rows - count - freedom_of(held)) < SPARE_ROWS:
            return None
        gram = take_out(held, straight) @ straight.T
        slopes = np.linalg.solve(gram[:-1, :-1] + PENALTY * rows * np.eye(count), gram[:-1, -1])
        if not (finer := next(ways, None)) or not _drifts(straight[-1] - slopes @ straight[:-1], freedom, held, finer):
            break
        held, straight = finer, np.concatenate([standardised, target[None] - mean])
    basis, blocks = candidates(inputs.sample, inputs.ordered, inputs.interacting, slopes, freedom)
    design, response, means = straight[:-1], straight[-1], np.zeros(count)
    if blocks:
        curved = basis.curved(standardised)
        curved_means = curved.mean(axis=1)
        border = (take_out(held, curved) @ straight.T, curved @ curved.T)
        gram = np.block([[gram[:-1, :-1], border[0][:, :-1].T], [border[0][:, :-1], border[1]]])
        kept = _earning(gram, np.append(design @ response, border[0][:, -1]), response @ response, blocks, freedom)
        basis, freedom = basis.only(kept), freedom - int(kept.sum())
        design, means = np.concatenate([design, curved[kept]]), np.append(means, curved_means[kept])
        del curved
    gram = design @ design.T
    gram.flat[:: len(gram) + 1] += PENALTY * rows
    bread: Floats = np.linalg.inv(gram)
    weights = bread @ (design @ response)
    if inputs.own_lags and len(held[0]) > 1 and not np.isin(basis.bent, list(inputs.own_lags)).any():
        squares = float(response @ response - weights @ gram @ weights)
        weights, bread = corrected_for_levels(inputs, held[0], gram, weights, squares, freedom)
    residual = response - weights @ design
    noise = max(float(residual @ residual) / freedom, 1e-18 * float(response @ response) / rows, 1e-300) ** 0.5
    if rows < FEW_ROWS_EACH * len(design):  # a fit comes too close to the rows that pull it most (MacKinnon and White)
        residual /= np.maximum(1 - (bread @ design * design).sum(axis=0), 0.25)
    design *= residual
    found = covariances(bread, gram, design, noise, freedom, clusters)
    return Mechanism(inputs, basis, weights, found, noise, mean, means, gram.diagonal()[:count] > 10 * PENALTY * rows)


def _drifts(residual: Floats, freedom: int, held: list[Groups], finer: list[Groups]) -> bool:
    """Whether the finer groups explain more of the residual than chance would."""
    added, left = freedom_of(finer) - freedom_of(held), take_out(finer, residual[None].copy())[0]
    if not 0 < added < freedom / 2:
        return False
    variance = float(left @ left) / (freedom - added)
    return float(residual @ residual - left @ left) > variance * (added + 3 * (2 * added) ** 0.5)


def _earning(gram: Floats, products: Floats, total: float, blocks: list[tuple[int, int]], freedom: int) -> Bools:
    """Which curved features to keep: the blocks that add more than chance would, and the coarser ones under them."""
    from scipy.linalg.lapack import dtrtrs

    sizes = np.array([size for _, size in blocks])
    added = dtrtrs(cholesky(gram, PENALTY * freedom), products, lower=True)[0] ** 2
    variance = max(total - added.sum(), 1e-12 * total) / (freedom - sizes.sum())
    earns = np.add.reduceat(added[-sizes.sum() :], sizes.cumsum() - sizes) > variance * (2 * sizes + np.log(freedom))
    finest = {owner: place for place, (owner, _) in enumerate(blocks) if earns[place]}
    return np.repeat([place <= finest.get(owner, -1) for place, (owner, _) in enumerate(blocks)], sizes)
