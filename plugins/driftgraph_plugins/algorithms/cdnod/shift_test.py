"""A second p-value for an edge, from a null that the data supply. It guards whichever test the user chose.

A test's own null fails where both variables have memory, seasons, clusters or rare values: if either is free of them,
the rows' products are uncorrelated and light-tailed.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from driftgraph.models.innovations import FEWEST_ROWS, Innovation
from driftgraph.numerics.arrays import Floats, as_span, orthonormal, project_out, standardise
from driftgraph.numerics.shift_null import shift_p_value
from driftgraph.plugin import Study

RARE = 8.0  # the kurtosis past which a few rows hold most of a feature's variance


class CircularShiftTest:
    def __init__(self, study: Study) -> None:
        table, lags = study.table, study.settings.lags
        self._table, self._features = table, study.models
        self._is_off = study.tester.test.capabilities.oracle
        longest = 0 if not table.structure.is_examined else None if lags == "auto" else lags
        self._surprises = study.models.innovations(longest, False)
        self._irregular: dict[int, bool] = {}
        self._rng = np.random.default_rng(study.seed)

    def p_value(self, a: int, b: int, given: Iterable[int]) -> float:
        """Of two variables at one time. Zero where the test's own null holds, and NaN with too few rows."""
        if self._is_off or not (self._is_irregular(a) and self._is_irregular(b)):
            return 0.0
        table, ends = self._table, [self._surprise(a), self._surprise(b)]
        members = [self._surprise(node) for node in given if node in table.variables]
        rows = np.all([each.rows for each in (*ends, *members)], axis=0)
        kept = as_span(np.flatnonzero(rows))
        held = np.vstack([np.ones((1, table.rows)), *(each.features for each in members)])[:, kept]
        if rows.sum() < FEWEST_ROWS + len(held):
            return np.nan
        basis, sides = orthonormal(held), []
        for node, end in zip((a, b), ends, strict=True):
            left = project_out(end.features[:, kept], basis)
            if table.nodes[node].kind == "continuous":
                noise = left[0] / (1.25 * np.abs(left[0]).mean() + 1e-12)
                shapes = np.array([np.tanh(0.4 * noise), np.exp(-0.3 * noise * noise)])
                left = np.vstack([project_out(self._surprises.baseline(rows).within_blocks(shapes), basis), left[1:]])
            sides.append(np.zeros((len(left), table.rows)))
            sides[-1][:, kept] = standardise(left)
        return shift_p_value(self._in_line(sides[0]), self._in_line(sides[1]), max(self._surprises.longest, 1))

    def _in_line(self, features: Floats) -> Floats:
        """Rows that share a place in the context are sorted by their values, so they are shuffled first."""
        context = self._table.context
        cell = np.zeros(self._table.rows) if context is None else context.cell
        if cell[-1] + 1 < len(cell):
            order = self._features.get_or_compute(
                CircularShiftTest, lambda: np.lexsort([self._rng.random(len(cell)), cell])
            )
            features = features[:, order]
        return self._surprises.on_line(features)

    def _surprise(self, node: int) -> Innovation:
        table = self._table
        lagged = [table.nodes[cause] for cause in table.structure.past.get(node, ())]
        causes = [(table.index(cause.name), cause.lag) for cause in lagged if cause.name != table.nodes[node].name]
        causes = [cause for cause in causes if cause[1] <= self._surprises.longest]
        return self._features.get_or_compute(
            (CircularShiftTest, node), lambda: self._surprises.of(node, causes).without_regressors()
        )

    def _is_irregular(self, variable: int) -> bool:
        if variable not in self._irregular:
            table = self._table
            is_continuous = table.nodes[variable].kind == "continuous"
            features = self._features.scales(variable).both if is_continuous else self._features.basis(variable)
            squares = features * features
            is_rare = np.any(np.mean(squares * squares, axis=1) > RARE * np.mean(squares, axis=1) ** 2)
            is_panel = table.context is not None and table.context.kind == "panel"
            self._irregular[variable] = bool(
                is_rare
                or is_panel
                or variable in table.structure.past
                or table.nodes[variable].name in table.structure.cycles
            )
        return self._irregular[variable]
