"""Control charts of a mechanism's residuals, and how surprising their values are. Each looks only backwards.

A trace is an exponentially weighted mean (Roberts 1959) of a signal: the residuals, their products with what the
parents add, or their sizes. Its upper tail in the usual rows is taken to be exponential (peaks over a threshold),
and never lighter than that of white noise.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints

SPANS = (12, 64)  # rows, over which the traces average
KINDS = 4  # of traces over each span: level, gain, more spread, and less
QUIET = 0.6  # of their usual size, under which residuals are small
CLIP = 4.0  # deviations, so that one wild row is soon forgotten
FARTHEST = 1e30  # deviations, which single precision still holds
TAIL = 0.1  # the share of the usual rows that show the tail
FEWEST_IN_A_TAIL = 15
HEAVIEST = 0.3  # shape, so that a wild enough row always counts
NORMAL_TAIL = (1.645, 0.42)  # where that share of a normal's sizes begins, and their mean excess
NORMAL_SIZE = (0.8, 0.6)  # the mean and the deviation of a normal's size


def signals_of(z: Floats, whole: Floats, drive: Floats) -> Floats:
    """(4, rows): the residuals `z`, and what the traces follow. No allowance was taken off the `whole` ones."""
    clipped = z.clip(-CLIP, CLIP)
    return np.array([z, clipped, clipped * drive.clip(-1, 1), np.minimum(np.abs(whole), CLIP)])


class Limits(NamedTuple):
    """The traces are the single row, and then each of the KINDS over each span."""

    spans: list[int]
    sizes: list[float]  # the least and the most that is usual for the mean of the clipped residuals' sizes
    starts: list[float]  # of each trace's tail
    scales: list[float]
    shape: float  # of the single rows' tail: 0 is exponential, and more is heavier

    @classmethod
    def of(cls, signals: Floats, age: Ints, spans: Sequence[int], margin: float) -> Limits:
        """From standardised residuals that the fit has not seen. Further ones may be larger by the `margin`."""
        size = float(signals[-1].mean())
        sizes = [QUIET * size, margin * max(size, NORMAL_SIZE[0])]
        tail = np.sort(_traces(signals, age, spans, sizes))[:, int((1 - TAIL) * len(age)) :].astype(float)
        starts = np.maximum(tail[:, 0], NORMAL_TAIL[0])
        farthest = (tail[:, -1] - starts) / log(tail.shape[1] + 2)
        scales = np.maximum(
            np.maximum(tail.mean(axis=1) - tail[:, 0], farthest), NORMAL_TAIL[1] / NORMAL_TAIL[0] * starts
        )
        for part in (starts, scales):
            by_span = part[1:].reshape(-1, KINDS)
            # A long span fits into the history only a few times, and memory can only widen it.
            by_span[:] = np.maximum.accumulate(by_span) * np.sqrt(1 + np.array(spans)[:, None] / len(age))
        return cls(list(spans), sizes, starts.tolist(), scales.tolist(), _shape(tail[0]))

    @property
    def lengths(self) -> Ints:
        """The span of each trace."""
        return np.append(1, np.repeat(self.spans, KINDS))

    def surprise(self, signals: Floats, age: Ints) -> Floats:
        """(traces, rows): minus the log of the chance that a usual row has so large a trace."""
        excess = _traces(signals, age, self.spans, self.sizes)
        excess -= np.array(self.starts, dtype=np.float32)[:, None]
        excess /= np.array(self.scales, dtype=np.float32)[:, None]
        if self.shape:
            excess[0] = np.log1p(self.shape * excess[0].clip(0)) / self.shape + excess[0].clip(max=0)
        excess -= log(TAIL)
        return np.maximum(excess, 0, out=excess)


def _shape(tail: Floats) -> float:
    """Of a generalised Pareto law, by probability-weighted moments (Hosking and Wallis 1987), from sorted values."""
    excess = tail[1:] - tail[0]
    if len(excess) < FEWEST_IN_A_TAIL or not excess[len(excess) // 2]:
        return 0.0
    weighted = float(excess @ np.linspace(1, 0, len(excess))) / len(excess)
    return float(np.clip(2 - excess.mean() / max(excess.mean() - 2 * weighted, 1e-300), 0, HEAVIEST))


def _traces(signals: Floats, age: Ints, spans: Sequence[int], usual_sizes: Sequence[float]) -> Floats:
    """(traces, rows), each in the deviations that white noise would give it."""
    z, level, gain, sizes = signals
    more = (np.abs(level) - usual_sizes[1]) / NORMAL_SIZE[1]
    less = np.nan_to_num(usual_sizes[0] - sizes) / (NORMAL_SIZE[1] / 2)
    series = np.array([level, gain, more, less], dtype=np.float32)
    traces, fast = np.empty((1 + KINDS * len(spans), len(z)), dtype=np.float32), smoothed(series, age, spans[0])
    traces[0] = np.abs(z).clip(max=FARTHEST)
    for span, means in zip(spans, traces[1:].reshape(len(spans), KINDS, -1), strict=True):
        slow = fast if span == spans[0] else smoothed(series, age, span)
        # A slow trace ends when the fast one falls far behind it, as it does once a fault is over.
        np.subtract(3 * fast, slow, out=means)
        means[:2] *= np.sign(slow[:2])
        np.minimum(means[:2], np.abs(slow[:2]), out=means[:2])
        np.minimum(means[2:], slow[2:], out=means[2:])
        np.maximum(means, 0, out=means)
        means *= span**0.5
        early = np.flatnonzero(age < 4 * span)
        means[0, early] /= np.sqrt(1 - _decay(span) ** (2.0 * age[early] + 2))
    traces[KINDS] = 0  # a few small residuals are no sign
    return traces


def smoothed(series: Floats, age: Ints, span: int) -> Floats:
    """Exponentially weighted means of (..., rows), which start from zero wherever `age` is zero."""
    decay = _decay(span)
    means, step, oldest = series * (1 - decay), 1, age.max(initial=0)
    while step <= oldest and decay**step > 1e-7:  # each round doubles the rows that are summed
        means[..., step:] += means[..., :-step] * ((age[step:] >= step) * means.dtype.type(decay**step))
        step *= 2
    return means


def _decay(span: int) -> float:
    return (span - 1) / (span + 1)


def streaks(marked: np.ndarray, age: Ints) -> Ints:
    """For each row, how many in a row are marked up to it."""
    place = np.arange(len(marked))
    return np.minimum(place - np.maximum.accumulate(np.where(marked, -1, place)), age + 1)
