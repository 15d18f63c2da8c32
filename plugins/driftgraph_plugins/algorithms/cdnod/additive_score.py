"""The score by which the order search proposes parents: an additive model, read from the Gram matrix."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.models.gram import RIDGE, Gram
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.least_squares import cholesky, inverse, sequential_effects
from driftgraph.plugin import Score

CURVE_COST = 3.0  # the chi-square that each curved function must add, for a parent to enter curved
ROWS_PER_COEFFICIENT = 4


class Target(NamedTuple):
    """How every node enters the regression of one variable."""

    response: Ints  # places in the Gram matrix: its first function, or a category's indicators
    columns: Ints  # (nodes, most functions), padded as the Gram matrix's are
    own: list[list[int]]  # the same without the padding
    costs: Floats  # (nodes,), in nats


class AdditiveScore(Score):
    """The Gaussian likelihood of a variable given a straight or curved function of each parent.

    A parent costs what chance would gain at the `level`.
    """

    name = "additive"

    def __init__(self, table: Table, gram: Gram, level: float) -> None:
        super().__init__(table)
        self._gram = gram
        self._targets = [self._target(variable, level) for variable in table.variables]
        self._candidates: dict[tuple[int, bytes], tuple[Ints, Floats, Floats, dict[int, int]]] = {}

    def local(self, node: int, parents: frozenset[int]) -> float:
        target = self._targets[node]
        family = [*(place for parent in parents for place in target.own[parent]), *target.response]
        factor = cholesky(self._gram.matrix[np.ix_(family, family)], RIDGE)
        spreads = factor.diagonal()[len(family) - len(target.response) :]
        return float(-self._gram.rows * np.log(spreads).sum() - target.costs[list(parents)].sum())

    def toggled(self, node: int, parents: frozenset[int], others: Ints) -> Floats:
        """One regression of all the candidates on the parents gives what each addition and removal would change."""
        target, matrix = self._targets[node], self._gram.matrix
        places, blocks, crosses, index = self._of_candidates(node, others)
        responses, (count, width) = len(target.response), crosses.shape[:2]
        left, costs = (
            matrix[target.response[:, None], target.response] + RIDGE * np.eye(responses),
            target.costs[others],
        )
        signs, members = np.ones(count), [place for parent in parents for place in target.own[parent]]
        if members:
            rows = matrix.take(members, axis=0)
            factor = cholesky(rows.take(members, axis=1), RIDGE)
            across = rows.take(places, axis=1)
            effects = sequential_effects(factor, across)
            of_response, of_others = (
                effects[:, -responses:],
                effects[:, :-responses].T.reshape(count, width, len(members)),
            )
            left = left - of_response.T @ of_response
            blocks, crosses = blocks - of_others @ of_others.mT, crosses - of_others @ of_response
            # What a parent's removal loses has the same form, in its coefficients and their covariance.
            covariance, start = inverse(factor), 0
            coefficients = covariance @ across[:, -responses:]
            for parent in parents:
                own = slice(start, start + len(target.own[parent]))
                start, size = own.stop, own.stop - own.start
                if (place := index.get(parent)) is not None:
                    blocks[place, :size, :size], crosses[place, :size] = covariance[own, own], coefficients[own]
                    signs[place] = -1
        weights = crosses / blocks if width == 1 else np.linalg.solve(blocks, crosses)
        after = left - signs[:, None, None] * (crosses.mT @ weights)
        volumes = after[:, 0, 0] if responses == 1 else np.linalg.det(after)
        scores = np.log(np.maximum(volumes, RIDGE**responses)) * (-self._gram.rows / 2) - signs * costs
        if (len(members) + width) * ROWS_PER_COEFFICIENT > self._gram.rows:
            scores[signs > 0] = -np.inf
        return scores - target.costs[list(parents)].sum()

    def _of_candidates(self, node: int, others: Ints) -> tuple[Ints, Floats, Floats, dict[int, int]]:
        """Their places and the response's, each one's Gram matrix, its products with the response, and its index."""
        key = node, others.tobytes()
        if key not in self._candidates:
            target, matrix = self._targets[node], self._gram.matrix
            columns = target.columns[others][:, : max([1, *(len(target.own[other]) for other in others)])]
            blocks = matrix[columns[:, :, None], columns[:, None, :]] + RIDGE * np.eye(columns.shape[1])
            crosses = matrix[columns[:, :, None], target.response]
            index = {other: place for place, other in enumerate(others.tolist())}
            self._candidates[key] = np.append(columns, target.response), blocks, crosses, index
        return self._candidates[key]

    def _target(self, variable: int, level: float) -> Target:
        from scipy.special import chdtri

        gram, functions = self._gram, np.arange(1, self._gram.columns.shape[1] + 1)
        response = gram.columns[variable, : max(gram.widths[variable], 1) if gram.is_categorical[variable] else 1]
        shares = (gram.matrix[response] ** 2).sum(axis=0)[gram.columns].cumsum(axis=1) / len(response)
        gains = -gram.rows * np.log(np.maximum(1 - shares, RIDGE)) - CURVE_COST * functions
        widths = np.where(gram.is_categorical, gram.widths, np.minimum(gains.argmax(axis=1) + 1, gram.widths))
        columns = np.where(functions <= widths[:, None], gram.columns, len(gram.matrix) - 1)
        own = [places[:width] for places, width in zip(columns.tolist(), widths.tolist(), strict=True)]
        costs = chdtri(functions * len(response), level) / 2
        return Target(response, columns, own, costs[np.maximum(widths, 1) - 1])
