"""The sentences with which the summary leads, and the frames behind them."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import report_samples as samples
from driftgraph.report.text.shifts import seasons_text
from driftgraph.report.text.wording import amount, chance, interval, labels


def leading(result):
    return str(result).split("\n\n")[0].splitlines()


def test_changes_lead_as_sentences_with_each_variable_in_turn():
    assert leading(samples.plant())[:6] == [
        "Over all paths, one unit more of flow changes pressure by +2.5 (95% interval 2.25 to 2.75).",
        "The data can't tell the effect of heat on noise. Their edge is open.",
        "pressure is 3.2 higher at Lyon, given flow.",
        "heat varies 2 times as much at Nice.",
        "The slope of pressure on flow is 0.5 lower at Metz.",
        "The mechanisms of pressure and heat change with site.",
    ]
    text = " ".join(str(samples.plant()).split())
    assert "1 directed, 3 uncertain and 1 perhaps from a hidden cause." in text
    assert "flow -> pressure 0.97 +2.5 2.25 to 2.75" in text
    assert "(o-> is a cause, or a hidden cause of both)" in text
    assert "mine: score and note" in text


def test_an_incident_leads_with_its_root_cause_and_calm_blames_nothing():
    result = samples.incident()
    assert leading(result)[:2] == [
        "The likeliest root cause from 2020-09-01 on is db, with 82% of the shift in latency (95% interval 70% to 90%)."
        " db is 40 lower. It may only be passing a change on, if it is caused by cache. Other shares: cache 18%.",
        "In the incident, latency is 55 lower than its usual 120.",
    ]
    assert "cache and db repeat daily and weekly.\n  latency repeats every 50 time steps." in str(result)
    assert "Something unmeasured" in leading(result)[-1]
    calm = samples.result("a", context="time", root_causes=[{"variable": "a", "changed": False, "score": 1}])
    assert leading(calm)[0].endswith("nothing is blamed.")
    unclear = samples.result(
        "a", context="time", root_causes=[{"variable": "a", "changed": False, "score": 1, "share": 1}]
    )
    assert leading(unclear)[0].endswith("The best guess is a, with 100% of the shift in the outcome.")
    assert "a (no clear change)  100%" in str(unclear)


def test_a_panel_keeps_units_and_time_apart():
    lines = leading(samples.panel())
    assert lines[:2] == ["income is 900 higher at u7.", "income is 200 lower at u3 from time 3 to 4."]
    assert lines[2:5] == [
        "No mechanism was found to change over time.",
        "The mechanism of income differs between units.",
        "The units that stand out: u7 and u3.",
    ]


def test_the_busiest_period_counts_the_mechanisms_that_the_chart_shows_moving_in_it():
    period = {"start": "2020-06-01", "end": "2020-09-01", "variables": list("abcdef")}
    changes = [samples.change(name, "level", 1.0, 1.0, start="2020-07-01", end="2020-12-01") for name in "abcd"]
    changes.append(samples.change("e", "level", 1.0, 1.0, start="2020-02-01", end="2020-12-01"))
    result = samples.result("abcdef", context="time", changing=list("abcdef"), changes=changes, busiest_period=period)
    assert "from 2020-06-01 to 2020-09-01, when 4 of the 6 changing mechanisms moved." in str(result)


@pytest.mark.parametrize(
    ("kind", "fields", "sentence"),
    [
        ("domain", {"domain": 3}, "a is 2 higher where when is 3."),
        ("time", {"start": 10, "end": 20, "gradual": True}, "a is 2 higher from about when 10 to 20."),
        ("time", {"start": "2020-01-01T08:00:00", "end": "2020-01-01T08:00:00"}, "a is 2 higher at 2020-01-01 08:00."),
        (
            "domain",
            {"domain": "x", "settled": 8.0},
            "a is 2 higher at x. Through its own past, that comes to 8 higher.",
        ),
        ("domain", {"domain": "x", "category": "red"}, "The share of red in a is 2 higher at x."),
        ("domain", {"domain": "x", "aspect": "shape"}, "a is distributed differently at x."),
    ],
)
def test_a_change_is_one_sentence(kind, fields, sentence):
    assert (
        leading(samples.result("a", context=kind, changes=[samples.change("a", "level", 2.0, 1) | fields]))[0]
        == sentence
    )


def test_a_result_without_tests_says_nothing_of_them(tmp_path):
    bare = {"p_value": None, "strength": None, "rows": None, "oriented_by": None}
    result = samples.result("abc", [samples.edge("a", "b", **bare)], "time", search=None, first_tests={})
    result.save(tmp_path)
    text = str(result) + result.explain("a", "b") + result.explain("a", "c") + result.explain("a")
    page = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<main")[2].partition("</main")[0]
    assert not any(word in text + page + result._repr_html_() for word in (" test", "alpha", "p-value"))
    assert [path.name for path in result.save_figures(tmp_path, "svg")] == ["graph.svg"]


def test_a_search_that_did_not_look_for_changes_says_so():
    result = samples.result("ab", context="time", changes_examined=False)
    for text in (str(result), result.explain("a"), result.explain("a", "when"), result._repr_html_()):
        assert "did not look" in text
        assert "found to change" not in text


@pytest.mark.parametrize(
    ("step", "periods", "text"),
    [
        (60, [60, 1440], "hourly and daily"),
        (86_400, [7, 365.25], "weekly and yearly"),
        (31 * 86_400, [12, 3], "quarterly and yearly"),
        (None, [24], "every 24 time steps"),
    ],
)
def test_seasons_are_named(step, periods, text):
    findings = samples.result("a", context={"columns": ["t"], "kind": "time", "step_seconds": step}).findings
    assert seasons_text(findings, periods) == text


def test_numbers_have_three_digits_and_no_probability_rounds_to_certainty():
    assert [amount(value) for value in (999.9, 123456, -0.0, 0.0123456, 2e12)] == [
        "1,000",
        "123,000",
        "0",
        "0.0123",
        "2e+12",
    ]
    assert interval(1.3871, 1.3942) == "1.387 to 1.394"
    assert [chance(value) for value in (0.999, 0.798, 0.001)] == [">0.99", "0.79", "<0.01"]


@given(st.lists(st.text("ab", max_size=30), unique=True))
def test_different_names_get_different_short_labels(middles):
    short = labels([f"temperature_of_{middle}_in_degrees_celsius" for middle in middles], 16)
    assert len(set(short)) == len(middles)
    assert all(len(label) <= 20 for label in short)


def test_a_label_keeps_the_part_that_differs():
    names = [f"temperature_of_{place}_in_degrees_celsius" for place in ("north", "south")]
    assert [("north" in label, "south" in label) for label in labels(names, 22)] == [(True, False), (False, True)]


def test_the_new_findings_are_frames():
    plant, incident = samples.plant(), samples.incident()
    assert plant.changes.strength.tolist() == [0.64, 0.3, 0.06]
    assert incident.changes.start[0] == pd.Timestamp("2020-09-01")
    assert plant.courses["pressure"].query("aspect == 'level'").value["Lyon"] == 13.2
    assert plant.effect_curves[["at", "value"]].to_numpy().tolist() == [[0, 1], [1, 3], [2, 6]]
    assert plant.total_effects.status.tolist() == ["estimated", "can't tell"]
    assert incident.root_causes.variable.tolist() == ["db", "cache", "latency"]
    assert incident.hidden_factors.loc["db", 1] == -0.6
    assert plant.extras["mine"]["score"] == -12.5
    for name in ("changes", "root_causes", "total_effects", "effect_curves"):
        empty = getattr(samples.result("a"), name)
        assert empty.empty
        assert list(empty.columns) == list(getattr(plant, name).columns)
