"""Questions, further knowledge, and the command that asks."""

import json
import pickle
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import driftgraph
import report_samples as samples
from draws import mostly
from driftgraph.cli import app
from driftgraph.errors import DataError, SpecError
from driftgraph.graph import MixedGraph, nearest_dag
from driftgraph_plugins.ci_tests.fisher_z import FisherZ

QUICK = {"test": "fisher-z", "alpha": 1e-5, "workers": 1}  # a level at which chance makes no edge
HASH_IN_0_2_0 = "b514ebe9bf20d6e49315092f7dbb860f89bb2bd9060cc2884c013a6684aa653d"


def table():
    """Gaussian, so only the collider x -> sink <- y can be found: hub causes a, b and c, and `lone` is alone."""
    noise = np.random.default_rng(1).normal(size=(8, 1500))
    hub, x, y = noise[:3]
    columns = {name: hub + own for name, own in zip("abc", noise[3:6], strict=True)}
    return pd.DataFrame(columns | {"hub": hub, "x": x, "y": y, "sink": x + y + noise[6], "lone": noise[7]})


@pytest.fixture(scope="module")
def found():
    return driftgraph.discover(table(), **QUICK)


@pytest.fixture
def folder(tmp_path):
    table().to_csv(tmp_path / "table.csv", index=False)
    driftgraph.discover(tmp_path / "table.csv", out=tmp_path / "out", **QUICK)
    return tmp_path / "out"


def arrows(result):
    return {(edge.source, edge.target) for edge in result.findings.edges if edge.directed and not edge.lag}


def marks(result):
    return [(edge.source, edge.target, edge.lag, edge.marks, edge.supplied) for edge in result.findings.edges]


def ask(*arguments, typed=""):
    return CliRunner().invoke(app, ["ask", *map(str, arguments)], input=typed, catch_exceptions=False).output


def open_graph(*pairs, **fields):
    edges = [samples.marked(*pair, "o-o", 0.5) for pair in pairs]
    return samples.result(sorted({name for pair in pairs for name in pair}), edges, **fields)


@given(samples.results())
def test_each_open_edge_is_in_one_question(result):
    asked = [{row.variable, name} for row in result.questions().itertuples() for name in row.neighbours]
    open_edges = [{edge.source, edge.target} for edge in result.findings.edges if not (edge.lag or edge.directed)]
    assert sorted(map(sorted, asked)) == sorted(map(sorted, open_edges))


def test_the_question_that_settles_most_is_first_and_an_effect_needs_fewer():
    result = open_graph("ha", "hb", "hc", "hd", "xy", "xz", "zy", "xa")
    assert result.questions().to_numpy().tolist() == [["h", list("abcd")], ["x", list("yza")], ["y", ["z"]]]
    assert result.questions(effect=("x", "y")).to_numpy().tolist() == [["x", ["y", "z"]]]
    with pytest.raises(SpecError, match=r"no variable 'yy'. Did you mean 'y'"):
        result.questions(effect=("x", "yy"))


def test_advice_never_asks_for_an_experiment_that_is_listed():
    promise = ["An experiment on h, added as a domain and listed under `interventions`, would settle it."]
    edges = [samples.marked("h", name, "o-o", 0.5, why=promise) for name in "abc"] + [samples.marked("c", "d", "---")]
    assert samples.result("abcdh", edges).experiments().variable[0] == "h"
    result = samples.result("abcdh", edges, spec={"interventions": {"one": ["h"], "two": ["a"]}})
    assert result.experiments().to_numpy().tolist() == [["c", ["h", "d"]], ["b", ["h"]]]
    assert "The experiments on h and a did not settle it." in result.explain("a", "h")
    assert "An experiment" not in result.explain("a", "h")
    assert "An experiment on b, listed under `interventions`, may help." in result.explain("b", "h")
    assert "would settle" not in result.explain("b", "h")


@pytest.mark.parametrize("algorithm", ["cdnod", "pc", "fci", "vcsgs", "boss"])
def test_further_knowledge_gives_the_arrows_of_a_new_run_and_repeats_no_test(algorithm, monkeypatch):
    fields = {"algorithm": algorithm} | ({} if algorithm == "boss" else QUICK)
    knowledge, asked, answer = {"required": [["a", "hub"]]}, [], FisherZ.test_batch
    fresh = driftgraph.discover(table(), knowledge=knowledge, **fields)

    def recorded(test, queries):
        asked.extend(zip(queries.x.tolist(), queries.y.tolist(), map(tuple, queries.given.tolist()), strict=True))
        return answer(test, queries)

    monkeypatch.setattr(FisherZ, "test_batch", recorded)
    first = driftgraph.discover(table(), **fields)
    before, searched = first.to_dict(), set(asked)
    asked.clear()
    revised = first.with_knowledge(knowledge)
    assert searched.isdisjoint(asked)
    assert marks(revised) == marks(fresh)
    assert revised.estimates == fresh.estimates
    assert first.to_dict() == before


