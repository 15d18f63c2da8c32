"""A table's nodes as features, each computed once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from driftgraph.data import Table
from driftgraph.models.cache import Cache, Value, briefly_memoized, memoized
from driftgraph.models.context_design import ContextDesign
from driftgraph.models.drift import drift_features, gain_features
from driftgraph.models.encoder import Encoder
from driftgraph.models.responses import Responses
from driftgraph.numerics.arrays import Floats, Ints, indicators, row_products, standardise
from driftgraph.numerics.bases import kernel_features
from driftgraph.numerics.groups import Groups

BUDGET_BYTES = 256 * 2**20
MOST_DOMAIN_CELLS = 2 * 10**7  # domains x rows, past which no feature is made for each domain
ROWS_FOR_RESPONSES = 20_000


class Scales(NamedTuple):
    """An ordered node on the two scales on which its mechanism might be additive."""

    both: Floats  # (2, rows): its encoder's other scale, and the plain one
    log_jacobian: float  # of the first against the second


class EncodedTable(Cache):
    """Features are (count, rows) in single precision, centred, and zero in missing cells.

    A part of a table's rows uses the encoders of the `whole`, and shares its budget.
    """

    def __init__(self, table: Table, whole: EncodedTable | None = None) -> None:
        super().__init__(BUDGET_BYTES)
        self.table: Table = table
        self._whole = whole

    def get_or_compute(self, key: Hashable, compute: Callable[[], Value], cheap: bool = False) -> Value:
        if self._whole:
            return self._whole.get_or_compute((self, key), compute, cheap=True)
        return super().get_or_compute(key, compute, cheap)

    def __reduce__(self) -> tuple[Any, ...]:
        """Features are quicker to compute again than to send to a worker."""
        return type(self), (self.table, self._whole)

    def part(self, table: Table) -> Self:
        """For a table of some of these rows."""
        return self if table is self.table else type(self)(table, self._whole or self)

    @briefly_memoized
    def thinned(self, most_rows: int) -> Self:
        return self.part(self.table.thinned(most_rows))

    @memoized
    def smooth_encoder(self, node: int) -> Encoder:
        """That of a variable, lagged or not, or of a hidden factor, from its own values alone."""
        table, variable = self.table, self.table.variable_of(node)
        if self._whole or variable != node:
            return (self._whole or self).smooth_encoder(variable)
        categories = table.commonest(node) if table.nodes[node].kind == "categorical" else None
        return Encoder.fit(table.values[node], node in table.structure.growing, categories)

    @memoized
    def encoder(self, node: int) -> Encoder:
        """With the clearest sharp or wavy response to the node, if a variable has one."""
        if self._whole:
            return self._whole.encoder(node)
        encoder = self.smooth_encoder(node)
        if encoder.categories is not None or not self.table.may_bend(node):
            return encoder
        sample = self.thinned(ROWS_FOR_RESPONSES)
        curve = sample._responses().missed_curve(node, sample.smooth_basis(node))
        return encoder if curve is None else replace(encoder, response=curve)

    @briefly_memoized
    def basis(self, node: int) -> Floats:
        """Uncorrelated functions of one node, smoothest first. For the context, those by which a gain may vary."""
        kind = self.table.nodes[node].kind
        if kind == "context":
            return self._gains()
        if kind == "season":
            return self.table.numeric(node).astype(np.float32)
        encoder = self.encoder(node)
        return self.smooth_basis(node) if encoder.response is None else encoder.basis(self.table.values[node])

    @briefly_memoized
    def smooth_basis(self, node: int) -> Floats:
        """The same from its own values alone, without a sharp response."""
        return self.smooth_encoder(node).basis(self.table.values[node])

    @briefly_memoized
    def scales(self, node: int) -> Scales:
        encoder, values = self.smooth_encoder(node), self.table.values[node]
        both = np.array([encoder.other.forward(values), encoder.plain.forward(values)], dtype=np.float32)
        both[:, np.isnan(values)] = 0
        return Scales(both, encoder.other.log_jacobian - encoder.plain.log_jacobian)

    def plain(self, node: int) -> Floats:
        """(rows,): a node of any kind as one number of unit variance, in double precision. NaN where it is missing."""
        if self.table.nodes[node].kind == "categorical":
            return self.table.scores(node)
        return self.smooth_encoder(node).plain.forward(self.table.values[node])

    def lead(self, node: int) -> Floats:
        """The same on a scale on which no few rows hold most of the variance."""
        if self.table.nodes[node].kind == "categorical":
            return self.table.scores(node)
        return self.smooth_encoder(node).lead.forward(self.table.values[node])

    @briefly_memoized
    def indicators(self, node: int) -> Floats:
        """Of a categorical node's values, commonest first. They are not centred."""
        categories = self.smooth_encoder(node).categories
        assert categories is not None
        return (self.table.values[node] == categories[:, None]).astype(np.float32)

    @briefly_memoized
    def previous(self, lag: int) -> Ints:
        assert self.table.context
        return self.table.context.previous(lag)

    @briefly_memoized
    def drift(self) -> Floats:
        """The functions of time by which a level may vary."""
        assert self.table.context
        return drift_features(self.table.context, self.table.structure.breaks)

    def gaps_among(self, nodes: Iterable[int]) -> frozenset[int]:
        """The nodes whose missing cells decide the rows. All lags count as one where that costs few rows."""
        table = self.table
        gaps = frozenset(node for node in nodes if table.incomplete[node])
        return gaps if gaps.isdisjoint(table.lags_in_step) else gaps | table.lags_in_step

    @briefly_memoized
    def complete_rows(self, gaps: frozenset[int]) -> Ints | None:
        """None stands for all the rows."""
        return np.flatnonzero(self.table.complete(gaps)) if gaps else None

    def on_rows(self, values: Any, gaps: frozenset[int]) -> Any:
        return values.take(self.complete_rows(gaps), axis=-1) if gaps else values

    @briefly_memoized
    def context_design(self, held: frozenset[int], gaps: frozenset[int], precision: type) -> ContextDesign:
        """Of some exogenous nodes on the rows that are complete in `gaps`: domains' levels, smooth drift, seasons."""
        table = self.table
        context = table.context if table.context_node in held else None
        domain = context.domain if context else np.zeros(table.rows, dtype=int)
        features = [standardise(table.numeric(node)) for node in sorted(held) if node != table.context_node]
        features.append(self.drift() if context else np.empty((0, table.rows), dtype=np.float32))
        stacked: Floats = np.concatenate(features, dtype=precision)
        return ContextDesign([Groups(self.on_rows(domain, gaps))], self.on_rows(stacked, gaps))

    @memoized
    def _responses(self) -> Responses:
        table = self.table
        design = self.context_design(frozenset(table.exogenous), frozenset(), np.float32)
        values = np.nan_to_num(np.array([self.lead(variable) for variable in table.variables], dtype=np.float32))
        return Responses(table, design.residualize(values))

    def _gains(self) -> Floats:
        table, context = self.table, self.table.context
        assert context
        time, size = gain_features(context, table.structure.breaks), int(np.clip(0.25 * table.rows**0.5, 6, 20))
        has_contrasts = context.has_domains and len(context.domains) * table.rows <= MOST_DOMAIN_CELLS
        seasons = table.structure.seasons
        if seasons is None and not has_contrasts:
            return time
        scores = np.nan_to_num(np.array([table.scores(variable) for variable in table.variables], dtype=np.float32))
        if seasons is not None:
            # An effect may come and go with the patterns that the variables follow most, as that of clouds by day.
            patterns = np.linalg.svd(scores @ seasons.T, full_matrices=False)[2][:3] @ seasons
            time = np.vstack([time[:2], patterns, time[2:]])
        if not has_contrasts:
            return time
        members = indicators(context.domain, len(context.domains)).astype(np.float32)
        members = members[members.any(axis=1)]
        members /= np.sqrt(members.mean(axis=1, keepdims=True))
        # The contrasts between domains along which the variables differ most come first, whatever the labels.
        moments = np.vstack([scores, kernel_features(scores, 3).reshape(-1, table.rows)])
        moments = (moments - moments.mean(axis=1, keepdims=True)) @ members.T
        contrasts = np.linalg.svd(moments, full_matrices=False)[2][: min(len(members) - 1, 2 * size)] @ members
        if not context.has_time:
            return contrasts
        mixed = row_products(contrasts[:3], time[:2])
        return np.vstack([contrasts[:2], time[:3], contrasts[2:size], time[3:], mixed])
