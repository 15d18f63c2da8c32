"""`p_value`, what `ci_test` takes for a column, and the adapter for tigramite."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from compare_helpers import registered
from driftgraph.simulate import Simulation
from driftgraph.testing import from_tigramite, to_tigramite

DATA = np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=1)
X, Y, Z = DATA[:, 0], DATA[:, 3], DATA[:, 1:3]
FRAME = pd.DataFrame(DATA, columns=list("dcba"))


@pytest.mark.parametrize("test", ["fisher-z", "kci", "gcm", {"name": "kci-exact", "width": 1.5}], ids=str)
def test_arrays_give_the_p_value_of_a_table(test):
    expected = driftgraph.ci_test(FRAME, test).p_value("d", "a", ["c", "b"])
    assert driftgraph.p_value(test, X, Y, Z) == pytest.approx(expected, abs=0.01)
    assert driftgraph.p_value(test, X, Y) < 1e-6


def test_any_sort_of_array_will_do():
    expected = driftgraph.p_value("fisher-z", X, Y, Z)
    for x, z in (
        (list(X), Z.tolist()),
        (FRAME["d"].astype("Float64"), FRAME[["c", "b"]]),
        (X[:, None].astype(object), Z),
    ):
        assert driftgraph.p_value("fisher-z", x, Y, z) == pytest.approx(expected)
    assert driftgraph.p_value("fisher-z", X, Y, np.empty((300, 0))) == driftgraph.p_value("fisher-z", X, Y)
    assert driftgraph.p_value("fisher-z", DATA[:, :2], Y, DATA[:, 2]) > 1e-5
    labels, signs = np.where(X > 0, "up", "down"), Y > 0
    assert driftgraph.p_value("g-square", labels, signs) == pytest.approx(driftgraph.p_value("g-square", X > 0, signs))


def test_missing_rows_are_left_out_and_a_constant_is_independent():
    gaps, ones = np.where(np.arange(300) < 40, np.nan, X), np.ones(300)
    complete = driftgraph.p_value("fisher-z", X[40:], Y[40:], Z[40:])
    assert driftgraph.p_value("fisher-z", gaps, Y, Z) == pytest.approx(complete, rel=1e-9, abs=0)
    assert driftgraph.p_value("kci", ones, Y) == 1
    marginal = driftgraph.p_value("fisher-z", X, Y)
    assert driftgraph.p_value("fisher-z", X, Y, ones) == pytest.approx(marginal, rel=1e-9, abs=0)
    assert np.isnan([driftgraph.p_value("kci", X[:rows], Y[:rows]) for rows in (0, 1, 3)]).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("fisherz", X, Y), "Did you mean 'fisher-z'"),
        (("kci", X, Y[1:]), "x has 300, y has 299"),
        (("kci", X, Y, Z.T), "differ in rows"),
        (("kci", 0, 1), r"x must be \(rows,\)"),
        (("kci", X, np.where(Y > 3, np.inf, Y)), "infinite values in 'y'"),
        (("kci", X.astype(str), Y), "x must hold real numbers"),
        (("g-square", X, Y), "takes discrete"),
    ],
)
def test_wrong_arrays_are_explained(arguments, words):
    with pytest.raises(driftgraph.DriftgraphError, match=words):
        driftgraph.p_value(*arguments)


def test_a_column_s_number_is_its_place_in_the_user_s_table():
    expected = driftgraph.p_value("fisher-z", X, Y, Z)
    for data in (DATA, FRAME, pd.DataFrame(DATA)):
        assert driftgraph.ci_test(data, "fisher-z").p_value(0, np.int64(3), range(1, 3)) == pytest.approx(expected)
    test = driftgraph.ci_test(FRAME, "fisher-z", ignore="c")
    assert test.p_value(0, 3, 2) == test.p_value("d", "a", "b")
    for wrong, words in ((4, "numbered from 0 to 3"), (-1, "no column -1"), (X, "use `p_value`"), (1, "no column 'c'")):
        with pytest.raises(driftgraph.SpecError, match=words):
            test.p_value(wrong, 3)


def test_a_column_that_was_set_aside_gets_an_answer_or_the_reason():
    test = driftgraph.ci_test(FRAME.assign(flat=1.0, id=range(300)), "fisher-z")
    assert test.p_value("flat", "a") == 1
    assert test.p_value("d", "a", ["b", "flat"]) == test.p_value("d", "a", "b")
    with pytest.raises(driftgraph.DataError, match="looks like an identifier"):
        test.p_value("id", "a")


def test_a_tigramite_test_answers_here_as_it_does_there():
    parcorr = pytest.importorskip("tigramite.independence_tests.parcorr").ParCorr
    shuffling = from_tigramite(parcorr, "shuffling", significance="shuffle_test", sig_samples=99, sig_blocklength=1)
    with registered(from_tigramite(parcorr, "parcorr"), shuffling):
        expected = parcorr().run_test_raw(X[:, None], Y[:, None], Z)[1]
        assert driftgraph.p_value("parcorr", X, Y, Z) == pytest.approx(expected)
        assert driftgraph.p_value("shuffling", X, Y) == 0.01
        with pytest.raises(driftgraph.SpecError, match=r"no p-value below 0\.01"):
            driftgraph.discover(FRAME, test="shuffling", algorithm="pc", alpha=0.001)


def test_our_test_runs_in_pcmci():
    pytest.importorskip("tigramite")
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    values = Simulation(simulate="series", variables=3, rows=800).draw().frame.drop(columns="time").to_numpy()
    ours, theirs = (
        PCMCI(DataFrame(values), test).run_pcmciplus(tau_max=2, pc_alpha=0.001)
        for test in (to_tigramite("fisher-z"), ParCorr())
    )
    assert np.array_equal(ours["graph"], theirs["graph"])
    assert ours["p_matrix"] == pytest.approx(theirs["p_matrix"], abs=0.002)
