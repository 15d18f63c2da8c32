"""A second p-value for an edge, from a null that the data supply. It protects whichever test the user chose.

A test's own null fails where both variables have memory, seasons, clusters or rare values: if either is free of them,
the rows' products are uncorrelated and light-tailed.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from driftgraph.models.innovations import FEWEST_ROWS, Innovation, Innovations
from driftgraph.numerics.arrays import Floats, Ints, as_span, orthonormal, project_out, standardise
from driftgraph.numerics.shift_null import shift_p_value
from driftgraph.plugin import Study
from driftgraph_plugins.algorithms.cdnod.neighbours import neighbours_p_value

RARE = 8.0  # the kurtosis past which a few rows hold most of a feature's variance


class CircularShiftTest:
    def __init__(self, study: Study) -> None:
        table, test = study.table, study.tester.test.capabilities
        self._table, self._models, self._seed = table, study.models, study.seed
        self._is_off, self._is_linear = test.oracle, test.detects == "linear"
        screening = table.structure.screening
        self._lags_passed = bool(screening and screening.passed_shifts)
        longest = 0 if not screening else None if study.settings.lags == "auto" else screening.longest
        self._innovations = Innovations(study.models, longest, unbiased=False, linear=self._is_linear)
        self._irregular: dict[int, bool] = {}

    def p_value(self, a: int, b: int, given: Iterable[int]) -> float:
        """Of two variables, of which one may be lagged. Zero where the test's own null holds; NaN with too few rows."""
        table, given = self._table, tuple(given)
        a, b = sorted((a, b))
        source = table.variable_of(b)
        if self._is_off or (source != b and (self._lags_passed or source == a)):
            return 0.0
        p_value = self._against_shifts(a, b, given) if self._is_irregular(a) and self._is_irregular(source) else 0.0
        if self._innovations.longest:
            return p_value
        return float(np.maximum(p_value, neighbours_p_value(self._models, a, b, given, self._is_linear)))

    def _against_shifts(self, a: int, b: int, given: Sequence[int]) -> float:
        table, innovations = self._table, self._innovations
        if lag := table.nodes[b].lag:
            source, earlier = table.variable_of(b), innovations.earlier(lag)
            cause = self._innovation(source)
            rows = cause.rows[earlier] & (earlier >= 0)
            ends = [self._innovation(a, source), cause._replace(features=cause.features[:, earlier], rows=rows)]
        else:
            ends = [self._innovation(a), self._innovation(b)]
        members = [self._innovation(node) for node in given if node in table.variables]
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
                shapes = [np.tanh(0.4 * noise)] if self._is_linear else [np.tanh(0.4 * noise), np.exp(-0.3 * noise**2)]
                left = np.vstack(
                    [project_out(innovations.baseline(rows).within_blocks(np.array(shapes)), basis), left[1:]]
                )
            sides.append(np.zeros((len(left), table.rows), dtype=np.float32))
            sides[-1][:, kept] = standardise(left)
        return shift_p_value(self._on_line(sides[0]), self._on_line(sides[1]), max(innovations.longest, 1))

    def _on_line(self, features: Floats) -> Floats:
        return self._innovations.on_line(features[:, self._shuffle])

    @cached_property
    def _shuffle(self) -> Ints | slice:
        """Rows that share a place in the context are sorted by their values, which a shift would keep in step."""
        context, rows = self._table.context, self._table.rows
        cell = np.zeros(rows) if context is None else context.cell
        return (
            np.lexsort([np.random.default_rng(self._seed).random(rows), cell]) if cell[-1] + 1 < rows else slice(None)
        )

    def _innovation(self, variable: int, without: int | None = None) -> Innovation:
        """Given its own past, and its nominated causes but for one variable."""
        table = self._table
        lagged = [(table.variable_of(node), table.nodes[node].lag) for node in table.structure.past.get(variable, ())]
        causes = [
            (source, lag)
            for source, lag in lagged
            if source not in (variable, without) and lag <= self._innovations.longest
        ]
        return self._models.get_or_compute(
            (CircularShiftTest, variable, tuple(causes), self._innovations.longest, self._is_linear),
            lambda: self._innovations.of(variable, causes).without_regressors(),
        )

    def _is_irregular(self, variable: int) -> bool:
        if variable not in self._irregular:
            table = self._table
            self._irregular[variable] = (
                variable in table.structure.past
                or table.nodes[variable].name in table.structure.cycles
                or (table.context is not None and table.context.kind == "panel")
                or self._has_rare_values(variable)
            )
        return self._irregular[variable]

    def _has_rare_values(self, variable: int) -> bool:
        is_continuous = self._table.nodes[variable].kind == "continuous"
        features = self._models.scales(variable).both if is_continuous else self._models.basis(variable)
        squares = features * features
        return bool(np.any(np.mean(squares * squares, axis=1) > RARE * np.mean(squares, axis=1) ** 2))
