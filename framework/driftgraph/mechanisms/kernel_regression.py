"""Regression on kernel features of a set of nodes, for tests of independence and of change."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, Ints, indicators, orthonormal, standardise
from driftgraph.numerics.index_curves import without_index_curves
from driftgraph.numerics.ridge import Ridge

ROWS_PER_REGRESSOR = 10
MOST_REGRESSORS = 260
MOST_CELLS = 3 * 10**7  # of the design
PENALTY = 1e-5  # for each row: just enough to keep collinear regressors apart
MANY_DOMAINS = 24


class Regression:
    """Regression on one conditioning set, over `rows` (None: all of them)."""

    def __init__(self, features: Features, given: tuple[int, ...], rows: Ints | None) -> None:
        table = features.table
        self.features, self._rows = features, rows
        self.count = table.rows if rows is None else len(rows)
        self.members = [node for node in given if table.nodes[node].role in ("variable", "lag", "factor")]
        self._domain, absorbed = None, 0
        context = table.context if table.context_node in given else None
        blocks = [features.of(node) for node in given if table.nodes[node].kind == "season"]
        if context and len(context.domains) > MANY_DOMAINS:  # subtracting means is cheaper than so many regressors
            self._domain, absorbed = self.on_rows(context.domain), len(context.domains)
        elif context:
            blocks.append(features.kept("domains", lambda: _domain_levels(context.domain, len(context.domains))))
        else:
            blocks.append(np.ones((1, table.rows), dtype=np.float32))
        blocks += [features.drift()] if context else []
        room = (
            min((self.count - absorbed) // ROWS_PER_REGRESSOR, MOST_REGRESSORS, MOST_CELLS // table.rows)
            - sum(map(len, blocks)) // 2
        )
        own = self._member_blocks(room, context is not None)
        design = self.on_rows(np.concatenate(blocks + own))
        if len({table.nodes[member].name for member in self.members}) < len(self.members):
            # Lags of a smooth series are nearly one column, and the penalty would drown their differences.
            starts = np.cumsum([sum(map(len, blocks)), *map(len, own)])
            leading = [start for start, block in zip(starts, own[: len(self.members)], strict=False) if len(block)]
            white = orthonormal(standardise(design[leading].astype(float)), 1e-11) * self.count**0.5
            design[leading] = np.vstack([white, np.zeros((len(leading) - len(white), self.count))])
        self.spare_rows = self.count - absorbed - len(design)
        if self.spare_rows > 0 and len(design):
            self._ridge: Ridge | None = Ridge(self._centred(design), PENALTY * self.count)
        else:
            self._ridge = None

    def residuals(self, responses: Floats) -> Floats:
        responses = self._centred(responses)
        return self._ridge.residuals(responses) if self._ridge and len(responses) else responses

    def without_shared_curves(self, values: Floats, left: Floats) -> Floats:
        """One response's residuals `left`, less any curves of weighted sums of the members, which products miss."""
        ordered = [self.features.of(m)[:1] for m in self.members if self.features.table.nodes[m].kind != "categorical"]
        if sum(map(len, ordered)) < 2:
            return left
        return without_index_curves(self._centred(self.on_rows(np.concatenate(ordered))), values, left, self.residuals)

    def on_rows(self, values: np.ndarray) -> np.ndarray:
        return values if self._rows is None else values.take(self._rows, axis=-1)

    def _centred(self, values: Floats) -> Floats:
        return values if self._domain is None else within_domains(values, self._domain)

    def _member_blocks(self, room: int, with_context: bool) -> list[Floats]:
        """Each member's features, then as many products, among them and with the context, as the rows afford."""
        features, table, members = self.features, self.features.table, self.members
        if not members:
            return []
        each = max(room // len(members), 2)
        own = [
            features.of(m) if table.nodes[m].kind in ("discrete", "categorical") else features.of(m)[:each]
            for m in members
        ]
        room -= sum(map(len, own))
        pairs = list(combinations(own, 2))
        gains = features.of(*table.nodes_with("context")) if with_context else own[0][:0]
        depth = 1 + (self.count > 300) + (self.count > 2000) + (self.count > 10_000)
        # A varying gain matters most on a member's leading feature, and a product on the two leading ones.
        products = [(block[:1], gains) for block in own] + [(a[:1], b[:1]) for a, b in pairs]
        for order in range(1, depth + 1):
            layer = [(a[k : k + 1], b[order - k : order - k + 1]) for a, b in pairs for k in range(order + 1)]
            layer += [(block[order : order + 1], gains[: max(len(gains) // 2, 8)]) for block in own if order < 3]
            if sum(len(a) * len(b) for a, b in (*products, *layer)) > room:
                break
            products += layer
        if sum(len(a) * len(b) for a, b in products) > room:
            products = [(block[:1], gains[: max(room, 0) // len(own)]) for block in own]
        return own + [a * b for a, b in products if len(a) and len(b)]


def _domain_levels(domain: Ints, count: int) -> Floats:
    return indicators(domain, count).astype(np.float32) * np.float32(count**0.5)
