"""How the context is held in the regression for an effect.

Where the cause varies freely, so does the outcome's level. A cause that moves only in steps, or only between units,
would vanish into such a level. The context is then held as far as the cause allows, and the rest is an assumption.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, Protocol

import numpy as np

from driftgraph.data import Context, Table
from driftgraph.models.context_design import ContextDesign, window_count, windows
from driftgraph.models.mechanism.fitted import Mechanism
from driftgraph.models.mechanism.uncertainty import Covariances, persistence, t_quantile
from driftgraph.numerics.arrays import Floats, Ints, standardise
from driftgraph.numerics.bases import cosines
from driftgraph.numerics.groups import Groups
from driftgraph.numerics.least_squares import Ridge
from driftgraph.stages.effects.common import CannotTellError

USUAL_STAY = 10  # times. A cause moves in steps if it keeps its value so long on average,
SHORT_STAY = 3  # and three times in four at least so long. Otherwise it moves in pulses
WAVES = (0, 2, 4, 8, 16)  # the numbers of cosines to try beside a straight trend
TIMES_FOR_A_WAVE = 10
SPARE_GROUPS = 3  # beyond the coefficients, to tell how much groups differ by chance


class Design(Protocol):
    def ways(self, rows: Ints, values: Floats, outcome: Floats) -> Iterator[ContextDesign]:
        """Ever finer ways to hold the context, for a fit of the outcome to the (inputs, rows) values."""

    def widened(
        self, mechanism: Mechanism, rows: Ints, values: Floats, outcome: Floats, held: ContextDesign
    ) -> Mechanism:
        """With intervals that allow for what the design leaves."""

    def independent_rows(self, rows: Ints) -> int:
        """How many the cause can differ between."""


@dataclass(frozen=True)
class FreeLevels:
    """For a cause that varies from row to row."""

    context: Context | None
    breaks: tuple[int, ...] | None  # None where no mechanism changes. A trend too faint to find is held all the same
    depth: int | None = None  # the only one of the ever finer ways to offer

    def ways(self, rows: Ints, values: Floats, outcome: Floats) -> Iterator[ContextDesign]:
        if self.context is None:
            yield ContextDesign.constant(len(rows))
        elif self.breaks is not None or not self.context.has_time:
            ways = ContextDesign.piecewise(self.context, rows, self.breaks or ())
            yield from ways if self.depth is None else list(islice(ways, self.depth + 1))[-1:]
        else:
            domain = self.context.domain[rows] * (not self.context.is_short_panel)
            yield ContextDesign([Groups(domain, self.context.position[rows])])

    def widened(
        self, mechanism: Mechanism, rows: Ints, values: Floats, outcome: Floats, held: ContextDesign
    ) -> Mechanism:
        return mechanism

    def independent_rows(self, rows: Ints) -> int:
        return len(rows)


@dataclass(frozen=True)
class Planned:
    """For a cause that is set for long stretches, or for whole units, at a time.

    `between` compares units at the same times. `differences` compares each unit's change with the others' (difference
    in differences). `interrupted` compares times, beyond a smooth trend (an interrupted time series).
    """

    context: Context
    kind: Literal["between", "differences", "interrupted"]

    def ways(self, rows: Ints, values: Floats, outcome: Floats) -> Iterator[ContextDesign]:
        context = self.context
        units, stamp = Groups(context.domain[rows]), context.stamp[rows]
        if self.kind == "interrupted":
            yield self._trend(units, rows, values, outcome)
            return
        if not _shares_times(context):
            stamp = windows(len(context.stamps), window_count(len(rows)))[stamp]
        yield ContextDesign([Groups(stamp)] if self.kind == "between" else [units, Groups(stamp)])

    def _trend(self, units: Groups, rows: Ints, values: Floats, outcome: Floats) -> ContextDesign:
        """A line, and as many cosines as BIC takes, with the noise's memory allowed for."""
        times, elapsed = self._groups(rows), self.context.timeline[self.context.stamp[rows]]
        counts = [count for count in WAVES if count * TIMES_FOR_A_WAVE <= len(times)]
        designs = [ContextDesign([units], np.vstack([standardise(elapsed), cosines(elapsed, n)])) for n in counts]
        left = np.array(
            [
                times.means(Ridge(held.residualize(standardise(values))).residuals(held.residualize(outcome[None]))[0])
                for held in designs
            ]
        )
        squares = np.vecdot(left, left)
        variance = squares[-1] / len(times) * _memory(left[-1])
        return designs[int(np.argmin(squares + variance * np.log(len(times)) * np.array(counts)))]

    def _groups(self, rows: Ints) -> Groups:
        """The rows for which the cause is set together."""
        keys = {"between": self.context.domain, "differences": self.context.cell, "interrupted": self.context.stamp}
        return Groups(keys[self.kind][rows])

    def independent_rows(self, rows: Ints) -> int:
        return len(self._groups(rows))

    def widened(
        self, mechanism: Mechanism, rows: Ints, values: Floats, outcome: Floats, held: ContextDesign
    ) -> Mechanism:
        """By Moulton's factor: the rows of a group share their noise, and so do neighbouring times."""
        groups = self._groups(rows)
        used = {"between": 1, "differences": held.size, "interrupted": 1 + len(held.basis)}[self.kind]
        freedom = len(groups) - used - len(values)
        if (
            freedom < SPARE_GROUPS and self.kind == "differences"
        ):  # two groups at two times have only their rows to go by
            return mechanism
        if freedom < SPARE_GROUPS:
            what = "domains" if self.kind == "between" else "times"
            is_crossed = len(self.context.columns) > 1 and not self.context.has_time
            hint = " If a column of the context is a time, give it as numbers or dates." if is_crossed else ""
            raise CannotTellError(
                f"The cause is set for whole {what}, and {len(groups)} of them are too few to tell its effect from "
                f"their other differences.{hint}"
            )
        sums = groups.sums(held.residualize((outcome - mechanism.predict(values))[None])[0])
        factor = sums @ sums / len(rows) * len(groups) / freedom / mechanism.noise**2
        memory = 1.0 if self.kind == "between" else _memory(sums)
        # Each slow function that was fitted took up as many groups as the memory spans.
        slow = len(held.groupings[0]) + len(held.basis) + 1
        effective = max((freedom - slow * (memory - 1)) / memory, SPARE_GROUPS)
        matrices, quantiles = mechanism.covariances
        matrices = np.concatenate([matrices, matrices[:1] * factor * freedom / effective])
        quantiles = np.append(quantiles, t_quantile(effective))
        return replace(mechanism, covariances=Covariances(matrices, quantiles))


