"""The typed table that every plugin reads."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from driftgraph.data.context import Context, Label
from driftgraph.data.focus import Focus
from driftgraph.data.names import lagged_name
from driftgraph.data.structure import Structure
from driftgraph.errors import SpecError, suggestion
from driftgraph.numerics.arrays import (
    Bools,
    Floats,
    Ints,
    as_span,
    indicators,
    normal_scores,
    read_only,
    standardise,
)

ColumnKind = Literal["continuous", "discrete", "categorical"]
NodeKind = Literal[ColumnKind, "context", "season"]
Role = Literal["variable", "lag", "factor", "season", "context"]

GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Node:
    """A column at a lag, a hidden factor, the seasons or the context."""

    name: str
    kind: NodeKind
    lag: int = 0
    labels: tuple[Label, ...] = ()  # a categorical column's value k stands for labels[k]
    is_hidden: bool = False  # the estimate of a factor that was not measured

    def __str__(self) -> str:
        return lagged_name(self.name, self.lag)

    @property
    def role(self) -> Role:
        if self.kind == "context" or self.kind == "season":
            return self.kind
        return "factor" if self.is_hidden else "lag" if self.lag else "variable"


@dataclass(frozen=True, eq=False)
class FixedColumn:
    """A column that the context determines. It is not searched, but it can be the cause of an effect."""

    node: Node
    by_domain: bool  # or else by stamp
    values: Floats  # one for each of these


@dataclass(frozen=True, eq=False)
class Table:
    """Nodes are integers that index `nodes`, in the order of their roles: variables by name first, the context last.

    Rows are in a canonical order, so nothing computed from a table depends on how the user's file was sorted.
    """

    nodes: tuple[Node, ...]
    values: Floats  # (nodes, rows) in the user's units; NaN is a missing cell
    context: Context | None = None
    structure: Structure = field(default_factory=Structure)
    warnings: tuple[str, ...] = ()
    given_order: Ints | None = None  # each row's place in the user's table; None if they declared the rows independent
    defined: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # variable -> those of which it is a formula
    fixed: tuple[FixedColumn, ...] = ()
    constants: Mapping[str, float] = field(default_factory=dict)  # not searched, but a check watches them
    focus: Focus | None = None  # with a target

    def __post_init__(self) -> None:
        read_only(self.values, self.given_order)

    @property
    def rows(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def variables(self) -> range:
        """The nodes of the user's own columns, without lags or context."""
        return range(sum(node.role == "variable" for node in self.nodes))

    def nodes_with(self, *roles: Role) -> tuple[int, ...]:
        if roles not in self._with_roles:
            self._with_roles[roles] = tuple(index for index, node in enumerate(self.nodes) if node.role in roles)
        return self._with_roles[roles]

    @cached_property
    def _with_roles(self) -> dict[tuple[Role, ...], tuple[int, ...]]:
        return {}

    @cached_property
    def context_node(self) -> int | None:
        """One node stands for all the context columns."""
        return next(iter(self.nodes_with("context")), None)

    @cached_property
    def exogenous(self) -> tuple[int, ...]:
        """Hidden factors, the seasons and the context. They are never effects, so it is safe to condition on them."""
        return self.nodes_with("factor", "season", "context")

    @cached_property
    def incomplete(self) -> Bools:
        """Which nodes have a missing cell."""
        return np.isnan(self.values.sum(axis=1))

    @cached_property
    def lags_in_step(self) -> frozenset[int]:
        """All the lagged nodes, if nine rows in ten have every one of them. Otherwise none."""
        lagged = self.nodes_with("lag")
        return frozenset(lagged if lagged and self.complete(lagged).mean() >= 0.9 else ())

    @cached_property
    def _further_own_lags(self) -> frozenset[int]:
        wanted = {node for v, nodes in self.structure.past.items() for node in nodes if self.variable_of(node) != v}
        return frozenset(node for node in self.nodes_with("lag") if self.nodes[node].lag > 1 and node not in wanted)

    def may_bend(self, node: int) -> bool:
        """False for a further lag that only its own variable follows: an autoregression is straight."""
        return node not in self._further_own_lags

    @cached_property
    def correlation(self) -> Floats:
        """Pearson's correlations between the nodes, with each missing cell at its column's mean."""
        scaled = standardise(self.values)
        scaled[self.incomplete] = np.nan_to_num(scaled[self.incomplete])
        read_only(correlation := scaled @ scaled.T / self.rows)
        return correlation

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a test can see: the data, and the nodes that preparation added."""
        added = self.nodes[len(self.variables) :]
        digest = hashlib.sha256(repr([self.data_hash, added]).encode())
        digest.update(np.ascontiguousarray(self.values[len(self.variables) :]).data)
        return digest.hexdigest()

    @cached_property
    def data_hash(self) -> str:
        """A hash of every name, type, cell and context value."""
        count = len(self.variables)
        digest = hashlib.sha256(repr([(node.name, node.kind, node.labels) for node in self.nodes[:count]]).encode())
        digest.update(np.ascontiguousarray(self.values[:count]).data)
        if context := self.context:
            digest.update(repr(context.domains).encode() + context.stamps.tobytes())
            digest.update(context.domain.tobytes() + context.stamp.tobytes())
            digest.update(b"" if context.offsets is None else context.offsets.tobytes())
        for column in self.fixed:
            digest.update(repr(column.node).encode() + column.values.tobytes())
        return digest.hexdigest()

    @cached_property
    def _indices(self) -> dict[str, int]:
        context = dict.fromkeys(self.context.columns, *self.nodes_with("context")) if self.context else {}
        return {str(node): index for index, node in reversed(list(enumerate(self.nodes)))} | context

    def index(self, name: str) -> int:
        """The node of this name. Every context column names the one context node."""
        if name not in self._indices:
            raise SpecError(f"There is no column {name!r} in the search. {suggestion(name, self._indices)}")
        return self._indices[name]

    def variable_of(self, node: int) -> int:
        """The node of which this is a lag. Any other node is its own."""
        return self._indices[self.nodes[node].name] if self.nodes[node].lag else node

    def names(self, nodes: Iterable[int]) -> list[str]:
        return [str(self.nodes[node]) for node in nodes]

    @cached_property
    def _scores(self) -> dict[int, Floats]:
        return {}

    def scores(self, node: int) -> Floats:
        """The node's values mapped by rank onto a standard normal. Categories are ranked by how common they are."""
        if node not in self._scores:
            values = self.values[node]
            if self.nodes[node].kind == "categorical":
                values = 0 * values - np.argsort(self.commonest(node))[np.nan_to_num(values).astype(int)]
            self._scores[node] = normal_scores(values)
            read_only(self._scores[node])
        return self._scores[node]

    def commonest(self, node: int) -> Ints:
        """A categorical node's codes, commonest first. Ties go by a category's rows, never by its label."""
        codes = np.nan_to_num(self.values[node], nan=-1).astype(int) + 1
        counts = np.bincount(codes, 1 + np.arange(len(codes)) / len(codes) ** 2, len(self.nodes[node].labels) + 1)
        return np.argsort(-counts[1:])

    def numeric(self, node: int) -> Floats:
        """(features, rows): the values of an ordered node, or indicators of a categorical one."""
        kind, values = self.nodes[node].kind, self.values[node]
        if kind == "context" and self.context:
            return self.context.numeric()
        if kind == "season" and self.structure.seasons is not None:
            return self.structure.seasons
        if kind == "categorical":
            return indicators(np.nan_to_num(values, nan=-1).astype(int), len(self.nodes[node].labels))
        return values[None]

    def complete(self, nodes: Iterable[int]) -> Bools:
        """The rows in which none of these nodes is missing."""
        return ~np.isnan(self.values[[node for node in nodes if self.incomplete[node]]].sum(axis=0))

    def arrays(self, *groups: Iterable[int]) -> list[Floats]:
        """For each group of nodes a (rows, features) matrix, on the rows where all the groups are complete."""
        members = [tuple(group) for group in groups]
        rows = self.complete(node for group in members for node in group)
        return [np.vstack([np.empty((0, self.rows)), *map(self.numeric, group)])[:, rows].T for group in members]

    def take(self, rows: Ints) -> Table:
        """These rows, which must ascend. Lagged nodes keep their values."""
        span = as_span(rows)
        return replace(
            self,
            values=self.values[:, span],
            context=self.context and self.context.take(rows),
            structure=self.structure.on_rows(span),
            given_order=None if self.given_order is None else self.given_order[span],
        )

    def of_variables(self, variables: Iterable[int]) -> Table:
        """These variables alone, with the context. It comes before preparation, which refers to nodes by number."""
        kept = [*sorted(variables), *self.nodes_with("context")]
        return replace(self, nodes=tuple(self.nodes[node] for node in kept), values=self.values[kept])

    def with_structure(self, **found: Any) -> Table:
        return replace(self, structure=replace(self.structure, **found))

    def with_nodes(self, nodes: Sequence[Node], values: Iterable[Floats]) -> Table:
        """The table with further nodes, each in the place of its role."""
        everyone = [*self.nodes, *nodes]
        order = sorted(range(len(everyone)), key=lambda node: get_args(Role).index(everyone[node].role))
        columns = [*self.values, *values]
        return replace(self, nodes=tuple(everyone[k] for k in order), values=np.array([columns[k] for k in order]))

    def pooled_over_time(self) -> Table:
        """A panel as one domain: each number less its unit's mean, in the order of time."""
        assert self.context
        context, values, order = self.context, self.values.copy(), np.argsort(self.context.stamp, kind="stable")
        for node in (node for node, about in enumerate(self.nodes) if about.kind == "continuous"):
            present = ~np.isnan(values[node])
            sums, counts = (np.bincount(context.domain, each) for each in (np.nan_to_num(values[node]), present))
            values[node] -= (sums / np.maximum(counts, 1))[context.domain]
        pooled = replace(context, domain=np.zeros(self.rows, dtype=int), domains=("",), stamp=context.stamp[order])
        structure = replace(self.structure.on_rows(order), growing=frozenset())  # they are no longer positive
        given = None if self.given_order is None else self.given_order[order]
        return replace(self, values=values[:, order], context=pooled, structure=structure, given_order=given)

    def folds(self, count: int, consecutive: bool) -> list[Table]:
        """All the rows, in parts of equal size: stretches of the context, or each spread over the whole of it."""
        place = np.arange(self.rows)
        fold = ((spread := place * GOLDEN_RATIO % 1) * count).astype(int)
        if consecutive and self.context:
            # Rows that share a place are sorted by their values, so a cut among them would select by value.
            fold[np.lexsort([spread, self.context.cell])] = place * count // self.rows
        parts = []
        for rows in (np.flatnonzero(fold == each) for each in range(count)):
            part = self.take(rows)
            if consecutive and self.context:
                stamps = np.unique(self.context.stamp[rows])
                inside = [at for at in self.structure.breaks if stamps[0] < at <= stamps[-1]]
                structure = replace(part.structure, breaks=tuple(np.searchsorted(stamps, inside).tolist()))
                part = replace(part, context=self.context.stretch(rows), structure=structure)
            parts.append(part)
        return parts

    def thinned(self, most: int) -> Table:
        """About `most` rows, spread evenly over every domain and all of time, whatever the domains are called."""
        if self.rows <= most:
            return self
        place = np.arange(self.rows)
        if self.context:
            place -= np.searchsorted(self.context.domain, self.context.domain)
        # Multiples of the golden ratio are evenly spread, yet in step with no season.
        return self.take(np.flatnonzero(place * GOLDEN_RATIO % 1 < most / self.rows))
