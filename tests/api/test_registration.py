"""Plugins without a package: functions, classes, and causal-learn's tests."""

from functools import partial
from math import isnan

import numpy as np
import pytest
from scipy.stats import pearsonr

import driftgraph
from draws import mostly
from driftgraph.data import build_table
from driftgraph.plugin import Answer, Capabilities, Query, Settings, registry
from driftgraph.plugin.registry import IN_PROCESS
from driftgraph.simulate import Simulation
from driftgraph.stages.time.structure import with_time_structure
from driftgraph.testing import check_plugin, from_causal_learn, to_causal_learn
from driftgraph_plugins.ci_tests.fisher_z import FisherZ

WORLD = Simulation(simulate="linear", variables=5, rows=300, seed=1).draw()
A, B, C, D, _ = WORLD.frame.columns


@pytest.fixture(autouse=True)
def _forget_plugins():
    before = registry().entries()
    yield
    for entry in registry().entries():
        if entry.package == IN_PROCESS and entry not in before:
            registry().remove(entry.plugin.kind, entry.plugin.name)


@pytest.fixture
def cit():
    return pytest.importorskip("causallearn.utils.cit")


def plain_correlation(x, y, z):
    return pearsonr(x[:, 0], y[:, 0]).pvalue


def test_a_function_becomes_a_test_under_its_own_name_and_can_be_defined_again():
    assert driftgraph.register(plain_correlation) is driftgraph.register(plain_correlation) is plain_correlation
    answer = driftgraph.ci_test(WORLD.frame, "plain-correlation").answer(A, B)
    assert (answer.p_value, answer.rows) == (pytest.approx(pearsonr(WORLD.frame[A], WORLD.frame[B]).pvalue), 300)


def test_the_decorator_takes_a_name_and_capabilities():
    @driftgraph.register(name="strict", capabilities=Capabilities(most_rows=100))
    def anything(x, y, z):
        return Answer(0.25, effect=0.5)

    assert driftgraph.ci_test(WORLD.frame[:100], "strict").answer(A, B).effect == 0.5
    with pytest.raises(driftgraph.DataError, match="'strict' is limited to 100 rows"):
        driftgraph.ci_test(WORLD.frame, "strict")


def test_a_function_is_not_asked_about_too_few_rows():
    driftgraph.register(partial(plain_correlation), "mine")
    frame = WORLD.frame.copy()
    frame.loc[:150, A] = frame.loc[150:, B] = np.nan
    assert isnan(driftgraph.ci_test(frame, "mine").p_value(A, B))


def test_a_function_without_sets_is_asked_about_each_domain_and_category():
    driftgraph.register(plain_correlation, capabilities=Capabilities(sets=False))
    site = np.arange(300) % 10
    frame = WORLD.frame.assign(site=[f"s{k}" for k in site], late=WORLD.frame[A] + (site == 7), even=site % 2 == 0)
    expected = min(pearsonr(frame["late"], site == k).pvalue for k in range(10))
    as_context = driftgraph.ci_test(frame.drop(columns=[A, "even"]), "plain-correlation", context="site")
    as_category = driftgraph.ci_test(frame.drop(columns=A), "plain-correlation", types={"even": "categorical"})
    for test in (as_context, as_category):
        assert test.p_value("late", "site") == pytest.approx(10 * expected)
    assert as_category.p_value(B, "even") == pytest.approx(pearsonr(frame[B], site % 2).pvalue)


def test_a_class_can_go_by_another_name():
    driftgraph.register(FisherZ, "mine")
    mine, theirs = (driftgraph.ci_test(WORLD.frame, name).answer(A, B, C) for name in ("mine", "fisher-z"))
    assert mine == theirs


@pytest.mark.parametrize(
    ("plugin", "message"), [(lambda x, y, z: 1, "no name"), ("kci", "Only a"), (int, "subclass"), (FisherZ, "already")]
)
def test_what_cannot_be_registered_is_explained(plugin, message):
    with pytest.raises(driftgraph.PluginError, match=message):
        driftgraph.register(plugin)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_causal_learn_class_answers_here_as_it_does_there(cit, missing):
    frame = Simulation(simulate="linear", variables=5, rows=300, seed=1, missing=missing).draw().frame
    driftgraph.register(from_causal_learn(cit.FisherZ, "theirs"))
    here, there = driftgraph.ci_test(frame, "theirs"), cit.MV_FisherZ(frame.to_numpy())
    assert here.p_value(A, B, [C, D]) == pytest.approx(there(0, 1, [2, 3]))
    assert here.p_value(C, D) == pytest.approx(there(2, 3, []))


def test_a_causal_learn_class_gets_its_keywords_and_conforms(cit):
    able = Capabilities(("discrete", "categorical"), (), sets=False)
    adapted = from_causal_learn(cit.Chisq_or_Gsq, "theirs", able, method_name="chisq")
    assert [str(outcome) for outcome in check_plugin(adapted) if not outcome.passed] == []


def test_a_randomised_causal_learn_class_is_seeded_and_leaves_numpy_alone(cit):
    adapted, table, state = from_causal_learn(cit.RCIT, "theirs"), build_table(WORLD.frame), np.random.get_state()[1:3]
    first, again, other = (adapted(table, seed=seed).test(Query((0,), (1,), (2,))).p_value for seed in (0, 0, 1))
    assert first == again != other
    np.testing.assert_equal(np.random.get_state()[1:3], state)


def test_a_causal_learn_class_is_given_all_of_the_seasons(cit):
    rng, wave = np.random.default_rng(0), 3 * np.sin(np.arange(300) * np.pi / 6 + 0.8)
    frame = WORLD.frame[[A, B]].assign(**{name: wave + rng.normal(size=300) for name in (A, B)}, time=range(300))
    table = with_time_structure(build_table(frame, ["time"]), Settings())
    query = Query((0,), (1,), table.exogenous[:1])
    assert table.structure.seasons is not None
    assert from_causal_learn(cit.FisherZ, "theirs")(table).test(query)[0] == pytest.approx(
        FisherZ(table).test(query)[0]
    )


def test_our_tests_run_in_causal_learn(cit):
    from causallearn.search.ConstraintBased.PC import pc

    frame = Simulation(simulate="linear", variables=12, rows=300).draw().frame  # X10 sorts before X2
    data, names = frame.to_numpy(), frame.columns
    ours, theirs = (
        pc(data, indep_test=t, show_progress=False).G.graph for t in (to_causal_learn("fisher-z"), "fisherz")
    )
    assert np.array_equal(ours, theirs)
    expected = driftgraph.ci_test(frame).p_value(names[2], names[11], names[5])
    assert cit.CIT(data, to_causal_learn("kci"))(2, 11, np.array([5])) == pytest.approx(expected, abs=2e-3)


@mostly(0.9)
def test_the_last_column_is_the_context_in_causal_learns_cdnod(cit):
    from causallearn.search.ConstraintBased.CDNOD import cdnod

    data, time = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300)[:, None]
    data[:, 1:2] += 2 * np.sin(time / 20)
    graph = cdnod(data, time, 0.01, to_causal_learn("kci", context="time"), show_progress=False).G.graph
    assert np.flatnonzero(graph[3]).tolist() == [1]
    with pytest.raises(driftgraph.DataError, match="'X3' is constant"):
        cdnod(data, 0 * time, 0.01, to_causal_learn("kci"), show_progress=False)
