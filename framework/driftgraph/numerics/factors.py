"""Do many variables follow a few hidden factors, or each other? Gaussian likelihoods from their correlations."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats

MOST_FACTORS = 3
PERVASIVE = 0.3  # the loading that most of the variables must reach
CLEAR_LEAD = 0.2  # nats a row
MEASURED = 0.05  # a variable with less variance of its own, and far less than most, is the factor itself
OWN_SHARE = 0.12  # of each variable's variance, which the factors must leave
ITERATIONS = 20


def pervasive_count(correlation: Floats, rows: int) -> int:
    """How many factors most variables follow, where these explain more than a sparse graph of as many numbers.

    They must explain most of what the graph leaves. Or, as where sectors lie under a market, they lead by `CLEAR_LEAD`
    and no variable is nearly one of them: that is how a graph with hubs or long paths looks.
    """
    size = len(correlation)
    if np.abs(correlation).mean() < PERVASIVE**2 + 1 / size:
        return 0
    edge = (1 + (size / rows) ** 0.5) ** 2  # of Marchenko and Pastur's law: what noise can give
    everything = -np.linalg.slogdet(correlation)[1] / 2 - size**2 / (4 * rows) if rows > 2 * size else np.inf
    best, best_lead = 0, size / rows
    variances, axes = np.linalg.eigh(correlation)
    for count in range(1, min(MOST_FACTORS, size // 6) + 1):
        if not _are_pervasive(axes[:, -count:] * np.sqrt(variances[-count:])):  # components overstate loadings
            continue
        loadings = factor_loadings(correlation, count)
        if np.sum(loadings[:, -1] ** 2) < edge or not _are_pervasive(loadings):
            continue
        unique = _unique(loadings)
        if unique.min() < min(MEASURED, np.median(unique) / 4):
            continue
        explained = _with_factors(correlation, loadings)
        lead = explained - _sparse_graph(correlation, count + 1)
        is_clear = lead > CLEAR_LEAD and (np.isinf(everything) or unique.min() > OWN_SHARE)
        if lead > best_lead and (is_clear or lead > 2 * (everything - explained)):
            best, best_lead = count, lead
    return best


def factor_loadings(correlation: Floats, count: int) -> Floats:
    """(variables, count), strongest first, by iterated principal axes."""
    basis = np.linalg.qr(correlation[:, np.argsort(-np.abs(correlation).sum(axis=0))[: count + 2]])[0]
    unique = np.full(len(correlation), 0.5)
    for _ in range(ITERATIONS):
        moved = correlation @ basis - unique[:, None] * basis
        energy, turn = np.linalg.eigh(basis.T @ moved)
        loadings = (basis @ turn * np.sqrt(np.maximum(energy, 0)))[:, : -count - 1 : -1]
        if np.abs(_unique(loadings) - unique).max() < 1e-3:
            break
        basis, unique = np.linalg.qr(moved)[0], _unique(loadings)
    return loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)


def factor_posterior(loadings: Floats) -> tuple[Floats, Floats]:
    """Given a row: the (factors, variables) weights of the factors' mean, and their covariance."""
    scaled = loadings.T / _unique(loadings)
    covariance = np.linalg.inv(np.eye(loadings.shape[1]) + scaled @ loadings)
    return covariance @ scaled, covariance


def _are_pervasive(loadings: Floats) -> bool:
    return bool(np.mean(np.linalg.norm(loadings, axis=1) > PERVASIVE) >= 0.75)


def _unique(loadings: Floats) -> Floats:
    return np.maximum(1 - np.sum(loadings**2, axis=1), 0.02)


def _with_factors(correlation: Floats, loadings: Floats) -> float:
    """The nats a row by which the factors, and one neighbour for each variable, beat independence."""
    weights, covariance = factor_posterior(loadings)
    unique, cross = _unique(loadings), weights @ correlation
    volume = np.log(unique).sum() - np.linalg.slogdet(covariance)[1]
    misfit = np.sum(1 / unique) - np.vdot(cross, loadings.T / unique) - len(unique)
    left = correlation - cross.T @ np.linalg.solve(cross @ weights.T + covariance, cross)
    scale = np.sqrt(left.diagonal())
    return float(-(volume + misfit) / 2 + _sparse_graph(left / np.outer(scale, scale), 1))


def _sparse_graph(correlation: Floats, parents: int) -> float:
    """The same for a graph that grows as Prim's tree does, in which each variable takes its best few predecessors."""
    order, nats = [int(np.abs(correlation).sum(axis=0).argmax())], 0.0
    closeness = np.abs(correlation[order[0]])
    while len(order) < len(correlation):
        closeness[order] = -1
        new = int(closeness.argmax())
        cross, spread, variance, swept = correlation[new, order], np.ones(len(order)), 1.0, np.empty((0, len(order)))
        for _ in range(parents):
            best = int(np.argmax(cross**2 / np.maximum(spread, 1e-6)))
            scale = max(spread[best], 1e-6) ** -0.5
            column, effect = (correlation[order[best], order] - swept[:, best] @ swept) * scale, cross[best] * scale
            cross, spread, variance = cross - effect * column, spread - column**2, variance - effect**2
            swept = np.vstack([swept, column])
        nats -= np.log(max(variance, 1e-6)) / 2
        order.append(new)
        closeness = np.maximum(closeness, np.abs(correlation[new]))
    return float(nats)
