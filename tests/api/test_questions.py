"""Incidents and effects through the API, the command and a spec."""

import datetime
import inspect
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import driftgraph
from driftgraph.cli import app
from driftgraph.spec import Spec
from driftgraph_plugins.algorithms.cdnod.algorithm import CDNOD

QUICK = {"context": "hour", "algorithm": "pc", "test": "fisher-z", "workers": 1}
KNOWN = {"tiers": [["price"], ["visits"], ["revenue"]]}


@pytest.fixture(scope="module")
def shop():
    price, visits, revenue, other = np.random.default_rng(0).normal(size=(4, 24 * 20))
    price += 4 * (np.arange(24 * 20) >= 24 * 18)
    visits -= 2 * price
    frame = pd.DataFrame({"price": price, "visits": visits, "revenue": revenue + visits, "other, too": other})
    return frame.assign(hour=pd.date_range("2024-03-01", periods=24 * 20, freq="h"))


def test_the_api_the_command_and_a_spec_agree(shop, tmp_path):
    shop.to_csv(file := tmp_path / "shop.csv", index=False)
    options = ["--context", "hour", "--incident", "2024-03-19", "--incident", "2024-03-20", "--outcome", "revenue"]
    options += ["--effect", "price,revenue", "--columns", 'price,"other, too"', "--columns", "visits,revenue"]
    options += ["--seasons", "24", "--set", f"knowledge={KNOWN}", "--workers", "1", "--out", str(tmp_path / "out")]
    ran = CliRunner().invoke(app, ["discover", str(file), *options], catch_exceptions=False)
    saved, again = driftgraph.load(tmp_path / "out"), driftgraph.run(tmp_path / "out" / "spec.toml", workers=1)
    asked = {"incident": ["2024-03-19", "2024-03-20"], "outcome": "revenue", "seasons": [24], "knowledge": KNOWN}
    live = driftgraph.discover(file, context="hour", workers=1, **asked)
    assert saved.findings.root_causes == again.findings.root_causes == live.findings.root_causes
    assert (live.findings.root_causes[0].variable, live.findings.incident.rows) == ("price", 48)
    assert "price" in ran.output.splitlines()[0]
    effect = saved.effect("price", "revenue")
    assert effect == live.effect("price", "revenue") == pickle.loads(pickle.dumps(live)).effect("price", "revenue")
    assert effect.low < effect.value < effect.high < effect.low + 1
    assert effect.value == pytest.approx(-2, abs=effect.high - effect.low)  # four standard errors
    assert all(edge.sign for edge in live.findings.edges)
    with pytest.raises(driftgraph.SpecError, match=r"run again with `effects = \[\['visits', 'revenue'\]\]`"):
        saved.effect("visits", "revenue")


def test_further_questions_go_through_every_door_and_print_as_sentences(tmp_path):
    rng = np.random.default_rng(0)
    unit, wave = np.divmod(np.arange(240), 4)
    arm = np.array(["control", "pill", "shot"])[unit % 3]
    pain = np.array([0, -2, 1])[unit % 3] + rng.normal(size=60)[unit] / 2 + rng.normal(size=240)
    trial = pd.DataFrame({"patient": [f"p{k}" for k in unit], "wave": wave, "arm": arm, "pain": pain})
    trial.assign(pulse=rng.normal(size=240)).to_csv(file := tmp_path / "trial.csv", index=False)
    options = ["--context", "patient", "--context", "wave", "--effect", "arm,pain", "--effect", "arm,pain,shot,pill"]
    options += ["--set", "knowledge={'randomized': ['arm']}", "--workers", "1", "--out", str(out := tmp_path / "out")]
    ran = CliRunner().invoke(app, ["discover", str(file), *options], catch_exceptions=False)
    saved, again = driftgraph.load(out), driftgraph.run(out / "spec.toml", workers=1)
    assert saved.findings.total_effects == again.findings.total_effects
    assert saved.total_effects.value.tolist() == pytest.approx([-2, 1, -3], abs=0.8)
    assert saved.effect("arm", "pain", ["shot", "pill"]).value == saved.total_effects.value[2]
    first, second = str(saved.effect("arm", "pain")).splitlines()
    assert "moving arm from control to pill" in first
    assert "from control to shot" in second
    for text in (second, ran.output, (out / "report.html").read_text(encoding="utf-8")):
        assert "was assigned at random" in text
    fresh = driftgraph.load(out, data=file).effect("arm", "pain", values=("pill", "shot"))
    assert fresh.value == pytest.approx(-saved.total_effects.value[2])
    with pytest.raises(driftgraph.DataError, match="do not match this result"):
        driftgraph.load(out, data=pd.read_csv(file).assign(arm=arm[::-1]))


