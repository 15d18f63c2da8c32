"""Unbiased weights where the noise of one time acts on the inputs of later ones.

A free level is fitted to later rows too, so it ties the noise to the inputs (Nickell 1981). Forward orthogonal
deviations remove the level with later rows alone, and the inputs and their backward deviations are then valid
instruments (Arellano and Bover 1995; Hayakawa 2009).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftgraph.models.context_design import ContextDesign
from driftgraph.models.mechanism.fitted import SPARE_ROWS, Mechanism
from driftgraph.models.mechanism.straight import PENALTY
from driftgraph.models.mechanism.uncertainty import covariances
from driftgraph.numerics.arrays import Floats, Ints, sums_before
from driftgraph.numerics.groups import Groups
from driftgraph.numerics.least_squares import Ridge
from driftgraph.stages.effects.common import CannotTellError

NEGLIGIBLE_LEVELS = 0.15  # for each root of a row. That ratio is about the bias, in standard errors


def instrumented(
    mechanism: Mechanism, values: Floats, outcome: Floats, held: ContextDesign, clusters: Sequence[Groups]
) -> Mechanism:
    """The mechanism that was fitted to these (inputs, rows) with this design, fitted again on the same basis."""
    groups, rows = held.groupings[0], len(outcome)
    if groups.freedom < max(NEGLIGIBLE_LEVELS * rows**0.5, 3):
        return mechanism
    features = mechanism.features(values)
    columns, along = held.residualize(np.vstack([features, outcome])), groups.trend
    backward = recursive_residuals(columns[:-1], groups.codes, along)
    forward = recursive_residuals(columns[:, ::-1], -groups.codes[::-1], None if along is None else along[::-1])
    forward = forward[:, ::-1]
    usable = forward.any(axis=0)
    if (freedom := int(usable.sum()) - len(features)) < SPARE_ROWS:
        raise CannotTellError("The units have too few times to tell a lagged effect from their own levels.")
    instruments = Ridge(np.vstack([backward, features]) * usable).fitted(forward[:-1])
    bread = np.linalg.inv(instruments @ forward[:-1].T + PENALTY * rows * np.eye(len(instruments)))
    weights = bread @ (instruments @ forward[-1])
    residual = (forward[-1] - weights @ forward[:-1]) * usable
    noise = max(float(residual @ residual) / freedom, 1e-300) ** 0.5
    gram = instruments @ instruments.T + PENALTY * rows * np.eye(len(instruments))
    scores = instruments * residual * (freedom / (rows - len(instruments))) ** 0.5  # the unused rows cost no freedom
    found = covariances(bread, gram, scores, noise, freedom, clusters)
    return replace(mechanism, weights=weights, covariances=found, noise=noise, freedom=freedom)


def recursive_residuals(values: Floats, codes: Ints, along: Floats | None) -> Floats:
    """(columns, rows) less their level, or line, over the earlier rows of the same group. The codes ascend.

    White noise stays white (Brown, Durbin and Evans 1975). A row with too few before it gets zero.
    """
    count = sums_before(values[:0], codes)[1]

    def means_before(series: Floats) -> Floats:
        return sums_before(np.atleast_2d(series), codes)[0] / np.maximum(count, 1)

    means = means_before(values)
    left, leverage, known = values - means, 1 / np.maximum(count, 1), count > 0
    if along is not None:
        centre = means_before(along)
        spread = means_before(along * along) - centre * centre
        known = (count > 1) & (spread > 1e-12)
        ahead = (along - centre) / np.where(known, spread, np.inf)
        left -= (means_before(values * along) - means * centre) * ahead
        leverage = leverage * (1 + (along - centre) * ahead)
    return left * (known / np.sqrt(1 + leverage))
