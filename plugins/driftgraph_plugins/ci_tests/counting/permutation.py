"""The null distribution of a counting statistic, by permuting Y within cells of Z."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.binning import compact
from driftgraph.numerics.null import weighted_chi_square_tail
from driftgraph_plugins.ci_tests.counting.tables import Counts, Crosstab, debiased

Statistic = Callable[[Counts], Floats]

FIRST_DRAWS = 63
ENOUGH_EXCEEDANCES = 16  # the p-value is then known to about a quarter of itself
FEW_EXCEEDANCES = 3
CLEAR_TAIL = 1e-8
CLEAR_ROWS = 20  # a dependence that rests on fewer rows may be a coincidence that the draws so far have not met
NUMBERS_AT_ONCE = 2**17
ROWS_A_CELL_TO_DRAW_TABLES = 12  # from here on, drawing each cell's count is cheaper than shuffling the rows


class Coded(NamedTuple):
    """Compact codes for each row. Tables are counted in the `strata`, and Y moves within the finer `cells`."""

    x: Ints
    y: Ints
    strata: Ints
    cells: Ints


def permutation_test(
    coded: Coded, statistic: Statistic, most_draws: int, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The p-value, the statistic and the debiased epsilon. It stops drawing as soon as the answer is clear."""
    x, y, strata, cells = coded = _canonical(coded) if most_draws else coded
    crosstab = Crosstab(x, y, strata, cells)
    counts = crosstab.count()
    observed, epsilon, freedom = statistic(counts)[0], counts.epsilon()[0], counts.freedom()[0]
    if not most_draws:
        return 1.0, float(observed), float(debiased(epsilon, counts.null_epsilon()[0]))
    as_tables = cells.max() == strata.max() and (
        ROWS_A_CELL_TO_DRAW_TABLES * crosstab.strata * crosstab.levels[0] * crosstab.levels[1] <= len(x)
    )
    null_epsilons = list[float]()

    def draw(count: int) -> Floats:
        statistics = []
        for tables in _drawn(coded, count, rng) if as_tables else _shuffled(crosstab, cells, count, rng):
            statistics.append(statistic(tables))
            if len(null_epsilons) < FIRST_DRAWS:
                null_epsilons.extend(tables.epsilon())
        return np.concatenate(statistics)

    def rests_on_many_rows() -> bool:
        return bool((epsilon - np.mean(null_epsilons)) * len(x) >= CLEAR_ROWS)

    p_value = monte_carlo_p_value(observed, draw, FIRST_DRAWS, most_draws, freedom, rests_on_many_rows)
    return p_value, float(observed), float(debiased(epsilon, np.asarray(np.mean(null_epsilons))))


def monte_carlo_p_value(
    observed: float,
    draw: Callable[[int], Floats],
    first_draws: int,
    most_draws: int,
    freedom: float,
    trusts_tail: Callable[[], bool] = lambda: True,
) -> float:
    """Draws from the null until the answer is clear. Beyond the draws, it goes by a tail that is fitted to them."""
    null, wanted = np.empty(0), min(first_draws, most_draws)
    while True:
        null = np.append(null, draw(wanted - len(null)))
        exceedances = int(np.count_nonzero(null >= observed - 1e-9 * (1 + abs(observed))))
        p_value = (exceedances + 1) / (wanted + 1)
        if exceedances < FEW_EXCEEDANCES and trusts_tail():
            tail = _fitted_tail(observed, null, freedom)
            if tail < CLEAR_TAIL or wanted == most_draws:
                return min(p_value, tail)
        if exceedances >= ENOUGH_EXCEEDANCES or wanted == most_draws:
            return p_value
        wanted = min(2 * wanted + 1, most_draws)


def _fitted_tail(observed: float, null: Floats, freedom: float) -> float:
    """Beyond the draws: the shifted gamma with their moments, and at least the skew of a chi-square."""
    centred = null - null.mean()
    if (variance := np.mean(centred**2)) <= 1e-18 * (1 + observed**2):
        return 1.0
    third = max(np.mean(centred**3), np.sqrt(8 / max(freedom, 1)) * variance**1.5)
    return float(weighted_chi_square_tail(np.asarray(observed), np.array([null.mean(), variance / 2, third / 8])))


def _shuffled(crosstab: Crosstab, cells: Ints, draws: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Rows are sorted by cell. One sort of words that hold the cell, random bits and then Y shuffles every cell."""
    low, high = int(crosstab.y.max()).bit_length(), 63 - int(cells.max()).bit_length()
    fixed = np.sort(cells << high | crosstab.y)
    for count in _batches(draws, len(cells)):
        words = rng.bit_generator.random_raw((count, len(cells))).view(np.int64)
        words &= 2**high - 2**low
        words |= fixed
        words.sort(axis=1)
        words &= 2**low - 1
        yield crosstab.count(words)


def _drawn(coded: Coded, draws: int, rng: np.random.Generator) -> Iterator[Counts]:
    """The same distribution without the rows: each cell's count is hypergeometric, given the cells before it."""
    strata = int(coded.strata.max()) + 1
    heights, widths = (
        np.bincount(side * strata + coded.strata, minlength=(side.max() + 1) * strata).reshape(-1, 1, strata)
        for side in (coded.x, coded.y)
    )
    for count in _batches(draws, len(heights) * len(widths) * strata):
        tables, left = np.empty((count, strata, len(heights), len(widths)), dtype=int), widths.repeat(count, axis=1)
        for i, wanted in enumerate(heights):
            later = left.sum(axis=0)
            for j in range(len(widths)):
                later = later - left[j]
                tables[..., i, j] = taken = rng.hypergeometric(left[j], later, wanted)
                wanted, left[j] = wanted - taken, left[j] - taken
        yield Counts.of_array(tables)


def _batches(draws: int, numbers_each: int) -> Iterator[int]:
    size = max(NUMBERS_AT_ONCE // numbers_each, 1)
    return (min(size, draws - done) for done in range(0, draws, size))


def _canonical(coded: Coded) -> Coded:
    """Levels numbered, and rows sorted, by the counts alone, so that the draws depend on no label or row order."""
    x, y, strata, cells = coded
    crosstab = Crosstab(x, y, cells)
    both = compact(crosstab.row * crosstab.levels[1] + y)
    weights = np.dot([1, 7, 53], [np.bincount(codes)[codes] for codes in (both, crosstab.row, crosstab.column)])
    x = _ranked(x, weights)
    y = _ranked(y, weights + 409 * x)
    weights = x * crosstab.levels[1] + y
    strata = _ranked(strata, weights)
    cells = _ranked(cells, weights)
    cells = compact(strata * (cells.max() + 1) + cells)
    order = np.argsort(cells * crosstab.levels[0] + x)
    return Coded(x[order], y[order], strata[order], cells[order])


def _ranked(codes: Ints, weights: Ints) -> Ints:
    """The levels renumbered by a hash of their rows' weights. Sums of these whole numbers are exact in any order."""
    hashes = np.bincount(codes, (weights * 40_503 % 65_521 + 1) ** 3 % 1_048_573 + 1)
    return np.argsort(np.argsort(hashes, kind="stable"))[codes]