@pytest.mark.parametrize(
    ("incident", "start", "rows"),
    [
        (datetime.date(2024, 3, 19), "2024-03-19T00:00:00", 48),
        (pd.Timestamp("2024-03-19 12:00"), "2024-03-19T12:00:00", 36),
        (np.datetime64("2024-03-19T12:30"), "2024-03-19T13:00:00", 35),
        ("2024-03-19T10:00Z", "2024-03-19T10:00:00", 38),
        (["2024-03-19", "2024-03-19"], "2024-03-19T00:00:00", 24),
        (["2024-03-01", "2024-03-01 05:00"], "2024-03-01T00:00:00", 6),
    ],
)
def test_an_incident_is_read_as_people_write_it(shop, incident, start, rows):
    document = driftgraph.discover(shop, incident=incident, **QUICK).to_dict()
    assert (document["incident"]["start"], document["incident"]["rows"]) == (start, rows)
    json.dumps(document["spec"])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"incident": "03/04/2024"}, "not a time of this table. Write it as in '2024-03-11"),
        ({"incident": "2024-02-30"}, "not a time"),
        ({"incident": 400}, "not a time"),
        ({"incident": "2025"}, "no row from 2025 on. The table runs from 2024-03-01"),
        ({"incident": ["2024-03-10", "2024-03-05"]}, "no row from 2024-03-10 to 2024-03-05"),
        ({"incident": "2024-03-01"}, "leaves 0 rows to compare with"),
        ({"incident": [1, 2, 3]}, "not 3 values"),
        ({"incident": "Lyons", "context": "site", "ignore": "hour"}, "no domain 'Lyons'. Did you mean 'Lyon'"),
        ({"incident": [1, 2], "context": "site", "ignore": "hour"}, "needs times"),
        ({"incident": "Lyon", "context": [], "ignore": "hour"}, "as `context`"),
        ({"outcome": "revenue"}, "say with `incident`"),
        ({"incident": "2024-03-19", "outcome": "revenu"}, "Did you mean 'revenue'"),
        ({"effects": [["price", "hour"]]}, "is the context"),
        ({"effects": [["price", "price"]]}, "both the cause and the outcome"),
        ({"effects": [["price"]]}, "give pairs"),
        ({"effects": [{"cause": "price", "outcome": "visits", "values": [1]}]}, "give two values"),
        ({"effects": {"cause": "price", "outcome": "visits", "values": [0, 99]}}, "never 99"),
        ({"effects": [{"cause": "price", "outcome": "visits", "sustain": True}]}, "sustain"),
        ({"effects": [["price[t-1]", "visits"]], "context": "site", "ignore": "hour"}, "needs a time"),
    ],
)
def test_a_bad_question_is_refused_before_the_search(shop, fields, words, monkeypatch):
    monkeypatch.setattr(CDNOD, "run", lambda *_: pytest.fail("it searched"))
    with pytest.raises(driftgraph.SpecError, match=words):
        driftgraph.discover(shop.assign(site=["Lyon", "Oslo"] * 240), **{"context": "hour", "workers": 1} | fields)


def test_a_textbook_search_gives_effects_only_when_asked(shop):
    plain = driftgraph.discover(shop, knowledge=KNOWN, **QUICK)
    asked = driftgraph.discover(shop, knowledge=KNOWN, effects=["price", "visits"], **QUICK)
    assert {edge.effect for edge in plain.findings.edges} == {None}
    assert None not in {edge.effect for edge in asked.findings.edges}
    assert asked.effect("price", "visits").value == pytest.approx(-2, abs=0.15)


def test_do_sets_parents_from_the_command_line(tmp_path):
    rng = np.random.default_rng(0)
    arm, dose = rng.integers(2, size=(2, 4000))
    cured = np.where(rng.random(4000) < 0.1 + 0.4 * arm + 0.4 * dose, "yes", "no")
    frame = pd.DataFrame({"arm": np.array(["off", "on"])[arm], "dose": dose, "cured": cured})
    result = driftgraph.discover(frame, algorithm="vcsgs", workers=1, out=tmp_path)
    output = CliRunner().invoke(app, ["do", str(tmp_path), "cured", "arm=on"], catch_exceptions=False).output
    assert "Averaged over dose" in output
    assert f"{result.do('cured', {'arm': 'on'}).probabilities[1]:.1%}  yes" in output
    assert "PARENT=VALUE" in str(CliRunner().invoke(app, ["do", str(tmp_path), "cured", "arm"]).exception)


def test_discover_shows_and_describes_every_field():
    fields = set(Spec.model_fields) - {"format_version"}
    assert fields < set(inspect.signature(driftgraph.discover).parameters)
    assert Spec.model_fields["incident"].description in driftgraph.discover.__doc__
