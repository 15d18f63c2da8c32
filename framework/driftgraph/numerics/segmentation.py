"""The one segmentation: the steps and bursts that explain a series better than memory or smooth drift can."""

from __future__ import annotations

from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints, moving_mean, normal_scores, runs
from driftgraph.numerics.spectra import log_sum, spectra

SHORTEST_SERIES = 12
SHORTEST_SEGMENT = 8
MOST_BINS = 2048  # longer series are averaged in bins, and each step is then placed exactly
MOST_STEPS = 20
PATIENCE = 2  # steps that do not pay, after which the search ends
TO_DATE = 1.1  # nats, or 3 to 1, by which a step must pay to be dated. Then under 5% of smooth drifts get a date
TAIL = 0.01  # the share of the values that is clipped at each end, so that a few cannot pass for a step
RECURRING = 4  # far moves, from which they are part of a series' usual life
FAR = 6  # median moves, which is four standard deviations
PEAKS = 16
FLUKE = 0.002  # the chance below which a burst is more than the highest of the usual peaks


class Segmentation(NamedTuple):
    places: list[int]  # the first place after each jump
    evidence: float  # the log Bayes factor of any change, smooth or sudden, against the best steady model


def segment(series: Floats, products: int = 0, calm: Floats | None = None) -> list[Segmentation]:
    """One for each row of (series, length).

    The last `products` are the first times something else. They can have a memory only if it has one.
    Steps are sought in `calm`, which is by default `ranked_if_spiky`.
    """
    length = series.shape[1]
    if length < SHORTEST_SERIES:
        return [Segmentation([], -np.inf) for _ in series]
    calm, tail = ranked_if_spiky(series) if calm is None else calm, int(TAIL * length)
    plain = np.sort(series, axis=1)
    ordered = plain if calm is series else np.sort(calm, axis=1)
    # The bounds go on as the quantiles do, or the clipping itself would put a bend at each end of a trend.
    low, high = 2 * ordered[:, [tail, -1 - tail]].T - ordered[:, [2 * tail, -1 - 2 * tail]].T
    clipped = np.clip(calm, low[:, None], high[:, None])
    borders, means = binned(clipped)
    # A burst lies twice as far out as all else, which few series need to be searched for.
    most, middle = max(int(3 * TAIL * length), SHORTEST_SEGMENT), plain[:, [length // 2]]
    near = np.abs(plain[:, [min(most + 1, length // 2), max(-2 - most, -length // 2)]] - middle).min(axis=1)
    may_burst = np.count_nonzero(np.abs(series - middle) > 2 * near[:, None], axis=1) >= 3
    found, doubts = [], np.zeros((len(series), 1), dtype=np.float32)
    if products:
        doubts[-products:] = spectra(means.shape[1]).doubt_of_memory(means[0])
    steps = _steps(means, doubts)
    for values, own, (bins, evidence), searched in zip(series, clipped, steps, may_burst, strict=True):
        places = [_placed(own, int(borders[at]), 3 * length // min(length, MOST_BINS)) for at in sorted(bins)]
        edges, odds = _bursts(values, most) if searched else ([], -np.inf)
        places = edges + [p for p in places if all(abs(p - edge) > SHORTEST_SEGMENT for edge in edges)]
        found.append(Segmentation(sorted(set(places)), max(evidence, odds)))
    return found


def binned(series: Floats) -> tuple[Ints, Floats]:
    """The borders of at most `MOST_BINS` bins, and the means of (series, length) in each."""
    if (length := series.shape[1]) <= MOST_BINS:
        return np.arange(length + 1), series.astype(float)
    borders = np.linspace(0, length, MOST_BINS + 1).astype(int)
    return borders, np.add.reduceat(series, borders[:-1], axis=1, dtype=float) / np.diff(borders)


def ranked_if_spiky(series: Floats) -> Floats:
    """Gaussian memory describes recurring spikes poorly: they would hide a step, and a long one would pass for two."""
    from scipy.special import ndtr

    length = series.shape[1]
    moves, half = np.abs(series[:, 1:] - series[:, :-1]), length // 2
    low, middle = np.sort(moves, axis=1)[:, [half // 2, half]].T
    is_noisy = low > middle / 4  # between the spikes. Where it is not, they are all that the series has
    far_moves = np.count_nonzero(moves > FAR * middle[:, None], axis=1)
    spiky = is_noisy & (far_moves >= max(RECURRING, length // 2000))
    if not spiky.any():
        return series
    calm = series.copy()
    calm[spiky] = [ndtr(normal_scores(values)) for values in series[spiky]]
    return calm


def merged(found: list[Segmentation], length: int) -> list[int]:
    """The jumps of several series. Of two that are close, that of the later series goes."""
    kept: list[int] = []
    for each in found:
        kept += [p for p in each.places if all(abs(p - other) > max(length // 50, SHORTEST_SEGMENT) for other in kept)]
    return kept


def _steps(series: Floats, doubts: Floats) -> list[tuple[list[int], float]]:
    """Add steps one at a time, by generalised least squares under the spectrum that fits what is left."""
    (count, length), family = series.shape, spectra(series.shape[1])
    places, stairs, squared_stairs = _stairs(length)
    original = family.coefficients(series)
    left, (steady, drifting, weights, variance) = original.copy(), family.evidence(original, doubts)
    # A noisy stretch has larger chance steps, so a step costs more there.
    moves = np.square(series[:, 1:] - series[:, :-1])
    moves = np.minimum(moves, np.sort(moves, axis=1)[:, -1 - length // 50, None])  # without the steps themselves
    noise = moving_mean(moves, max(length // 16, 10)).take(places - 1, axis=1) + 1e-12
    costs = np.maximum(noise / noise.mean(axis=1, keepdims=True), 1).astype(np.float32) * (log(length) + 1.5)
    best, with_steps = np.logaddexp(steady, drifting) + TO_DATE, np.full(count, -np.inf)
    leeway = np.zeros(count)
    chosen: list[list[int]] = [[] for _ in series]
    kept, spent, active = np.zeros(count, dtype=int), np.zeros(count), np.arange(count * bool(len(places)))
    while len(active):
        fits = (left[active] / np.sqrt(variance)).astype(np.float32) * family.by_wave(weights) @ stairs
        gains = fits * fits / (2 * weights @ squared_stairs * costs[active])
        # Steps that are still in the series raise the spectrum, so the first look understates what one is worth.
        worth_trying = gains.max(axis=1) > 0.4
        active, weights, gains = active[worth_trying], weights[worth_trying], gains[worth_trying]
        if not len(active):
            break
        # A step whose place is unsure is evidence of change from each place at which it might be.
        nats = gains * np.minimum(costs[active], 1e3)
        leeway[active] += log_sum(nats) - nats.max(axis=1)
        for row, place in zip(active.tolist(), gains.argmax(axis=1).tolist(), strict=True):
            chosen[row].append(place)
            spent[row] += costs[row, place]
            costs[row, max(place - SHORTEST_SEGMENT + 1, 0) : place + SHORTEST_SEGMENT] = np.inf
        # The heights are fitted again under the new spectrum, or the next step would take the credit for that.
        designs, whole = stairs.T[[chosen[row] for row in active.tolist()]].astype(float), original[active]
        weights = family.weights(_less_steps(whole, designs, family.by_wave(weights)), doubts[active])
        left[active] = _less_steps(whole, designs, family.by_wave(weights))
        now, size = family.evidence(left[active], doubts[active]), designs.shape[1]
        values = np.logaddexp(now.steady, now.drifting) - spent[active] + leeway[active]
        kept[active[values > best[active]]] = size
        best[active] = np.maximum(best[active], values + TO_DATE)
        with_steps[active] = np.maximum(with_steps[active], values)
        going = (size - kept[active] <= PATIENCE) & (size < MOST_STEPS)
        active, weights, variance = active[going], now.weights[going], now.variance[going]
    evidence = np.logaddexp(drifting, with_steps) - steady
    return [
        (places[own[:size]].tolist(), odds) for own, size, odds in zip(chosen, kept, evidence.tolist(), strict=True)
    ]


def _less_steps(coefficients: Floats, designs: Floats, weights: Floats) -> Floats:
    """(series, waves) less each one's weighted regression on its own (steps, waves)."""
    weighted = designs * weights[:, None]
    heights = np.linalg.solve(weighted @ designs.mT, weighted @ coefficients[:, :, None])
    return coefficients - (heights.mT @ designs)[:, 0]


@lru_cache(maxsize=16)
def _stairs(length: int) -> tuple[Ints, Floats, Floats]:
    """The places at which a step is tried, each step's (waves, places) cosine coefficients, and their band powers."""
    waves = np.arange(1, spectra(length).waves + 1, dtype=np.float32)[:, None] * np.float32(np.pi / length)
    shortest = min(SHORTEST_SEGMENT, length // 4)
    places = np.arange(shortest, length - shortest + 1)
    stairs = np.sin(waves * places.astype(np.float32)) / np.sin(waves / 2) * np.float32(-((2 * length) ** -0.5))
    return places, stairs, spectra(length).by_band(stairs.T**2).T.copy()


def _placed(values: Floats, place: int, reach: int) -> int:
    """The best place for a step within `reach` of this one, by the values nearby."""
    start = max(place - 6 * reach, 0)
    near = values[start : place + 6 * reach]
    before = np.arange(1, len(near))
    gains = (near - near.sum() / len(near)).cumsum()[:-1] ** 2 / (before * (len(near) - before))
    return start + 1 + int(np.argmax(np.where(np.abs(start + before - place) <= reach, gains, -1)))


def _bursts(values: Floats, most: int) -> tuple[list[int], float]:
    """The edges of up to three short stretches that lie twice as far out as all else, and the log odds against chance.

    Single wild values are no burst, and hide none.
    """
    from scipy.special import gammaln

    length = len(values)
    padded = np.concatenate([values[2:3], values, values[-3:-2]])
    before, at, after = padded[:-2], values, padded[2:]
    smooth = np.maximum(np.minimum(before, at), np.minimum(np.maximum(before, at), after))  # the median of three
    sizes = np.abs(smooth - np.partition(smooth, length // 2)[length // 2])
    order = np.argpartition(-sizes, most)[: most + 1]
    order = order[np.argsort(-sizes[order])]
    for count in np.flatnonzero(sizes[order[:-1]] > 2 * sizes[order[1:]])[::-1] + 1:
        rows = np.sort(order[:count])
        starts, lengths = runs(rows - np.arange(count))
        if (
            len(starts) <= 3
            and lengths.min() >= 3
            and np.count_nonzero(np.abs(values - smooth) >= sizes[rows].min()) < 3
            and _chance_of_peaks(sizes, rows) < FLUKE
        ):
            ways = gammaln(length + 1) - gammaln(count + 1) - gammaln(length - count + 1)
            edges = sorted({*rows[starts].tolist(), *(rows[starts] + lengths).tolist()} - {0, length})
            return edges, float(ways - len(starts) * np.log(length * count))
    return [], -np.inf


def _chance_of_peaks(sizes: Floats, rows: Ints) -> float:
    """That these rows would stand so far above the other peaks, if all had one log-normal tail.

    The squared logarithms are then about exponential, so Rényi's spacings give the chance.
    """
    starts, _ = runs(sizes > np.partition(sizes, 4 * len(sizes) // 5)[4 * len(sizes) // 5])
    others = np.ones(len(starts), dtype=bool)
    others[starts.searchsorted(rows, side="right") - 1] = False
    peaks = np.sort(np.maximum.reduceat(sizes, starts)[others])[::-1][:PEAKS]
    peaks = peaks[peaks > 0]
    if len(peaks) < 2 or peaks[0] == peaks[-1]:
        return 0.0
    burst, *usual = np.log(np.r_[sizes[rows].min(), peaks] / peaks[-1]).clip(0) ** 2
    return float((1 + max(burst - usual[0], 0) / sum(usual)) ** (1 - len(peaks)))
