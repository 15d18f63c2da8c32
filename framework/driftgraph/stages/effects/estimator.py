"""An effect is the fitted mechanism's mean difference over the rows, between two settings of the cause."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftgraph.data.names import lagged_name
from driftgraph.errors import listing
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.inputs import Term, evenly
from driftgraph.numerics.arrays import Floats, Ints, row_products, standardise
from driftgraph.numerics.bases import BEND_SPANS, NARROWEST_BEND, bends
from driftgraph.numerics.groups import Groups
from driftgraph.stages.effects.common import CannotTellError, earlier
from driftgraph.stages.effects.designs import Planned
from driftgraph.stages.effects.question import FEW_VALUES, Question
from driftgraph.stages.effects.regression import BENDS, PRODUCTS, Adjustment, Blocks, Fit, Regression

MOST_CATEGORIES = 32  # of a cause. With more, those that the question does not name are pooled
SLOPE_STEP = 0.2  # in standard deviations
ROWS_FOR_A_BEND = 25
ROWS_FOR_A_MODIFIER = 10  # in each arm
MOST_MODIFIERS = 16
ROWS_TO_AVERAGE = 50_000
INESTIMABLE = 1e6  # times the variance that the effect would have with nothing held


class Estimate(NamedTuple):
    """Each array has one number for each move of the cause and, within that, each column of the outcome."""

    values: Floats
    reaches: Floats  # the half widths of their 95% intervals
    t_values: Floats
    freedom: int
    held: list[Term]
    mechanism: Mechanism


class Contrast(NamedTuple):
    """Of a mechanism's weights."""

    weights: Floats
    variance: float  # that comes from averaging an uneven effect over a sample of rows


