import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.engine.naming import by_name
from driftgraph.search import orient
from driftgraph_plugins.algorithms.cdnod.screened import screened_search
from driftgraph_plugins.likelihood.block_regression import Design
from driftgraph_plugins.orientation.weighed.model import CONSTANT, WEIGHTS, Verdict
from driftgraph_plugins.orientation.weighed.sentences import VOTES
from driftgraph_plugins.orientation.weighed.strategy import marks_of
from driftgraph_plugins.simulators.untidy.world import draw_world

FIRST_FRESH_SEED = 200_000  # the weights are fitted on seeds from 0


def edges_of(frame, **fields):
    """The default search alone, without the stages after it."""
    study = study_of(frame, fields)
    return by_name(study, screened_search(study))["edges"]


def edge_between(frame, ends, **fields):
    within_a_row = (edge for edge in edges_of(frame, **fields) if not edge["lag"])
    (edge,) = (edge for edge in within_a_row if {edge["source"], edge["target"]} == set(ends))
    return edge


def written(edge):
    return f"{edge['source']} {edge['marks']} {edge['target']}"


def gaussian_pair(seed=0):
    a, noise = np.random.default_rng(seed).normal(size=(2, 1000))
    return pd.DataFrame({"A": a, "B": a + noise})


def confounded(seed):
    hidden, a, d, *noise = np.random.default_rng(seed).normal(size=(5, 1500))
    return pd.DataFrame({"A": a, "B": a + hidden + noise[0], "C": d + hidden + noise[1], "D": d})


def test_the_shipped_weights_are_calibrated_on_fresh_worlds():
    rows = []
    for rng in map(np.random.default_rng, range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + 40)):
        world = draw_world(rng, rows=400, layout=rng.choice(["rows", "domains", "drift"]))
        for edge in edges_of(world.frame, lags=0, **world.fields):
            rows.append(edge | {"true": (edge["source"], edge["target"]) in world.causes})
    edges = pd.DataFrame(rows)
    drawn, left_open = edges[edges.directed], edges[~edges.directed]
    assert edges[["confidence", "hidden"]].notna().all(axis=None)
    assert 0.25 < edges.directed.mean() < 0.85
    assert drawn.true.mean() == pytest.approx(drawn.confidence.mean(), abs=0.12)
    assert left_open.true.mean() == pytest.approx(left_open.confidence.mean(), abs=0.2)
    assert drawn.true.mean() > left_open.true.mean() + 0.1


def test_no_weight_is_negative_and_every_vote_has_its_words():
    weights = json.loads(WEIGHTS.read_text())
    assert min(weight for part in weights.values() for name, weight in part.items() if name != CONSTANT) >= 0
    assert weights["votes"].keys() == VOTES.keys()


def test_an_edge_that_the_data_cannot_orient_stays_open_and_says_so():
    edge = edge_between(gaussian_pair(), "AB")
    assert edge["marks"] == "o-o"
    assert 0.4 < edge["confidence"] < 0.7


@given(st.floats(0.5, 1), st.floats(0, 0.79), st.floats(0.5, 1))
def test_a_single_head_needs_odds_of_four_to_one_however_likely_a_hidden_cause_is(share, hidden, least_confidence):
    verdict = Verdict((0, 1), share * (1 - hidden), hidden, {}, is_settled=False)
    marks = marks_of(verdict, least_confidence, lagged=False)
    assert marks != "o->" or share > 0.8 - 1e-9
    assert marks != "o-o" or share < max(0.8, least_confidence) + 1e-9


def test_the_odds_in_words_are_those_of_the_numbers():
    rng = np.random.default_rng(0)
    edges = [edge for _ in range(4) for edge in edges_of(draw_world(rng, 300, "rows", "rough").frame)]
    stated = [(edge, re.search(r"odds are ([\d.]+) to 1 that (\w+)", " ".join(edge["why"]))) for edge in edges]
    stated = [(edge, float(found[1]), found[2]) for edge, found in stated if found]
    assert stated
    for edge, odds, cause in stated:
        assert cause == edge["source"]
        assert odds == pytest.approx(edge["confidence"] / (1 - edge["confidence"] - edge["hidden"]), rel=0.08)
        assert odds >= 4 or edge["marks"] in ("o-o", "<->")


