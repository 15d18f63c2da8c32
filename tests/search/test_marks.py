"""How a strategy's probabilities and marks reach the pattern."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph import PluginError, SpecError
from driftgraph.api.queries import study_of
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Orientation, Proposal, Skeleton
from driftgraph.search import acted_on, orient

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
TRIANGLE = Skeleton(MixedGraph(3, lines=frozenset({(0, 1), (1, 2), (0, 2)})))


def saying(*proposals, calibrated=True):
    class Fixed(Orientation):
        name = "fixed"

        def propose(self, study, pattern):
            return proposals

    Fixed.calibrated = calibrated
    return Fixed()


def study_with(*strategies, **fields):
    return replace(study_of(FRAME, fields), strategies=strategies)


def judged(source, target, confidence, hidden=0.0, marks="-->"):
    return Proposal(source, target, confidence, "fixed", hidden=hidden, marks=marks)


def test_the_likelier_cause_comes_first_under_any_marks():
    strategy = saying(judged(1, 0, 0.6, marks="o-o"), judged(2, 1, 0.2, 0.7, "<->"), judged(2, 0, 0.7, 0.2, "o->"))
    pattern = orient(study_with(strategy), TRIANGLE)
    assert pattern.graph.edges == {(1, 0): "o-o", (2, 1): "<->", (2, 0): "o->"}
    assert pattern.reasons.keys() == pattern.graph.edges.keys()


def test_the_least_likely_arrow_of_a_cycle_stays_open_and_keeps_its_probability():
    pattern = orient(study_with(saying(judged(0, 1, 0.99), judged(1, 2, 0.9), judged(2, 0, 0.85))), TRIANGLE)
    assert pattern.graph.edges == {(0, 1): "-->", (1, 2): "-->", (2, 0): "o-o"}
    assert pattern.reasons[2, 0].probability == 0.85


def test_a_later_strategy_may_draw_an_edge_that_was_left_open():
    later = saying(Proposal(0, 1, 0.99, "later"), calibrated=False)
    pattern = orient(study_with(saying(judged(1, 0, 0.6, marks="o-o")), later), TRIANGLE)
    assert pattern.graph.edges[0, 1] == "-->"
    assert [reason.probability for reason in pattern.reasons.values()] == [None]


@pytest.mark.parametrize(
    "proposal", [judged(0, 1, 0.8, 0.5), judged(0, 1, 0.8, marks="=>"), judged(0, 1, 0.8, None, "<->")]
)
def test_impossible_probabilities_and_marks_are_the_plugins_fault(proposal):
    with pytest.raises(PluginError, match="fixed"):
        orient(study_with(saying(proposal)), TRIANGLE)


def interventions_of(labels, interventions):
    fields = {"context": "run", "types": {"run": "domain"}, "interventions": interventions}
    study = study_of(FRAME.assign(run=labels * 30), fields)
    return acted_on(study.table, study.settings)


@pytest.mark.parametrize(
    ("labels", "key"), [(["x", "y"], "y"), ([1, 2], "2"), ([1.0, 2.0], "2"), ([False, True], "True")]
)
def test_interventions_name_domains_as_the_table_spells_them(labels, key):
    assert interventions_of(labels, {key: ["c", "a"]}) == {1: {0, 2}}


@pytest.mark.parametrize(
    ("interventions", "words"),
    [
        ({"treted": "a"}, "Did you mean 'treated'"),
        ({"treated": "A"}, "no variable 'A'"),
        ({"treated": "run"}, "no variable"),
    ],
)
def test_a_mistyped_intervention_is_refused_by_name(interventions, words):
    with pytest.raises(SpecError, match=words):
        interventions_of(["control", "treated"], interventions)


def test_interventions_need_domains():
    with pytest.raises(SpecError, match="several domains"):
        driftgraph.discover(FRAME, interventions={"treated": "a"})
