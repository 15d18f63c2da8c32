"""The methods that the CD-NOD paper compares itself with."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import driftgraph
from draws import mostly
from driftgraph.data import build_table
from driftgraph.numerics.arrays import standardise
from driftgraph.numerics.bayesian_change_points import bayesian_change_points, run_posteriors
from driftgraph.numerics.kernels import gaussian_kernel
from driftgraph_plugins.embeddings import window
from driftgraph_plugins.embeddings.linear_gp import LinearGP, LinearGPOptions
from driftgraph_plugins.orientation.window import WindowOrientation

ROWS = 240
WAVE = np.sin(np.linspace(0, 2 * np.pi, ROWS))
CONTEXTS = {
    "time": {"time": np.arange(ROWS)},
    "domain": {"site": np.repeat(list("abcd"), ROWS // 4)},
    "panel": {"site": np.repeat(list("ab"), ROWS // 2), "time": np.tile(np.arange(ROWS // 2), 2)},
}


def pair(context="time", seed=0, shift=0.0, gain=1.0, noise=0.5):
    rng = np.random.default_rng(seed)
    x = shift + rng.normal(size=ROWS)
    frame = pd.DataFrame({"x": x, "y": gain * x + noise * rng.normal(size=ROWS), **CONTEXTS[context]})
    return build_table(frame, list(CONTEXTS[context]))


@pytest.mark.parametrize("context", CONTEXTS)
def test_the_window_embedding_equals_dense_kernel_regression_in_each_window(context):
    table = pair(context, gain=WAVE)
    x, y, c = table.scores(0)[:, None], table.scores(1)[:, None], table.context
    k_x, centring = gaussian_kernel(x, x, window.CAUSE_WIDTH), np.eye(ROWS) - 1 / ROWS
    root = np.linalg.cholesky(centring @ gaussian_kernel(y, y, window.EFFECT_WIDTH) @ centring + 1e-9 * np.eye(ROWS))
    values, vectors = np.linalg.eigh(k_x)
    half, dense = (vectors * np.sqrt(np.maximum(values, 0)))[:, -20:], []
    for point in c.points:
        near = (c.domain == c.domain[point]) & (np.abs(c.position - c.position[point]) <= 0.05 + 1e-9)
        weights = np.linalg.solve(k_x[np.ix_(near, near)] + window.RIDGE * np.eye(near.sum()), root[near])
        dense.append((half.T @ k_x[:, near] @ weights / ROWS).ravel())
    gram, factor = np.array(dense) @ np.array(dense).T, window.WindowEmbedding(table).module([1], [0])
    assert np.linalg.norm(factor @ factor.T - gram) < 0.03 * np.linalg.norm(gram)


@pytest.mark.parametrize("context", CONTEXTS)
def test_linear_gp_equals_the_dense_posterior_mean(context):
    table = pair(context, gain=WAVE)
    (x, y), c = standardise(table.values[:2]), table.context
    prior = gaussian_kernel(c.position[:, None], c.position[:, None], 0.2) * (c.domain[:, None] == c.domain)
    weights = np.linalg.solve(prior * (1 + np.outer(x, x)) + 2 * np.eye(ROWS), y - np.mean(x * y) * x)
    dense = prior[c.points] @ np.column_stack([weights, weights * x])
    found = LinearGP(table, LinearGPOptions(time_width=0.2, ridge=2)).module([1], [0])
    assert found == pytest.approx(dense, abs=0.01)


@mostly(0.8)
def test_linear_gp_follows_a_slope_and_is_blind_to_the_noise():
    slopes = LinearGP(pair(gain=WAVE)).module([1], [0])[:, 1]
    assert np.corrcoef(slopes, WAVE)[0, 1] > 0.98
    assert LinearGP(pair(noise=0.5 + 0.4 * WAVE)).module([1], [0]).std(axis=0).max() < 0.05 * slopes.std()


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize("change", [{"shift": 1.5 * WAVE}, {"gain": 1 + WAVE}], ids=["cause", "mechanism"])
def test_windows_find_the_direction_where_one_module_changes(context, change):
    tables, score = [pair(context, seed, **change) for seed in range(10)], WindowOrientation().score
    assert sum(score(table, 0, 1) < score(table, 1, 0) for table in tables) >= 8


def test_windows_too_narrow_to_estimate_give_no_score():
    assert np.isnan(WindowOrientation(window.WindowOptions(width=0.01)).score(pair(), 0, 1))


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=6), st.floats(0.01, 0.9))
def test_the_run_posterior_equals_a_sum_over_all_segmentations(values, hazard):
    def likelihood(run):  # the normal-gamma prior, integrated out
        return stats.multivariate_t(np.zeros(len(run)), np.eye(len(run)) + 1, df=2).pdf(run)

    joint = np.zeros(len(values))
    for cuts in product([False, True], repeat=len(values) - 1):
        bounds = [0, *(np.flatnonzero(cuts) + 1), len(values)]
        prior = np.prod(np.where(cuts, hazard, 1 - hazard))
        joint[bounds[-2]] += prior * np.prod([likelihood(values[i:j]) for i, j in pairwise(bounds)])
    *_, (_, log_p) = run_posteriors(np.array(values), hazard)
    assert np.exp(log_p) == pytest.approx(joint / joint.sum())


@mostly(0.85)
def test_bayesian_change_points_find_jumps_of_level_and_spread_in_any_units():
    noise = np.random.default_rng(0).normal(size=1500)
    series = noise * np.repeat([1, 1, 4], [700, 400, 400]) + np.repeat([0, 3], [700, 800])
    assert bayesian_change_points(1e6 * series - 5) == pytest.approx([700, 1100], abs=4)
    assert bayesian_change_points(noise) == bayesian_change_points(np.ones(50)) == []


def test_bayesian_change_points_refuse_bad_input():
    with pytest.raises(driftgraph.DataError, match="missing cells"):
        bayesian_change_points(np.array([1, np.nan]))
    with pytest.raises(driftgraph.SpecError, match="expected_run"):
        bayesian_change_points(np.ones(9), expected_run=1)
