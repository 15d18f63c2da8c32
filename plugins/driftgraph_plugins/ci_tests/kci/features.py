"""The features that `kci` tests: what a regression on the conditioning set leaves of each side."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from driftgraph.data import Table
from driftgraph.models.cache import briefly_memoized, memoized
from driftgraph.models.encoded import EncodedTable
from driftgraph.models.regression import Regression
from driftgraph.numerics.arrays import Floats, Ints, indicators, row_products, standardise, sums_before
from driftgraph.numerics.bases import cosines, gram_schmidt, kernel_features
from driftgraph.numerics.least_squares import Ridge
from driftgraph.plugin import Query

WEIGHTS = np.array([1.0, 0.7, 0.7, 0.6], dtype=np.float32)  # of a continuous node's features
GAIN_WEIGHT = np.float32(0.8 / 0.63)  # 0.63 is the spread of the tanh of a standard normal
MOST_INDICATORS = 64  # of domains
MOST_GAINS = 6
MANY_MEMBERS = 3
FEW_RANKS = 12
MIXED_FEATURES = 24  # of time by domain
LITTLE_LEFT = 0.4  # of a node's spread, by a regression. Then its ranks are mostly those of the fit
DETERMINED = 1e-9  # a feature with less than this share of its variance left says nothing


class Side(NamedTuple):
    features: Floats  # (features, rows): residuals, weighted
    explained: float  # the share of the variance that the set took
    fit: tuple[Floats, Floats] | None = None  # of one continuous node: its values, and what the regression left


def tested_sides(regression: Regression, queries: Sequence[Query], with_curves: bool) -> list[tuple[Side, Side]]:
    """X and Y of each query. Each node is regressed once, and `with_curves` on curves of weighted sums too."""
    table = regression.encoded.table
    nodes = sorted({node for query in queries for node in (*query.x, *query.y)})
    continuous = [node for node in nodes if table.nodes[node].kind == "continuous"]
    of = dict(zip(continuous, _continuous(regression, continuous, with_curves), strict=True)) if continuous else {}
    of |= {node: _other(regression, node) for node in nodes if node not in of}

    def side(members: tuple[int, ...], opposite: tuple[int, ...]) -> Side:
        own = of[members[0]] if len(members) == 1 else _joint(regression, [of[node] for node in members])
        if not regression.members or table.context_node not in opposite:
            return own
        # Against the context, add the noise times each member: a sign that flips changes nothing else.
        plain = own.features[:-1] if len(members) == 1 and members[0] in continuous else own.features
        leading = np.concatenate([regression.encoded.basis(member)[:1] for member in regression.members[:MOST_GAINS]])
        gains = row_products(plain[:1], np.tanh(regression.on_rows(leading)) * GAIN_WEIGHT)
        return own._replace(features=np.concatenate([plain, gains]))

    def both(x: tuple[int, ...], y: tuple[int, ...]) -> tuple[Side, Side]:
        sides = side(x, y), side(y, x)
        if table.context_node in x + y and table.context and len(table.context.domains) > MOST_INDICATORS:
            other, context = sides if table.context_node in y else sides[::-1]
            return other, context._replace(features=np.vstack([context.features, _domain_so_far(regression, other)]))
        return sides

    return [both(x, y) for x, y, _ in queries]


def _domain_so_far(regression: Regression, side: Side) -> Floats:
    """In place of very many indicators: what each row's domain showed before, which only a change repeats."""
    context = regression.encoded.table.context
    assert context
    domain, leading = regression.on_rows(context.domain), side.features[:2]
    # Rows that share a place are sorted by their values, so they are shuffled first.
    order = np.lexsort([np.random.default_rng(0).random(len(domain)), regression.on_rows(context.cell)])
    sums, counts = sums_before(leading[:, order].astype(float), domain)
    so_far = np.empty_like(leading)
    so_far[:, order] = sums / (counts + 1)
    return _weighted(so_far, np.ones(len(so_far), dtype=np.float32))


