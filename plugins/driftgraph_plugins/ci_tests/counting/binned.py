"""What `minimax-l1` and `histogram` share: the double binning, and the permutation within its fine cells."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from itertools import combinations
from math import prod

import numpy as np
from pydantic import Field

from driftgraph.numerics.arrays import Floats, Ints, indicators
from driftgraph.numerics.binning import centred_within, joint_codes, quantile_codes, split_cells
from driftgraph.plugin import Answer, CITest, Options, Query
from driftgraph_plugins.ci_tests.counting.columns import Columns, columns_of
from driftgraph_plugins.ci_tests.counting.permutation import CLEAR_TAIL, Coded, permutation_test
from driftgraph_plugins.ci_tests.counting.tables import FEWEST_FOR_U, ROWS_A_FREEDOM, Counts, Crosstab
from driftgraph_plugins.ci_tests.counting.trends import Trend, common_trend, fitted, least_of

MOST_DRAWS = 1023
FINE_CELL_ROWS = 10  # at most, unless they are tied
FEWEST_ROWS = 16
FEW_LEVELS = 5
ROWS_A_CELL = 12  # of a table, on average, where the strata are ours to choose
MOST_CELLS_TO_FILL = 64
MOST_LEVELS_TO_FIT = 8
ROWS_A_REGRESSOR = 8
MOST_REGRESSORS = 64
MOST_DEGREE = 10
AXIS_WEIGHT = 0.35  # of Z's own axes, against the fitted X and Y in units of their noise


class BinnedOptions(Options):
    permutations: int = Field(
        MOST_DRAWS, ge=63, le=10**6, description="The most permutations. Fewer are drawn once the answer is clear."
    )
    bins: int | None = Field(
        None, ge=2, le=100, description="Bins of a continuous X or Y. Default: the sixth root of the rows, at least 3."
    )
    double_binning: bool = Field(
        True, description="Permute within finer cells of a continuous Z. Without this the level fails."
    )
    trends: bool = Field(
        True, description="Given a continuous Z, also look for a trend or a curve that all its fine cells share."
    )


class BinnedTest(CITest):
    """A statistic of the tables of X by Y within bins of Z, for columns of any kind."""

    Options = BinnedOptions
    piece_size = 4

    @staticmethod
    @abstractmethod
    def statistic(counts: Counts) -> Floats:
        """One for each table. Larger means more dependent."""

    def test(self, query: Query) -> Answer:
        rows = self.table.complete((*query.x, *query.y, *query.given))
        if (count := int(rows.sum())) < FEWEST_ROWS:
            return Answer.untestable(count)
        groups = (*sorted([sorted(query.x), sorted(query.y)]), sorted(query.given))
        coded = self._binned(sides := [columns_of(self.table, nodes, rows) for nodes in groups], count)
        if any(self._graded.intersection(nodes) for nodes in groups) and not is_populated(coded, strictly=True):
            coded = self._binned(
                sides := [columns_of(self.table, nodes, rows, self._graded) for nodes in groups], count
            )
        if not is_populated(coded, strictly=bool(query.given) and len(query.x) + len(query.y) == 2):
            return Answer.untestable(count)
        trend = _trend(sides, coded) if self.options.trends and self.options.double_binning else None
        # A clear trend settles the p-value, so that no permutation is needed.
        draws = 0 if trend and trend.p_value < CLEAR_TAIL else self.options.permutations
        p_value, statistic, effect = permutation_test(coded, self.statistic, draws, self.rng(query))
        if trend:
            p_value, effect = least_of(min(p_value, trend.p_value), 2), max(effect, trend.correlation)
        return Answer(p_value, statistic, effect, count)

    @cached_property
    def _graded(self) -> set[int]:
        """The ordered discrete nodes with many levels. Where their tables would be too empty, they are binned."""
        ordered = (node for node, about in enumerate(self.table.nodes) if about.kind == "discrete")
        present = {node: self.table.values[node, self.table.complete([node])] for node in ordered}
        return {node for node, values in present.items() if len(np.unique(values)) > FEW_LEVELS}

    def _binned(self, groups: list[Columns], rows: int) -> Coded:
        """Z is cut first. X and Y are ranked within its strata, so both vary however closely they follow Z."""
        x, y, given = groups
        strata = cells = joint_codes(given.discrete, rows)
        bins = [self.options.bins or _default_bins(side, rows) for side in (x, y)]
        if axes := len(given.continuous):
            levels = prod(int(_coded(side, count, strata).max()) + 1 for side, count in zip((x, y), bins, strict=True))
            # The paper's number of bins, unless that would leave the tables too empty.
            wanted = rows ** (2 * axes / ((6 if x.continuous or y.continuous else 4) + axes))
            most_rows = max(rows / wanted, ROWS_A_CELL * min(levels, MOST_CELLS_TO_FILL)) * 1.4
            directions = _directions(x, y, given, strata)
            strata = cells = split_cells(strata, directions, most_rows)
            if self.options.double_binning:
                cells = split_cells(strata, directions, FINE_CELL_ROWS)
        return Coded(_coded(x, bins[0], strata), _coded(y, bins[1], strata), strata, cells)


def is_populated(coded: Coded, strictly: bool) -> bool:
    """Whether the strata hold enough rows for "no dependence found" to mean something.

    A row counts where both sides vary in its stratum, and both its values recur there. Conditioning can leave
    single variables with too few for each degree of freedom; a set's table is sparse by nature, and is asked less.
    """
    crosstab = Crosstab(coded.x, coded.y, coded.strata)
    counts, rows = crosstab.count(), len(coded.x)
    large = counts.sizes >= FEWEST_FOR_U
    recurring = (counts.row_totals[crosstab.row] > 1) & (counts.column_totals[crosstab.column] > 1)
    usable = np.count_nonzero(recurring & (large & (counts.stratum_freedom > 0))[coded.strata])
    needed = ROWS_A_FREEDOM * counts.stratum_freedom[large].sum() if strictly else rows / 10
    return bool(usable >= max(needed, FEWEST_ROWS) and counts.sizes[large].sum() >= rows / 2)


def _default_bins(side: Columns, rows: int) -> int:
    """Three at least, which see a U shape. The members of a set are halved, or their joint bins would be empty."""
    if side.is_time:  # a mechanism may change back and forth
        domains = sum(int(codes.max()) for codes in side.discrete) + 1
        return max(round((rows / domains) ** 0.3), 2)
    return 2 if len(side.continuous) + len(side.discrete) > 2 else max(round(rows ** (1 / 6)), 3)


def _coded(side: Columns, bins: int, strata: Ints) -> Ints:
    return joint_codes([*side.discrete, *(quantile_codes(v, bins, strata) for v in side.continuous)], len(strata))


def _directions(x: Columns, y: Columns, given: Columns, strata: Ints) -> Floats:
    """(features, rows) along which to cut Z: its axes, and the fits of X and Y on it.

    A false dependence comes from X and Y moving together within a cell. The more closely they follow Z, the larger
    their fits are here, and the more of the cuts go across that movement. The axes catch what the fits miss.
    """
    axes, targets = np.array(given.continuous), [*_features(x), *_features(y)]
    if len(axes) == 1 or not targets:
        return axes
    centred = centred_within(np.array(targets), strata)
    fits = fitted(centred, centred_within(_regressors(axes), strata))[0]
    return np.vstack([fits / ((centred - fits).std(axis=1, keepdims=True) + 1e-3), AXIS_WEIGHT * axes])


def _trend(groups: list[Columns], coded: Coded) -> Trend | None:
    """A slope and a bend for each continuous column, and an indicator for each level of the others."""
    x, y, given = groups
    sides = [[*_features(side), *(np.exp(-(scores**2) / 2) for scores in side.continuous)] for side in (x, y)]
    if not (given.continuous and all(sides)):
        return None
    regressors = _regressors(np.array(given.continuous))
    sloped = all(side.continuous or len(features) == 2 for side, features in zip((x, y), sides, strict=True))
    return common_trend(np.array(sides[0]), np.array(sides[1]), regressors, coded.cells, coded.strata, sloped)


def _features(side: Columns) -> list[Floats]:
    few = [codes for codes in side.discrete if codes.max() < MOST_LEVELS_TO_FIT]
    slopes = [np.tanh(0.4 * scores) for scores in side.continuous]  # between normal scores and ranks
    return [*slopes, *(row for codes in few for row in indicators(codes, int(codes.max()) + 1))]


def _regressors(axes: Floats) -> Floats:
    """The axes, then ever finer cosines of each and products of two, for as many degrees as the rows afford."""
    waves = [np.ones_like(axes), np.cos(np.pi / 2 * (np.tanh(axes / 1.5) + 1))]
    pairs, terms = list(combinations(range(len(axes)), 2)), [*axes]
    for degree in range(2, MOST_DEGREE + 1):
        if len(terms) + len(axes) + len(pairs) * (degree - 1) > min(axes.shape[1] / ROWS_A_REGRESSOR, MOST_REGRESSORS):
            break
        waves.append(2 * waves[1] * waves[-1] - waves[-2])  # Chebyshev's recurrence
        terms += [*waves[degree], *(waves[k][a] * waves[degree - k][b] for a, b in pairs for k in range(1, degree))]
    return np.array(terms)
