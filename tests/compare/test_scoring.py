"""Metrics in a comparison, and the truth of a user's own table."""

import pandas as pd
import pytest

import driftgraph
from compare_helpers import COSTS, LINEAR, installed, registered, small
from driftgraph.compare.plan import make_plan
from driftgraph.simulate import Simulation, World
from driftgraph.spec.comparison import read_comparison

SIMULATOR = """
from driftgraph_plugins.simulators.stationary import Linear

class Mine(Linear):
    name = "mine"
"""


def edge_count(findings, truth, weight=1):
    """How many edges were found."""
    return weight * len(findings.edges)


def fussy(findings, truth):
    return 1 / findings.spec["seed"]


def test_a_new_metric_repeats_no_run_and_a_failing_one_loses_none(tmp_path):
    first = driftgraph.run_comparison(small(), tmp_path)
    with registered(edge_count, fussy, kind="metric", higher_is_better=False):
        second = driftgraph.run_comparison(small(metrics=[{"name": "edge_count", "weight": 2}, "fussy"]), tmp_path)
    assert second.reused == 2
    pd.testing.assert_frame_equal(second.runs[[*COSTS, "shd"]], first.runs[[*COSTS, "shd"]])
    assert list(second.runs["edge_count"]) == [2 * len(first.findings("linear", "fisher-z", s).edges) for s in (0, 1)]
    assert list(second.runs["status"]) == ["ok", "ok"]
    assert second.runs["fussy"].isna().tolist() == [True, False]
    assert "1 of the runs could not be scored in full. The metric 'fussy' failed: ZeroDivisionError" in str(second)
    saved = driftgraph.load_comparison(tmp_path)  # without the plugins
    pd.testing.assert_frame_equal(saved.runs, second.runs, check_dtype=False)
    assert saved.to_latex() == second.to_latex()
    assert "How many edges were found." in (tmp_path / "report.html").read_text()
    assert saved.findings("linear", "fisher-z", 1) == first.findings("linear", "fisher-z", 1)


def test_a_notebook_s_own_simulator_and_metric_need_no_folder():
    def fork(rng, rows, slope=1.0):
        hidden = slope * rng.normal(size=rows)
        frame = pd.DataFrame({name: hidden + rng.normal(size=rows) for name in "AB"})
        return World(frame, arrows=["HA", "HB"], hidden=["H"])

    variants = [{"algorithm": "fci", "test": test} for test in ("fisher-z", "d-separation")]
    spec = small(datasets=[{"data": {"simulate": "fork"}, "grid": {"slope": [0.001, 1]}}], variants=variants)
    with registered(fork, kind="simulator"), registered(edge_count, kind="metric"):
        first = driftgraph.run_comparison(spec)
        second = first.with_metrics("edge_count", "pag_marks")
    assert second.reused == 8
    assert list(second.runs["seconds"]) == list(first.runs["seconds"])
    assert list(second.runs["edge_count"]) == list(second.runs["pag_marks"]) == [0, 0, 1, 1, 1, 1, 1, 1]
    assert second.summary.query("metric == 'edge_count'")["data.slope"].tolist() == [0.001, 0.001, 1, 1]


def test_a_user_s_own_table_can_ignore_a_column_and_gets_no_interval_from_identical_runs():
    frame = Simulation(**LINEAR).draw().frame.assign(note="text")
    dataset = {"data": frame, "truth": [["V1", "V2"]], "ignore": ["note"], "knowledge": {"tiers": [["note"], ["V3"]]}}
    variants = [{"test": "fisher-z"}, {"name": "blind", "test": "fisher-z", "columns": ["V3", "V4"]}]
    result = driftgraph.run_comparison(
        small(datasets=[dataset], variants=variants, seeds=7), metrics=["seconds", "lagged_f1"]
    )
    assert set(result.runs["status"]) == {"ok"}
    summary = result.summary.set_index("metric")
    assert summary.loc["tests", "difference"].iloc[1] < 0
    assert summary.drop(COSTS, errors="ignore").filter(regex="low|high").isna().all(axis=None)
    assert summary.loc["seconds", "low"].notna().all()
    assert "no interval" in str(result)
    assert "'lagged_f1' applies to none of these runs" in str(result)


def test_a_truth_may_have_lags_and_hidden_nodes(tmp_path):
    (tmp_path / "truth.csv").write_text("cause,effect,lag\nV1,V2,\nV2,V3,0\nH,V3,0\nH,V4,0\nV1,V4,2\ntime,H,0\n")
    frame = Simulation(**LINEAR).draw().frame.assign(time=range(500))
    listed = [["V1", "V2"], ["V2", "V3"], ["H", "V3"], ["H", "V4", 0], ["V1", "V4", 2], ["time", "H"]]
    for truth in (tmp_path / "truth.csv", listed):
        dataset = {"data": frame, "truth": truth, "hidden": "H", "context": "time", "ignore": "V2"}
        (case,) = make_plan(read_comparison(small(datasets=[dataset]))).cases.values()
        assert (case.arrows, case.confounded) == ({("V1", "V3")}, {frozenset(["V3", "V4"])})
        assert (case.lagged, case.changing) == ({("V1", "V4", 2)}, {"V3", "V4"})
    (tmp_path / "truth.csv").write_text("cause,effect,lag\nV1,V2,soon\n")
    with pytest.raises(driftgraph.DataError, match="the lag 'soon'"):
        make_plan(read_comparison(small(datasets=[dataset | {"truth": tmp_path / "truth.csv"}])))


def test_a_key_follows_the_simulator_s_code_and_its_file_but_no_metric(tmp_path):
    def key(data, **fields):
        return make_plan(read_comparison(small(datasets=[{"data": data}], variants=[{}], **fields))).runs[0].key

    with installed(tmp_path, SIMULATOR, "Mine"):
        before = key({"simulate": "mine"})
        assert key({"simulate": "mine"}, metrics="shd_pag") == before
        (tmp_path / "lab_mine.py").write_text(SIMULATOR + "# edited")
        assert key({"simulate": "mine"}) != before
    network, keys = tmp_path / "n.bif", []
    for chances in ("0.5, 0.5", "0.4, 0.6"):
        blocks = (
            f"variable {v} {{ type discrete [2] {{a, b}}; }} probability ({v}) {{ table {chances}; }}" for v in "AB"
        )
        network.write_text(" ".join(blocks))
        keys.append(key({"simulate": "bif", "file": network}))
    assert keys[0] != keys[1]


def test_an_edited_metric_is_measured_again(tmp_path):
    source = "from driftgraph_plugins.metrics.edges import ArrowF1\nclass Ours(ArrowF1): name = 'ours'"
    with installed(tmp_path, source, "Ours"):
        before = make_plan(read_comparison(small(metrics="ours")))
        (tmp_path / "lab_ours.py").write_text(source + "  # edited")
        after = make_plan(read_comparison(small(metrics="ours")))
    assert [after.metrics[key].name for key in after.metrics.keys() - before.metrics.keys()] == ["ours"]
    assert after.outline.runs == before.outline.runs


@pytest.mark.parametrize(
    ("members", "message"),
    [({"name": "status"}, "has that column"), ({"scale": "shar"}, "Did you mean 'share'"), ({"titel": ""}, "'title'")],
)
def test_a_wrongly_declared_metric_is_refused_before_any_run(members, message):
    with pytest.raises(driftgraph.PluginError, match=message), registered(edge_count, kind="metric", **members):
        make_plan(read_comparison(small(metrics=members.get("name", "edge_count"))))
