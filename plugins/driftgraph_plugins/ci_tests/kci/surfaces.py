"""A fine basis for any function of two variables: a slope for each category, a ratio, or a map."""

from __future__ import annotations

import numpy as np

from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import Floats
from driftgraph.numerics.bases import cosines

MOST_PRODUCTS = 200
MOST_CELLS = 4 * 10**6
WAVES = 24


def surface(regression: Regression, a: int, b: int) -> Floats:
    """(features, the regression's rows): the smoothest products of functions of the two, as many as the rows afford."""
    (first, of_first), (second, of_second) = _functions(regression, a), _functions(regression, b)
    room = min(regression.spare_rows // 6, MOST_PRODUCTS, MOST_CELLS // regression.count)
    i, j = np.divmod(np.argsort(np.outer(of_first, of_second), axis=None, kind="stable")[1:room], len(second))
    return first[i] * second[j]


def _functions(regression: Regression, member: int) -> tuple[Floats, Floats]:
    """The constant and further functions of one member, and how rough each is."""
    from scipy.special import ndtr

    table, own = regression.encoded.table, regression.on_rows(regression.encoded.basis(member))
    one = np.ones((1, regression.count), dtype=np.float32)
    if table.nodes[member].kind == "categorical" or len(own) < 4:
        return np.concatenate([one, own]), np.r_[1, np.full(len(own), 1.5)]
    waves = cosines(ndtr(regression.on_rows(table.scores(member))), WAVES)
    return np.concatenate([one, own[:4], waves]), np.r_[1, 2 + np.arange(4) / 2, 3 + np.arange(WAVES)]
