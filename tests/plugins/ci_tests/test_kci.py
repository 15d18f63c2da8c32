import weakref

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import driftgraph
from core_samples import chain, world
from draws import mostly
from driftgraph.data import build_table
from driftgraph.models import Models
from driftgraph.models.regression import Regression
from driftgraph.numerics.least_squares import Ridge
from driftgraph.numerics.null import trace_moments, weighted_chi_square_tail
from driftgraph_plugins.ci_tests.kci.products import leading, norms_and_moments, row_product_sums

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("name", ["kci", "kci-exact", "fisher-z"])
@given(seeds)
def test_tests_are_symmetric_in_x_and_y(name, seed):
    frame = chain(seed, rows=80)
    swapped = frame.rename(columns={"A": "D", "D": "A"})
    one, other = (driftgraph.ci_test(f, name, context="time", lags=0) for f in (frame, swapped))
    assert one.p_value("A", "D", ["B", "time"]) == pytest.approx(other.p_value("A", "D", ["B", "time"]), abs=2e-3)


@given(seeds, st.integers(0, 3), st.booleans())
def test_fisher_z_equals_the_correlation_of_regression_residuals(seed, size, gaps):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)), columns=list("abcde"))
    frame = frame.mask((rng.random(frame.shape) < 0.05) & gaps)
    held = list("cde"[:size])
    rows = frame[["a", "b", *held]].dropna()
    a, b = (sm.OLS(rows[name], rows[held].assign(one=1.0)).fit().resid for name in "ab")
    z = abs(np.arctanh(a.corr(b))) * np.sqrt(len(rows) - size - 3)
    answer = driftgraph.ci_test(frame, "fisher-z").answer("a", "b", held)
    assert answer == pytest.approx((2 * stats.norm.sf(z), z, abs(a.corr(b)), len(rows)), rel=1e-5)


@given(seeds)
def test_the_kernel_statistic_and_its_moments_equal_their_dense_forms(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 3, 300)).astype(np.float32)
    product = (x.T @ x) * (y.T @ y)
    weights = np.linalg.eigvalsh(product.astype(float))
    dense = [product.sum(), *((weights**power).sum() for power in (1, 2, 3))]
    assert norms_and_moments(row_product_sums([(x, y)]))[:, 0] == pytest.approx(dense, rel=1e-3)


def test_three_moments_give_the_tail_of_a_weighted_chi_square():
    weights = np.array([1, 0.5, 0.5, 0.2, 0.1, 0.05])
    draws = np.random.default_rng(0).chisquare(1, (400_000, 6)) @ weights
    tails = weighted_chi_square_tail(np.quantile(draws, [0.9, 0.95, 0.99]), trace_moments(np.diag(weights)))
    assert tails == pytest.approx([0.1, 0.05, 0.01], rel=0.06)


@given(seeds)
def test_ridge_equals_the_normal_equations(seed):
    design, responses = np.random.default_rng(seed).normal(size=(2, 4, 30))
    hat = design.T @ np.linalg.inv(design @ design.T + 0.3 * np.eye(4)) @ design
    assert Ridge(design, 0.3).residuals(responses) == pytest.approx(responses - responses @ hat)


def test_the_low_rank_and_dense_tests_reach_the_same_verdicts():
    dependent = [("A", "B", ["time"]), ("B", "D", ["A", "time"]), ("B", "time", ["A"])]
    independent = [("A", "D", ["B", "time"]), ("D", "time", ["B"]), ("A", "time", [])]
    for name in ("kci", "kci-exact"):
        tests = [driftgraph.ci_test(chain(seed, rows=300), name, context="time") for seed in range(8)]
        assert max(test.p_value(*query) for test in tests for query in dependent) < 1e-4
        assert 0.35 < np.mean([test.p_value(*query) for test in tests for query in independent]) < 0.65


def test_kci_holds_its_level_where_both_sides_jump_together_in_a_long_table():
    p_values = []
    for seed in range(20):
        rng, time = np.random.default_rng(seed), np.arange(20_000)
        level = 2.0 * (np.searchsorted(np.sort(rng.integers(500, 19_500, 4)), time) % 2)
        frame = pd.DataFrame({"x": level + rng.normal(size=len(time)), "y": level + rng.normal(size=len(time))})
        p_values.append(driftgraph.ci_test(frame.assign(t=time), context="t", lags=0).p_value("x", "y", "t"))
    assert np.sum(np.array(p_values) < 0.05) <= 3


