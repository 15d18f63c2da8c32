"""The regression behind `kci`, on kernel features of a conditioning set."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, Ints, indicators
from driftgraph.numerics.ridge import Ridge

ROWS_PER_REGRESSOR = 10
MOST_REGRESSORS = 260
PENALTY = 1e-5  # for each row: just enough to keep collinear regressors apart
MANY_DOMAINS = 24


class Regression:
    """Regression on one conditioning set, over `rows` (None: all of them)."""

    def __init__(self, features: Features, given: tuple[int, ...], rows: Ints | None) -> None:
        table = features.table
        self.features, self._rows = features, rows
        self.count = table.rows if rows is None else len(rows)
        self.members = [node for node in given if node not in table.exogenous]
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
        room = min((self.count - absorbed) // ROWS_PER_REGRESSOR, MOST_REGRESSORS) - sum(map(len, blocks)) // 2
        design = self.on_rows(np.concatenate(blocks + self._member_blocks(room, context is not None)))
        self.spare_rows = self.count - absorbed - len(design)
        if self.spare_rows > 0 and len(design):
            self._ridge: Ridge | None = Ridge(self._centred(design), PENALTY * self.count)
        else:
            self._ridge = None

    def residuals(self, responses: Floats) -> Floats:
        responses = self._centred(responses)
        return self._ridge.residuals(responses) if self._ridge and len(responses) else responses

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
        own = [features.of(m) if table.nodes[m].kind != "continuous" else features.of(m)[:each] for m in members]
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
