"""What is new in each row: a variable less what its baseline, its own past and its lagged causes foretell.

An autoregression covers differences, so no series needs to be differenced.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.data.context import rows_on_line
from driftgraph.models.cache import briefly_memoized
from driftgraph.models.encoded import EncodedTable
from driftgraph.models.local_design import LocalDesign
from driftgraph.numerics.arrays import Bools, Floats, Ints, as_span, clipped_and_standardised, normal_scores
from driftgraph.numerics.bases import kernel_features
from driftgraph.numerics.false_discoveries import false_discovery_rate
from driftgraph.numerics.least_squares import Ridge, cholesky, inverse, solve
from driftgraph.numerics.serial_null import best_order

LONGEST_LAG = 60
LONGEST_OWN_LAG = 24  # in the usual autoregression
MANY_OWN_LAGS = 16
FOLLOWING_LAGS = 2  # after each cause, which an effect of its change or its trend needs too
CHANNELS = 3  # of a cause: its values, and two curves
MOST_CATEGORIES = 24
FEWEST_ROWS = 20
MOST_LOST = 0.15  # of the rows, to further lags. Past that, a missing value is filled from the lag before it

Cause = tuple[int, int]  # (variable, lag)


class Innovation(NamedTuple):
    features: Floats  # (features, rows): zero in the rows that have none. The first follows the variable itself
    rows: Bools  # those that have one
    causes: list[Cause]  # those given, and then the lags that earned a place, strongest first
    regressors: Floats  # (regressors, those rows)
    instruments: Floats  # the part of each that the past alone decides

    def without_regressors(self) -> Innovation:
        return self._replace(regressors=np.empty((0, 0)), instruments=np.empty((0, 0)))


class Memory(NamedTuple):
    is_clear: bool  # some function of its own past foretells the variable
    persistence: float = 0.0  # its correlation with its last value, beyond the baseline


class Innovations:
    def __init__(
        self, encoded: EncodedTable, longest_lag: int | None, unbiased: bool = True, linear: bool = False
    ) -> None:
        """None looks as far back as the rows allow. `linear` ones are of the values alone, without their curves.

        In a short panel, `unbiased` lags take instruments. These are weak for a persistent series, and leave much of
        its past in its innovation. That is the price of judging a lag, and needless for two series at one time.
        """
        table, context = encoded.table, encoded.table.context
        self.table, self._encoded, self._is_linear = table, encoded, linear
        has_categories = any(table.nodes[variable].kind == "categorical" for variable in table.variables)
        self.channels = 1 if linear and not has_categories else CHANNELS
        is_short = context is not None and context.is_short_panel
        self.is_instrumented = unbiased and is_short
        furthest = furthest_lag(table)
        self.longest = min(affordable_lag(table) if longest_lag is None else longest_lag, furthest)
        self._longest_own = min(self.longest, max((furthest + 1) // 8, 1) if is_short else LONGEST_OWN_LAG)
        self.line = (context.line(self.longest) if context and self.longest else np.arange(table.rows)) + self.longest
        self._row_at = rows_on_line(self.line)
        self._places = as_span(self.line)
        self._kind = self.longest, self.is_instrumented, linear
        self._intricate: set[int] = set()  # the variables that are regressed on all their own lags

    def without_instruments(self) -> Innovations:
        return Innovations(self._encoded, self.longest, unbiased=False, linear=self._is_linear)

    def earlier(self, lag: int) -> Ints:
        return self._row_at[self.line - lag]

    def on_line(self, features: Floats) -> Floats:
        """(features, rows) -> (features, places), with zeros in the gaps."""
        placed = np.zeros((len(features), len(self._row_at)), dtype=np.float32)
        placed[:, self._places] = features
        return placed

    def baseline(self, rows: Bools) -> LocalDesign:
        key = LocalDesign, np.packbits(rows).tobytes()
        return self._encoded.get_or_compute(key, lambda: LocalDesign(self.table, np.flatnonzero(rows)), cheap=True)

    def plain(self, variable: int) -> Floats:
        """(features, rows + 1), NaN where missing and in the last place: its values, then curves or categories."""
        return _series_features(self._encoded, variable, self._is_linear)

    def levels(self, lags: Ints) -> Floats:
        """The level at which each of these lags is tested, for a family with one claim at each. Short lags get more."""
        return false_discovery_rate(self.table.rows) / sum(1 / lag for lag in range(1, max(self.longest, 1) + 1)) / lags

    def memory(self, variable: int) -> Memory:
        return self._encoded.get_or_compute((Memory, variable, self._kind), lambda: self._memory(variable))

    def may_recall(self, variable: int, lag: int) -> bool:
        """Whether this lag of its own is still open. Only `memory` allows for the baseline at short ones."""
        return variable not in self._intricate and (lag > self._longest_own or self.memory(variable).is_clear)

    def of(self, variable: int, causes: Sequence[Cause] = ()) -> Innovation:
        """A memory that needs many lags gets all there are: what it missed would be found in the variable's effects."""
        key = (Innovation, variable, tuple(causes), self._kind, variable in self._intricate)
        return self._encoded.get_or_compute(key, lambda: self._innovation(variable, causes), cheap=True)

    def _innovation(self, variable: int, causes: Sequence[Cause]) -> Innovation:
        if variable not in self._intricate:
            fit = self._fit(variable, causes, self._longest_own)
            if len(fit.regressors) < 3 * len(causes) + MANY_OWN_LAGS or self.longest * self.table.rows > 2 * 10**7:
                return fit
            self._intricate.add(variable)
        return self._fit(variable, causes, self.longest)

    def _fit(self, variable: int, causes: Sequence[Cause], own_lags: int) -> Innovation:
        own = self.plain(variable)
        given = [self.plain(source)[:CHANNELS].take(self.earlier(lag), axis=1) for source, lag in causes]
        given += [self.plain(factor)[:, :-1] for factor in self.table.nodes_with("factor")]
        forced = np.vstack([np.empty((0, self.table.rows)), *given])
        rows = ~np.isnan(own[0, :-1] + forced.sum(axis=0))
        names, optional, rows = self._further_lags(variable, causes, own_lags, rows)
        features = np.zeros((len(own), self.table.rows), dtype=np.float32)
        if rows.sum() < FEWEST_ROWS + 2 * len(forced):
            return Innovation(features, rows & False, list(causes), *np.empty((2, 0, 0)))
        baseline, kept = self.baseline(rows), as_span(np.flatnonzero(rows))
        targets, design = baseline.ahead(own[:, kept]), np.concatenate([forced[:, kept], optional[:, kept]])
        regressors = instruments = baseline.ahead(design)
        if self.is_instrumented and len(design):
            past = baseline.behind(design)
            instruments = Ridge(past).fitted(regressors)
        gram, earned = instruments @ instruments.T, []
        if len(design):
            from scipy.special import chdtri

            costs = chdtri(1, self.levels(np.array([lag for _, lag in names], dtype=int)) / len(self.table.variables))
            earned = _forward(gram, instruments @ targets[0], targets[0], len(forced), costs)
            # An instrument may be too weak to show a memory that would still fake other lags.
            always = [k for k, name in enumerate(names) if name == (variable, 1) and (baseline.is_short or earned)]
            # Far lags of a smooth series help only together, so the fit has all of its own up to the best order.
            lags = [len(forced) + k for k, (source, _) in enumerate(names) if source == variable and earned]
            order = [*range(len(forced)), *lags]
            size = best_order(gram[np.ix_(order, order)], instruments[order] @ targets[0], targets[0])
            always += [k - len(forced) for k in order[len(forced) : None if variable in self._intricate else size]]
            used = [*range(len(forced)), *(len(forced) + k for k in dict.fromkeys(earned + always))]
            regressors, instruments = regressors[used], instruments[used]
            if len(earned) > 1 and not baseline.is_short:
                # A far lag can earn its place by undoing the local levels. It is a cause only if it does without them.
                clear = _chi_squares(own[0, kept], design[used])[len(forced) :]
                earned = [k for k, chi in zip(earned, clear, strict=False) if chi > costs[k] / 2 or k == earned[0]]
            targets -= solve(cholesky(gram[np.ix_(used, used)]), instruments @ targets.T).T @ regressors
        if self.table.nodes[variable].kind == "continuous" and not self.is_instrumented:
            sizes = np.abs(targets[:1]) - baseline.within_blocks(np.abs(targets[:1]))
            targets[0] /= np.maximum(sizes[0], 0.1 * sizes.mean() + 1e-12)
        features[:, kept] = targets / (targets.std(axis=1, keepdims=True) + 1e-12)
        return Innovation(
            features, rows, list(dict.fromkeys([*causes, *(names[k] for k in earned)])), regressors, instruments
        )

    def _further_lags(
        self, variable: int, causes: Sequence[Cause], own_lags: int, rows: Bools
    ) -> tuple[list[Cause], Floats, Bools]:
        """The lags that may earn a place, their values, and the rows that remain with them."""
        wanted = [(variable, lag) for lag in range(1, own_lags + 1)] if self.memory(variable).is_clear else []
        wanted += [(v, lag + k + 1) for v, lag in causes for k in range(min(FOLLOWING_LAGS, self.longest - lag))]
        names, columns, last, least = [], [], dict[int, Floats](), (1 - MOST_LOST) * rows.sum()
        for source, lag in (cause for cause in dict.fromkeys(wanted) if cause not in causes):
            is_first = source == variable and source not in last
            values = self.plain(source)[: None if is_first else 1].take(self.earlier(lag), axis=1)
            both = rows & ~np.isnan(values[0])
            if (count := np.count_nonzero(both)) < FEWEST_ROWS:
                continue
            if is_first or count >= least:
                rows, least = both, (1 - MOST_LOST) * count if is_first else least
            elif source == variable:
                values = np.where(np.isnan(values), last[source], values)
            else:
                continue
            last[source] = values[:1]
            names += [(source, lag)] * len(values)
            columns.append(values)
        return names, np.vstack([np.empty((0, self.table.rows)), *columns]), rows

    def _memory(self, variable: int) -> Memory:
        from scipy.special import chdtri

        own = self.plain(variable)[:CHANNELS]
        if not self.longest or (rows := ~np.isnan(own[0, :-1])).sum() < FEWEST_ROWS:
            return Memory(is_clear=False)
        if (baseline := self.baseline(rows)).is_short:
            return Memory(is_clear=True, persistence=self._persistence_within_units(own[0]))
        centred = np.zeros((len(own), len(rows)))
        centred[:, rows] = baseline.ahead(own[:, :-1][:, rows])
        placed, count = self.on_line(centred), self._longest_own
        now = placed[0, count:]
        sums = np.r_[np.correlate(placed[0, :-1], now)[::-1], placed[1:, count - 1 : -1] @ now]
        variances = np.r_[np.correlate(placed[0, :-1] ** 2, now**2)[::-1], placed[1:, count - 1 : -1] ** 2 @ now**2]
        sums[:count] -= (now @ now) * baseline.false_memory(np.arange(1, count + 1))
        lags = np.r_[1 : count + 1, np.full(len(own) - 1, count)]
        needed = (variances + 1e-9) * chdtri(1, self.levels(lags) / len(self.table.variables))
        return Memory(bool(np.any(sums**2 > needed)), float(sums[0] / (now @ now + 1e-9)))

    def _persistence_within_units(self, values: Floats) -> float:
        """With Nickell's (1981) first-order correction. Instruments say nothing of a series that wanders freely."""
        pairs = np.array([values[:-1], values[self.earlier(1)]])
        rows = ~np.isnan(pairs.sum(axis=0))
        if rows.sum() < FEWEST_ROWS:
            return 0.0
        baseline = self.baseline(rows)
        now, before = baseline.within_blocks(baseline.residualize(pairs[:, rows]))
        bias = baseline.block_count / len(now)
        return float((now @ before / (before @ before + 1e-9) + bias) / max(1 - bias, 0.5))


