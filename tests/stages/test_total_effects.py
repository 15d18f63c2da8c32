"""Total effects on known graphs."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from draws import mostly
from driftgraph import SpecError, discover
from driftgraph.stages.effects.direct import with_effects
from driftgraph.stages.effects.predetermined import recursive_residuals
from effect_samples import ORDERED, PANEL, SUSTAINED, WORLDS, hidden_factor, panel, study_with, total, totals
from shift_samples import effects_of, with_memory


@pytest.mark.parametrize("world", WORLDS)
@mostly(0.85)
def test_an_interval_holds_the_effect_and_is_no_wider_than_it_need_be(world):
    cases = [world(np.random.default_rng(seed)) for seed in range(12)]
    effects = [(case.truth, case.effect()) for case in cases]
    told = [(truth, effect) for truth, effect in effects if effect.status == "estimated"]
    errors = np.array([np.array([effect.value, effect.low, effect.high]) - truth for truth, effect in told])
    assert len(told) >= 6
    assert ((errors[:, 1] > 0) | (errors[:, 2] < 0)).sum() <= 4
    assert np.median(errors[:, 2] - errors[:, 1]) < 12 * np.sqrt(np.mean(errors[:, 0] ** 2))


def mediated():
    """x moves y by -2, through m."""
    z, x, m, y, aside = np.random.default_rng(0).normal(size=(5, 2000))
    x = x + z + aside
    m = m - 2 * x
    columns = {"z": z, "x": x, "m": m, "y": y + m + 3 * z, "aside": aside}
    return pd.DataFrame(columns | {"kind": np.array(list("abc"))[np.arange(2000) % 3]})


@pytest.fixture(scope="module")
def frame():
    return mediated()


SURE = ["z --> x", "z --> y", "x --> m", "m --> y", "aside --> x"]


@pytest.mark.parametrize(
    "edges",
    [
        SURE,
        [*SURE[:4], "x o-o aside"],  # it leads nowhere else
        ["z o-> x", *SURE[1:]],
        ["z <-> x", *SURE[1:]],
        [*SURE[:3], "m o-o y", SURE[4]],
        ["x o-> m", *SURE[:2], *SURE[3:]],
    ],
)
def test_a_total_effect_holds_confounders_and_no_mediator(frame, edges):
    effect = total(frame, edges, odds=0.1)
    assert (effect.status, effect.value) == ("estimated", pytest.approx(-2, abs=0.12))
    assert "z" in effect.adjusted_for
    assert "m" not in effect.adjusted_for
    assert "nothing unmeasured acts on both 'x' and 'y'; that the arrows at 'x'" in effect.assumes


@pytest.mark.parametrize(
    ("edges", "words", "inside"),
    [
        (["z o-o x", *SURE[1:]], "comes before 'z'", [-1.95, -0.5]),
        (["x --- m", *SURE[:2], *SURE[3:]], "'x' (follows|comes before) 'm'", [-1.95, 0]),
        (["x o-o y"], "0 if 'y' comes first", [-0.95, 0]),
        (["z --> x", "z --> y", "y --> m"], "0 if 'y' comes first", [-1.95, 0]),  # no path was found
    ],
)
@mostly(0.9)
def test_open_edges_that_change_the_answer_give_its_bounds(edges, words, inside):
    effect = total(mediated()[sorted({name for edge in edges for name in edge.split()[::2]})], edges, odds=0.1)
    assert (effect.status, effect.value) == ("can't tell", None)
    assert re.search(words, effect.reason)
    assert -2.3 < effect.bounds[0] <= inside[0] < inside[1] <= effect.bounds[1] < inside[1] + 0.2


@pytest.mark.parametrize(
    ("edges", "odds", "words"),
    [
        ([*SURE, "x <-> y"], 0.73, "may act on both 'x' and 'y': the graph links them so, with a probability of 0.73"),
        (["x <-> z", "z <-> m", "z --> y", "x --> m", "m --> y"], 0.1, "may act on both 'x' and 'm'"),
        (["z o-> x", "z --> y", "x --> y"], None, "The marks allow that something unmeasured"),
        (["y --> x"], None, "only `knowledge` can make it certain"),
    ],
)
def test_a_hidden_cause_or_an_arrow_the_other_way_gives_no_number(frame, edges, odds, words):
    effect = total(frame, edges, odds=odds)
    assert (effect.status, effect.value, effect.bounds) == ("can't tell", None, None)
    assert words in effect.reason


def test_an_edge_that_may_hide_a_cause_gives_its_odds_beside_the_number(frame):
    assert "leaves a chance of 0.60" in total(frame[["x", "y"]], ["x o-> y"], odds=0.6).assumes


def test_a_collider_between_two_hidden_causes_is_not_held(frame):
    assert "z" not in total(frame, ["aside o-> x", "x <-> z", "z <-> y", "x --> y"]).adjusted_for


@pytest.mark.parametrize(
    ("knowledge", "is_zero"),
    [
        ({"tiers": [["*"], ["x"]]}, True),
        ({"exogenous": ["y"]}, True),
        ({"forbidden": [["x", "y"]]}, False),  # it may act through another
        ({}, False),
    ],
)
def test_only_knowledge_makes_an_effect_exactly_zero(knowledge, is_zero):
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(300, 3)), columns=list("xyz"))
    effect = total(noise, [], knowledge=knowledge)
    low, high = effect.bounds or (effect.low, effect.high)
    assert (high - low == 0, high - low > 0.2) == (is_zero, not is_zero)


@pytest.mark.parametrize(("confounding", "status"), [(0, "estimated"), (2, "can't tell")])
@mostly(0.9)
def test_an_instrument_shows_a_hidden_cause(confounding, status):
    hidden, offer, x, y = np.random.default_rng(0).normal(size=(4, 1000))
    x += offer + hidden
    frame = {"offer": offer, "x": x, "y": y + x + confounding * hidden}
    knowledge = ORDERED | {"forbidden": [["offer", "y"]]}
    assert total(frame, ["offer --> x", "x --> y"], knowledge=knowledge).status == status


def test_a_random_cause_needs_no_edge_and_no_mark_counts_against_it():
    x, frailty, pulse, y = np.random.default_rng(0).normal(size=(4, 2000))
    frame = {"x": x, "pulse": x + frailty + pulse, "y": y + x / 2 + frailty}
    for edges in ([], ["x <-> y"], ["x o-> y", "pulse o-o y"]):
        effect = total(frame, edges, knowledge={"randomized": ["x"]})
        assert (effect.value, effect.adjusted_for) == (pytest.approx(0.5, abs=0.13), [])
        assert "at random" in effect.assumes


@mostly(0.9)
def test_a_hidden_cause_as_strong_as_the_robustness_explains_all():
    hidden, x, y = np.random.default_rng(0).normal(size=(3, 20_000))
    effect = total({"x": x + hidden / 2, "y": y + hidden / 2}, ["x --> y"])
    assert effect.robustness == pytest.approx(0.2, abs=0.025)  # it explains 0.25 of 1.25 in each


def test_each_arm_is_compared_with_the_first_unless_two_are_named(frame):
    trial = frame.assign(y=frame.aside + frame.kind.map({"a": 0, "b": 2, "c": -1}))[["kind", "y"]]
    arms = totals(trial, ["kind --> y"], ("kind", "y"))
    assert [arm.cause_levels for arm in arms] == [["a", "b"], ["a", "c"]]
    assert [arm.value for arm in arms] == pytest.approx([2, -1], abs=0.25)
    (named,) = totals(trial, ["kind --> y"], {"cause": "kind", "outcome": "y", "values": ["c", "b"]})
    assert named.value == pytest.approx(arms[0].value - arms[1].value)


@pytest.mark.parametrize("arms", [np.array(list("abc")), np.array([0, 10, 20])], ids=["labels", "doses"])
def test_arms_are_compared_in_a_series_with_a_memory(arms):
    rng = np.random.default_rng(0)
    arm = rng.integers(3, size=1500)
    y = lfilter([1], [1, -0.6], np.array([0, 2, -1])[arm] + np.linspace(0, 5, 1500) + rng.normal(size=1500))
    question = {"cause": "arm", "outcome": "y", "values": arms[:2].tolist()}
    table = {"time": np.arange(1500), "arm": arms[arm], "y": y}
    result = discover(table, context="time", effects=[question], knowledge={"randomized": ["arm"]})
    assert result.findings.total_effects[0].value == pytest.approx(2, abs=0.3)


def test_each_category_of_an_outcome_gets_a_row(frame):
    table = {"x": np.where(frame.z > 0, "on", "off"), "y": np.where(frame.z > 0, frame.kind, "a")}
    shares = {row.category: row.value for row in totals(table, ["x --> y"])}
    assert shares == pytest.approx({"a": -2 / 3, "b": 1 / 3, "c": 1 / 3}, abs=0.06)


@mostly(0.9)
def test_an_exact_sum_can_be_the_outcome():
    frame = mediated()
    table = frame[["z", "x", "m"]].assign(y=frame.m - frame.z)
    knowledge = {"required": [["m", "y"], ["z", "y"]]}
    assert total(table, SURE[:4], knowledge=knowledge).value == pytest.approx(-2, abs=0.1)
    part = total(table, SURE[:4], ("m", "y"), knowledge=knowledge | {"tiers": [["z", "x"], ["m"], ["y"]]})
    assert part.low <= 1 <= part.high < 1.001


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"cause": "kind", "values": ["a", "d"]}, "no category 'd'. It has 'a', 'b', 'c'"),
        ({"cause": "x", "values": [0, 50]}, r"never 50. It runs from -\d"),
        ({"cause": "x", "values": [0, "high"]}, "never 'high'"),
        ({"cause": "dose", "values": [10, 15]}, "never 15. It takes 10, 20"),
        ({"cause": "x", "values": [1, 1.0]}, "are the same"),
        ({"cause": "x", "sustained": True}, "needs a time"),
        ({"cause": "kinds"}, "Did you mean 'kind'. There are 'aside', 'dose'"),
    ],
)
def test_a_question_about_what_is_not_there_lists_what_is(frame, question, words):
    with pytest.raises(SpecError, match=words):
        total(frame.assign(dose=10 + 10 * (frame.z > 0)), [], {"outcome": "y"} | question)


@mostly(0.85)
def test_an_effect_over_lags_comes_at_its_first_lag_and_then_fades():
    x, m, y = np.random.default_rng(0).normal(size=(3, 4000))
    x = with_memory(x, 0.5)
    m = m + np.roll(x, 1)
    frame = {"x": x, "m": m, "y": y + 2 * np.roll(m, 1), "t": np.arange(4000)}
    edges = ["x[t-1] --> x", "x[t-1] --> m", "m[t-1] --> y"]
    first, third, too_soon = (total(frame, edges, (cause, "y"), context="t") for cause in ("x", "x[t-3]", "x[t-1]"))
    assert (first.lag, first.value) == (2, pytest.approx(2, abs=0.15))
    assert [later.value for later in first.later[:2]] == pytest.approx([1, 0.5], abs=0.2)
    assert third.value == first.later[0].value
    assert too_soon.low is not None
    assert -0.3 < too_soon.low < too_soon.high < 0.3


@mostly(0.9)
def test_a_running_total_never_settles():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    frame = {"x": x, "y": (x + y).cumsum(), "t": np.arange(500)}
    assert "never settles" in str(total(frame, ["x --> y", "y[t-1] --> y"], context="t", **SUSTAINED).reason)


@pytest.mark.parametrize(
    ("units", "x", "words"),
    [
        (20, np.arange(20)[:, None] % 2, "would otherwise have had the same 'y'"),
        (20, np.outer(np.arange(20) % 2, np.arange(30) > 10), "in parallel"),
        (20, (np.arange(30) > 10) * 1, "beyond a smooth trend"),
        (2, np.arange(2)[:, None], "2 of them are too few"),
    ],
)
def test_a_planned_cause_states_what_its_design_takes(units, x, words):
    effect = total(panel(units, 30, x=x, y=x + np.random.default_rng(0).normal(size=(units, 30))), [], **PANEL)
    assert words in (effect.assumes or effect.reason)


def test_neither_a_hidden_factor_nor_an_experiment_on_its_target_shrinks_a_slope():
    world = hidden_factor(np.random.default_rng(0))
    (edge,) = with_effects(*study_with(world.frame, world.edges, **world.fields)).edge_findings.values()
    assert edge["effect"] == pytest.approx(0.5, abs=0.15)
    run, (x, y) = np.repeat(["usual", "set"], 800), np.random.default_rng(0).normal(size=(2, 1600))
    frame = pd.DataFrame({"x": x, "y": y + x * (run == "usual"), "run": run})
    slopes = effects_of(frame, ["x --> y"], "run", "y", interventions={"set": ["y"]})
    assert slopes["x y"]["effect"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("width", [1, 2])
def test_recursive_residuals_are_those_of_a_regression_on_the_earlier_rows(width):
    values, along = np.random.default_rng(0).normal(size=(2, 12))
    design, expected = np.column_stack([np.ones(12), along])[:, :width], np.zeros(12)
    for first, end in ((0, 5), (5, 12)):
        for row in range(first + width, end):
            reach = design[row] @ np.linalg.pinv(design[first:row])
            expected[row] = (values[row] - reach @ values[first:row]) / np.sqrt(1 + reach @ reach)
    found = recursive_residuals(values[None], np.repeat([3, 4], [5, 7]), along if width == 2 else None)
    assert found[0] == pytest.approx(expected)