def test_an_effect_asks_about_a_variable_without_an_edge_if_its_place_matters():
    doubt = {"cause": "x", "outcome": "y", "status": "can't tell", "reason": "It is 2 if 'x' also acts on 'z'."}
    edges = [samples.edge(cause, "y") for cause in "wxz"]
    assert samples.result("wxyz", edges, total_effects=[doubt]).questions(("x", "y")).neighbours.tolist() == [["z"]]
    told = doubt | {"status": "estimated", "value": 2.0}
    assert samples.result("wxyz", edges, total_effects=[told]).questions(("x", "y")).empty


def test_a_lag_that_an_algorithm_chose_itself_is_restored(tmp_path):
    frame = table()[["a", "x"]].assign(t=range(1500))
    driftgraph.discover(frame, context="t", lags=0, out=tmp_path, **QUICK)
    document = json.loads((tmp_path / "result.json").read_text())
    (tmp_path / "result.json").write_text(json.dumps(document | {"edges": [samples.edge("a", "x", lag=9)]}))
    assert marks(driftgraph.load(tmp_path, data=frame).with_knowledge({"exogenous": ["a"]})) == [
        ("a", "x", 9, "-->", False)
    ]


def test_an_answer_settles_an_effect_and_is_not_asked_again(found):
    assert found.questions().variable[0] == "hub"
    assert found.effect("hub", "a").status == "can't tell"
    revised = found.with_knowledge({"exogenous": ["hub"]})
    assert "hub" not in set(revised.questions().variable)
    assert revised.effect("hub", "a").value == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("door", ["with_knowledge", "discover", "without rows"])
@mostly(0.85)
def test_what_the_data_deny_is_drawn_as_supplied_and_named(door):
    knowledge = {"required": [["lone", "a"], ["sink", "x"]]}
    if door == "discover":
        result = driftgraph.discover(table(), knowledge=knowledge, **QUICK)
    else:
        found = driftgraph.discover(table(), **QUICK)
        result = (found if door == "with_knowledge" else pickle.loads(pickle.dumps(found))).with_knowledge(knowledge)
    for each in (result, result.with_knowledge({"exogenous": ["hub"]})):
        denied = {edge.source: edge.denied for edge in each.findings.edges if edge.denied}
        assert denied.keys() == {"lone", "sink"}
        assert "no such dependence" in denied["lone"]
        assert "the data point the other way" in denied["sink"]
        assert [each.warnings.count(sentence) for sentence in denied.values()] == [1, 1]
        assert "probability that lone" not in each.explain("lone", "a")


def test_answers_that_contradict_each_other_are_named(found):
    ordered = found.with_knowledge({"tiers": [["hub"], ["*"]]})
    with pytest.raises(SpecError, match="these put 'a' before 'hub', and the earlier tiers put it after"):
        ordered.with_knowledge({"tiers": [["a"], ["hub"]]})
    with pytest.raises(SpecError, match="'a' -> 'hub' is required, but"):
        ordered.with_knowledge({"required": [["a", "hub"]]})
    with pytest.raises(SpecError, match=r"knowledge.tiers: there is no column 'hb'"):
        found.with_knowledge({"tiers": [["hb"], ["a"]]})
    (removal,) = ordered.with_knowledge({"forbidden": [["hub", "a"]]}).warnings
    assert "allows no edge between hub and a, although the data show one" in removal
    circle = open_graph("ab", "bc", "ca").with_knowledge({"forbidden": [list("ba"), list("cb"), list("ac")]})
    assert "goes in a circle" in circle.warnings[-1]
    assert len(arrows(circle)) == 2


def test_a_second_order_leaves_the_first_in_force(found):
    twice = found.with_knowledge({"tiers": [["a"], ["hub"]]}).with_knowledge({"tiers": [["hub"], ["b"]]})
    assert {edge[:2] for edge in marks(twice) if edge[-1]} == {("a", "hub"), ("hub", "b")}


def test_in_a_series_knowledge_can_add_a_lag_and_an_answer_leaves_the_past_alone(tmp_path):
    noise = np.random.default_rng(0).normal(size=(2, 600))
    a, b = np.zeros((2, 600))
    for step in range(1, 600):
        a[step] = 0.5 * b[step - 1] + noise[0, step]
        b[step] = 0.6 * a[step] + noise[1, step]
    frame = pd.DataFrame({"a": a, "b": b, "t": range(600)})
    result = driftgraph.discover(frame, context="t", least_confidence=1, out=tmp_path, **QUICK)
    longer = result.with_knowledge({"required": [["a[t-7]", "b"]]})
    assert {edge[:3] for edge in marks(longer) if edge[2]} >= {("a", "b", 7), ("b", "a", 1)}
    ask(tmp_path, typed="a\n" if result.questions().variable[0] == "b" else "none\nall\n")
    assert {edge[:3] for edge in marks(driftgraph.load(tmp_path))} >= {("a", "b", 0), ("b", "a", 1)}
    assert driftgraph.load(tmp_path).findings.spec["knowledge"]["forbidden"] == [["b[t-0]", "a"]]


