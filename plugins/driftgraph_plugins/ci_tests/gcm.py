"""The generalised covariance measure (Shah and Peters 2020)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.errors import import_extra
from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import DETERMINED, Floats, Ints, orthonormal, project_out, row_products, standardise
from driftgraph.plugin import Answer, Capabilities, CITest, Options, Query

FEWEST_SPARE_ROWS = 10
MOST_FEATURES = 12  # of a categorical node or the context
UNEXPLAINED = 1e-7  # less of the variance than this is rounding


class GCMOptions(Options):
    regressor: Literal["kernel", "linear", "forest", "boosting"] = Field(
        "kernel", description="`kernel` is the regression of `kci`. The last two need the extra `learners`."
    )


class Regressor(NamedTuple):
    residuals: Callable[[Floats], Floats]  # of one column
    spare_rows: int  # the rows, less the degrees of freedom that a fit on these same rows takes


class GCM(CITest):
    """The covariance of what regressions on Z leave of X and Y. It sees only what leaves them correlated."""

    name = "gcm"
    Options = GCMOptions
    capabilities = Capabilities(detects="linear")
    piece_size = 64

    def __init__(self, table: Table, options: Any = None, seed: int = 0) -> None:
        super().__init__(table, options, seed)
        self._last = dict[tuple[Any, ...], Regressor]()
        if self.options.regressor in ("forest", "boosting"):
            import_extra("sklearn", extra="learners")
            self.piece_size = 1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last": {}}

    def test(self, query: Query) -> Answer:
        """With several features on a side, the means of all the products are tested together (Hotelling)."""
        from scipy.special import fdtrc

        nodes = (*query.x, *query.y, *query.given)
        rows = np.flatnonzero(self.table.complete(nodes))
        if (count := len(rows)) <= FEWEST_SPARE_ROWS:
            return Answer.untestable(count)
        # Queries that share their set come one after another.
        key = tuple(sorted(query.given)), frozenset(node for node in nodes if self.table.incomplete[node])
        if key not in self._last:
            self._last = {key: self._regressor(*key, rows)}
        if (regressor := self._last[key]).spare_rows < FEWEST_SPARE_ROWS:
            return Answer.untestable(count)
        x, y = (np.vstack([self._left(node, key, regressor, rows) for node in side]) for side in query[:2])
        if not (len(x) and len(y)):
            return Answer.untestable(count)
        x, y = (orthonormal(side) for side in (x, y))
        products = orthonormal(row_products(x, y), DETERMINED)
        if (freedom := regressor.spare_rows - len(products)) < FEWEST_SPARE_ROWS or not len(products):
            return Answer.untestable(count)
        share = min(float(np.sum(products.sum(axis=1) ** 2)) / count, 1 - 1e-15)
        ratio = share / (1 - share) * freedom / len(products)
        return Answer(
            fdtrc(len(products), freedom, ratio), ratio**0.5, min(float(np.linalg.norm(x @ y.T, 2)), 1), count
        )

    def _left(self, node: int, key: tuple[Any, ...], regressor: Regressor, rows: Ints) -> Floats:
        """(features, rows): the node's residuals, where anything is left."""

        def make() -> Floats:
            ordered = self.table.nodes[node].kind in ("continuous", "discrete")
            columns = self.table.values[[node]] if ordered else self.models.basis(node)[:MOST_FEATURES]
            left = np.reshape([regressor.residuals(own) for own in standardise(columns[:, rows])], (-1, len(rows)))
            return left[left.var(axis=1) > UNEXPLAINED].astype(float)

        return self.models.get_or_compute((type(self), self.options.regressor, self.seed, node, *key), make)

    def _regressor(self, given: tuple[int, ...], gaps: frozenset[int], rows: Ints) -> Regressor:
        if given and self.options.regressor == "kernel":
            regression = Regression(self.models, given, gaps)
            return Regressor(partial(kernel_residuals, regression), regression.spare_rows)
        design = standardise(np.vstack([np.empty((0, self.table.rows)), *map(self.table.numeric, given)])[:, rows])
        if given and self.options.regressor != "linear":
            return Regressor(partial(_by_learner, self.options.regressor, self.seed % 2**32, design.T), len(rows))
        basis = orthonormal(design, DETERMINED)
        return Regressor(partial(project_out, basis=basis), len(rows) - len(basis))


def kernel_residuals(regression: Regression, column: Floats) -> Floats:
    column = column.astype(np.float32)
    left = regression.residualize(column[None])[0]
    return regression.index_curves.removed(column, left) if regression.index_curves else left


def _by_learner(name: str, seed: int, design: Floats, column: Floats) -> Floats:
    """Each row is predicted by trees that did not see it."""
    from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
    from sklearn.model_selection import KFold, cross_val_predict

    if name == "forest":
        forest = RandomForestRegressor(min_samples_leaf=5, oob_score=True, random_state=seed)
        return column - forest.fit(design, column).oob_prediction_
    boosting = HistGradientBoostingRegressor(max_depth=3, random_state=seed)
    return column - cross_val_predict(boosting, design, column, cv=KFold(shuffle=True, random_state=seed))