def _continuous(regression: Regression, nodes: list[int], with_curves: bool) -> list[Side]:
    """Four features of each node.

    Two are an odd and an even function of its noise: the node less its regression, on whichever scale gives that the
    higher likelihood. The noise hardly depends on the set, so a flaw in the regression matters little, and a change
    of spread shows plainly. Two are kernel features of the node, which see curved effects. Given many variables, or
    a set that explains most of the node, their mean would be hard to fit well enough. So their first-order parts
    stand in: the noise times functions of the fit. Those would miss a wavy effect of the node, if it has one.
    """
    features, count, rows = regression.encoded, len(nodes), regression.count
    is_large = len(regression.members) >= MANY_MEMBERS and all(features.encoder(n).response is None for n in nodes)
    own = [regression.less_context(_own_features, node) for node in nodes]
    values = np.array([each[:2] for each in own] if is_large else own)
    left = regression.less_members(values.reshape(-1, rows)).reshape(values.shape)
    scales = _scales(regression, nodes, np.abs(left[:, :2]).sum(axis=2) / rows + np.float32(1e-12))
    noise = plain = left[np.arange(count), scales]
    whole = regression.on_rows(np.array([features.scales(n).both[k] for n, k in zip(nodes, scales, strict=True)]))
    if with_curves and regression.index_curves:
        noise = np.array(list(map(regression.index_curves.removed, whole, noise)))
    fit = whole - noise
    spread = np.abs(noise).mean(axis=1, keepdims=True) * np.float32(1.25) + np.float32(1e-12)  # a Gaussian's deviation
    noise = noise * ((spread > 1e-4) / spread)
    shapes = [np.tanh(np.float32(0.4) * regression.evened(noise)), np.exp(np.float32(-0.3) * noise * noise)]
    expanded = is_large | (spread[:, 0] < LITTLE_LEFT)
    if is_any_expanded := expanded.any():
        fit = standardise(fit)
        shapes += [shapes[0] * np.tanh(np.float32(0.6) * fit), shapes[0] * (np.exp(np.float32(-0.5) * fit * fit) - 0.7)]
    tested = regression.residualize(np.stack(shapes, axis=1).reshape(-1, rows)).reshape(count, -1, rows)
    if not is_any_expanded:
        tested = np.concatenate([tested, left[:, 2:]], axis=1)
    elif not is_large:
        tested[~expanded, 2:] = left[~expanded, 2:]
    if with_curves:  # the noise's spread may follow the same curve
        for shaped, index in zip(tested, standardise(fit), strict=True):
            shaped[:] = Ridge(regression.residualize(kernel_features(index, 6)), 1e-5 * rows).residuals(shaped)
    return list(
        map(
            Side,
            _weighted(tested, (spread > 1e-4) * WEIGHTS),
            (1 - spread[:, 0] ** 2).tolist(),
            zip(whole, plain, strict=True),
        )
    )


def _scales(regression: Regression, nodes: list[int], spreads: Floats) -> Ints:
    """Which of its two scales each node is tested on, from the (nodes, 2) spreads that the set leaves on them."""
    stretches = np.array([regression.encoded.scales(node).log_jacobian for node in nodes])
    is_likelier = np.log(spreads[:, 1] / spreads[:, 0]) < -stretches - 0.02
    is_regressed = bool(regression.members) | (spreads[:, 1] < LITTLE_LEFT)
    # The ranks of a series that rises steadily are the clock, and its noise hardly moves them.
    is_clock = spreads[:, 0] < max(FEW_RANKS / regression.count, 1e-3)
    return ((is_likelier | is_clock) & is_regressed).astype(int)