class Estimator:
    def __init__(self, asked: Question, regression: Regression) -> None:
        self.asked, self.regression = asked, regression
        self._cause = asked.table.values[asked.cause]

    @cached_property
    def _moves(self) -> list[tuple[float, float]]:
        distinct = self.asked.distinct
        return self.asked.moves or ([(distinct[0], distinct[1])] if len(distinct) == 2 else [])

    @cached_property
    def _arms(self) -> Floats | None:
        """The values that get an indicator. None for a cause that enters as a number."""
        distinct, moves = self.asked.distinct, self._moves
        if not moves or (len(distinct) > FEW_VALUES and not self.asked.table.nodes[self.asked.cause].labels):
            return None
        if len(distinct) > MOST_CATEGORIES:
            return np.array(moves[0])
        return distinct[distinct != moves[0][0]]

    @cached_property
    def _bend_spans(self) -> Floats:
        """(2, bends). A difference between two values must follow the curve, even one too faint to earn its place."""
        distinct = len(self.asked.distinct)
        count = min(len(self._cause) // ROWS_FOR_A_BEND, distinct // 3, 4) // 2 * 2 if self._moves else 0
        return np.nanquantile(self._cause, BEND_SPANS[:count].T) if count else np.empty((2, 0))

    def _blocks(self, causes: Floats, lags: Sequence[int]) -> Blocks:
        """The columns for (lags, rows) values of the cause."""
        blocks = {}
        for values, lag in zip(causes, lags, strict=True):
            if self._arms is not None:
                blocks[self.asked.cause, lag] = (values == self._arms[:, None]) + 0 * values
                continue
            blocks[self.asked.cause, lag] = values[None]
            if (spans := self._bend_spans).size:
                widths = np.maximum(spans[1] - spans[0], NARROWEST_BEND * np.nanstd(self._cause))
                blocks[BENDS, lag] = bends(values, spans[0], widths)
        return blocks

    def fit(self, target: int, lags: Sequence[int], adjustment: Adjustment) -> tuple[Fit, list[list[Contrast]]]:
        """The target given the cause at these lags, and for each move and column the contrast that makes it at all."""
        causes = np.array([earlier(self.regression.models, self._cause, lag) for lag in lags])
        own = self._blocks(causes, lags)
        observed = self.regression.observe(target, own, adjustment)
        rows, blocks, causes = observed.rows, observed.blocks, causes[:, observed.rows]
        arms = blocks[self.asked.cause, lags[0]]
        modifiers, averaged = self._modifiers(arms, [block for term, block in blocks.items() if term not in own], rows)
        if len(modifiers):
            blocks = blocks | {(PRODUCTS, 0): row_products(arms, modifiers)}
        fit = self.regression.fit(target, observed._replace(blocks=blocks))

        is_even = not len(modifiers) and all(mechanism.basis.is_linear for mechanism in fit.mechanisms)
        averaged = averaged[evenly(len(averaged), 1 if is_even else ROWS_TO_AVERAGE)]
        sample = {term: block[:, averaged] for term, block in fit.blocks.items()}

        def inputs_at(settings: Floats) -> Floats:
            moved = self._blocks(settings, lags)
            if len(modifiers):
                moved[PRODUCTS, 0] = row_products(moved[self.asked.cause, lags[0]], modifiers[:, averaged])
            return np.concatenate(list((sample | moved).values()))

        contrasts = []
        for start, end, unit in self._settings(causes[:, averaged]):
            before, after = inputs_at(start), inputs_at(end)
            contrasts.append([_contrast(mechanism, before, after, unit) for mechanism in fit.mechanisms])
            if not _is_estimable(fit, contrasts[-1][0].weights):
                raise CannotTellError(self._too_few(fit))
        return fit, contrasts

    def _too_few(self, fit: Fit) -> str:
        nodes = self.asked.table.nodes
        held = listing(lagged_name(nodes[node].name, lag) for node, lag in fit.held)
        what = " and ".join(filter(None, [held, "the context" if self.asked.table.context else ""]))
        return f"No rows show {nodes[self.asked.cause].name!r} vary{f' while holding {what}' if what else ''}."

    def estimate(self, lag: int, adjustment: Adjustment) -> Estimate:
        """By local projection (Jordà 2005): the outcome on the cause as it was so many steps earlier."""
        fit, contrasts = self.fit(self.asked.outcome, [lag], adjustment)
        answers = []
        for of_move in contrasts:
            for mechanism, contrast in zip(fit.mechanisms, of_move, strict=True):
                value, reach = mechanism.estimate(contrast.weights)
                plain = mechanism.covariances.variances(contrast.weights)[0]
                reach = np.hypot(reach, mechanism.covariances.quantiles[0] * contrast.variance**0.5)
                answers.append((value, reach, value / max(plain, 1e-300) ** 0.5))
        values, reaches, t_values = np.array(answers).T
        return Estimate(values, reaches, t_values, fit.mechanisms[0].freedom, fit.held, fit.mechanisms[0])

    def _settings(self, causes: Floats) -> list[tuple[Floats, Floats, float]]:
        """For each move: the cause before, the cause after, and what to divide the difference by."""
        if self._moves:
            units = [1 if self.asked.moves else end - start for start, end in self._moves]
            return [
                (np.full_like(causes, start), np.full_like(causes, end), unit)
                for (start, end), unit in zip(self._moves, units, strict=True)
            ]
        # From one level to the next where there are few, and never out of the range.
        distinct = self.asked.distinct
        step = max(SLOPE_STEP * float(np.nanstd(self._cause)), float(np.diff(distinct).min()))
        centred = causes - step / 2 * (len(distinct) > FEW_VALUES)
        start = np.maximum(np.minimum(centred, distinct[-1] - step), distinct[0])
        return [(start, start + step, step)]

    def _modifiers(self, arms: Floats, held: list[Floats], rows: Ints) -> tuple[Floats, Ints]:
        """The (modifiers, rows) by which each arm's effect may differ (Lin 2013), and the rows to average it over.

        Without them, a regression gives most weight to the kinds of row in which the arms are evenly mixed.
        """
        everyone, design = np.arange(len(rows)), self.regression.design
        if self._arms is None:
            return np.empty((0, len(rows))), everyone
        if isinstance(design, Planned) and design.kind != "between":
            return _staggering(design, arms, rows)
        groups = [arm > 0 for arm in (*arms, 1 - arms.sum(axis=0)) if arm.any()]
        fewest = min(group.sum() for group in groups) * design.independent_rows(rows) // len(rows)
        room = min(fewest // ROWS_FOR_A_MODIFIER, MOST_MODIFIERS // len(arms))
        candidates = (column for block in held for column in block)
        chosen = [column for column in candidates if all(_varies(column[group]) for group in groups)][:room]
        return standardise(np.array(chosen).reshape(len(chosen), len(rows))), everyone


def _varies(values: Floats) -> bool:
    return bool(np.count_nonzero(values != np.median(values[evenly(len(values))])) >= ROWS_FOR_A_MODIFIER)


def _staggering(design: Planned, arms: Floats, rows: Ints) -> tuple[Floats, Ints]:
    """Where units take up a policy at different times, its effect may depend on when, and on how long ago.

    Else those that started early would serve as controls for later ones while their own effect still grows.
    """
    on, stamp, units = arms[0] > 0, design.context.stamp[rows].astype(float), Groups(design.context.domain[rows])
    began = units.each_row(np.minimum.reduceat(np.where(on, stamp, np.inf), units.starts))
    switched = on & (began > units.each_row(stamp[units.starts]))  # a unit that always had it shows no change
    if len(arms) > 1 or (on != (stamp >= began)).any() or len(np.unique(began[switched])) < 2:
        return np.empty((0, len(rows))), np.arange(len(rows))
    began = np.minimum(began, stamp)
    modifiers = np.array([stamp - began, 1 / (1 + stamp - began), began])
    varied = np.ptp(modifiers[:, switched], axis=1) > 0
    return modifiers[varied] * on, np.flatnonzero(switched)


def _contrast(mechanism: Mechanism, before: Floats, after: Floats, unit: float) -> Contrast:
    differences = (mechanism.features(after) - mechanism.features(before)) / unit
    return Contrast(differences.mean(axis=1), float((mechanism.weights @ differences).var()) / differences.shape[1])


def _is_estimable(fit: Fit, contrast: Floats) -> bool:
    mechanism = fit.mechanisms[0]
    alone = mechanism.noise**2 * (contrast @ contrast) / len(fit.rows)
    return bool(0 < mechanism.covariances.variances(contrast)[0] < INESTIMABLE * alone)
