"""The regressions behind `kci`: what is left of each variable's features, given a conditioning set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from driftgraph.data import Table
from driftgraph.data.drift import within_domains
from driftgraph.data.features import Features
from driftgraph.numerics.arrays import Floats, Ints, indicators, row_products
from driftgraph.numerics.bases import cosines
from driftgraph.numerics.ridge import Ridge
from driftgraph.plugin import Query

ROWS_PER_REGRESSOR = 10
MOST_REGRESSORS = 260
PENALTY = 1e-5  # for each row: just enough to keep collinear regressors apart
MANY_DOMAINS = 24
WEIGHTS = np.array([1.0, 0.7, 0.7, 0.6], dtype=np.float32)  # of a continuous node's tested features
GAIN_WEIGHT = 0.8
DETERMINED = 1e-9  # a feature with less than this share of its variance left says nothing


class Regression:
    """Regression on one conditioning set, over `rows` (None: all of them)."""

    def __init__(self, features: Features, given: tuple[int, ...], rows: Ints | None) -> None:
        table = features.table
        self._features, self._rows = features, rows
        self._count = table.rows if rows is None else len(rows)
        self._members = [node for node in given if node not in table.exogenous]
        self._domain, absorbed = None, 0
        context = table.context if table.context_node in given else None
        blocks = [features.of(node) for node in given if table.nodes[node].kind == "season"]
        if context and len(context.domains) > MANY_DOMAINS:  # subtracting means is cheaper than so many regressors
            self._domain, absorbed = self._on_rows(context.domain), len(context.domains)
        elif context:
            blocks.append(features.kept("domains", lambda: _domain_levels(context.domain, len(context.domains))))
        else:
            blocks.append(np.ones((1, table.rows), dtype=np.float32))
        blocks += [features.drift()] if context else []
        room = min((self._count - absorbed) // ROWS_PER_REGRESSOR, MOST_REGRESSORS) - sum(map(len, blocks)) // 2
        design = self._on_rows(np.concatenate(blocks + self._member_blocks(room, context is not None)))
        self.spare_rows = self._count - absorbed - len(design)
        if self.spare_rows > 0 and len(design):
            self._ridge: Ridge | None = Ridge(self._centred(design), PENALTY * self._count)
        else:
            self._ridge = None

    def tested(self, queries: Sequence[Query]) -> tuple[list[tuple[Floats, Floats]], list[float]]:
        """For each query: the weighted residual features of X and of Y, and how far the set explains both."""
        table = self._features.table
        nodes = sorted({node for query in queries for node in (*query.x, *query.y)})
        continuous = [node for node in nodes if table.nodes[node].kind == "continuous"]
        of, explained = self._continuous(continuous) if continuous else ({}, {})
        for node in set(nodes).difference(continuous):
            values, weights = _plain_features(self._features, node)
            values = self._on_rows(values)
            left = self._residuals(values)
            before, after = values.var(axis=1) + np.float32(1e-9), np.vecdot(left, left) / self._count
            explained[node] = 1 - float(after.sum() / before.sum())
            if node == table.context_node and (lagged := [table.nodes[m] for m in self._members if table.nodes[m].lag]):
                if any(member.wanders for member in lagged):
                    # A random walk is nearly a function of time, and what it leaves of time goes with its own
                    # surprises (as in the Dickey-Fuller test). That remainder must not be magnified.
                    weights = weights * np.sqrt(np.minimum(after / before, 1))
                else:  # a lag soaks up most of a shift in level, in just the direction that would show it
                    left = _whitened(left / np.sqrt(before)[:, None])
            of[node] = self._scaled(left, weights)

        def side(members: tuple[int, ...], opposite: tuple[int, ...]) -> Floats:
            own = of[members[0]] if len(members) == 1 else self._joint([of[node] for node in members])
            if not self._members or table.context_node not in opposite:
                return own
            return self._with_gains(own[:3] if len(members) == 1 and members[0] in continuous else own)

        pairs = [(side(x, y), side(y, x)) for x, y, _ in queries]
        context = max(explained.get(table.context_node, 0), 0)  # type: ignore[arg-type]
        return pairs, [
            context * max(explained[node] for node in (*x, *y) if node != table.context_node)
            if table.context_node in (*x, *y)
            else 0
            for x, y, _ in queries
        ]

    def _member_blocks(self, room: int, with_context: bool) -> list[Floats]:
        """Each member's features, then as many products, among them and with the context, as the rows afford."""
        features, table, members = self._features, self._features.table, self._members
        if not members:
            return []
        each = max(room // len(members), 2)
        own = [features.of(m) if table.nodes[m].kind != "continuous" else features.of(m)[:each] for m in members]
        room -= sum(map(len, own))
        pairs = list(combinations(own, 2))
        gains = features.of(len(table.nodes) - 1) if with_context else own[0][:0]
        depth = 1 + (self._count > 300) + (self._count > 2000) + (self._count > 10_000)
        # A varying gain matters most on a member's leading feature, and a product on the two leading ones.
        wishes = [(block[:1], gains) for block in own] + [(a[:1], b[:1]) for a, b in pairs]
        for order in range(1, depth + 1):
            layer = [(a[k : k + 1], b[order - k : order - k + 1]) for a, b in pairs for k in range(order + 1)]
            layer += [(block[order : order + 1], gains[: max(len(gains) // 2, 8)]) for block in own if order < 3]
            if sum(len(a) * len(b) for a, b in (*wishes, *layer)) > room:
                break
            wishes += layer
        if sum(len(a) * len(b) for a, b in wishes) > room:
            wishes = [(block[:1], gains[: max(room, 0) // len(own)]) for block in own]
        return own + [a * b for a, b in wishes if len(a) and len(b)]

    def _continuous(self, nodes: list[int]) -> tuple[dict[int, Floats], dict[int, float]]:
        """Four tested features of each node, and the share of its variance that the set explains.

        Two are kernel features of the node, which see curved effects. Two are an odd and an even function of its
        noise: the node less its regression, on whichever scale gives that the higher likelihood. The noise hardly
        depends on the set, so a flaw in the regression matters little, and a change of spread shows plainly.
        """
        features, count = self._features, len(nodes)
        own = [features.kept(("tested", node), partial(_own_features, features, node)) for node in nodes]
        left = self._residuals(self._on_rows(np.concatenate(own))).reshape(count, len(WEIGHTS), self._count)
        spreads = np.abs(left[:, :2]).sum(axis=2) / self._count + np.float32(1e-12)
        raw = np.log(spreads[:, 1] / spreads[:, 0]) < [-features.scales(node).stretch - 0.02 for node in nodes]
        picked = np.arange(count), (raw & bool(self._members)).astype(int)
        spread = spreads[picked][:, None] * np.float32(1.25)  # a Gaussian's standard deviation
        noise = left[picked] * ((spread > 1e-4) / spread)
        shapes = np.concatenate([np.tanh(np.float32(0.4) * noise), np.exp(np.float32(-0.3) * noise * noise)])
        left[:, :2] = self._residuals(shapes).reshape(2, count, self._count).swapaxes(0, 1)
        left = self._scaled(left, (spread > 1e-4) * WEIGHTS)
        explained = np.maximum(1 - spread[:, 0] ** 2, 0).tolist()
        return dict(zip(nodes, left, strict=True)), dict(zip(nodes, explained, strict=True))

    def _with_gains(self, own: Floats) -> Floats:
        """Against the context, add the noise times each member: a sign that flips changes nothing else."""
        leading = self._on_rows(np.concatenate([self._features.of(member)[:1] for member in self._members[:6]]))
        return np.concatenate([own, own[:1] * np.tanh(leading) * np.float32(GAIN_WEIGHT / 0.63)])

    def _joint(self, sides: list[Floats]) -> Floats:
        """A set of nodes: the features of each, and products of their leading ones (which see XOR)."""
        products = [row_products(a[:1], b[:1]) for a, b in combinations(sides, 2)]
        joined = self._residuals(np.concatenate(products))
        return np.concatenate([*sides, self._scaled(joined, np.full(len(joined), WEIGHTS[1]))])

    def _scaled(self, left: Floats, weights: Floats) -> Floats:
        variances = np.vecdot(left, left) / self._count
        left *= ((variances > DETERMINED) * weights / np.sqrt(variances + np.float32(1e-20)))[..., None]
        return left

    def _residuals(self, responses: Floats) -> Floats:
        responses = self._centred(responses)
        return self._ridge.residuals(responses) if self._ridge and len(responses) else responses

    def _centred(self, values: Floats) -> Floats:
        return values if self._domain is None else within_domains(values, self._domain)

    def _on_rows(self, values: np.ndarray) -> np.ndarray:
        return values if self._rows is None else values.take(self._rows, axis=-1)


def _whitened(features: Floats) -> Floats:
    """Uncorrelated, and each as close to its original as can be."""
    variances, directions = np.linalg.eigh(features @ features.T / features.shape[1])
    return (directions / np.sqrt(np.maximum(variances, np.float32(0.05)))) @ directions.T @ features


def _own_features(features: Features, node: int) -> Floats:
    """(4, rows): a continuous node's normal scores, its raw values and two kernel features."""
    own, curves = np.zeros((len(WEIGHTS), features.table.rows), dtype=np.float32), features.of(node)[1:3]
    own[:2], own[2 : 2 + len(curves)] = features.scales(node).both, curves
    return own


def _plain_features(features: Features, node: int) -> tuple[Floats, Floats]:
    """The tested features of a node that is not continuous, and their weights."""
    table, kind = features.table, features.table.nodes[node].kind
    if kind == "discrete":
        values = features.of(node)[: len(WEIGHTS)]
        return values, WEIGHTS[: len(values)]
    if kind == "season":
        return features.of(node), np.ones(len(features.of(node)), dtype=np.float32)
    if kind == "categorical":
        values = features.kept(("levels", node), lambda: table.by_frequency(node).astype(np.float32))
        return values, np.sqrt(1 - values.mean(axis=1))
    return features.kept("tested context", lambda: _context_features(table))


def _context_features(table: Table) -> tuple[Floats, Floats]:
    """Slow cosines of time, an indicator for each domain, and in a narrow panel the products of the two."""
    context = table.context
    assert context
    count = min(int(np.clip(table.rows**0.5 / 2.5, 3, 16)), len(context.stamps) - 1)
    waves, domains = cosines(context.position, count), len(context.domains)
    parts = [(waves, (1 + (np.arange(count) / 5) ** 2) ** -0.4)]
    if context.has_domains:
        levels = indicators(context.domain, domains).astype(np.float32)
        weight = min(10 / domains, 1) ** 0.25 if count else 1  # many domains must not drown the time
        parts.append((levels, weight * np.sqrt(1 - levels.mean(axis=1))))
        mixed = row_products(waves[: MANY_DOMAINS // domains], levels)
        parts.append((mixed, np.full(len(mixed), 0.6)))
    return np.concatenate([values for values, _ in parts]), np.concatenate([w for _, w in parts], dtype=np.float32)


def _domain_levels(domain: Ints, count: int) -> Floats:
    return indicators(domain, count).astype(np.float32) * np.float32(count**0.5)
