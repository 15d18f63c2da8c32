"""How one column enters a model: its scales, and a basis of functions of it. Both work on new rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.models.scales import RankScale, Scale
from driftgraph.numerics.arrays import Floats, Ints, normal_quantiles, runs
from driftgraph.numerics.bases import BEND_SPANS, NARROWEST_BEND, Whitening, bends, kernel_features
from driftgraph.numerics.entropy import entropy_deficit

MOST_POINTS = 1024  # of a column's distinct values, which stand for its distribution
REDUNDANT = 1e-7  # of a function's variance: a fine bend adds little to the coarse ones
HEAVY_TAILS = 8.0  # the kurtosis past which a few raw values would steer a regression


class Curve(NamedTuple):
    """A function of a column, interpolated between some of its values."""

    at: Floats
    values: Floats


@dataclass(frozen=True)
class Encoder:
    """The one place where a column's scale and basis are chosen."""

    points: Floats  # ascending values,
    shares: Floats  # and the share of the rows that each stands for
    plain: Scale  # the values themselves, or the logarithm of a series that grows
    other: Scale | RankScale  # normal scores or, as the ranks of a growing series are only the clock, its values
    lead: Scale | RankScale  # that of the first function: `plain`, unless its tails are heavy
    knots: Floats  # of the bends, on that scale
    widths: Floats
    categories: Ints | None = None  # the codes of a categorical column, commonest first
    response: Curve | None = None  # a sharp or wavy function of it, which some other variable follows

    @classmethod
    def fit(cls, values: Floats, grows: bool = False, categories: Ints | None = None) -> Encoder:
        ordered = np.sort(values)[: max(np.count_nonzero(~np.isnan(values)), 1)]
        ordered = np.nan_to_num(ordered, nan=1.0, copy=False)
        starts, ties = runs(ordered)
        scores = np.add.reduceat(normal_quantiles(len(ordered)), starts) / ties
        scores /= float(scores**2 @ ties / len(ordered)) ** 0.5 or 1
        kept = np.linspace(0, len(starts) - 1, min(len(starts), MOST_POINTS)).round().astype(int)
        points, shares = ordered[starts[kept]], np.add.reduceat(ties, kept) / len(ordered)

        plain = Scale.log(ordered) if grows else Scale.identity(ordered)
        scaled = plain.forward(ordered)
        squares = scaled * scaled
        kurtosis = float(squares @ squares) / len(ordered)
        ranks = RankScale(points, scores[kept], plain.log_jacobian + float(entropy_deficit(scaled)))
        lead: Scale | RankScale = plain
        if kurtosis > HEAVY_TAILS and not grows:
            lead = Scale.unskewing(ordered, float(squares @ scaled) / len(ordered)) or ranks
        spans = BEND_SPANS[: 2 * max(round(0.8 * np.log(len(values)) - 2.3), 1)]
        knots, ends = lead.forward(ordered[(spans.T * len(ordered)).astype(int)])
        widths = np.maximum(ends - knots, NARROWEST_BEND)
        other = Scale.identity(ordered) if grows else ranks
        return cls(points, shares, plain, other, lead, knots, widths, categories)

    @property
    def grows(self) -> bool:
        return self.plain.kind == "log"

    @property
    def scales(self) -> list[Scale | RankScale]:
        """Each once, the leading one first."""
        return [self.lead, *(scale for scale in (self.other, self.plain) if scale is not self.lead)]

    @cached_property
    def _whitening(self) -> Whitening:
        return Whitening.of(self._functions(self.points), self.shares, REDUNDANT)

    def basis(self, values: Floats) -> Floats:
        """(functions, rows) of zero mean and unit variance, smoothest first. They are zero in missing cells."""
        basis = np.empty((len(self._whitening.mixing), len(values)), dtype=np.float32)
        for start in range(0, len(values), 2**15):  # a piece at a time stays in the processor's cache
            basis[:, start : start + 2**15] = self._whitening(self._functions(values[start : start + 2**15]))
        basis[:, np.isnan(values)] = 0
        return basis

    def _functions(self, values: Floats) -> Floats:
        if self.categories is not None:
            return (values == self.categories[:, None]).astype(float)
        leads = [scale.forward(values) for scale in self.scales]
        curves = bends(leads[0], self.knots, self.widths)
        curves[0] += curves[1]  # a parabola comes first
        first = 2 if self.grows else 1  # growing series are multiplied or added, so both scales lead
        functions = [*leads[:first], *curves[:2], *leads[first:], *curves[2:]]
        if self.response is None:
            return np.array(functions)
        response = np.interp(values, *self.response)
        bent = kernel_features(response, 3)  # which an effect's own features follow
        return np.array([functions[0], response, bent[0], *functions[1:3], *bent[1:], *functions[3:]])
