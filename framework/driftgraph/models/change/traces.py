"""A mechanism's scores, made robust for a test. If its level, spread or gain changes, a trace's mean does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.data import Context
from driftgraph.models.mechanism.inputs import evenly
from driftgraph.models.mechanism.scores import Scores
from driftgraph.numerics.arrays import Floats, Ints, normal_scores, standardise, tame_range
from driftgraph.numerics.bases import kernel_features
from driftgraph.numerics.binning import compact
from driftgraph.numerics.groups import by_stamp, within_domains
from driftgraph.numerics.least_squares import Ridge
from driftgraph.numerics.local_level import local_noise, log_sizes, noise_within
from driftgraph.numerics.segmentation import Segmentation, ranked_if_spiky, segment

MOST_TRACES = 6  # of categories, and of parents' gains
SKEWED = 1.5
ECHOES = (0.5, 0.8, 0.95)  # the shares of a parent's effect that a variable's own memory may carry to the next step
ALIKE = 0.7  # the correlation from which a curve shows a change in its parent's slope
REGRESSION_ERROR = 0.02  # of the spread of what the parents explain. A smaller shift may be the fit's own


class Traces(NamedTuple):
    values: Floats  # (traces, rows), each of unit variance. The level comes first
    calm: Floats | None  # the same with spikes ranked, before the regression. None leaves that to the segmentation
    floor: float  # the shift in a trace's mean that the regression's error can make
    unit: float | None  # of the level, on the mechanism's scale. None where it is ranked
    gains: int  # how many of the last traces are the level times a parent

    def over_time(self, context: Context) -> tuple[Ints, Floats]:
        """The stamps, and the means at each. Each domain's own mean goes: who is observed when is no change."""
        return _over_time(self.values, context)

    def segmented(self, context: Context, series: Floats) -> list[Segmentation]:
        """Of the `series` that `over_time` gave."""
        if self.calm is None:
            return segment(series, self.gains)
        calm = series if self.calm is self.values else _over_time(self.calm, context)[1]
        return segment(series, self.gains, calm)

    def of_rows(self, rows: slice) -> Traces:
        return self._replace(values=self.values[:, rows], calm=None if self.calm is None else self.calm[:, rows])


def _over_time(values: Floats, context: Context) -> tuple[Ints, Floats]:
    return by_stamp(within_domains(values, context.domain) if context.has_domains else values, context.stamp)


def traces_of(columns: Sequence[Scores], context: Context, controls: Floats, remembers: bool) -> Traces:
    """All are regressed on the mechanism's features and the `controls`, so that a shift of the parents moves none."""
    scores, echoes = columns[0], remembers and not context.is_short_panel
    fitted = scores.target - scores.residual
    is_ranked = bool(scores.places) and _is_skewed(scores)
    levels = np.array([_tamed(each.residual) for each in columns[:MOST_TRACES]])
    if is_ranked:
        levels[0] = normal_scores(scores.target)
    scales = levels.std(axis=1, keepdims=True) + 1e-300
    levels = ((levels - levels.mean(axis=1, keepdims=True)) / scales).astype(np.float32)
    design = _design(scores, normal_scores(fitted) if is_ranked else standardise(fitted), controls, echoes)
    regression = Ridge(design, 1e-4 * len(fitted))
    levels = regression.residuals(levels) if len(design) else levels
    left = float(levels[0].std()) + 1e-6
    explained = max(1 - left**2, 0) ** 0.5 if is_ranked else float(fitted.std() / scales[0, 0])
    if echoes:
        others = _beyond_last_value(scores, levels[:1], regression, context)
    else:
        others = _spread_and_gains(scores, levels[:1], context)
    others = regression.residuals(others) if len(design) and len(others) else others
    unit = None if is_ranked else left * float(scales[0, 0])
    gains = len(others) - scores.has_spread
    values, calm = standardise(np.vstack([levels, others])), None
    if len(design) and context.has_time and not context.has_replicates:
        # The noise's shape may follow the parents, as a flag's does. The mean of its ranks then follows them too.
        calm = ranked_if_spiky(values)
        if calm is not values:
            calm = regression.residuals(calm - calm.mean(axis=1, keepdims=True))
    return Traces(values, calm, REGRESSION_ERROR * explained / left, unit, gains)


