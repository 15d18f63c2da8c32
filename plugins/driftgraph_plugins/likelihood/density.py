"""The likelihood of a variable that has a density.

    value = offset(C) + gain(C) * f(parents) + spread(C, parents) * noise

The value is raw, logged or in normal scores, whichever is likeliest, and the noise has any distribution.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.models import Models, memoized
from driftgraph.numerics.arrays import Floats, Ints, normal_scores, runs, standardise
from driftgraph.numerics.entropy import clear_deficit
from driftgraph_plugins.likelihood.block_regression import ROWS_PER_FEATURE, Block, Design, Fit, Posterior, Regressors

LARGEST_TIE = 0.15  # a larger share of equal values has no density to compare
LARGEST_ATOM = 0.02  # nor has this share at one value, where that is far commoner than the values beside it
FLAT = 0.1  # a standardised slope
LEAST_SPREAD = 0.2  # of the mean spread


class Scaled(NamedTuple):
    values: Floats
    log_jacobian: float


@memoized
def densities(models: Models, variable: int) -> list[Scaled]:
    """The variable on each scale, or on none if it has heavy ties. Rounded values are spread over their step."""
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
    return [Scaled(scaled.astype(np.float32), log_jacobian) for scaled, log_jacobian in found]


def fit_density(scales: list[Scaled], regressors: Regressors) -> Fit:
    """Another scale is fitted in full only if it beats the plain one in a fit of the mean alone.

    The plain one always is: what another gains there may be no more than a spread that follows the parents.
    """
    design = regressors.design
    means = [design.posterior(scaled.values) for scaled in scales]

    def by_mean_alone(place: int) -> float:
        residual = scales[place].values - means[place].weights @ design.features
        return _log_density(residual, scales[place].log_jacobian) - means[place].cost

    best = max(range(len(scales)), key=by_mean_alone) if len(scales) > 1 else 0
    fits = [_fit(scales[place], means[place], regressors) for place in sorted({0, best})]
    return max(fits, key=lambda fit: fit.log_evidence)


def _fit(scaled: Scaled, mean: Posterior, regressors: Regressors) -> Fit:
    values, (design, of_parents, leads, gains, gaps) = scaled.values, regressors
    bends: list[Block] = []
    flips: list[Block] = []
    if of_parents:
        parents = slice(1, 1 + sum(of_parents))
        signal = mean.weights[parents] @ design.features[parents]
        signal /= np.float32((signal @ signal / len(values)) ** 0.5 + 1e-6)
        if gains:
            # A slope that flips its sign averages to nothing, and so is missing from the signal. It goes first, or
            # the other groups would be charged for their chance overlap with it.
            flat = leads[np.abs(mean.weights[1 : 1 + len(leads)]) < FLAT]
            flips = [block for lead in flat for block in _flips(lead, values, gains)]
            if flips:
                design = Design.constant(len(values)).extended([*flips, design.as_block()])
            design = design.extended([(features * signal, sizes) for features, sizes in gains])
            mean = design.posterior(values)
        bounded = np.tanh(np.float32(0.5) * signal)
        bends = [(np.array([bounded, np.abs(bounded), bounded * bounded]), [3])]
        if len(leads):  # a parent may act on the spread alone
            bends.append((np.concatenate([leads, leads * leads]), [1] * (2 * len(leads))))
    spreads = Design.constant(len(values)).extended([*gaps, *bends, *gains])
    residual, spread, cost, spread_worth = _with_spread(values, design, mean, spreads)
    noise = residual / spread
    evidence = _log_density(noise, scaled.log_jacobian) - float(np.log(spread).sum(dtype=float)) - cost
    first = 1 + sum(len(sizes) for _, sizes in flips)
    steady = 1 + sum(len(sizes) for _, sizes in gaps + bends)
    change = sum(mean.worth) - sum(mean.worth[first : first + len(of_parents)]) + sum(spread_worth[steady:])
    return Fit(evidence, noise, cost, change)


def _with_spread(
    values: Floats, design: Design, mean: Posterior, spreads: Design
) -> tuple[Floats, Floats, float, list[float]]:
    """The residuals, their spread in each row, the cost of both fits, and the worth of the spread's groups."""
    residual = values - mean.weights @ design.features
    size = np.abs(residual) + np.float32(1e-7)
    linear, usual = spreads.posterior(size), size.sum() / len(size)
    spread = linear.weights @ spreads.features
    if LEAST_SPREAD * usual <= spread.min() and LEAST_SPREAD * spread.max() <= usual:
        return residual, spread, mean.cost + linear.cost, linear.worth
    # So uneven a spread is fitted on a log scale, and the loud rows must not decide the mean of the quiet ones.
    spread = np.exp(spreads.posterior(np.log(size + LEAST_SPREAD * usual / 4)).weights @ spreads.features)
    mean = design.weighted(1 / spread).posterior(values / spread)
    residual = values - mean.weights @ design.features
    logged = spreads.posterior(np.log(np.abs(residual) + spread / 4))
    return residual, np.exp(logged.weights @ spreads.features), mean.cost + logged.cost, linear.worth


def _log_density(noise: Floats, log_jacobian: float) -> float:
    """Of all the rows under the noise's own distribution, up to a constant."""
    scale = max(float(noise @ noise) / len(noise), 1e-12) ** 0.5
    return len(noise) * (log_jacobian + clear_deficit(noise / scale) - float(np.log(scale)))


def _flips(lead: Floats, values: Floats, gains: list[Block]) -> list[Block]:
    """A parent's slope as a function of the context, if it clearly varies."""
    products = standardise(np.tanh(lead * values))
    overlaps = np.concatenate([features @ products for features, _ in gains])
    varies = overlaps @ overlaps / len(values) > 3 * len(overlaps) + 20
    return [(features * lead, sizes) for features, sizes in gains] if varies else []


def _has_heavy_ties(counts: Ints) -> bool:
    """From how often each distinct value occurs, in the order of the values."""
    rows, beside = counts.sum(), np.maximum(np.append(counts[1:], 1), np.append(1, counts[:-1]))
    atoms = (counts > LARGEST_ATOM * rows) & (counts > 5 * beside)
    return bool(counts.max(initial=0) > LARGEST_TIE * rows or atoms.any())