def test_kci_stops_early_only_where_the_dependence_is_beyond_doubt():
    test = driftgraph.ci_test(chain(rows=6000), context="time")
    assert test.answer("A", "B").rows < 2000
    assert test.answer("A", "D", "B").rows == 6000


def test_kci_gives_up_on_a_long_table_only_where_its_floor_would_hide_the_rest():
    a, *noises = np.random.default_rng(0).normal(size=(8, 200_000))
    frame = pd.DataFrame({"a": a, **{f"x{k}": a + noise for k, noise in enumerate(noises[:5])}})
    test = driftgraph.ci_test(frame.assign(y=noises[5], z=noises[6] + 0.012 * noises[5]))
    assert min(test.answer("x0", f"x{k}", "a").rows for k in range(1, 5)) < 60_000
    assert test.p_value("y", "z", "a") < 0.05


@mostly(0.9)
def test_kci_sees_xor_in_a_set():
    a, b, flip = np.random.default_rng(0).random((3, 600)) < [[0.5], [0.5], [0.1]]
    test = driftgraph.ci_test(pd.DataFrame({"a": a, "b": b, "c": a ^ b ^ flip}))
    assert test.p_value("c", ["a", "b"]) < 1e-6 < 0.01 < test.p_value("c", "a")


def test_columns_that_are_never_seen_together_are_untestable():
    frame = chain().assign(A=lambda f: f.A.where(f.time % 2 == 0), B=lambda f: f.B.where(f.time % 2 == 1))
    assert not driftgraph.ci_test(frame, ignore="time").answer("A", "B").testable
    assert any("'A - B'" in w for w in driftgraph.discover(frame, ignore="time", algorithm="pc").warnings)


def test_the_dense_test_refuses_a_table_that_would_not_fit():
    with pytest.raises(driftgraph.DataError, match="5,000 rows"):
        driftgraph.ci_test(world(rows=5001).frame, "kci-exact")


def test_a_close_correlation_in_twenty_rows_gets_a_small_p_value():
    """A chi-square of twenty rows cannot pass 20, and would leave these at about 7e-4."""
    frames = (pd.DataFrame({"x": x, "y": 3 * x + y}) for x, y in np.random.default_rng(0).normal(size=(15, 2, 20)))
    assert np.median([driftgraph.ci_test(frame).p_value("x", "y") for frame in frames]) < 2e-4


def test_kci_has_power_on_sixty_rows_and_keeps_its_level():
    p_values = []
    for z, a, b, c in np.random.default_rng(0).normal(size=(60, 4, 60)):
        test = driftgraph.ci_test(pd.DataFrame({"z": z, "x": z + a, "y": z**2 + b, "w": z + a + c}))
        p_values.append([test.p_value("x", "y", "z"), test.p_value("x", "w", "z")])
    null, alternative = np.array(p_values).T
    assert np.mean(null < 0.05) <= 0.1
    assert np.mean(alternative < 0.005) > 0.85


def test_kci_holds_its_level_given_many_variables_that_nearly_determine_both_sides():
    p_values = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        causes = rng.normal(size=(700, 6))
        effects = causes.sum(axis=1, keepdims=True) + 0.3 * rng.normal(size=(700, 2))
        frame = pd.DataFrame(np.hstack([causes, effects]), columns=list("abcdefxy")).assign(t=np.arange(700))
        p_values.append(driftgraph.ci_test(frame, context="t").p_value("x", "y", list("abcdeft")))
    assert np.sum(np.array(p_values) < 0.05) <= 3


@pytest.mark.parametrize("curve", [lambda s: np.sin(1.5 * s) + s, lambda s: np.exp(-s * s)], ids=["rising", "even"])
def test_kci_holds_its_level_where_both_sides_follow_one_curve_of_six_variables(curve):
    p_values = []
    for values in np.random.default_rng(0).normal(size=(12, 3000, 9)):
        shared = 2 * curve(values[:, :6].sum(axis=1) / 6**0.5)
        x, y, w = (shared + 0.5 * values[:, 6:] @ mix for mix in ([1, 0, 0], [0, 1, 0], [0.3, 0, 1]))
        test = driftgraph.ci_test(pd.DataFrame(values[:, :6], columns=list("abcdef")).assign(x=x, y=y, w=w))
        p_values.append([test.p_value("x", other, list("abcdef")) for other in "yw"])
    null, alternative = np.array(p_values).T
    assert np.sum(null < 0.05) <= 2
    assert alternative.max() < 1e-4


