from collections import Counter
from math import isnan, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from driftgraph.data import build_table
from driftgraph.plugin import Answer, Answers, Capabilities, CITest, Query, Tester, padded, registry
from driftgraph.simulate import Simulation
from driftgraph_plugins.ci_tests.fisher_z import FisherZ

FRAME = Simulation(simulate="linear", variables=6, rows=200).draw().frame
TABLE = build_table(FRAME)
NODES = st.tuples(st.permutations(range(6)), st.integers(2, 6)).map(lambda drawn: drawn[0][: drawn[1]])


def identity(query):
    return frozenset([frozenset(query.x), frozenset(query.y)]), frozenset(query.given)


class Counting(FisherZ):
    name = "counting"
    piece_size = 3
    asked = Counter()
    test_batch = CITest.test_batch

    def test(self, query):
        self.asked[identity(query)] += 1
        return super().test(query)


def answering(answer, **members):
    return type("Fixed", (CITest,), {"name": "fixed", "test": lambda self, query: answer(query), **members})


@pytest.fixture
def offer():
    offered = []
    yield lambda plugin: offered.append(driftgraph.register(plugin)) or plugin.name
    for plugin in offered:
        registry().remove("test", plugin.name)


@given(st.lists(st.lists(NODES, min_size=1, max_size=12), min_size=1, max_size=4))
def test_each_query_is_computed_once_and_gets_its_own_answer(batches):
    Counting.asked.clear()
    tester, plain = Tester(Counting(TABLE)), FisherZ(TABLE)
    for batch in [*batches, [[y, x, *z[::-1]] for x, y, *z in batches[0]]]:
        answers = tester.ask(*np.array([nodes[:2] for nodes in batch]).T, padded(nodes[2:] for nodes in batch))
        assert answers.p_value == pytest.approx([plain.test(Query((x,), (y,), tuple(z))).p_value for x, y, *z in batch])
    assert set(Counting.asked.values()) == {1}
    assert tester.computed == len(Counting.asked)


def test_a_query_about_sets_is_computed_once():
    tester = Tester(Counting(TABLE))
    assert tester.answer(Query((0, 1), (2,), (3, 4))) == tester.answer(Query((2,), (1, 0), (4, 3)))
    assert tester.computed == 1


@pytest.mark.parametrize("algorithm", ["pc", "cdnod", "vcsgs"])
def test_no_query_is_computed_twice_in_a_run(offer, algorithm):
    Counting.asked.clear()
    driftgraph.discover(FRAME, test=offer(Counting), algorithm=algorithm)
    assert set(Counting.asked.values()) == {1}


@pytest.mark.parametrize("algorithm", ["pc", "fci", "vcsgs"])
def test_nan_is_never_evidence(offer, algorithm):
    untestable = offer(answering(lambda query: Answer(nan)))
    found = driftgraph.discover(FRAME, test=untestable, algorithm=algorithm).to_dict()
    assert [(edge["directed"], edge["p_value"]) for edge in found["edges"]] == [(False, None)] * 15
    assert any("No test could be run" in warning for warning in found["warnings"])
    assert all(estimate["status"] == "unknown" for estimate in found["estimates"].values())


def test_the_default_search_draws_no_edge_that_it_could_not_test(offer):
    assert driftgraph.discover(FRAME, test=offer(answering(lambda query: Answer(nan)))).edges.empty


def test_sets_go_pair_by_pair_to_a_test_without_them():
    p_values = {1: 0.01, 2: 0.3, 3: nan, 4: 0.9}
    tester = Tester(answering(lambda query: Answer(p_values[query.y[0]]), capabilities=Capabilities(sets=False))(TABLE))
    assert tester.answer(Query((0,), (1, 2))).p_value == pytest.approx(0.02)
    assert tester.answer(Query((0,), (1, 2, 4))).p_value == pytest.approx(0.03)
    assert isnan(tester.answer(Query((0,), (3, 4))).p_value)


@pytest.mark.parametrize("x", [(0,), (0, 1)], ids=["node", "set"])
@pytest.mark.parametrize(
    "answer",
    [Answer(1.5), Answer(-0.1), Answer(np.inf), Answer(0.5, effect=-1), Answer(0.5, rows=-1), 0.5, None, "0.5"],
    ids=str,
)
def test_an_invalid_answer_is_blamed_on_the_plugin(answer, x):
    with pytest.raises(driftgraph.PluginError, match="'fixed'"):
        Tester(answering(lambda query: answer)(TABLE)).answer(Query(x, (2,)))


def test_a_short_batch_is_blamed_on_the_plugin():
    short = answering(None, test_batch=lambda self, queries: Answers.of([Answer(0.5)]))
    with pytest.raises(driftgraph.PluginError, match="'fixed' did not give one answer for each of 2"):
        Tester(short(TABLE)).ask(np.array([0, 1]), np.array([2, 2]), padded([[], []]))


def test_an_error_is_blamed_on_the_plugin_and_finished_answers_are_kept():
    tester = Tester(answering(lambda query: Answer(0.5 / (3 - query.y[0])), piece_size=1)(TABLE))
    with pytest.raises(driftgraph.PluginError, match="'fixed' failed: ZeroDivisionError") as raised:
        tester.ask(np.zeros(3, dtype=int), np.arange(1, 4), padded([[]] * 3))
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert (tester.answer(Query((0,), (1,))).p_value, tester.computed) == (0.25, 2)
