"""What one fixed mechanism leaves of some rows, and the part that each parent with a gain played in them."""

from __future__ import annotations

import numpy as np

from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.groups import Groups

MONOTONE = 0.5  # the correlation with its parent from which a term has a direction


class Remainder:
    """`places` are the inputs that can have a gain, and `groups` the rows between which it may differ."""

    def __init__(self, mechanism: Mechanism, values: Floats, target: Floats, places: list[int], groups: Groups) -> None:
        self.mechanism, self.features = mechanism, mechanism.features(values)
        self.fitted = mechanism.weights @ self.features
        self.residual = target - mechanism.mean - self.fitted
        # The spread of two values follows from their level, and so does the shape of the noise in counts.
        self.has_spread = bool(((target > target.min()) & (target < target.max())).any())
        self.has_noise_shape = bool((target % 1).any())
        weights, self.fitted_gains = self._terms(places, groups)
        self.terms, parents = weights @ self.features, self.features[places]  # (gains, rows)
        self.at_zero = weights @ mechanism.features(np.zeros((len(values), 1)))[:, 0]
        own, theirs = np.vecdot(self.terms, self.terms), np.vecdot(parents, parents) + 1e-300
        falls = np.vecdot(self.terms, parents) < -MONOTONE * np.sqrt(own * theirs)
        # A term's typical slope, which turns its gain into the data's units.
        self.slopes = np.sqrt((own + 1e-300) / theirs) * np.where(falls, -1, 1) / mechanism.inputs.scales[places]
        eased = np.arcsinh(self.features[[place for place in places if place in mechanism.inputs.ordered]])
        self.bends = np.concatenate([squared := eased * eased, squared * eased])  # other shapes of the same parents

    def _terms(self, places: list[int], groups: Groups) -> tuple[Floats, Floats]:
        """Each term's weights on the features, and its gain in the mechanism.

        A term is the parent's curve or the parent itself, whichever the groups differ in more. The curve of a slope
        that flips its sign is only noise.
        """
        mechanism, owners = self.mechanism, self.mechanism.basis.owners
        weights, gains = np.eye(len(owners))[places], mechanism.weights[places]
        for row, place in enumerate(places):
            if np.count_nonzero(owners == place) > 1:
                curve = mechanism.weights * (owners == place)
                both = np.array([curve, weights[row]]) @ self.features
                both -= groups.each_row(groups.means(both))
                squares = groups.sums(both * both)
                explained = groups.sums(both * self.residual) ** 2 / (
                    squares + 1e-9 * squares.max(axis=1, keepdims=True) + 1e-300
                )
                if explained[1].sum() < explained[0].sum() + 2 * len(groups) * mechanism.noise**2:
                    weights[row], gains[row] = curve, 1
        return weights, gains
