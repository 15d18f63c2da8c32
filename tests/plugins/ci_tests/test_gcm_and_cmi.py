import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma
from scipy.stats import ttest_1samp
from threadpoolctl import threadpool_limits

import driftgraph
from draws import mostly
from driftgraph_plugins.ci_tests.cmi_knn import Points, by_matrices, by_trees, local_permutations


def curved(link, rows=400, seed=0):
    """X and Y follow a curve of Z, and Y follows `link` of X's noise."""
    z, x, y = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"X": np.cos(2 * z) + x / 2, "Y": np.cos(2 * z) + (y + link(x)) / 2, "Z": z})


def p_value(frame, name, **options):
    return driftgraph.ci_test(frame, {"name": name, **options}).p_value("X", "Y", "Z")


def test_gcm_with_a_linear_regressor_is_a_t_test_of_the_products_of_the_residuals():
    frame = curved(np.zeros_like)
    x, y = (frame[name] - np.polyval(np.polyfit(frame.Z, frame[name], 1), frame.Z) for name in "XY")
    answer = driftgraph.ci_test(frame, {"name": "gcm", "regressor": "linear"}).answer("X", "Y", "Z")
    assert answer.statistic == pytest.approx(ttest_1samp(x * y, 0).statistic, rel=0.002)
    assert answer.effect == pytest.approx(np.corrcoef(x, y)[0, 1])


@pytest.mark.parametrize("regressor", ["kernel", "forest", "boosting"])
@mostly(0.8)
def test_gcm_adjusts_for_a_curve_and_finds_what_is_beyond_it(regressor):
    if regressor != "kernel":
        pytest.importorskip("sklearn")
    with threadpool_limits(1, "openmp"):  # boosting's threads wait long for each other where the cores are busy
        assert p_value(curved(np.zeros_like), "gcm", regressor=regressor) > 0.01
        assert p_value(curved(lambda x: -0.5 * x), "gcm", regressor=regressor) < 1e-4


@mostly(0.9)
def test_cmi_knn_finds_a_dependence_without_correlation_which_gcm_misses():
    frame = curved(lambda x: x * x - 1, seed=1)
    assert p_value(frame, "cmi-knn") < 0.01 < p_value(frame, "gcm")


@given(st.integers(0, 99), st.integers(1, 2), st.integers(0, 2), st.integers(1, 12), st.booleans())
def test_both_estimators_equal_counting_by_hand(seed, width, members, k, categories):
    rng, rows = np.random.default_rng(seed), 40
    columns = np.array([rng.permutation(rows) for _ in range(width + 1 + members)]).T
    columns[:, -1] = rows * rng.integers(4, size=rows) if categories else columns[:, -1]
    points, order = Points(*np.split(columns, [width, width + 1], axis=1)), rng.permutation(rows)
    x, y, z = (np.abs(own[:, None] - own).max(axis=2, initial=0) for own in (points.x[order], *points[1:3]))
    radii = np.minimum(np.sort(np.max([x, y, z], axis=0))[:, [k]], rows)
    xz, yz, alone = (digamma((np.maximum(own, z) < radii).sum(axis=1)) for own in (x, y, z))
    for estimator in (by_matrices, by_trees):
        assert estimator(points, k)(order) == pytest.approx(digamma(k) - np.mean(xz + yz - alone))


def test_local_permutations_stay_near_and_use_most_rows_once():
    ranks = np.random.default_rng(0).permutation(200)
    orders = local_permutations(ranks[:, None], 5, 20, np.random.default_rng(1))
    assert np.abs(ranks[orders] - ranks).max() <= 4
    assert np.mean([len(set(order)) for order in orders]) > 175
    assert np.mean(orders == np.arange(200)) < 0.3