def test_a_collider_among_categories_is_drawn_and_a_chain_is_not():
    def drawn(seed, collides):
        rng = np.random.default_rng(seed)
        a, c = rng.integers(3, size=(2, 1500))

        def blurred(codes):
            return np.where(rng.random(1500) < 0.7, codes, rng.integers(3, size=1500))

        b = blurred(np.maximum(a, c) if collides else a)
        frame = "level " + pd.DataFrame({"A": a, "B": b, "C": c if collides else blurred(b)}).astype(str)
        return {written(edge) for edge in edges_of(frame) if edge["directed"]}

    assert sum(drawn(seed, True) >= {"A --> B", "C --> B"} for seed in range(6)) >= 5
    assert sum(len(drawn(seed, False)) for seed in range(6)) <= 2


def test_in_a_coarse_and_crowded_table_a_trait_comes_before_the_measurements():
    heads = []
    for rng in map(np.random.default_rng, range(4)):
        sex = rng.integers(2, size=600)
        size = 0.8 * sex + rng.normal(size=600)  # which nobody recorded
        measures = {f"m{k}": np.round(3 * (size + 0.6 * rng.normal(size=600) + 1.2 * (k == 0) * sex)) for k in range(5)}
        edges = edges_of(pd.DataFrame({"sex": sex, **measures}))
        heads += [edge["source"] == "sex" for edge in edges if "sex" in (edge["source"], edge["target"])]
    assert np.mean(heads) > 0.8


def test_rounding_to_two_decimals_leaves_the_confidence():
    w, x, noise = np.random.default_rng(0).normal(size=(3, 2000))
    frame = pd.DataFrame({"W": w, "X": x, "Y": w + x + noise})
    exact, rounded = (edge_between(each, "XY")["confidence"] for each in (frame, frame.round(2)))
    assert rounded == pytest.approx(exact, abs=0.03)


def test_nothing_hidden_is_behind_an_edge_out_of_a_randomized_variable():
    edge = edge_between(confounded(0), "BC", knowledge={"randomized": ["C"]})
    assert (written(edge), edge["confidence"], edge["hidden"]) == ("C --> B", 1, 0)


def test_an_exact_sum_acts_on_its_effect():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 800))
    frame = pd.DataFrame({"A": a, "B": b, "total": a + b, "Y": (a + b) ** 2 + noise})
    edges = edges_of(frame, knowledge={"required": [["A", "total"], ["B", "total"]]})
    assert {"A --> total", "B --> total", "total --> Y"} <= set(map(written, edges))


def test_orienting_again_fits_nothing_anew(monkeypatch):
    study = study_of(confounded(0), {})
    first = screened_search(study).pattern
    monkeypatch.delattr(Design, "posterior")
    assert orient(study, first.skeleton).reasons == first.reasons


@mostly(0.9)
def test_the_threshold_is_the_users():
    w, x, noise = np.random.default_rng(0).normal(size=(3, 1000))
    frame = pd.DataFrame({"W": w, "X": x, "Y": w + x + noise})
    edge = edge_between(frame, "XY")
    assert written(edge) == "X --> Y"
    assert any("X -> Y <- W is a collider" in sentence for sentence in edge["why"])
    # Nothing shows that X is more than a stand-in for a hidden cause of Y.
    assert written(edge_between(frame, "XY", least_confidence=edge["confidence"] + 1e-4)) == "X o-> Y"


@pytest.mark.parametrize("knowledge", [{}, {"tiers": [["B"], ["C"]]}])
@mostly(0.9, against=0.6)
def test_two_opposed_colliders_are_a_hidden_cause_whichever_came_first(knowledge):
    assert edge_between(confounded(0), "BC", knowledge=knowledge)["marks"] == "<->"


