import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.errors import SpecError
from driftgraph.graph import Knowledge
from driftgraph.spec import Spec, parse

NODES = {"a": [0, 3], "b": [1, 4], "c": [2], "time": [6]}  # 3 and 4 are lagged, and 5 is a hidden factor


def known(**fields):
    return Knowledge.from_names(fields, NODES, ["a", "b", "c"], factors=[5])


def causes(knowledge, node):
    return {other for other in range(7) if other != node and knowledge.allows(other, node)}


def chain():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)).cumsum(axis=1), columns=list("abc"))


def test_only_its_own_past_the_context_and_what_is_hidden_act_on_an_exogenous_variable():
    assert causes(known(exogenous=["a"]), 0) == {3, 5, 6}
    assert causes(known(randomized=["a"]), 0) == {3, 6}
    assert known(randomized=["a"]).randomized == known(randomized=["a"]).exogenous == {0}


def test_a_star_is_every_other_variable_at_every_lag():
    assert known(tiers=[["c"], ["*"]]) == known(tiers=[["c"], ["a", "b"]])
    assert causes(known(tiers=[["c"], ["*"]]), 2) == {5, 6}


@pytest.mark.parametrize("algorithm", ["cdnod", "pc", "boss", "fci"])
@pytest.mark.parametrize("knowledge", [{"exogenous": "c"}, {"randomized": ["c"]}, {"tiers": [["c"], ["*"]]}])
def test_an_edge_says_whether_its_direction_was_supplied(algorithm, knowledge):
    test = {} if algorithm == "boss" else {"test": "fisher-z", "alpha": 1e-5}
    result = driftgraph.discover(chain(), algorithm=algorithm, knowledge=knowledge, lags=0, **test)
    assert [(edge.source, edge.target) for edge in result.findings.edges if edge.supplied] == [("c", "b")]


@pytest.mark.parametrize(
    ("knowledge", "words"),
    [
        ({"exogenous": ["bb"]}, "knowledge.exogenous: there is no column 'bb'"),
        ({"randomized": ["a[t-1]"]}, "only a cause can have a lag"),
        ({"randomized": ["a"], "required": [["b", "a"]]}, "'b' -> 'a' is required, but"),
        ({"tiers": [["a"], ["*"]], "required": [["b", "a"]]}, "'b' -> 'a' is required, but"),
        ({"tiers": [["*"], ["a"], ["*"]]}, "more than one tier"),
    ],
)
def test_knowledge_that_cannot_hold_is_refused(knowledge, words):
    with pytest.raises(SpecError, match=words):
        driftgraph.discover(chain(), knowledge=knowledge)


def test_format_2_says_through_its_rule_what_was_supplied(tmp_path):
    stored = json.loads((Path(__file__).parents[1] / "formats/2/cdnod/result.json").read_text())
    stored["edges"][0] |= {"oriented_by": "knowledge", "marks": "-->", "directed": True}
    (tmp_path / "result.json").write_text(json.dumps(stored))
    first, *others = driftgraph.load(tmp_path).findings.edges
    assert first.supplied
    assert not any(edge.supplied for edge in others)
    assert parse(Spec, {"format_version": 2}).format_version == 3
