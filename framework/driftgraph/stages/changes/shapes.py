"""Changes that no level, gain or spread describes: in the bend of a curve, or in the form of the noise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, orthonormal
from driftgraph.stages.changes.aspects import ROWS_PER_SLOPE, Aspects

FEWEST_FOR_NOISE = 50  # rows


class Shapes(NamedTuple):
    """For some groups: the root mean square of their difference from the usual, in the data's units."""

    groups: Ints
    sizes: Floats
    errors: Floats
    p_values: Floats


def bends(aspects: Aspects) -> Shapes | None:
    """What other functions of the parents add to each group's regression on the terms."""
    count, size = len(aspects.gains), aspects.grams.shape[1]
    roomy = aspects.groups.sizes[aspects.large] >= 2 * ROWS_PER_SLOPE * size
    if size == count + 1 or roomy.sum() < 2:
        return None
    factors = np.linalg.cholesky(aspects.grams[roomy])
    designs, responses = factors[:, count:-1, count:-1].transpose(0, 2, 1), factors[:, -1, count:-1]
    return _against_usual(aspects, aspects.large[roomy], designs, responses, float(aspects.inflation.max()))


def noise_forms(aspects: Aspects) -> Shapes | None:
    """The noise's lean and its peak, beyond what its level and spread explain."""
    groups, noise = aspects.groups, aspects.scaled
    if len(chosen := np.flatnonzero(groups.sizes >= FEWEST_FOR_NOISE)) < 2:
        return None
    noise = noise / groups.each_row(groups.means(np.abs(noise)) + 1e-100)
    bell = np.exp(-noise * noise)
    forms, slopes = np.array([bell, bell * noise]), np.array([-2 * bell * noise, bell * (1 - 2 * noise * noise)])
    # Less what the errors of each group's level and spread do to them.
    forms -= np.outer(slopes.mean(axis=1), noise) + np.outer(slopes @ noise / len(noise), np.abs(noise))
    forms = orthonormal(forms - forms.mean(axis=1, keepdims=True), 1e-6) * len(noise) ** 0.5
    if not len(forms):
        return None
    means = groups.means(forms)
    within = forms - groups.each_row(means)
    roots = np.sqrt(groups.sizes * aspects.variances)[chosen]
    # A group's own scatter counts where it is larger, as it is under a long tail.
    scatter = np.maximum(groups.means(within * within).max(axis=0), 1)[chosen] * aspects.persistence(within).max()
    designs = roots[:, None, None] * np.eye(len(forms))
    found = _against_usual(aspects, chosen, designs, (means[:, chosen] * roots).T, scatter)
    return found._replace(sizes=found.sizes / 2, errors=found.errors / 2)  # about how far the noise's quantiles move


def _against_usual(
    aspects: Aspects, chosen: Ints, designs: Floats, responses: Floats, inflation: Floats | float
) -> Shapes:
    """Each group's (features,) response is its (features, features) design times its shape, plus noise."""
    from scipy.special import fdtrc

    rows, variances, count = aspects.groups.sizes[chosen], aspects.variances[chosen] * inflation, responses.shape[1]
    order = np.argsort(np.vecdot(responses, responses) / variances / rows, kind="stable")
    usual = order[: np.searchsorted(rows[order].cumsum(), rows.sum() / 2) + 1]  # the plainer half
    weights = variances[usual] ** -0.5
    stacked = (designs[usual] * weights[:, None, None]).reshape(-1, count)
    inverse = np.linalg.pinv(stacked.T @ stacked, hermitian=True)
    shape = inverse @ stacked.T @ (responses[usual] * weights[:, None]).ravel()
    left = responses - designs @ shape
    covariances = variances[:, None, None] * np.eye(count) + designs @ inverse @ designs.transpose(0, 2, 1)
    squares = np.vecdot(left, np.linalg.solve(covariances, left[..., None])[..., 0])
    sizes = np.sqrt(np.vecdot(left, left) * np.maximum(1 - count / np.maximum(squares, 1), 0) / rows)
    errors = np.sqrt(covariances.trace(axis1=1, axis2=2) / count / rows)
    return Shapes(chosen, sizes, errors, fdtrc(count, aspects.freedom[chosen], squares / count))
