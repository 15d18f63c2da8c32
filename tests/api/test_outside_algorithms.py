import numpy as np
import pandas as pd
import pytest

import driftgraph
from compare_helpers import registered, small
from driftgraph.testing import check_plugin

NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
SERIES = NOISE.assign(time=range(60))


def discover(weights, data=NOISE, options=None, **fields):
    with registered(lambda _: weights, kind="algorithm", name="fixed"):
        return driftgraph.discover(data, algorithm={"name": "fixed", **(options or {})}, **fields)


def edges(result):
    return {f"{edge.source}{edge.marks}{edge.target}{edge.lag or ''}" for edge in result.findings.edges}


def lagged(*links):
    weights = np.zeros((1 + max(lag for lag, _, _ in links), 3, 3))
    weights[tuple(zip(*links, strict=True))] = 1
    return weights


def test_weights_become_arrows_and_equal_ones_lines(tmp_path):
    weights = [[9, -0.8, 0.1], [0, 9, 0.5], [0, 0.5, 9]]
    assert edges(discover(weights)) == {"a-->b", "a-->c", "b---c"}
    discover(weights, options={"least_weight": 0.3}).save(tmp_path)
    result = driftgraph.load(tmp_path)
    assert edges(result) == {"a-->b", "b---c"}
    assert ("a", "c", 0, 0.1) in result.findings.weights


def test_the_function_gets_the_user_s_rows_its_options_and_a_seeded_generator():
    data, seen = np.random.default_rng(1).normal(size=(50, 12)), []

    def spy(values, names, seed, penalty=0.1):
        seen.append((values, names, seed, penalty, np.random.random()))
        return np.zeros((12, 12))

    with registered(spy, kind="algorithm"):
        for _ in range(2):
            driftgraph.discover(data, algorithm={"name": "spy", "penalty": 2}, seed=7)
    assert np.array_equal(seen[0][0], data)
    assert seen[0][1:4] == ([f"X{k}" for k in range(1, 13)], 7, 2)
    assert seen[0][4] == seen[1][4]


def test_any_lag_is_reported(tmp_path):
    result = discover(lagged((0, 0, 1), (1, 2, 2), (7, 1, 0)), SERIES, context="time")
    assert edges(result) == {"a-->b", "c-->c1", "b-->a7"}
    result.save(tmp_path)
    assert "b[t-7]" in driftgraph.load(tmp_path).export("dot")


@pytest.mark.parametrize(
    ("weights", "data", "fields", "words"),
    [
        (np.zeros((3, 3, 2)), NOISE, {}, r"\(lags \+ 1, 3, 3\) numbers, not the shape \(3, 3, 2\)"),
        ("graph", NOISE, {}, "not 'graph'"),
        (np.full((3, 3), np.nan), NOISE, {}, "NaN"),
        (lagged((1, 0, 1)), NOISE, {}, "needs a time"),
        (lagged((1, 0, 1)), SERIES.drop(index=30), {"context": "time"}, "without gaps"),
        (np.zeros((3, 3)), NOISE.mask(NOISE > 2), {}, "missing cells"),
    ],
)
def test_what_would_be_misread_is_refused(weights, data, fields, words):
    with pytest.raises(driftgraph.DriftgraphError, match=words):
        discover(weights, data, **fields)


def test_a_cycle_is_listed_and_gives_no_effect(tmp_path):
    result = discover([[0, 1, 0], [0.5, 0, 1], [0, 0, 0]], effects=[["a", "b"]])
    assert edges(result) == {"a---b", "b-->c"}
    assert result.findings.cycles == [("a", "b"), ("b", "a")]
    assert "cycle through 'a', 'b'" in result.warnings[0]
    assert result.findings.total_effects[0].status == "can't tell"
    result.save(tmp_path)


def test_a_comparison_scores_a_cycle_as_returned_and_flags_it():
    def ring(data):
        return np.roll(np.eye(3), 1, axis=1)

    dataset = {"data": NOISE, "truth": [["a", "b"], ["b", "c"]]}
    with registered(ring, kind="algorithm"):
        result = driftgraph.run_comparison(small(datasets=[dataset], variants=[{"algorithm": "ring"}], seeds=1))
    run = result.runs.iloc[0]
    assert (run["status"], run["cyclic"], run["arrow_recall"], run["shd"]) == ("ok", 1, 1, 1)
    assert "ring returned a cycle in 1 of its runs" in str(result)


def test_a_function_conforms():
    def partial_correlations(data):
        precision = np.linalg.inv(np.cov(data, rowvar=False))
        strong = np.abs(np.corrcoef(data, rowvar=False)) > 0.2
        return strong * precision / np.sqrt(np.outer(*[np.diag(precision)] * 2))

    with registered(partial_correlations, kind="algorithm"):
        outcomes = check_plugin("partial-correlations", options={"least_weight": 0.15})
    assert [str(outcome) for outcome in outcomes if not outcome.passed] == []