@given(samples.results(names=st.just(list("abcde"))), st.permutations("abcde"), st.integers(2, 5))
def test_without_rows_any_order_is_obeyed_and_leaves_no_cycle(result, order, count):
    revised = result.with_knowledge({"tiers": [[f"{name}[t-0]"] for name in order[:count]]})
    place = {name: index for index, name in enumerate(order)}
    pairs = [(place[source], place[target]) for source, target in arrows(revised)]
    assert not [(source, target) for source, target in pairs if count > source > target]
    assert nearest_dag(MixedGraph(5, frozenset(pairs)))
    assert len(revised.edges) == len(result.edges)


def test_without_rows_what_is_stale_is_dropped_and_said():
    before = samples.plant()
    after = before.with_knowledge({"required": [["wear", "pressure"]]})
    assert [change.variable for change in after.findings.changes] == ["heat"]
    assert (after.findings.total_effects, after.findings.effect_curves) == ([], [])
    assert after.edges.effect.isna().tolist() == [True, False, True, False, True]
    assert all(f"'{key}'" in after.warnings[1] for key in ("slopes", "changes", "total_effects", "driving_forces"))
    assert before.with_knowledge({"forbidden": [["noise", "valve"]]}).findings.changes == before.findings.changes


def test_a_saved_result_with_its_data_answers_as_the_run_did(found, folder):
    knowledge, frame = {"tiers": [["hub"], ["*"]]}, pd.read_csv(folder.parent / "table.csv")
    live = found.with_knowledge(knowledge)
    for saved in (driftgraph.load(folder), driftgraph.load(folder, data=frame)):
        assert marks(saved.with_knowledge(knowledge)) == marks(live)
        assert saved.with_knowledge(knowledge).warnings == []
    assert driftgraph.load(folder, data=frame).effect("x", "sink").value == pytest.approx(
        found.effect("x", "sink").value
    )
    for other, words in ((frame[1:], "1,499 rows"), (frame.drop(columns="a"), "'a'"), (frame + 1, "values")):
        with pytest.raises(DataError, match=f"do not match this result.*{words}"):
            driftgraph.load(folder, data=other)


def test_a_result_of_format_2_knows_its_data(tmp_path):
    frame = pd.DataFrame({"a": np.arange(60) ** 2 % 17 / 4, "b": np.arange(60) ** 3 % 23 / 8})
    driftgraph.discover(frame, out=tmp_path, **QUICK)
    document = json.loads((tmp_path / "result.json").read_text())
    (tmp_path / "result.json").write_text(json.dumps(document | {"format_version": 2, "data_hash": HASH_IN_0_2_0}))
    assert driftgraph.load(tmp_path, data=frame).with_knowledge({}).warnings == []


def test_ask_takes_answers_and_dont_know_and_saves_them_in_the_spec(folder):
    said = ask(folder, typed="nobody\ndon't know\nq\n")
    assert "Which of these come before hub" in said
    assert "'nobody' is not one of them" in said
    assert "Nothing was added" in said
    said = ask(folder, typed="a\nb\nq\n")
    assert "As you said: a -> hub and hub -> b." in said
    spec = tomllib.loads((folder / "spec.toml").read_text())
    assert spec["knowledge"]["forbidden"] == [["hub", "a"], ["b", "hub"]]
    assert (
        arrows(driftgraph.run(folder / "spec.toml")) >= {("a", "hub"), ("hub", "b")} <= arrows(driftgraph.load(folder))
    )
    assert str(folder.parent) not in (folder / "result.json").read_text()


def test_ask_for_one_effect_ends_with_it(folder):
    said = ask(folder, "--effect", "hub,a", typed="no\nyes\n")
    assert "1  a\n   Before hub" in said
    assert "No further question would settle that effect." in said
    assert "changes a by +" in said


def test_ask_without_the_data_keeps_the_earlier_result(folder):
    before = driftgraph.load(folder)
    (folder.parent / "table.csv").unlink()
    said = ask(folder, typed="none\nall\n")
    assert "The table table.csv is not where the spec says." in said
    assert arrows(driftgraph.load(folder)) >= {("hub", name) for name in "abc"}
    assert driftgraph.load(folder / "earlier-1").findings == before.findings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("known.toml", '[knowledge]\ntiers = [["hub"], ["*"]]'),
        ("known.yaml", "exogenous: [hub]"),
        ("known.txt", "/knowledge\naddtemporal\n1 hub\n2 a b c"),
    ],
)
def test_a_knowledge_file_works_on_ask_and_on_discover(folder, name, text):
    (file := folder / name).write_text(text)
    ask(folder, "--knowledge", file, "--out", folder / "asked")
    options = ["--knowledge", file, "--test", "fisher-z", "--workers", 1, "--out", folder / "fresh"]
    CliRunner().invoke(app, ["discover", *map(str, [folder.parent / "table.csv", *options])], catch_exceptions=False)
    assert arrows(driftgraph.load(folder / "asked")) == arrows(driftgraph.load(folder / "fresh")) >= {("hub", "a")}
