"""What one fixed mechanism leaves of each row. Tests of change, their sizes, and alarms all start from this."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from driftgraph.models.mechanism.basis import JOINT
from driftgraph.models.mechanism.inputs import Term
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.least_squares import COLLINEAR, cholesky, solve

if TYPE_CHECKING:
    from driftgraph.models.mechanism.fitted import Mechanism

MONOTONE = 0.5  # the correlation with its parent from which a curve has a direction


@dataclass(frozen=True)
class Scores:
    """`level`, `spread` and `gains` are the Gaussian likelihood's derivatives in each row, with mean 0 if it holds."""

    mechanism: Mechanism
    target: Floats  # (rows,) on the mechanism's scale
    features: Floats  # (features, rows)
    residual: Floats
    places: list[int]  # the inputs that have a gain
    term_weights: Floats  # (gains, features): each one's curve, scaled to a typical slope of 1
    slopes: Floats  # (gains,): the weight of each such term in the mechanism
    terms: Floats  # (gains, rows)

    @classmethod
    def of(cls, mechanism: Mechanism, values: Floats, target: Floats, parents: Iterable[Term] | None) -> Scores:
        inputs = mechanism.inputs
        features, target = mechanism.features(values), inputs.target.forward(target)
        residual = target - mechanism.mean - mechanism.weights @ features
        spans = (inputs.places[term] for term in (inputs.places if parents is None else parents))
        places = [span.start for span in spans if span.start in inputs.single]
        weights, slopes = np.eye(len(features))[places], mechanism.weights[places]
        for row, place in enumerate(places):
            if _is_curved(mechanism, place):
                curve = mechanism.weights * (mechanism.basis.owners == place)
                slopes[row] = _typical_slope(mechanism, place, curve)
                weights[row] = curve / slopes[row]
        return cls(mechanism, target, features, residual, places, weights, slopes, weights @ features)

    @property
    def level(self) -> Floats:
        """(rows,): the residual, in standard deviations of the noise."""
        return self.residual / self.mechanism.noise

    @property
    def spread(self) -> Floats:
        """(rows,)."""
        return (self.level**2 - 1) / 2**0.5

    @property
    def gains(self) -> Floats:
        """(gains, rows), for the columns `parents`."""
        return self.level * self.terms

    @property
    def parents(self) -> list[Term]:
        """Those that have a gain: numbers, and categories of two."""
        terms = {span.start: term for term, span in self.mechanism.inputs.places.items()}
        return [terms[place] for place in self.places]

    @property
    def has_spread(self) -> bool:
        """The spread of two values follows from their level."""
        return bool(((self.target > self.target.min()) & (self.target < self.target.max())).any())


def _is_curved(mechanism: Mechanism, place: int) -> bool:
    """Whether its own bends are clear under uneven noise too: a slope that flips its sign bends only by chance."""
    basis = mechanism.basis
    bends = len(basis.index) + np.flatnonzero(basis.bent == place)
    if not len(bends) or JOINT in basis.bent:
        return False
    weights, robust = mechanism.weights[bends], mechanism.covariances.matrices[1, bends[:, None], bends]
    wald = weights @ solve(cholesky(robust, COLLINEAR * robust.diagonal() + 1e-300), weights)  # ties can repeat a bend
    return bool(wald > 2 * len(bends) + np.log(mechanism.freedom))


def _typical_slope(mechanism: Mechanism, place: int, curve: Floats) -> float:
    """The ratio of the curve's standard deviation to its parent's, negative if it clearly falls."""
    inner = mechanism.inputs.quantiles[:, 1:-1]
    if inner[place, 0] == inner[place, -1]:
        inner = mechanism.inputs.quantiles
    both = np.array([inner[place], curve @ mechanism.basis(inner)])
    both -= both.sum(axis=1, keepdims=True) / both.shape[1]
    (across, shared), (_, along) = (both @ both.T + 1e-300).tolist()
    return float((along / across) ** 0.5 * (-1 if shared < -MONOTONE * (across * along) ** 0.5 else 1))
