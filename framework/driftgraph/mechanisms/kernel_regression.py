"""Regression on kernel features of a set of nodes, for tests of independence and of change.

What the context and the seasons explain is removed from each block of features once. Every regression that holds them
then works on the few features of its own members (Frisch and Waugh 1933).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from driftgraph.data import Table
from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, Ints, indicators, orthonormal, project_out, runs, standardise
from driftgraph.numerics.index_curves import IndexCurves
from driftgraph.numerics.ridge import Ridge

ROWS_PER_REGRESSOR = 10
MOST_REGRESSORS = 180
MOST_CELLS = 3 * 10**7  # of the design
PENALTY = 1e-5  # for each row: just enough to keep collinear regressors apart
MANY_DOMAINS = 24
CATEGORIES_AT_ONCE = 8
QUIETEST = 0.2  # of the mean spread. A quieter domain may hold only the regression's own error
MANY_MEMBERS = 4  # past which the lagged ones get no products


def gaps_among(table: Table, nodes: Iterable[int]) -> frozenset[int]:
    """The nodes whose missing cells decide the rows. All lags count as one where that costs few rows."""
    gaps = frozenset(node for node in nodes if table.incomplete[node])
    return gaps if gaps.isdisjoint(table.lags_in_step) else gaps | table.lags_in_step


class Base:
    """The rows that are complete in `gaps`, and on them the constant or else the context, and the seasons."""

    def __init__(self, features: Features, held: tuple[int, ...], gaps: frozenset[int]) -> None:
        table, self.key = features.table, (held, gaps)
        self.rows = np.flatnonzero(table.complete(gaps)) if gaps else None
        self.count = table.rows if self.rows is None else len(self.rows)
        self.context = context = table.context if table.context_node in held else None
        blocks, self._domain, self.size = [features.of(n) for n in held if n != table.context_node], None, 0
        if context and len(context.domains) > MANY_DOMAINS:  # subtracting means is cheaper than so many regressors
            self._domain = self.on_rows(context.domain)
            self.size = len(np.unique(self._domain))
        elif context:
            blocks.append(indicators(context.domain, len(context.domains)).astype(np.float32))
        else:
            blocks.append(np.ones((1, table.rows), dtype=np.float32))
        self._basis = design = self.on_rows(np.concatenate(blocks + ([features.drift()] if context else [])))
        if self.count and len(design):
            basis = orthonormal(_unit_length(self._within(design)), 1e-5)
            self._basis = 1.5 * basis - 0.5 * (basis @ basis.T) @ basis  # a step of Newton's mends the rounding
        self.size += len(self._basis)
        self.nbytes = self._basis.nbytes

    def on_rows(self, values: np.ndarray) -> np.ndarray:
        return values if self.rows is None else values.take(self.rows, axis=-1)

    def cleared(self, values: Floats) -> Floats:
        return project_out(self._within(values), self._basis) if len(values) else values

    @cached_property
    def domains(self) -> tuple[Ints, Ints] | None:
        """The first row and the size of each, if there are several and they are held."""
        return runs(self.on_rows(self.context.domain)) if self.context and self.context.has_domains else None

    def _within(self, values: Floats) -> Floats:
        return values if self._domain is None else within_domains(values, self._domain)


class Regression:
    """Regression on one set of nodes, over the rows that are complete in `gaps`."""

    def __init__(self, features: Features, given: Iterable[int], gaps: frozenset[int]) -> None:
        table, self.features, given = features.table, features, sorted(given)
        self.members = [node for node in given if table.nodes[node].role in ("variable", "lag", "factor")]
        held = tuple(node for node in given if node not in self.members)
        self._base = base = features.kept(("base", held, gaps), lambda: Base(features, held, gaps))
        self.rows, self.count, self.on_rows = base.rows, base.count, base.on_rows
        self.spare_rows, self._ridge, self._pairs = self.count - base.size, None, dict[tuple[int, int], Floats]()
        self._further: Ridge | None = None  # on what the members leave of further regressors
        if self.members and self.spare_rows > 0:
            room = (self.count - base.size // 2) // ROWS_PER_REGRESSOR - min(base.size, 120) // 2
            own, gains, self._pairs = self._blocks(
                min(room, int(1.5 * self.count**0.5) + 20, MOST_REGRESSORS, MOST_CELLS // table.rows)
            )
            design = np.concatenate([*own, *gains, *self._pairs.values()])
            if len({table.nodes[member].name for member in self.members}) < len(self.members):
                # Lags of a smooth series are nearly one column, and the penalty would drown their differences.
                leading = [
                    start for start, block in zip(np.cumsum([0, *map(len, own)]), own, strict=False) if len(block)
                ]
                white = orthonormal(design[leading].astype(float), 1e-11) * self.count**0.5
                design[leading] = np.vstack([white, np.zeros((len(leading) - len(white), self.count))])
            self.spare_rows -= len(design)
            self._ridge = Ridge(design, PENALTY * self.count) if self.spare_rows > 0 and len(design) else None

    def residuals(self, responses: Floats) -> Floats:
        return self.less_members(self._base.cleared(responses))

    def cleared(self, key: Hashable, make: Callable[[], Floats]) -> Floats:
        """`make()`, on these rows and less the base, kept for every regression on that base."""
        return self.features.kept((self._base.key, key), lambda: self._base.cleared(self.on_rows(make())), cheap=True)

    def evened(self, noise: Floats) -> Floats:
        """Standardised noise over its spread in each domain, if those are held. A loud one must not drown the rest."""
        if not self._base.domains:
            return noise
        starts, sizes = self._base.domains
        spreads = (1.25 * np.add.reduceat(np.abs(noise), starts, axis=1) + 2) / (sizes + 2).astype(np.float32)
        return noise / np.maximum(spreads, QUIETEST).repeat(sizes, axis=1)

    def less_members(self, cleared: Floats) -> Floats:
        for ridge in (self._ridge, self._further):
            cleared = ridge.residuals(cleared) if ridge and len(cleared) else cleared
        return cleared

    @cached_property
    def index_curves(self) -> IndexCurves | None:
        """For curves of weighted sums of the members without a lag, which products miss. It takes three."""
        nodes = self.features.table.nodes
        ordered = [self.features.of(m)[:1] for m in self.members if nodes[m].kind != "categorical" and not nodes[m].lag]
        if sum(map(len, ordered)) < 3:
            return None
        # A copy, since a cycle of references would keep every design alive until the garbage collector runs.
        return IndexCurves(standardise(self.on_rows(np.concatenate(ordered))), copy(self).residuals)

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
        wider._further = Ridge(self.less_members(self._as_regressors(features)), PENALTY * self.count)
        wider.spare_rows -= len(features)
        return wider

    def _as_regressors(self, features: Floats) -> Floats:
        return _unit_length(self._base.cleared(features)) * np.float32(self.count**0.5)

    def _block(self, key: Hashable, make: Callable[[], Floats]) -> Floats:
        return self.features.kept((self._base.key, key), lambda: self._as_regressors(self.on_rows(make())), cheap=True)

    def _blocks(self, room: int) -> tuple[list[Floats], list[Floats], dict[tuple[int, int], Floats]]:
        """Each member's features, then as many products, with the context and of each pair, as the rows afford."""
        of, table, members = self.features.of, self.features.table, self.members
        each, own = max(room // max(sum(map(table.may_bend, members)), 1), 2), {}
        for m in members:
            most = None if table.nodes[m].kind != "continuous" else each if table.may_bend(m) else 1
            own[m] = self._block(("own", m), partial(of, m))[:most]
        room -= sum(map(len, own.values()))
        mixing = [m for m in members if len(own[m]) and (len(members) <= MANY_MEMBERS or not table.nodes[m].lag)]
        gains = of(*table.nodes_with("context")) if self._base.context else np.empty((0, table.rows), np.float32)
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
            leading = self._block(("gains", m), partial(np.multiply, of(m)[0], gains))
            products.append(leading if orders else leading[: max(room, 0) // len(mixing)])
            for order in range(1, min(orders, 3, len(own[m]))):
                products.append(self._block(("gains", m, order), partial(np.multiply, of(m)[order], gains[:few])))
        paired = {
            (a, b): self._block(("pair", a, b, orders), partial(_products, of(a), of(b), orders, width[a], width[b]))
            for a, b in (pairs if orders else ())
        }
        return list(own.values()), products, paired


def _products(a: Floats, b: Floats, orders: int, a_step: int, b_step: int) -> Floats:
    return np.array([a[i] * b[j] for i in range(len(a)) for j in range(len(b)) if i // a_step + j // b_step < orders])


def _unit_length(features: Floats) -> Floats:
    """Those that are only rounding become zero."""
    squares = np.vecdot(features, features)
    return features * ((squares > 1e-9 * features.shape[1]) / np.sqrt(squares + np.float32(1e-20)))[:, None]
