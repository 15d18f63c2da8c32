"""What a series is measured against: its local trend and its seasons, without letting the future into the past."""

from __future__ import annotations

import numpy as np

from driftgraph.data import Table
from driftgraph.models.context_design import ContextDesign
from driftgraph.numerics.arrays import Floats, Ints, as_span, sums_before
from driftgraph.numerics.bases import drift_size
from driftgraph.numerics.groups import Groups, within_groups


class LocalDesign(ContextDesign):
    """On some ascending rows of a table. Features are (features, those rows)."""

    def __init__(self, table: Table, rows: Ints) -> None:
        context, seasons = table.context, table.structure.seasons
        self.is_short = bool(context and context.is_short_panel)
        self._unit = period = np.zeros(len(rows), dtype=int)
        if context:
            self._unit, stamps = context.domain[rows], len(context.stamps)
            span = len(rows) if self.is_short else len(rows) // len(context.domains)
            borders = np.r_[np.linspace(0, stamps, 2 * drift_size(span) + 2)[1:-1:2], table.structure.breaks]
            period = np.searchsorted(np.sort(borders), context.stamp[rows], side="right")
        # A block is a stretch of one unit. A level alone would leave a slope in it, which passes for a memory.
        block = self._unit if self.is_short else self._unit * (period.max(initial=0) + 1) + period
        is_sloped = context and context.has_time and not self.is_short
        self._blocks = Groups(block, context.clock[context.stamp[rows]] if context and is_sloped else None)
        self.block_count = len(self._blocks)
        has_seasons = seasons is not None and len(rows) > 3 * len(seasons)
        features = seasons[:, as_span(rows)] if seasons is not None and has_seasons else None
        super().__init__([Groups(period) if self.is_short else self._blocks], features)

    def residualize(self, values: Floats) -> Floats:
        """A steep trend needs double precision. The many waves of a season do not, and cost half without it."""
        left = within_groups(self.groupings, values)
        if values.size and len(self.basis):
            left -= (left.astype(np.float32) @ self.basis.T) @ self.basis
        return left

    def ahead(self, features: Floats) -> Floats:
        """Less the baseline. In a short panel, that of a row is its unit's mean from there on (Arellano and Bover)."""
        features = self.residualize(features)
        if not self.is_short:
            return features
        later, count = (each[..., ::-1] for each in sums_before(features[:, ::-1], self._unit[::-1]))
        return (features - later / np.maximum(count, 1)) * np.sqrt(count / (count + 1))

    def behind(self, features: Floats) -> Floats:
        """Less a baseline that, in a short panel, knows no later row: the best linear guess at the unit's level.

        Where units hardly differ that leaves the values, and where they differ much, the changes.
        """
        features = self.residualize(features)
        if not self.is_short:
            return features
        within = np.sum(self.within_blocks(features) ** 2, axis=1) / max(len(self._unit) - self.block_count, 1)
        between = np.mean(features * features, axis=1) - within
        prior_rows = (within + 1e-12) / np.maximum(between, 1e-12)
        earlier, count = sums_before(features, self._unit)
        return features - (earlier + features) / (count + 1 + prior_rows[:, None])

    def false_memory(self, lags: Ints) -> Floats:
        """The autocorrelation that taking out the blocks' levels and slopes gives to white noise."""
        sizes = self._blocks.sizes
        share = np.minimum(lags[:, None] / sizes, 1)
        return -((1 - share) + (1 - 3 * share + 2 * share**3)).sum(axis=1) / sizes.sum()

    def within_blocks(self, features: Floats) -> Floats:
        return features - self._blocks.each_row(self._blocks.means(features))
