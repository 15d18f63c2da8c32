"""Regression on kernel features of a set of nodes, for tests of independence and of change.

What the context and the seasons explain is removed from each block of features once. Every regression that holds them
then works on the few features of its own members (Frisch and Waugh 1933).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import cached_property
from itertools import combinations

import numpy as np

from driftgraph.models.cache import briefly_memoized
from driftgraph.models.encoded import EncodedTable
from driftgraph.numerics.arrays import Floats, orthonormal, standardise
from driftgraph.numerics.index_curves import IndexCurves
from driftgraph.numerics.least_squares import Ridge

ROWS_PER_REGRESSOR = 10
MOST_REGRESSORS = 180
MOST_CELLS = 3 * 10**7  # of the design
PENALTY = 1e-5  # for each row: just enough to keep collinear regressors apart
CATEGORIES_AT_ONCE = 8
QUIETEST = 0.2  # of the mean spread. A quieter domain may hold only the regression's own error
MANY_MEMBERS = 4  # past which the lagged ones get no products


class Regression:
    """On one set of nodes, over the rows that are complete in `gaps`."""

    def __init__(self, encoded: EncodedTable, given: Iterable[int], gaps: frozenset[int]) -> None:
        table, given = encoded.table, sorted(given)
        self.encoded, self.gaps = encoded, gaps
        self.members = [node for node in given if table.nodes[node].role in ("variable", "lag", "factor")]
        self.held = frozenset(given).difference(self.members)
        self.design = encoded.context_design(self.held, gaps, np.float32)
        self.rows = encoded.complete_rows(gaps)
        self.count = table.rows if self.rows is None else len(self.rows)
        self.spare_rows = self.count - self.design.size
        self._pairs: dict[tuple[int, int], Floats] = {}
        self._ridge: Ridge | None = None
        self._further: Ridge | None = None  # on what the members leave of further regressors
        if self.members and self.spare_rows > 0:
            room = (self.count - self.design.size // 2) // ROWS_PER_REGRESSOR - min(self.design.size, 120) // 2
            room = min(room, int(1.5 * self.count**0.5) + 20, MOST_REGRESSORS, MOST_CELLS // table.rows)
            own, gains, self._pairs = self._blocks(room)
            design = np.concatenate([*own, *gains, *self._pairs.values()])
            if len({table.nodes[member].name for member in self.members}) < len(self.members):
                _whiten_leads(design, own)
            self.spare_rows -= len(design)
            self._ridge = Ridge(design, PENALTY * self.count) if self.spare_rows > 0 and len(design) else None

    def on_rows(self, values: np.ndarray) -> np.ndarray:
        return values if self.rows is None else values.take(self.rows, axis=-1)

    def residualize(self, responses: Floats) -> Floats:
        return self.less_members(self.design.residualize(responses))

    def less_context(self, features_of: Callable[..., Floats], *arguments: Hashable) -> Floats:
        """`features_of(encoded, *arguments)` less the context, which all regressions on these rows share."""
        return _less_context(self.encoded, self.held, self.gaps, features_of, *arguments)

    def evened(self, noise: Floats) -> Floats:
        """Standardised noise over its spread in each domain, if those are held. A loud one must not drown the rest."""
        (domains,) = self.design.groupings
        if len(domains) < 2:
            return noise
        spreads = (1.25 * domains.sums(np.abs(noise)) + 2) / (domains.sizes + 2).astype(np.float32)
        return noise / domains.each_row(np.maximum(spreads, QUIETEST))

    def less_members(self, cleared: Floats) -> Floats:
        for ridge in (self._ridge, self._further):
            cleared = ridge.residuals(cleared) if ridge and len(cleared) else cleared
        return cleared

    @cached_property
    def index_curves(self) -> IndexCurves | None:
        """For curves of weighted sums of the members without a lag, which products miss. It takes three."""
        nodes = self.encoded.table.nodes
        ordered = [
            self.encoded.basis(m)[:1] for m in self.members if nodes[m].kind != "categorical" and not nodes[m].lag
        ]
        if sum(map(len, ordered)) < 3:
            return None
        # A copy, since a cycle of references would keep every design alive until the garbage collector runs.
        return IndexCurves(standardise(self.on_rows(np.concatenate(ordered))), copy(self).residualize)

    def interactions(self, values: Floats, left: Floats) -> dict[tuple[int, int], float]:
        """For each pair of members, what its products explain of the values beyond chance, as a share of `left`."""
        if not (self._ridge and self._pairs):
            return {}
        sizes = np.array([len(block) for block in self._pairs.values()])
        gains = self._ridge.effects(values)[-sizes.sum() :] ** 2 / (left @ left + 1e-12)
        shares = np.add.reduceat(gains, sizes.cumsum() - sizes) - (sizes + 3 * np.sqrt(2 * sizes)) / self.count
        return dict(zip(self._pairs, np.maximum(shares, 0).tolist(), strict=True))

    def extended(self, features: Floats) -> Regression:
        """With further regressors, which are on this regression's rows."""
        wider = copy(self)
        wider._further = Ridge(
            self.less_members(_unit_variance(self.design.residualize(features))), PENALTY * self.count
        )
        wider.spare_rows -= len(features)
        return wider

    def _block(self, features_of: Callable[..., Floats], *arguments: int) -> Floats:
        return _regressors(self.encoded, self.held, self.gaps, features_of, *arguments)

    def _blocks(self, room: int) -> tuple[list[Floats], list[Floats], dict[tuple[int, int], Floats]]:
        """Each member's features, then as many products, with the context and of each pair, as the rows afford."""
        of, table, members = self.encoded.basis, self.encoded.table, self.members
        each, own = max(room // max(sum(map(table.may_bend, members)), 1), 2), {}
        for m in members:
            most = None if table.nodes[m].kind != "continuous" else each if table.may_bend(m) else 1
            own[m] = self._block(EncodedTable.basis, m)[:most]
        room -= sum(map(len, own.values()))
        mixing = [m for m in members if len(own[m]) and (len(members) <= MANY_MEMBERS or not table.nodes[m].lag)]
        gains = (
            of(*table.nodes_with("context"))
            if table.context_node in self.held
            else np.empty((0, table.rows), np.float32)
        )
        pairs, few = list(combinations(mixing, 2)), min(max(len(gains) // 2, 8), len(gains))
        # A varying gain matters most on a member's leading feature, and a product on the two leading ones.
        # Categories have no order, so several count as one.
        width = {m: min(len(own[m]), CATEGORIES_AT_ONCE) if table.nodes[m].labels else 1 for m in mixing}
        orders, size = 0, 0
        for order in range(2 + (self.count > 300) + (self.count > 2000) + (self.count > 10_000)):
            size += sum(width[a] * width[b] for a, b in pairs) * (order + 1)
            size += len(mixing) * (len(gains) if not order else few * (order < 3))
            if size > room:
                break
            orders += 1
        products = []
        for m in mixing if len(gains) else ():
            leading = self._block(_gain_products, m, 0, len(gains))
            products.append(leading if orders else leading[: max(room, 0) // len(mixing)])
            for order in range(1, min(orders, 3, len(own[m]))):
                products.append(self._block(_gain_products, m, order, few))
        paired = {
            (a, b): self._block(_pair_products, a, b, orders, width[a], width[b]) for a, b in (pairs if orders else ())
        }
        return list(own.values()), products, paired


@briefly_memoized
def _less_context(
    encoded: EncodedTable, held: frozenset[int], gaps: frozenset[int], features_of: Callable[..., Floats], *of: Hashable
) -> Floats:
    features = encoded.on_rows(features_of(encoded, *of), gaps)
    return encoded.context_design(held, gaps, np.float32).residualize(features)


@briefly_memoized
def _regressors(encoded: EncodedTable, *key: Hashable) -> Floats:
    return _unit_variance(_less_context.__wrapped__(encoded, *key))  # type: ignore[attr-defined]


def _gain_products(encoded: EncodedTable, member: int, order: int, count: int) -> Floats:
    """One of the member's features times the first of those by which a gain may vary."""
    return encoded.basis(member)[order] * encoded.basis(*encoded.table.nodes_with("context"))[:count]


def _pair_products(encoded: EncodedTable, a: int, b: int, orders: int, a_step: int, b_step: int) -> Floats:
    first, second = encoded.basis(a), encoded.basis(b)
    pairs = [(i, j) for i in range(len(first)) for j in range(len(second)) if i // a_step + j // b_step < orders]
    return np.array([first[i] * second[j] for i, j in pairs])


def _whiten_leads(design: Floats, own: list[Floats]) -> None:
    """Lags of a smooth series are nearly one column, and the penalty would drown their differences."""
    starts = np.cumsum([0, *map(len, own)])
    leads = [start for start, block in zip(starts, own, strict=False) if len(block)]
    white = orthonormal(design[leads].astype(float), 1e-11) * design.shape[1] ** 0.5
    design[leads] = np.vstack([white, np.zeros((len(leads) - len(white), design.shape[1]))])


def _unit_variance(features: Floats) -> Floats:
    """Those that are only rounding become zero."""
    variances = np.vecdot(features, features) / features.shape[1]
    return features * ((variances > 1e-9) / np.sqrt(variances + np.float32(1e-20)))[:, None]