def furthest_lag(table: Table) -> int:
    """At which some row can have a value. It is 0 where rows have no previous one."""
    context = table.context
    if context is None or not context.has_time or context.has_replicates:
        return 0
    return int(np.bincount(context.domain).max()) - 1


def affordable_lag(table: Table) -> int:
    """A lag costs each series as many rows."""
    return max(min(LONGEST_LAG, table.rows // 12, (furthest_lag(table) + 1) // 3), 1)


def series_values(table: Table, variable: int) -> Floats:
    """(rows,) of unit variance, on its encoder's plain scale, without the cost of fitting the rest of an encoder."""
    if table.nodes[variable].kind == "categorical":
        return table.scores(variable)
    values = table.values[variable]
    return clipped_and_standardised(np.log(values) if variable in table.structure.growing else values)


@briefly_memoized
def _series_features(encoded: EncodedTable, variable: int, is_linear: bool) -> Floats:
    table = encoded.table
    kind, values = table.nodes[variable].kind, table.values[variable]
    if is_linear and kind != "categorical":
        features = series_values(table, variable)[None]
    elif kind == "continuous":
        curves = kernel_features(normal_scores(values), CHANNELS - 1)
        features = np.vstack([series_values(table, variable), curves])
        if variable in table.structure.growing:  # it may act by its amount, not by its logarithm
            features[1] = clipped_and_standardised(values)
    else:
        features = encoded.basis(variable)[: MOST_CATEGORIES if kind == "categorical" else CHANNELS] + 0 * values
    features = features if len(features) else 0 * values[None]
    return np.hstack([features, np.full((len(features), 1), np.nan)])


def _chi_squares(target: Floats, design: Floats) -> Floats:
    """Of each regressor, in one regression with a constant."""
    target, design = target - target.mean(), design - design.mean(axis=1, keepdims=True)
    covariance = inverse(cholesky(design @ design.T))
    slopes = covariance @ (design @ target)
    return slopes**2 / (covariance.diagonal() * np.var(target - slopes @ design) + 1e-300)


def _forward(gram: Floats, cross: Floats, target: Floats, forced: int, costs: Floats) -> list[int]:
    """Forward selection by sweeps, after the `forced` regressors: those whose chi-square passes its cost, in order."""
    gram, cross, left = gram.copy(), cross.copy(), float(target @ target)
    floor, chosen = 1e-10 * gram.diagonal() + 1e-9, list[int]()
    for step in range(len(gram)):
        spread = gram.diagonal()
        gains = np.where(spread > floor, cross**2 / np.maximum(spread, floor), 0)
        pivot = step
        if step >= forced:
            margins = gains[forced:] * len(target) / max(left, 1e-12) - costs
            if margins.max() <= 0:
                break
            chosen.append(int(margins.argmax()))
            pivot = forced + chosen[-1]
        if gains[pivot] > 0:
            slopes = gram[pivot] / gram[pivot, pivot]
            left, cross, gram = left - gains[pivot], cross - slopes * cross[pivot], gram - np.outer(slopes, gram[pivot])
    return chosen