def _other(regression: Regression, node: int) -> Side:
    """A discrete or categorical node, the seasons or the context."""
    table, weights = regression.encoded.table, _plain_features(regression.encoded, node)[1]
    left = regression.less_members(regression.less_context(_tested_features, node)).copy()
    before = _variances(regression.encoded, node)
    after = np.vecdot(left, left) / regression.count
    if node == table.context_node and len(left) and any(table.nodes[member].lag for member in regression.members):
        # A lag soaks up most of a shift in level, in just the direction that would show it.
        left = _whitened(left / np.sqrt(before)[:, None])
    return Side(_weighted(left, weights), 1 - float(after.sum()) / (float(before.sum()) or 1))


def _joint(regression: Regression, sides: list[Side]) -> Side:
    """A set of nodes: the features of each, and products of their leading ones (which see XOR)."""
    own = [side.features for side in sides]
    products = regression.residualize(np.concatenate([row_products(a[:1], b[:1]) for a, b in combinations(own, 2)]))
    joined = np.concatenate([*own, _weighted(products, np.full(len(products), WEIGHTS[1]))])
    return Side(joined, max(side.explained for side in sides))


def _weighted(left: Floats, weights: Floats) -> Floats:
    """Scales each feature, in place, to have its weight as its spread."""
    variances = np.vecdot(left, left) / left.shape[-1]
    left *= ((variances > DETERMINED) * weights / np.sqrt(variances + np.float32(1e-20)))[..., None]
    return left


def _whitened(features: Floats) -> Floats:
    """Uncorrelated, and each as close to its original as can be."""
    variances, directions = np.linalg.eigh(features @ features.T / features.shape[1])
    return (directions / np.sqrt(np.maximum(variances, np.float32(0.05)))) @ directions.T @ features


def _own_features(features: EncodedTable, node: int) -> Floats:
    """(4, rows): a continuous node's normal scores, its raw values and two kernel features."""
    own, curves = np.zeros((len(WEIGHTS), features.table.rows), dtype=np.float32), features.basis(node)[1:3]
    if len(curves) and features.encoder(node).response is None:  # bounded ones, which no few rows can sway
        lead = features.basis(node)[:1]
        curves = gram_schmidt(np.vstack([lead, kernel_features(lead[0], 2)]))[1:]
    own[:2], own[2 : 2 + len(curves)] = features.scales(node).both, curves
    return own


def _tested_features(features: EncodedTable, node: int) -> Floats:
    return _plain_features(features, node)[0]


@memoized
def _variances(features: EncodedTable, node: int) -> Floats:
    return _tested_features(features, node).var(axis=1) + np.float32(1e-9)


@briefly_memoized
def _plain_features(features: EncodedTable, node: int) -> tuple[Floats, Floats]:
    """The tested features of a node that is not continuous, and their weights."""
    table, kind = features.table, features.table.nodes[node].kind
    if kind == "discrete":
        values = features.basis(node)[: len(WEIGHTS)]
        return values, WEIGHTS[: len(values)]
    if kind == "season":
        return features.basis(node), np.ones(len(features.basis(node)), dtype=np.float32)
    if kind == "categorical":
        values = features.indicators(node)
        return values, np.sqrt(1 - values.mean(axis=1))
    return _context_features(table)


def _context_features(table: Table) -> tuple[Floats, Floats]:
    """Slow cosines of time, an indicator for each domain, and in a narrow panel the products of the two."""
    context = table.context
    assert context
    count = min(int(np.clip(table.rows**0.5 / 2.5, 3, 16)), len(context.stamps) - 1)
    waves, domains = cosines(context.position, count), len(context.domains)
    parts = [(waves, (1 + (np.arange(count) / 5) ** 2) ** -0.4)]
    if 1 < domains <= MOST_INDICATORS:
        levels = indicators(context.domain, domains).astype(np.float32)
        weight = min(10 / domains, 1) ** 0.25 if count else 1  # many domains must not drown the time
        parts.append((levels, weight * np.sqrt(1 - levels.mean(axis=1))))
        mixed = row_products(waves[: MIXED_FEATURES // domains], levels)
        parts.append((mixed, np.full(len(mixed), 0.6)))
    return np.concatenate([values for values, _ in parts]), np.concatenate([w for _, w in parts], dtype=np.float32)
