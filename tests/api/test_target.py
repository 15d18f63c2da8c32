"""A search around one variable, through every door."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from typer.testing import CliRunner

import driftgraph
from draws import mostly
from driftgraph import DataError, SpecError
from driftgraph.cli import app

SITES = 4


def unrelated(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns)), columns=[f"n{number}" for number in range(columns)])


def plant(seed=0, rows=800, columns=60):
    """`proxy` follows y with a slope that differs between the sites, and `far` acts on y only through a."""
    rng, site = np.random.default_rng(seed), np.arange(rows) % SITES
    table = unrelated(rng, rows, columns)
    far, a, b, spouse, *noise = rng.normal(size=(7, rows))
    a = a + far + site
    y = 0.8 * a + np.abs(b) + 0.7 * noise[0]
    gauge, proxy = 0.6 * y + spouse + noise[1], np.array([2, 1.5, 1, -0.5])[site] * y + noise[2]
    return table.assign(far=far, a=a, b=b, y=y, spouse=spouse, gauge=gauge, proxy=proxy, site=[f"s{k}" for k in site])


def names(result):
    """The drivers, but for a weak one by chance, which the false discovery rate allows."""
    return {driver.variable for driver in result.findings.drivers if driver.variable[0] != "n" or driver.strength > 0.2}


@pytest.fixture(scope="module")
def found():
    return driftgraph.discover(plant(), context="site", target="y")


def test_the_drivers_are_the_neighbours_with_their_roles_and_effects(found):
    drivers = found.drivers.set_index("variable")
    assert names(found) == {"a", "b", "gauge", "proxy"}
    assert drivers.strength.is_monotonic_decreasing
    assert drivers.role["a"] != "effect"
    assert drivers.role["gauge"] == "effect"
    assert drivers.effect["gauge"] == pytest.approx(0.6, abs=0.15)
    assert list(found.to_dict()["drivers"][0])[:4] == ["variable", "role", "strength", "stable"]


def test_the_stable_set_predicts_a_new_domain_where_a_proxy_fails(found):
    stable = found.drivers.set_index("variable").stable
    assert stable[["a", "b"]].all()
    assert not stable["proxy"]
    errors = found.held_out.set_index(found.held_out.domains.str[0])
    assert errors.rows.sum() == 800
    assert errors.stable.max() < 0.9
    assert errors["all"]["s3"] > 1.3 * errors.stable["s3"]
    assert (errors.none > errors.stable).all()


def test_the_result_claims_nothing_of_other_pairs_or_mechanisms(found):
    assert all("y" in ends for ends in zip(found.edges.source, found.edges.target, strict=True))
    assert "proxy" in found.findings.surroundings.changing
    assert {*found.changing, *found.changes.variable, *found.driving_forces} <= {"y"}
    for asked in [("a", "gauge"), ("a", "far"), ("proxy", "site"), found.findings.target.left_out[:2]]:
        assert found.explain(*asked).startswith("Not examined")
    assert "The screen left" in found.explain(found.findings.target.left_out[0])
    assert "independent given" in found.explain("y", "spouse")
    summary = str(found)
    assert summary.startswith("y has ")
    assert "All 67 columns were screened" in summary
    assert "At worst it is" in summary
    assert "No mechanism" not in summary


def test_an_effect_is_told_only_where_its_confounders_were_kept(found):
    known = found.with_knowledge({"tiers": [["far"], ["a", "b", "spouse"], ["y"], ["*"]]})
    effect = known.effect("a", "y")
    assert effect.value == pytest.approx(0.8, abs=0.12)
    assert "counts as unmeasured" in effect.assumes
    assert "Run again" in known.effect("far", "a").reason
    with pytest.raises(SpecError, match="The screen around 'y' left"):
        known.effect(found.findings.target.left_out[0], "y")


def test_what_the_spec_names_is_kept_with_its_own_neighbours():
    table = plant(rows=400, columns=20)
    table["n1"] += table.n3
    table["n2"] += table.n3 + 0.5 * table.n1
    knowledge = {"required": [["n7", "y"]], "tiers": [["n3"], ["n1"], ["*"]]}
    result = driftgraph.discover(table, context="site", target="y", effects=[["n1", "n2"]], knowledge=knowledge)
    assert result.effect("n1", "n2").value == pytest.approx(0.5, abs=0.2)
    assert result.drivers.set_index("variable").role["n7"] == "cause"


def test_the_command_saves_a_result_that_repeats_and_takes_knowledge(tmp_path):
    table, out = plant(rows=400, columns=20), tmp_path / "out"
    table.to_csv(tmp_path / "plant.csv", index=False)
    arguments = ["discover", str(tmp_path / "plant.csv"), "--context", "site", "--target", "y", "--out", str(out)]
    assert "Drivers" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    saved = driftgraph.load(out)
    assert pd.read_csv(out / "drivers.csv").variable.tolist() == saved.drivers.variable.tolist()
    assert saved.export("held-out").count("\n") == SITES + 1
    page = (out / "report.html").read_text(encoding="utf-8")
    assert 'id="driver-table"' in page
    assert 'id="held-out-table"' in page
    assert driftgraph.run(out / "spec.toml").to_dict()["drivers"] == saved.to_dict()["drivers"]

    left_out = saved.findings.target.left_out[0]
    with pytest.raises(SpecError, match="the screen left"):
        saved.with_knowledge({"required": [[left_out, "y"]]})
    knowledge = {"required": [["y", "b"]], "exogenous": [left_out]}
    with_rows = saved.with_knowledge(knowledge)
    (tmp_path / "plant.csv").rename(tmp_path / "moved.csv")
    for revised in (with_rows, saved.with_knowledge(knowledge)):
        assert revised.drivers.set_index("variable").role["b"] == "effect"
        assert revised.findings.target.stable == saved.findings.target.stable
        assert len(revised.edges) == len(saved.edges)
        assert all("y" in (variable, *others) for variable, others in revised.questions().to_numpy())
    with_rows.save(tmp_path / "revised")
    assert driftgraph.load(tmp_path / "revised", data=tmp_path / "moved.csv").findings.drivers

    driftgraph.discover(table[["a", "y"]], out=out, overwrite=True)
    assert pd.read_csv(out / "drivers.csv").empty
    assert json.loads((out / "result.json").read_text(encoding="utf-8"))["drivers"] == []


@mostly(0.85, against=0.55)
def test_a_series_has_drivers_at_their_lags():
    rng, rows = np.random.default_rng(1), 720
    table = unrelated(rng, rows, 40).cumsum()
    a, b, *noise = rng.normal(size=(4, rows))
    a = lfilter([1], [1, -0.9], a)
    y = lfilter([1], [1, -0.5], 0.6 * np.roll(a, 2) + 0.6 * np.roll(b, 14) + noise[0])
    table = table.assign(a=a, b=b, y=y, later=0.5 * np.roll(y, 3) + noise[1], day=np.arange(rows)).iloc[20:]
    result = driftgraph.discover(table, context="day", target="y")
    drivers = result.drivers.set_index(["variable", "lag"])
    assert names(result) == {"a", "b", "later"}
    assert drivers.loc[[("a", 2), ("b", 14), ("later", 3)], "target"].tolist() == ["y", "y", "later"]
    assert not drivers.stable["later", 3]
    assert len(result.held_out) == 5
    assert result.findings.target.error.all == pytest.approx(1, abs=0.2)
    assert "later[t+3]" in str(result)


def test_a_categorical_target_with_missing_cells():
    rng, rows = np.random.default_rng(2), 900
    table = unrelated(rng, rows, 30).assign(a=rng.normal(size=rows), b=rng.normal(size=rows))
    scores = np.array([1.5 * table.a, 1.5 * table.b, np.zeros(rows)]) + rng.normal(size=(3, rows))
    table["y"] = np.array(["red", "green", "blue"])[scores.argmax(axis=0)]
    table = table.mask(rng.random(table.shape) < 0.1).assign(site=np.arange(rows) % 3)
    result = driftgraph.discover(table, context="site", target="y")
    assert names(result) == {"a", "b"}
    assert result.findings.target.error.all < 0.4 < result.findings.target.error.none
    assert "share of wrong labels" in str(result)


@pytest.mark.parametrize("fields", [{}, {"algorithm": "pc", "test": "fisher-z"}, {"algorithm": "boss"}], ids=str)
def test_any_algorithm_without_a_context(fields):
    rng = np.random.default_rng(3)
    table = unrelated(rng, 500, 40).assign(a=rng.normal(size=500), b=rng.normal(size=500))
    result = driftgraph.discover(table.assign(y=table.a - table.b + rng.normal(size=500)), target="y", **fields)
    drivers = result.drivers.set_index("variable")
    assert names(result) == {"a", "b"}
    assert drivers.strength["a"] > 0.5
    assert drivers.effect["b"] == pytest.approx(-1, abs=0.2)
    assert drivers.stable.isna().all()
    assert result.held_out.empty


def test_the_level_allows_for_the_columns_that_were_left_out():
    """Among so many columns, the best by chance is like `lucky`. Among three, that would be a finding."""
    rng, rows = np.random.default_rng(4), 300
    y, other = np.linalg.qr(np.c_[np.ones(rows), rng.normal(size=(rows, 2))])[0].T[1:]
    table = unrelated(rng, rows, 2000).assign(y=y, lucky=0.21 * y + other)
    fields = {"target": "y", "test": "fisher-z", "knowledge": {"randomized": ["lucky"]}}  # which keeps it
    assert "lucky" in names(driftgraph.discover(table[["y", "lucky", "n0"]], **fields))
    for algorithm in ("cdnod", "pc"):
        result = driftgraph.discover(table, algorithm=algorithm, **fields)
        assert "lucky" not in names(result)
        assert result.findings.search.alpha < 1e-4


def test_a_target_without_a_neighbour(tmp_path):
    table = unrelated(np.random.default_rng(5), 200, 30).assign(site=np.arange(200) % 2)
    result = driftgraph.discover(table, context="site", target="n0", alpha=1e-6, out=tmp_path)
    assert result.drivers.empty
    assert str(result).startswith("No driver of n0 was found among 29 other columns.")


def test_a_hidden_factor_is_held_and_every_view_works(tmp_path):
    rng = np.random.default_rng(6)
    table = unrelated(rng, 500, 16).add(rng.normal(size=500), axis=0)
    result = driftgraph.discover(table.assign(y=table.n0 + table.n1 + rng.normal(size=500)), target="y", out=tmp_path)
    assert {"n0", "n1"} <= set(result.drivers.variable)
    with pytest.warns(UserWarning, match="only the edges of 'y'"):
        assert '"n0"' in result.export("dagitty")


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"target": "gage"}, SpecError, "target: there is no column 'gage'. Did you mean 'gauge'"),
        ({"target": "site"}, SpecError, "is the context"),
        ({"target": "y", "ignore": ["y"]}, SpecError, "under `ignore`"),
        ({"target": "flat"}, DataError, "target: Column 'flat' is constant"),
        ({"target": "y", "effects": [["spuose", "y"]]}, SpecError, "Did you mean 'spouse'"),
    ],
)
def test_a_faulty_name_is_refused(fields, error, message):
    with pytest.raises(error, match=message):
        driftgraph.discover(plant(rows=100, columns=20).assign(flat=1), context="site", **fields)


def test_only_a_target_takes_more_than_five_thousand_columns():
    with pytest.raises(DataError, match=r"5,001 columns, and the limit is 5,000\. Name a `target`"):
        driftgraph.discover(np.zeros((1, 5001)))