@given(seeds, st.booleans())
def test_the_regression_on_a_cleared_base_equals_least_squares_on_all_its_features(seed, gaps):
    frame = chain(seed, rows=300)
    frame.loc[np.arange(300) % 9 < gaps, "A"] = np.nan
    table = build_table(frame, ["time"])
    features, rows = Models(table), table.complete([0])
    regression = Regression(features, [0, table.context_node], features.gaps_among([0]))
    own, products, _ = regression._blocks(30 - regression.design.size // 2)
    design = np.vstack([np.ones(300), features.drift()])[:, rows]
    design, response = np.vstack([design, *own, *products]), features.basis(1)[:1, rows]
    plain = response[0] - np.linalg.lstsq(design.T, response[0])[0] @ design
    assert regression.residualize(response)[0] == pytest.approx(plain, abs=0.02)


def test_folds_give_the_answers_of_one_regression():
    rng = np.random.default_rng(0)
    frame = chain(rows=52_000).assign(E=lambda f: f.B + 0.02 * f.A + rng.normal(size=len(f)))
    frame["K"] = np.array(list("xyz"))[np.digitize(0.03 * frame.A + rng.normal(size=len(frame)), [-0.5, 1])]
    queries = [("A", "D", ["B", "time"]), ("A", "E", ["B"]), ("K", "A", ["time"])]
    tests = [
        driftgraph.ci_test(frame, {"name": "kci", "most_rows": most}, context="time", lags=0) for most in (None, 49_900)
    ]
    folded, whole = ([test.answer(*query) for query in queries] for test in tests)
    assert folded[0].rows == 52_000
    assert [answer.effect for answer in folded] == pytest.approx([answer.effect for answer in whole], abs=0.015)


def against_time(causes, effects):
    frames = (pd.DataFrame({"x": x, "y": y, "t": range(len(x))}) for x, y in zip(causes, effects, strict=True))
    return [driftgraph.ci_test(frame, context="t", lags=0).p_value("y", "t", "x") for frame in frames]


def test_a_curve_of_a_two_humped_cause_is_no_change():
    own, noise = 0.3 * np.random.default_rng(0).normal(size=(2, 4, 6000))
    causes = 4 * np.sin(np.arange(6000) / 670) + own
    assert min(against_time(causes, causes + 0.3 * np.sin(causes) + noise)) > 0.01


def test_an_error_of_the_fit_is_no_change_where_a_trend_all_but_determines_the_cause():
    own, noise = np.random.default_rng(0).normal(size=(2, 4, 20_000))
    causes = np.linspace(-4, 4, 20_000) + 0.1 * own
    assert np.median(against_time(causes, np.sin(causes) + 0.5 * noise)) > 0.1


@mostly(0.9)
def test_kci_sees_differences_between_hundreds_of_domains_and_invents_none():
    noise, site = np.random.default_rng(0).normal(size=(21, 1500)), np.arange(1500) // 5
    frame = pd.DataFrame(noise.T).add_prefix("v").assign(site=site, v0=noise[0] + 0.6 * noise[20, site])
    test = driftgraph.ci_test(frame, context="site")
    assert test.p_value("v0", "site") < 1e-6
    assert sum(test.p_value(f"v{k}", "site") < 0.05 for k in range(1, 21)) <= 3


def test_kci_sees_a_weak_straight_effect_nearly_as_well_as_a_linear_test():
    def found(test):
        frames = (
            pd.DataFrame({"x": x, "y": 0.22 * x + y}) for x, y in np.random.default_rng(0).normal(size=(120, 2, 300))
        )
        return sum(driftgraph.ci_test(frame, test).p_value("x", "y") < 0.002 for frame in frames)

    assert found("kci") > 0.7 * found("fisher-z")


@given(seeds)
def test_the_leading_sums_equal_those_of_the_leading_features(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 4, 400))
    whole, part = row_product_sums([(x, y), (x[:1], y)])
    assert norms_and_moments([leading(whole, (1, None))]) == pytest.approx(norms_and_moments([part]))


def test_a_large_set_gets_no_first_look_on_rows_too_few_to_fit_it():
    values = np.random.default_rng(0).normal(size=(3000, 12))
    values[:, 1] += 2 * values[:, 0]
    test = driftgraph.ci_test(pd.DataFrame(values, columns=list("abcdefghijkl")))
    assert test.answer("a", "b", list("cde")).rows < 1000
    assert test.answer("a", "b", list("cdefghijkl")).rows == 3000


def test_a_regression_is_freed_without_the_garbage_collector():
    table = build_table(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc")))
    regression = Regression(Models(table), range(3), frozenset())
    design = weakref.ref(regression._ridge)
    assert regression.index_curves
    del regression
    assert design() is None