def planned(table: Table, cause: int) -> Planned | None:
    """The design that this cause needs, if it needs one."""
    context = table.context
    if context is None:
        return None
    for column in table.fixed:
        if column.node == table.nodes[cause]:
            return Planned(context, "between" if column.by_domain else "interrupted")
    if not context.has_time or not _moves_in_steps(context, table.values[cause]):
        return None
    return Planned(context, "differences" if context.has_domains else "interrupted")


def _moves_in_steps(context: Context, values: Floats) -> bool:
    present = ~np.isnan(values)
    same_unit, moved = np.diff(context.domain[present]) == 0, np.diff(values[present]) != 0
    moves = moved & same_unit
    if (moves & (np.diff(context.cell[present]) == 0)).any():
        return False
    movers = context.domain[present][1:][moves]
    if len(np.unique(movers)) == len(movers):  # once at most. With two times, so does anything continuous
        return len(context.stamps) > 2 or len(np.unique(values[present])) < len(movers) or len(movers) == 1
    starts = np.flatnonzero(np.concatenate([[True], moved | ~same_unit, [True]]))
    cells = np.append(context.cell[present], context.cell[-1] + 1)
    stays = np.diff(cells[starts])
    return bool(stays.mean() >= USUAL_STAY and np.quantile(stays, 0.25, method="lower") >= SHORT_STAY)


def _shares_times(context: Context) -> bool:
    return context.cell[-1] + 1 >= 1.5 * len(context.stamps)


def _memory(series: Floats) -> float:
    return float(persistence(series[None] - series.mean())[0])
