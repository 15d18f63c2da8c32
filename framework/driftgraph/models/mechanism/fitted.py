"""A mechanism in the data's units, which changes, effects and root causes are all read from.

    value = f(parents) + level(context) + noise

f is straight unless bends or interactions earn their place. The level is free in each group of rows that is held.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism import saving
from driftgraph.models.mechanism.basis import JOINT, Basis, candidates
from driftgraph.models.mechanism.columns import Rows
from driftgraph.models.mechanism.inputs import Inputs, Term
from driftgraph.models.mechanism.own_past import corrected_for_levels
from driftgraph.models.mechanism.scores import Scores
from driftgraph.models.mechanism.straight import PENALTY, straight_fit
from driftgraph.models.mechanism.uncertainty import Covariances, covariances
from driftgraph.numerics.arrays import Bools, Floats
from driftgraph.numerics.groups import Groups
from driftgraph.numerics.least_squares import cholesky, inverse, sequential_effects

SPARE_ROWS = 5  # beyond the coefficients
FEW_ROWS_EACH = 100  # for each coefficient
SHORTEST_STEP = 0.2  # in standard deviations, over which a slope is taken


@dataclass(frozen=True)
class Mechanism:
    inputs: Inputs
    basis: Basis
    weights: Floats
    covariances: Covariances
    noise: float  # its standard deviation
    freedom: int
    mean: float  # of the variable. This, the weights and the noise are of its logarithm if it is `in_logs`
    mean_features: Floats
    varies: Bools  # which inputs do, beyond what is held

    def features(self, values: Floats) -> Floats:
        """(inputs, rows) in the data's units -> (features, rows), centred as in the fit."""
        features = self.basis(self.inputs.standardised(values))
        features -= self.mean_features[:, None]
        return features

    @property
    def in_logs(self) -> bool:
        return self.inputs.target.floor is not None

    def predict(self, rows: Floats | Rows) -> Floats:
        """In the data's units, at the mean level of what was held: from columns by name, or from (inputs, rows)."""
        return self.inputs.target.inverse(self.mean + self.weights @ self.features(self.inputs.read(rows)))

    def scores(
        self, rows: Floats | Rows, target: Floats | None = None, parents: Iterable[Term] | None = None
    ) -> Scores:
        """Of rows as `predict` takes them, with NaN where a cell is missing. An array needs the `target` beside it.

        `parents` are the terms that get a gain, by default all that can.
        """
        if target is None:
            assert not isinstance(rows, np.ndarray)
            target = self.inputs.target.read(rows)
        return Scores.of(self, self.inputs.read(rows), target, parents)

    def to_dict(self) -> dict[str, Any]:
        """Plain data without rows."""
        return {
            "inputs": saving.inputs_to_dict(self.inputs),
            "basis": saving.basis_to_dict(self.basis),
            "weights": self.weights.tolist(),
            "covariances": {name: part.tolist() for name, part in self.covariances._asdict().items()},
            "noise": self.noise,
            "freedom": int(self.freedom),
            "mean": self.mean,
            "mean_features": self.mean_features.tolist(),
            "varies": self.varies.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Mechanism:
        """It predicts and scores as the original does. The mean slope of a curve is taken over the quantiles."""
        return cls(
            inputs=saving.inputs_from_dict(saved["inputs"]),
            basis=saving.basis_from_dict(saved["basis"]),
            weights=np.array(saved["weights"]),
            covariances=saving.covariances_from_dict(saved["covariances"], len(saved["weights"])),
            noise=saved["noise"],
            freedom=saved["freedom"],
            mean=saved["mean"],
            mean_features=np.array(saved["mean_features"]),
            varies=np.array(saved["varies"], dtype=bool),
        )

    def mean_slope(self, place: int) -> Floats:
        """The contrast of the weights that is the mean change for one unit of an input, with the others held."""
        if self.basis.is_linear:
            return (np.arange(len(self.weights)) == place) / self.inputs.scales[place]
        sample = self.inputs.sample
        levels = np.unique(sample[place])
        step = max(SHORTEST_STEP, np.diff(levels).min()) if len(levels) > 1 else 1.0
        # From one level to the next where there are few, and never out of the range.
        # Only the features that this input enters can move.
        moving = np.append(np.isin(self.basis.bent, (place, JOINT)), (self.basis.pairs == place).any(axis=1))
        basis, below, above = self.basis.only(moving), sample.copy(), sample.copy()
        below[place] = np.maximum(
            np.minimum(sample[place] - step / 2 * (step == SHORTEST_STEP), levels[-1] - step), levels[0]
        )
        above[place] = below[place] + step
        contrast = np.zeros(len(self.weights))
        contrast[np.append(np.ones(len(sample), dtype=bool), moving)] = (basis(above) - basis(below)).mean(axis=1)
        return contrast / (step * self.inputs.scales[place])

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

    def without(self, places: list[int]) -> Mechanism:
        """As if it had been fitted without these inputs, and without all that they interact in."""
        owners, plain = self.basis.owners, self.covariances.matrices[0]
        gone = np.isin(owners, places)
        gone[len(owners) - len(self.basis.pairs) :] = np.isin(self.basis.pairs, places).any(axis=1)
        gone[len(self.basis.index) : len(owners) - len(self.basis.pairs)] |= self.basis.bent == JOINT
        spread = np.linalg.solve(plain[np.ix_(gone, gone)], np.eye(len(owners))[gone])
        onto = np.eye(len(owners)) - plain[:, gone] @ spread
        louder = 1 + float(self.weights[gone] @ spread @ self.weights) / self.freedom
        matrices = louder * onto @ self.covariances.matrices @ onto.T
        return replace(self, weights=onto @ self.weights, covariances=self.covariances._replace(matrices=matrices))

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
    inputs: Inputs,
    values: Floats,
    target: Floats,
    ways: Iterator[ContextDesign],
    clusters: Sequence[Groups],
    basis: Basis | None = None,
) -> Mechanism | None:
    """Regress a (rows,) target on (inputs, rows) values, by the basis that the rows ask for unless one is given.

    Of the ever finer `ways` to hold the context, it takes the first that leaves no drift. The intervals hold whether
    rows depend on each other within any one of `clusters`, or not at all. None where there are too few rows.
    """
    rows, count, mean = len(target), len(values), float(target.mean())
    standardised = inputs.standardised(values)
    if (line := straight_fit(inputs, standardised, target - mean, ways)).freedom < SPARE_ROWS:
        return None
    held, straight, straight_gram, slopes, _, freedom = line
    del line
    blocks: list[tuple[int, int]] = []
    if basis is None:
        basis, blocks = candidates(inputs.sample, inputs.ordered, inputs.interacting, slopes, freedom)
    design, response = basis(standardised), straight[-1]
    means = design.mean(axis=1)
    design[:count] = straight[:-1]
    design[count:] = held.residualize(design[count:])
    gram = np.empty((len(design), len(design)))
    gram[:count, :count], gram[count:] = straight_gram, design[count:] @ design.T
    gram[:count, count:] = gram[count:, :count].T
    if blocks:
        kept = _earning(gram, design @ response, response @ response, blocks, freedom)
        basis, kept = basis.only(kept), np.append(np.ones(count, dtype=bool), kept)
        design, means, gram = design[kept], means[kept], gram[kept][:, kept]
    freedom -= len(design) - count
    gram.flat[:: len(gram) + 1] += PENALTY * rows
    bread = inverse(cholesky(gram, 0.0))
    weights = bread @ (design @ response)
    if inputs.own_lags and len(held.groupings[0]) > 1 and not np.isin(basis.bent, list(inputs.own_lags)).any():
        squares = float(response @ response - weights @ gram @ weights)
        weights, bread = corrected_for_levels(inputs, held.groupings[0], gram, weights, squares, freedom)
    residual = response - weights @ design
    noise = max(float(residual @ residual) / freedom, 1e-18 * float(response @ response) / rows, 1e-300) ** 0.5
    if rows < FEW_ROWS_EACH * len(design):  # a fit comes too close to the rows that pull it most (MacKinnon and White)
        residual /= np.maximum(1 - (bread @ design * design).sum(axis=0), 0.25)
    design *= residual
    found = covariances(bread, gram, design, noise, freedom, clusters)
    return Mechanism(
        inputs, basis, weights, found, noise, freedom, mean, means, gram.diagonal()[:count] > 10 * PENALTY * rows
    )


def _earning(gram: Floats, products: Floats, total: float, blocks: list[tuple[int, int]], freedom: int) -> Bools:
    """Which curved features to keep: the blocks that add more than chance would, and the coarser ones under them."""
    sizes = np.array([size for _, size in blocks])
    added = sequential_effects(cholesky(gram, PENALTY * freedom), products) ** 2
    variance = max(total - added.sum(), 1e-12 * total) / (freedom - sizes.sum())
    earns = np.add.reduceat(added[-sizes.sum() :], sizes.cumsum() - sizes) > variance * (2 * sizes + np.log(freedom))
    finest = {owner: place for place, (owner, _) in enumerate(blocks) if earns[place]}
    return np.repeat([place <= finest.get(owner, -1) for place, (owner, _) in enumerate(blocks)], sizes)