def test_what_knowledge_orients_is_drawn():
    edge = edge_between(gaussian_pair(), "AB", knowledge={"tiers": [["B"], ["A"]]}, least_confidence=1)
    assert (written(edge), edge["oriented_by"]) == ("B --> A", "knowledge")
    assert edge["confidence"] + edge["hidden"] == pytest.approx(1)
    assert written(edge_between(confounded(0), "BC", knowledge={"required": [["C", "B"]]})) == "C --> B"


@pytest.mark.parametrize("coarse", [lambda c: np.maximum(c, -0.5), lambda c: c > 0.5, np.round, lambda c: (c > 1) * c])
@mostly(0.85, against=0.5)
def test_a_coarse_column_reverses_nothing(coarse):
    rng = np.random.default_rng(0)
    site, noise = rng.integers(6, size=1500), rng.normal(size=(3, 1500))
    a = 0.6 * site - 1.5 + noise[0]
    b = 0.8 * a + noise[1]
    frame = pd.DataFrame({"A": a, "B": b, "C": coarse(0.8 * b + noise[2]), "site": site})
    assert written(edge_between(frame, "AB", context="site")) == "A --> B"


@pytest.mark.parametrize("phase", range(3))
@mostly(0.87, against=0.5)
def test_a_driver_of_both_ends_does_not_pass_for_the_reverse(phase):
    noise, time = np.random.default_rng(phase).normal(size=(2, 1200)), np.arange(1200)
    a = (drive := 1.8 * np.cos(time / 130 + phase)) + noise[0]
    frame = pd.DataFrame({"A": a, "B": 0.8 * a + drive + 0.7 * noise[1], "t": time})
    assert written(edge_between(frame, "AB", context="t")) != "B --> A"


def test_a_lag_through_a_hidden_cause_is_less_credible_than_a_true_one():
    def confidence(noise_in_a, seed):
        shocks = np.random.default_rng(seed).normal(size=(3, 1500))
        cause = lfilter([1], [1, -0.8], shocks[0])
        a, b = cause + noise_in_a * shocks[1], 0.6 * np.roll(cause, 2) + shocks[2]
        edges = edges_of(pd.DataFrame({"A": a, "B": b, "t": np.arange(1500)}), context="t")
        return max(edge["confidence"] for edge in edges if (edge["source"], edge["target"]) == ("A", "B"))

    assert all(confidence(2, seed) < 0.9 < confidence(0, seed) for seed in range(2))


def test_known_interventions_orient_what_the_changes_alone_leave_open():
    def share_right(**fields):
        right = []
        for rng in map(np.random.default_rng, range(6)):
            run, noise = np.arange(600) % 3, rng.normal(size=(2, 600))
            a = 0.6 * (run == 1) + noise[0]
            frame = pd.DataFrame({"A": a, "B": a + 0.6 * (run == 2) + noise[1], "run": np.array(["o", "a", "b"])[run]})
            edge = edge_between(frame, "AB", context="run", **fields)
            right.append(edge["confidence"] if edge["source"] == "A" else 1 - edge["confidence"] - edge["hidden"])
        return np.mean(right)

    assert share_right(interventions={"a": "A", "b": "B"}) > max(share_right() + 0.1, 0.8)


@pytest.mark.parametrize("lag", [2, 15])
def test_one_running_total_acts_on_another_at_any_lag(lag):
    def is_drawn(rng):
        a, b = rng.poisson(5, (2, 1000)).cumsum(axis=1)
        frame = pd.DataFrame({"A": a[lag:], "B": b[lag:] + 0.6 * a[:-lag], "t": np.arange(1000 - lag)})
        return "A --> B" in map(written, edges_of(frame, context="t"))

    assert sum(map(is_drawn, map(np.random.default_rng, range(5)))) >= 4


def test_a_flag_has_the_same_confidence_as_numbers_and_as_words():
    frame = gaussian_pair().assign(B=lambda own: (own.B > 0.5).astype(int))
    as_words = frame.assign(B=frame.B.map({0: "no", 1: "yes"}))
    assert edge_between(as_words, "AB")["confidence"] == pytest.approx(
        edge_between(frame, "AB")["confidence"], abs=0.05
    )
