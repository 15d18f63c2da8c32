"""Conditional mutual information from nearest neighbours, with local permutation (Runge 2018)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import Bools, Floats, Ints, normal_scores
from driftgraph.numerics.binning import joint_codes, level_codes
from driftgraph.plugin import Answer, Capabilities, CITest, Options, Query
from driftgraph_plugins.ci_tests.counting.columns import columns_of
from driftgraph_plugins.ci_tests.counting.permutation import monte_carlo_p_value
from driftgraph_plugins.ci_tests.gcm import kernel_residuals

FEWEST_ROWS = 20
MOST_NEIGHBOURS = 100
MOST_ROWS_FOR_MATRICES = 3000  # up to here, comparing all pairs of rows is quicker than searching trees
FIRST_DRAWS = 31

Estimator = Callable[[Ints], float]  # from the rows' order for X


class CMIOptions(Options):
    neighbours: int | None = Field(
        None, ge=1, description=f"The estimator's k. Default: a tenth of the rows, at most {MOST_NEIGHBOURS}."
    )
    shuffle_neighbours: int = Field(5, ge=2, description="A row takes its X from this many rows nearest in Z.")
    residuals: bool = Field(
        True, description="Take continuous X and Y less their regressions on Z. False gives the published test."
    )
    permutations: int = Field(
        511, ge=FIRST_DRAWS, le=10**5, description="The most permutations. Fewer are drawn once the answer is clear."
    )


class Points(NamedTuple):
    """(rows, columns) whole numbers: ranks, or for categories multiples of the rows, which is beyond any neighbour."""

    x: Ints
    y: Ints
    given: Ints
    strata: Ints | None = None  # where Z has so few values that X can move among rows with the very same


class CMIKnn(CITest):
    """The estimator of Frenzel and Pompe on ranks. It sees any dependence, and is slow."""

    name = "cmi-knn"
    Options = CMIOptions
    capabilities = Capabilities(most_rows=10_000)
    piece_size = 1

    def test(self, query: Query) -> Answer:
        rows = self.table.complete((*query.x, *query.y, *query.given))
        if (count := int(rows.sum())) < FEWEST_ROWS:
            return Answer.untestable(count)
        rng = np.random.default_rng([self.seed, count, len(query.given)])
        if (points := self._points(query, rows, rng)) is None:
            return Answer.untestable(count)
        k = min(self.options.neighbours or min(count // 10, MOST_NEIGHBOURS), count - 1)
        estimate = (by_matrices if count <= MOST_ROWS_FOR_MATRICES else by_trees)(points, k)
        observed, null = estimate(np.arange(count)), list[float]()

        def draw(number: int) -> Floats:
            if points.strata is None:
                orders = local_permutations(points.given, self.options.shuffle_neighbours, number, rng)
            else:
                shuffled = np.argsort(points.strata + rng.random((number, count)))
                orders = shuffled[:, np.argsort(np.argsort(points.strata, kind="stable"))]
            null.extend(map(estimate, orders))
            return np.array(null[-number:])

        p_value = monte_carlo_p_value(observed, draw, FIRST_DRAWS, self.options.permutations, freedom=4)
        # A Gaussian pair with this much information has this correlation.
        return Answer(p_value, observed, (-np.expm1(-2 * max(observed - np.mean(null), 0))) ** 0.5, count)

    def _points(self, query: Query, rows: Bools, rng: np.random.Generator) -> Points | None:
        """The values, not the names, order the rows and say which side moves. None if a side is constant."""
        count, groups = int(rows.sum()), []
        for nodes in query:
            ordered = [node for node in nodes if self.table.nodes[node].kind == "discrete"]
            groups.append(columns_of(self.table, nodes, rows, binned=ordered))
        if not all(any(np.ptp(column) for column in (*side.discrete, *side.continuous)) for side in groups[:2]):
            return None
        if self.options.residuals and query.given:
            gaps = frozenset(node for nodes in query for node in nodes if self.table.incomplete[node])
            regression = Regression(self.models, query.given, gaps)
            for side, nodes in zip(groups[:2], query, strict=False):
                if regression.spare_rows >= FEWEST_ROWS and all(
                    self.table.nodes[v].kind == "continuous" for v in nodes
                ):
                    side.continuous[:] = (_left(regression, self.models.scales(node).both) for node in nodes)
        keys = [sum((np.sin(1 + 3 * scores) for scores in side.continuous), np.zeros(count)) for side in groups]
        order = np.argsort((keys[0] + keys[1] + 2 * keys[2]).round(9), kind="stable")
        ties = rng.random((3, count))

        def coordinates(side: int, tie: Floats) -> Ints:
            ranks = [np.argsort(np.lexsort([tie, scores[order]])) for scores in groups[side].continuous]
            return _columns([*ranks, *(codes[order] * count for codes in groups[side].discrete)], count)

        sides = sorted(
            (0, 1), key=lambda side: (len(groups[side].discrete), keys[side][order].round(9).tolist(), min(query[side]))
        )
        x, y, given = (coordinates(side, tie) for side, tie in zip((*sides, 2), ties, strict=True))
        strata = joint_codes([*groups[2].discrete, *map(level_codes, groups[2].continuous)], count)[order]
        return Points(x, y, given, strata if (strata.max() + 1) * self.options.shuffle_neighbours <= count else None)


def _left(regression: Regression, scales: Floats) -> Floats:
    """What Z leaves of a column. The null stays the same, and swapping rows that are not quite near harms less."""
    both = [kernel_residuals(regression, values) for values in regression.on_rows(scales)]
    return normal_scores(min(both, key=lambda left: np.abs(left).sum()).astype(float))


def by_trees(points: Points, k: int) -> Estimator:
    from scipy.spatial import KDTree

    x, y, given, _ = points
    fixed = [KDTree(np.hstack([y, given])), KDTree(given if given.size else np.zeros((len(x), 1)))]

    def estimate(order: Ints) -> float:
        everything = np.hstack([x[order], y, given])
        radii = np.minimum(KDTree(everything).query(everything, [k + 1], p=np.inf)[0][:, 0], len(x))
        trees = KDTree(np.hstack([x[order], given])), *fixed
        return _information(k, [t.query_ball_point(t.data, radii - 0.5, p=np.inf, return_length=True) for t in trees])

    return estimate


def by_matrices(points: Points, k: int) -> Estimator:
    """Only X moves, so the counts without it are looked up in tables of how many rows lie within each radius."""
    count, along_y, along_z = len(points.x), _distances(points.y), _distances(points.given)
    along_yz, rows = np.maximum(along_y, along_z), np.arange(count)
    cells = (rows[:, None] * (count + 2) + 1 + distances for distances in (along_yz, along_z))
    within = [
        np.bincount(own.ravel(), minlength=count * (count + 2)).reshape(count, -1).cumsum(1, np.int16) for own in cells
    ]

    starts = rows * (count + 2)

    def estimate(order: Ints) -> float:
        moved = _distances(points.x[order])
        joint = np.maximum(moved, along_yz, dtype=np.int32)
        joint.partition(k, axis=1)
        radii = joint[:, k].astype(np.int16)
        near_xz = (np.maximum(moved, along_z, out=moved) < radii[:, None]).view(np.uint8).sum(axis=1, dtype=np.int16)
        return _information(k, [near_xz, *(table.take(starts + radii) for table in within)])

    return estimate


def local_permutations(given: Ints, width: int, count: int, rng: np.random.Generator) -> Ints:
    """(count, rows). In a random order, each row takes one of its nearest in Z: an unused one, if there is any."""
    from scipy.spatial import KDTree

    rows = len(given)
    visits = rng.permuted(np.tile(np.arange(rows), (count, 1)), axis=1)
    blurred = given + 0.5 * rng.random((rows, 1))  # settles which of several equally near rows count
    nearest = KDTree(blurred).query(blurred, min(width, rows), p=np.inf)[1]
    draws, used, taken = np.arange(count), np.zeros(count * rows, dtype=bool), np.empty((count, rows), dtype=int)
    for row, choices in zip(visits.T, rng.permuted(nearest[visits.T], axis=2) + rows * draws[:, None], strict=True):
        taken[draws, row] = chosen = choices[draws, used[choices].argmin(axis=1)]
        used[chosen] = True
    return taken % rows


def _information(k: int, counts: Sequence[Ints]) -> float:
    """From each row's neighbours, itself included, in the spaces XZ, YZ and Z."""
    values = _digammas(len(counts[0]))
    return float(
        values[k] - (values.take(counts[0]) + values.take(counts[1]) - values.take(counts[2])).sum() / len(counts[0])
    )


@lru_cache(maxsize=4)
def _digammas(rows: int) -> Floats:
    from scipy.special import digamma

    return digamma(np.maximum(np.arange(rows + 1), 1))


def _distances(points: Ints) -> Ints:
    """(rows, rows) in the maximum norm, and no larger than the rows."""
    found = np.zeros((len(points),) * 2, dtype=np.int16)
    for column in points.T:
        if column.max() < len(points):
            apart = np.subtract.outer(*[column.astype(np.int16)] * 2)
            np.maximum(found, np.abs(apart, out=apart), out=found)
        else:
            found[column[:, None] != column] = len(points)
    return found


def _columns(columns: list[Ints], rows: int) -> Ints:
    return np.array(columns, dtype=int).reshape(-1, rows).T
