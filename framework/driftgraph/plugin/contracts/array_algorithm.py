"""The contract of an algorithm that maps an array of rows to a matrix of weights, as most outside ones do."""

from __future__ import annotations

import re
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from driftgraph.data import Table
from driftgraph.data.names import lagged_name
from driftgraph.errors import DataError, PluginError, SpecError
from driftgraph.graph import EdgeMarks, Knowledge
from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.plugin.base import Capabilities, Options
from driftgraph.plugin.contracts.algorithm import Algorithm
from driftgraph.plugin.contracts.discovery import Discovery
from driftgraph.plugin.contracts.study import Study
from driftgraph.plugin.seeding import global_seed


class Rows(NamedTuple):
    """A table as plain arrays."""

    values: Floats  # (rows, variables), in the user's units. Over time the rows are in order
    names: list[str]  # of its columns
    context: Ints  # each row's domain or time, numbered from 0

    @classmethod
    def of(cls, table: Table, seed: int = 0) -> Rows:
        """The table's own rows are sorted by value, which would bias a method that splits them."""
        if table.context and table.context.has_time:
            order = np.arange(table.rows)
        elif table.given_order is None:
            order = np.random.default_rng(seed).permutation(table.rows)
        else:
            order = np.argsort(table.given_order)
        names = sorted(table.names(table.variables), key=_with_numbers_in_order)
        values = table.values[[table.index(name) for name in names]].T[order]
        context = table.context.cell[order] if table.context else np.zeros(table.rows, dtype=int)
        return cls(np.ascontiguousarray(values), names, context)


class WeightOptions(Options):
    least_weight: float = Field(0.0, ge=0, description="A weight must be larger than this, in size, to be an edge.")


class ArrayAlgorithm(Algorithm):
    """It runs no test of the study's, and examines no change."""

    Options = WeightOptions
    capabilities = Capabilities(columns=("continuous", "discrete"), contexts=("time", "domain"), missing=False)
    default_test = None
    default_orientation = ()
    reports_changes = False

    @abstractmethod
    def weights(self, rows: Rows, seed: int) -> Any:
        """A matrix whose [i, j] is the weight of i -> j, or a stack whose [lag, i, j] is that of i[t - lag] -> j.

        At lag 0, the same weight both ways is an edge without a direction, and the diagonal is passed over.
        """

    def run(self, study: Study) -> Discovery:
        if study.strategies:
            raise SpecError(f"orientation: {self.name!r} orients edges in its own way. Leave this field out.")
        rows = Rows.of(study.table, study.seed)
        with global_seed(study.seed):
            weights = self._checked(self.weights(rows, study.seed), len(rows.names))
        drawn = np.abs(weights) > self.options.least_weight
        if len(weights) > 1:
            require_consecutive_rows(study.table, self.name)
        if study.knowledge != Knowledge():
            if len(weights) > 1:
                raise SpecError(f"knowledge: {self.name!r} has lags of its own, and cannot obey it. Remove it.")
            drawn[0] = _as_known(drawn[0], [study.table.index(name) for name in rows.names], study.knowledge)
        edges: list[tuple[str, str, EdgeMarks]] = []
        for lag, i, j in np.argwhere(drawn).tolist():
            is_line = not lag and drawn[0, j, i] and np.isclose(weights[0, i, j], weights[0, j, i], atol=0)
            if not is_line or i < j:
                edges.append((lagged_name(rows.names[i], lag), rows.names[j], "---" if is_line else "-->"))
        return with_weights(Discovery.from_edges(study.table, edges, rule=self.name), weights, rows.names)

    def _checked(self, answer: Any, size: int) -> Floats:
        """(lags + 1, variables, variables)."""
        wanted = f"The algorithm {self.name!r} must return ({size}, {size}) or (lags + 1, {size}, {size}) numbers"
        try:
            weights = np.array(answer, dtype=float)
        except (TypeError, ValueError):
            raise PluginError(f"{wanted}, not {answer!r:.60}.") from None
        if weights.ndim not in (2, 3) or weights.shape[-2:] != (size, size) or not weights.size:
            raise PluginError(f"{wanted}, not the shape {weights.shape}.")
        weights = weights.reshape(-1, size, size)
        np.fill_diagonal(weights[0], 0)
        if not np.isfinite(weights).all():
            raise PluginError(f"{wanted}, none of them NaN or infinite.")
        return weights


def with_weights(discovery: Discovery, weights: Floats, names: list[str]) -> Discovery:
    """With the (lags + 1, variables, variables) weights by which metrics rank the pairs, drawn or not."""
    places = np.argwhere(weights).tolist()
    return discovery.with_findings(weights=[(names[i], names[j], lag, weights[lag, i, j]) for lag, i, j in places])


def require_consecutive_rows(table: Table, algorithm: str) -> None:
    """An algorithm that sees only an array counts its lags in rows."""
    if not (table.context and table.context.has_time):
        raise DataError(f"{algorithm!r} works with lags, so it needs a time as the context.")
    if (table.context.previous(1) != np.arange(table.rows) - 1).any():
        raise DataError(f"{algorithm!r} counts lags in rows, so it needs one row for each time step, without gaps.")


def _as_known(drawn: np.ndarray, nodes: list[int], knowledge: Knowledge) -> np.ndarray:
    """The method cannot be told the knowledge, so that overrules its answer."""
    allowed = np.array([[knowledge.allows(a, b) for b in nodes] for a in nodes])
    required = np.array([[(a, b) in knowledge.required for b in nodes] for a in nodes])
    return (drawn & allowed) | required


def _with_numbers_in_order(name: str) -> list[Any]:
    """X2 comes before X10, as an array's columns do."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]
