"""The Result class, and the folder that it saves."""

import csv
import json
import subprocess
import sys
import unicodedata
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given

import driftgraph
import report_samples as samples
from driftgraph.api.result import RESULT_FILES
from driftgraph.errors import DataError, OutputError, SpecError
from driftgraph.report.charts.easel import Easel


@given(samples.results())
def test_any_result_survives_saving(tmp_path_factory, result):
    folder = tmp_path_factory.mktemp("saved")
    with patch.object(Easel, "svg", return_value=""):  # which takes most of the time, and has tests of its own
        result.save(folder)
    assert json.loads((folder / "result.json").read_bytes()) == result.to_dict()
    assert driftgraph.load(folder) == driftgraph.load(folder / "result.json") == result
    with (folder / "edges.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["source"].removeprefix("'") for row in rows] == [edge.source for edge in result.findings.edges]
    assert not any(row[end].lstrip().startswith(tuple("=+-@")) for row in rows for end in ("source", "target"))


def test_the_saved_spec_repeats_the_run(tmp_path):
    first = driftgraph.discover({"simulate": "random", "variables": 3, "rows": 150, "changing": 1}, alpha=0.02)
    first.save(tmp_path)
    again = driftgraph.run(tmp_path / "spec.toml")
    assert again.to_dict() | {"timings": {}} == first.to_dict() | {"timings": {}}
    assert {path.name for path in tmp_path.glob("[!.]*")} == set(RESULT_FILES)


def test_an_earlier_result_stays_unless_asked(tmp_path):
    samples.weather().save(tmp_path)
    with pytest.raises(OutputError, match="already holds"):
        samples.hostile().save(tmp_path)
    assert driftgraph.load(tmp_path) == samples.weather()
    samples.hostile().save(tmp_path, overwrite=True)
    assert driftgraph.load(tmp_path) == samples.hostile()


def test_a_fault_in_drawing_does_not_cost_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr("driftgraph_plugins.graph_backends.igraph_backend.IgraphBackend.layout", lambda *_: 1 / 0)
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        samples.weather().save(tmp_path)
    assert driftgraph.load(tmp_path) == samples.weather()
    assert "Found 5 edges" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_estimate_of_a_plugins_own_form_is_kept_and_not_misread(tmp_path):
    estimates = {"a": {"status": "estimated", "spline": [1, 2]}}
    samples.result(["a"], estimates=estimates).save(tmp_path)
    result = driftgraph.load(tmp_path)
    assert result.estimates == estimates
    assert result.do("a").status == "can't tell"


def changed(**fields):
    return json.dumps(samples.weather().to_dict() | fields)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (changed()[:500], "cut short"),
        ("[" * 100_000, "not JSON"),
        ('{"name": "other"}', "not a driftgraph result"),
        ("[1]", "not a driftgraph result"),
        (changed(format_version=4), "format 4.*Upgrade"),
        (changed(rows="many"), "damaged.*rows"),
        (changed(changing=["nobody"]), "'nobody' is not among"),
        (changed(first_tests={"p_values": [0.5]}), "one p-value for each pair"),
        (changed(driving_forces={"rain": samples.force(components=[[1.0]])}), "not aligned"),
        (changed(driving_forces={"rain": samples.force(change_points=["soon"])}), "damaged"),
        (changed(changes=[samples.change("nobody", "level", 1, 1)]), "'nobody' is not among"),
        (changed(courses={"rain": [samples.banded([1.0], aspect="level", context=[])]}), "not aligned"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    if content:
        (tmp_path / "result.json").write_text(content)
    with pytest.raises(DataError, match=f"result.json.*{message}|{message}.*result.json"):
        driftgraph.load(tmp_path)


def test_reading_a_result_does_not_import_matplotlib(tmp_path):
    samples.weather().save(tmp_path)
    code = (
        "import sys, driftgraph; r = driftgraph.load(sys.argv[1]); r.to_dict(); str(r); r.explain('rain'); "
        "r.export('dot'); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).strip() == "False"


def test_the_edge_table_turns_stability_to_face_each_edge():
    edges = samples.weather().edges.set_index(["source", "target"])
    shares = edges[["recurs", "recurs_forward", "recurs_backward"]]
    assert shares.loc["cloud", "rain"].tolist() == [0.95, 0.8, 0.1]
    assert shares.loc["rain", "mud"].tolist() == [0, 0, 0]
    assert edges.strength.tolist() == [0.7, 0.09, 0.5, 0.3, 0.2]


def test_a_result_without_edges_has_the_same_columns():
    assert samples.result(["a"]).edges.dtypes.equals(samples.hostile().edges.dtypes)


def test_forces_are_indexed_by_the_users_own_context():
    frame = samples.weather().driving_forces["rain"]
    assert list(frame.columns) == ["component_1", "component_2", "low", "high"]
    assert frame.index[1] == pd.Timestamp("2020-02-01")
    assert frame.attrs["change_points"] == [pd.Timestamp("2020-07-01")]
    domains = samples.result(["a"], context="domain", driving_forces={"a": samples.force()})
    assert domains.driving_forces["a"].index.tolist() == samples.DATES  # labels that look like dates stay labels
    force = samples.force([1, 2, 1, 2], domains=["x", "x", "y", "y"])
    panel = samples.result(["a"], context="panel", driving_forces={"a": force})
    assert panel.driving_forces["a"].component_1["y", 1] == force["components"][0][2]


def test_the_summary_has_each_kind_of_finding():
    text = " ".join(str(samples.weather()).split())
    for expected in (
        "Found 5 edges (1 lagged) among 6 variables: 4 directed and 1 uncertain.",
        "The mechanism of rain changes with when; rain jumps at 2020-07-01.",
        "1 of the 5 edges recurred in at least 80% of 20 subsamples.",
        "The context (when) was read as a time.",
        "cloud -> rain 0.70 1e-05 colliders 95%",
        "rain[t-1] -> rain",
        "sun repeats every 12 time steps",
        "cloud -- sun: the tests point both ways",
        "'id' was set aside.",
    ):
        assert expected in text


def test_a_large_summary_is_cut_short():
    names = [f"v{k}" for k in range(200)]
    result = samples.result(names, [samples.edge("v0", name) for name in names[1:]], "time", changing=names)
    assert len(str(result).splitlines()) < 60
    assert "... and 179 more" in str(result)


def test_control_characters_never_reach_a_terminal():
    names = ["\x1b[2Jx", "line\nbreak", "\u202eevil\x9b"]
    result = samples.result(names, [samples.edge(*names[:2]), samples.edge(*names[1:])], warnings=names)
    for text in (str(result), result.explain(*names[:2]), result.explain(names[1])):
        assert r"line\nbreak" in text
        assert all(unicodedata.category(letter)[0] != "C" for letter in text.replace("\n", ""))


def test_do_answers_from_the_estimates():
    result = samples.estimated()
    assert result.do("level", {"dose": 2}).mean == -3
    assert result.do("risk", {"dose": 2, "$g_$": "_a"}).probabilities == pytest.approx([0.4, 0.6])
    assert result.do("dose").reason == result.estimates["dose"]["reason"]
    with pytest.raises(SpecError, match="vcsgs"):
        samples.weather().do("rain", {"cloud": 1})
    with pytest.raises(SpecError, match="Did you mean 'level'"):
        result.do("levle", {})


def test_the_manual_names_every_key_and_column():
    manual, result = (Path(__file__).parents[2] / "docs/results.md").read_text(encoding="utf-8"), samples.weather()
    names = [*result.to_dict(), *result.edges.columns, *result.alpha_sweep().columns, *RESULT_FILES]
    assert [name for name in names if f"`{name}`" not in manual] == []
