"""The four counting tests, as their users call them."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import driftgraph
from draws import mostly
from driftgraph.data import build_table
from driftgraph.plugin import Answers, Queries
from driftgraph.simulate import DiscreteModel
from driftgraph_plugins.ci_tests.counting.chi_square import ChiSquare
from driftgraph_plugins.ci_tests.counting.g_square import GSquare

BINNED = ["minimax-l1", "histogram"]
ALL = [*BINNED, "g-square", "chi-square"]


def followers(seed, rows, dependence=0.0):
    rng = np.random.default_rng(seed)
    z, noise = rng.normal(size=rows), rng.multivariate_normal([0, 0], [[1, dependence], [dependence, 1]], rows).T
    return pd.DataFrame({"X": 0.9 * z + 0.19**0.5 * noise[0], "Y": 0.9 * z + 0.19**0.5 * noise[1], "Z": z})


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([GSquare, ChiSquare]), st.integers(0, 3), st.sampled_from([0, 0.1]))
def test_batches_equal_single_answers(seed, plugin, size, missing):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"V{k}": rng.integers(levels, size=333) for k, levels in enumerate([2, 2, 3, 4, 7, 19])})
    test = plugin(build_table(frame.mask(rng.random(frame.shape) < missing)))
    rows = np.array(
        [(*pair, *z) for pair in combinations(range(6), 2) for z in combinations(set(range(6)) - {*pair}, size)]
    )
    queries = Queries(rows[:, 0], rows[:, 1], rows[:, 2:])
    np.testing.assert_allclose(test.test_batch(queries), Answers.of(map(test.test, queries)), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(("name", "power"), [("chi-square", "pearson"), ("g-square", "log-likelihood")])
def test_classical_tests_agree_with_scipy(name, power):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(200, 2)), columns=["X", "Y"])
    expected = stats.chi2_contingency(pd.crosstab(frame.X, frame.Y), correction=False, lambda_=power)
    assert driftgraph.ci_test(frame, name).answer("X", "Y")[:2] == pytest.approx((expected.pvalue, expected.statistic))


def test_without_degrees_of_freedom_classical_tests_give_one_and_binned_ones_no_answer():
    rng = np.random.default_rng(0)
    z = rng.integers(4, size=200)
    frame = pd.DataFrame({"X": z % 2, "Y": rng.integers(2, size=200), "Z": z})
    p_values = [driftgraph.ci_test(frame, name).p_value("X", "Y", "Z") for name in ALL]
    np.testing.assert_array_equal(p_values, [np.nan, np.nan, 1, 1])


@pytest.mark.parametrize("name", ALL)
def test_the_effect_size_is_epsilon(name):
    model = DiscreteModel.random(4, degree=3, levels=3, seed=1)
    test = driftgraph.ci_test(model.sample(30_000), name)
    for x, y, z in combinations(model.names, 3):
        assert test.answer(x, y, z).effect == pytest.approx(model.epsilon(x, y, [z]), abs=0.02)


@pytest.mark.parametrize("name", ALL)
@mostly(0.9)
def test_a_set_reveals_xor(name):
    a, b, c, noise = np.random.default_rng(0).random((4, 1000)) < [[0.5], [0.5], [0.5], [0.1]]
    test = driftgraph.ci_test(pd.DataFrame({"A": a, "B": b, "C": c, "Y": a ^ b ^ noise}), name)
    assert min(test.p_value("Y", "A"), test.p_value("Y", ["A", "C"])) > 0.01
    assert test.p_value("Y", ["A", "B", "C"]) < 1e-8


@pytest.mark.parametrize("name", BINNED)
def test_level_holds_for_a_continuous_z(name):
    p_values = np.array([driftgraph.ci_test(followers(s, 500), name).p_value("X", "Y", "Z") for s in range(150)])
    assert np.mean(p_values <= 0.05) <= 0.08
    assert 0.4 < p_values.mean() < 0.6


def test_level_fails_without_double_binning():
    single = {"name": "minimax-l1", "double_binning": False}
    assert np.median([driftgraph.ci_test(followers(s, 500), single).p_value("X", "Y", "Z") for s in range(9)]) < 0.05


@pytest.mark.parametrize("name", BINNED)
@pytest.mark.parametrize("dependence", [0.3, -0.3])
def test_dependence_is_found_with_or_against_the_confounding(name, dependence):
    assert driftgraph.ci_test(followers(0, 2000, dependence), name).p_value("X", "Y", "Z") < 1e-3


@pytest.mark.parametrize("name", BINNED)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_units_labels_and_row_order_change_nothing(name, seed):
    rng = np.random.default_rng(seed)
    frame = followers(seed, 400).assign(G=rng.choice(list("abc"), 400), H=rng.choice(list("uv"), 400))
    other = frame.assign(X=np.exp(frame.X), Z=1e6 * frame.Z + 3, G=frame.G.map({"a": "z", "b": "k", "c": "m"}))
    first, second = driftgraph.ci_test(frame, name), driftgraph.ci_test(other.sample(frac=1, random_state=0), name)
    for x, y, z in [("X", "Y", ["Z", "G"]), ("G", "X", ["H"]), ("G", "H", ["Y", "Z"]), ("H", ["G", "X"], [])]:
        assert first.answer(x, y, z) == pytest.approx(second.answer(y, x, z))


@pytest.mark.parametrize("name", ALL)
def test_missing_cells_cost_only_the_rows_of_that_query(name):
    frame = DiscreteModel.random(3, seed=2).sample(500).set_axis(["A", "B", "C"], axis=1)
    gaps = frame.assign(A=frame.A.mask(frame.index < 100))
    test = driftgraph.ci_test(gaps, name)
    assert test.answer("A", "B", "C") == pytest.approx(driftgraph.ci_test(frame[100:], name).answer("A", "B", "C"))
    assert test.answer("B", "C").rows == 500


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("in_time", [True, False])
@mostly(0.9)
def test_the_context_explains_a_shared_drift(name, in_time):
    step = np.arange(900)
    context = step if in_time else np.array(list("abcdef"))[step // 150]
    x, y = np.random.default_rng(0).binomial(
        2, 0.5 + 0.4 * np.cos((step if in_time else step // 150 * 150) / 100), (2, 900)
    )
    test = driftgraph.ci_test(pd.DataFrame({"X": x, "Y": y, "C": context}), name, context="C", lags=0)
    assert max(test.p_value("X", "Y"), test.p_value("X", "C")) < 1e-6
    assert test.p_value("X", "Y", "C") > 0.01


def test_ordered_columns_with_many_levels_are_binned_where_their_tables_would_be_empty():
    frame = (followers(0, 1000, 0.6) * 4).round().clip(-9, 9)
    assert driftgraph.ci_test(frame, "minimax-l1").p_value("X", "Y", "Z") < 1e-4
    as_labels = dict.fromkeys(frame, "categorical")
    assert not driftgraph.ci_test(frame, "minimax-l1", types=as_labels).answer("X", "Y", "Z").testable


@pytest.mark.parametrize("name", ALL)
def test_memory_follows_the_rows(name):
    frame = pd.DataFrame(np.random.default_rng(0).integers(200, size=(2000, 6)), columns=list("ABCDEF"))
    test = driftgraph.ci_test(frame, name, types=dict.fromkeys(frame, "categorical"))
    test.answer("E", "F")  # loads what is imported on first use
    tracemalloc.start()
    answers = test.answer("A", "B", list("CDEF")), test.answer("A", ["B", "C", "D"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [answer.rows for answer in answers] == [2000, 2000]
    assert peak < 5e6


@mostly(0.9)
def test_a_weak_trend_is_found_given_four_continuous_variables():
    z, (x, noise) = np.random.default_rng(0).normal(size=(4, 3000)), np.random.default_rng(1).normal(size=(2, 3000))
    frame = pd.DataFrame({"X": x + z.sum(axis=0), "Y": 0.12 * x + noise + z[0]} | dict(zip("ABCD", z, strict=True)))
    both, tables_only = (
        driftgraph.ci_test(frame, {"name": "minimax-l1", "trends": trends}).answer("X", "Y", list("ABCD"))
        for trends in (True, False)
    )
    assert both.p_value < 1e-4 < tables_only.p_value
    assert both.effect == pytest.approx(0.12, abs=0.04)


@pytest.mark.parametrize("name", ["g-square", "chi-square"])
def test_a_cautious_test_never_takes_empty_cells_for_independence(name):
    from driftgraph.api.queries import study_of

    rng = np.random.default_rng(0)
    a, c = rng.integers(50, size=(2, 400))
    frame = pd.DataFrame({"A": a, "B": np.where(rng.random(400) < 0.3, a, rng.permutation(a)), "C": c}).map(
        "k{}".format
    )
    frame = frame.assign(D=rng.integers(2, size=400), E=rng.integers(2, size=400))
    textbook, cautious = (study_of(frame, {"test": name, "algorithm": each}).tester for each in ("pc", "cdnod"))
    pairs, given = np.array([[0, 0, 0, 3], [1, 2, 1, 4]]), np.array([[-1], [-1], [2], [-1]])
    usual, careful = (tester.ask(*pairs, given).p_value for tester in (textbook, cautious))
    assert not np.isnan(usual).any()
    assert careful[0] < 0.002
    assert np.isnan(careful[1:3]).all()
    assert careful[3] == usual[3]


def test_a_curve_of_z_that_both_follow_is_no_trend():
    def p_value(seed):
        a, b, *noise = np.random.default_rng(seed).normal(size=(4, 400))
        x, y = np.sin(2 * a) + np.abs(b) + np.tanh(a * b) + np.array(noise) / 2
        test = driftgraph.ci_test(pd.DataFrame({"X": x, "Y": y, "A": a, "B": b}), "minimax-l1")
        return test.p_value("X", "Y", ["A", "B"])

    assert sum(p_value(seed) < 0.05 for seed in range(50)) <= 7


@pytest.mark.parametrize("missing", [0, 0.2])
def test_sparse_tables_in_a_batch_equal_those_counted_one_at_a_time(missing):
    from driftgraph.api.queries import study_of
    from driftgraph.plugin import Answers, Queries

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers([2, 3, 4, 5, 6, 7, 8], size=(150, 7))).mask(rng.random((150, 7)) < missing)
    test = study_of(frame, {"algorithm": "pc", "test": "g-square"}).tester.test
    picks = np.array([rng.permutation(7)[:5] for _ in range(30)])
    queries = Queries(picks[:, 0], picks[:, 1], np.sort(picks[:, 2:]))
    assert np.array(test.test_batch(queries)) == pytest.approx(np.array(Answers.of(map(test.test, queries))))
