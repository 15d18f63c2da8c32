"""Array types, and the small transforms that everything else shares."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

DETERMINED = 1e-10  # a share of the variance this small is rounding
WILD = 5  # ranges of the central 99% beyond it


def standardise(values: Floats) -> Floats:
    """Zero mean and unit variance along the last axis. Missing cells stay missing; a constant becomes zero."""
    if np.isnan(total := values.sum(axis=-1, keepdims=True)).any():
        present = ~np.isnan(values)
        counts = np.maximum(present.sum(axis=-1, keepdims=True), 1).astype(values.dtype)
        centred = values - np.where(present, values, 0).sum(axis=-1, keepdims=True) / counts
        variance = np.where(present, centred * centred, 0).sum(axis=-1, keepdims=True) / counts
    else:
        centred = values - total / values.shape[-1]
        variance = np.vecdot(centred, centred)[..., None] / values.shape[-1]
    centred *= np.where(variance > 0, variance, 1) ** -0.5
    return centred


def tame_range(ordered: Floats) -> tuple[float, float]:
    """Of ascending values, the bounds past which one is wild: a slip of the keyboard must not set the scale."""
    skip = len(ordered) // 200 + 1
    if len(ordered) <= 2 * skip or ordered[skip] == ordered[-1 - skip]:
        return -np.inf, np.inf
    low, high = float(ordered[skip]), float(ordered[-1 - skip])
    return low - WILD * (high - low), high + WILD * (high - low)


def clipped_and_standardised(values: Floats) -> Floats:
    """One column, standardised, with wild values pulled in."""
    return standardise(np.clip(values, *tame_range(np.sort(values[~np.isnan(values)]))))


@lru_cache(maxsize=8)
def normal_quantiles(count: int) -> Floats:
    """The standard normal's quantiles at (rank + 1/2) / count."""
    from scipy.special import ndtri

    return ndtri((np.arange(count) + 0.5) / count)


def normal_scores(values: Floats) -> Floats:
    """One column mapped by rank onto a standard normal. Ties share their mean score; missing cells stay missing."""
    count = int(np.count_nonzero(~np.isnan(values)))
    order = np.argsort(values)[:count]
    ordered, quantiles = values[order], normal_quantiles(count)
    starts, sizes = runs(ordered)
    if len(starts) < count:
        quantiles = np.repeat(np.add.reduceat(quantiles, starts) / sizes, sizes)
    scores = np.full(len(values), np.nan)
    scores[order] = quantiles / (quantiles.std() or 1)
    return scores


def run_starts(ordered: NDArray[Any]) -> Ints:
    """Where each run of equal values begins."""
    begins = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return begins.nonzero()[0]


def runs(ordered: NDArray[Any]) -> tuple[Ints, Ints]:
    """Where each run of equal values begins, and its length."""
    starts = run_starts(ordered)
    return starts, np.concatenate([starts[1:], [len(ordered)]]) - starts


def as_span(places: Ints) -> Ints | slice:
    """Ascending places as a slice, which copies nothing, if they are consecutive."""
    is_span = len(places) and places[-1] - places[0] == len(places) - 1 and (places[1:] > places[:-1]).all()
    return slice(places[0], places[-1] + 1) if is_span else places


def indicators(codes: Ints, levels: int) -> Floats:
    """(levels, rows): one where the row has that level."""
    return (codes == np.arange(levels)[:, None]).astype(float)


def row_products(left: Floats, right: Floats) -> Floats:
    """(a, rows) and (b, rows) -> (a * b, rows): every feature of one times every feature of the other."""
    return (left[:, None, :] * right[None, :, :]).reshape(-1, left.shape[-1])


def orthonormal(features: Floats, tolerance: float = 1e-8) -> Floats:
    """(features, rows) -> an orthonormal basis of their span, strongest direction first."""
    energy, directions = np.linalg.eigh(features @ features.T)
    keep = np.flatnonzero(energy > tolerance * energy.max(initial=0))[::-1]
    return (directions[:, keep] / np.sqrt(energy[keep])).T @ features


def varying_basis(features: Floats) -> Floats:
    """An orthonormal basis of what is left of some features that had about unit variance."""
    varying = np.vecdot(features, features) > DETERMINED * features.shape[1]
    return orthonormal(features if varying.all() else features[varying], DETERMINED)


def project_out(features: Floats, basis: Floats) -> Floats:
    """What is left of (features, rows) after regression on an orthonormal basis."""
    return features - (features @ basis.T) @ basis


def read_only(*arrays: NDArray[Any] | None) -> None:
    """Every plugin of a run reads the same arrays, so none may write into them."""
    for array in arrays:
        if array is not None:
            array.flags.writeable = False


def moving_mean(series: Floats, reach: int) -> Floats:
    """Along the last axis, over `reach` places to each side, as far as there are any."""
    length, width = series.shape[-1], 2 * reach + 1
    sums = np.zeros((*series.shape[:-1], length + width))
    sums[..., reach + 1 : reach + 1 + length] = series
    sums.cumsum(axis=-1, out=sums)
    to_one_side = np.minimum(np.arange(length), reach)
    return (sums[..., width:] - sums[..., :length]) / (to_one_side + to_one_side[::-1] + 1)


def sums_before(features: Floats, unit: Ints) -> tuple[Floats, Ints]:
    """For each row, the sum and the number of the rows before it in its unit. Units are sorted."""
    first, sums = np.repeat(*runs(unit)), np.cumsum(features, axis=1) - features
    return sums - sums[:, first], np.arange(len(unit)) - first