def _tamed(values: Floats) -> Floats:
    return np.clip(values, *tame_range(np.sort(values[evenly(len(values), 2**16)])))


def _is_skewed(scores: Scores) -> bool:
    """Even without its ends: ranks would squeeze a burst, so they serve only where the noise is unlikely to add."""
    ordered = np.sort(scores.target[evenly(len(scores.target))])
    inner = standardise(ordered[len(ordered) // 100 : len(ordered) - len(ordered) // 100])
    return scores.has_spread and abs(float(inner * inner @ inner)) > SKEWED * len(inner)


def _design(scores: Scores, fitted: Floats, controls: Floats, echoes: bool) -> Floats:
    parts = [standardise(scores.features.astype(np.float32))]
    if len(controls):
        fitted = fitted.astype(np.float32)
        parts += [controls, fitted[None], kernel_features(fitted, 4 * (len(fitted) > 100))]
        parts += [standardise(_echoes(fitted))] if echoes else []
    design = np.concatenate(parts, dtype=np.float32)
    design -= design.mean(axis=1, keepdims=True)
    return design


def _echoes(fitted: Floats) -> Floats:
    """A variable with a memory still carries what its parents did before, and so follows their drift more closely."""
    from scipy.fft import irfft, next_fast_len, rfft

    kernels = np.array(ECHOES, dtype=np.float32)[:, None] ** np.arange(200, dtype=np.float32)
    size = next_fast_len(len(fitted) + kernels.shape[1], real=True)
    return irfft(rfft(fitted, size) * rfft(kernels, size), size)[:, : len(fitted)]


def _beyond_last_value(scores: Scores, level: Floats, regression: Ridge, context: Context) -> Floats:
    """`_spread_and_gains` of what is new in each row: a memory carries old noise on, which would blur them."""
    previous = context.previous(1)
    if (is_first := previous < 0).mean() > 0.5:
        return _spread_and_gains(scores, level, context)
    last = standardise(np.array([_tamed(scores.target), level[0]], dtype=np.float32))  # either may be what is carried
    last = last[:, np.where(is_first, np.arange(len(previous)), previous)]
    noise = Ridge(regression.residuals(last) if len(regression.design) else last, 1e-4 * len(previous)).residuals(level)
    traces = _spread_and_gains(scores, noise, context)
    traces[:, is_first] = traces[:, ~is_first].mean(axis=1, keepdims=True)  # or more gaps would pass for less noise
    return traces


def _spread_and_gains(scores: Scores, level: Floats, context: Context) -> Floats:
    """A shift in the level is none in the spread or a gain, so these are taken around the local level."""
    if context.has_time and not (context.is_short_panel or context.has_replicates):
        (noise,) = local_noise(noise_within(level[0], compact(context.domain))[None] if context.has_domains else level)
    else:
        noise = noise_within(level[0], compact(context.stamp if context.has_time else context.domain))
    noise = (noise / (np.abs(noise).mean() + 1e-12)).astype(np.float32)
    found = [*log_sizes(noise[None])] if scores.has_spread else []
    bounded = np.tanh(noise / 2) if scores.has_spread else noise  # squashed, a rare flag's would lose its mean of 0
    return np.array([*found, *(bounded * _gain_terms(scores))], dtype=np.float32).reshape(-1, len(noise))


def _gain_terms(scores: Scores) -> Floats:
    """(terms, rows), squashed: each parent's, and their sum, since all the gains may move together.

    A slope that changes can be fitted as a curve with no direction. Beside such a curve, the parent enters as it is.
    """
    terms, straight = scores.terms[:MOST_TRACES], scores.features[scores.places[:MOST_TRACES]]
    total = scores.slopes[None] @ scores.terms if len(terms) > 1 else terms[:0]
    is_curved = np.count_nonzero(scores.term_weights[:MOST_TRACES], axis=1) > 1
    found = np.tanh(standardise(np.concatenate([terms, total], dtype=np.float32)))
    if not is_curved.any():
        return found
    curves, lines = found[: len(terms)][is_curved], np.tanh(standardise(straight[is_curved].astype(np.float32)))
    correlations = np.vecdot(standardise(curves), standardise(lines)) / found.shape[1]
    return np.concatenate([found, lines[np.abs(correlations) < ALIKE]])
