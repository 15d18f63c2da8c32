"""Studies of CI tests."""

from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import driftgraph
from compare_helpers import registered
from driftgraph.cli import app
from driftgraph.compare.measure import Bench
from driftgraph.compare.trials import ask, plan_study
from driftgraph.errors import DataError, OutputError, SpecError
from driftgraph.report.comparison.figures import paper_figures
from driftgraph.simulate import Simulation
from driftgraph.spec import read_document
from driftgraph.spec.study import read_study, study_schema

SHIPPED = Path(__file__).parents[2] / "specs" / "study-tests.toml"
DATA = {"simulate": "query", "link": "linear", "rows": 100}


def study(**dataset):
    return {"tests": "fisher-z", "trials": 25, "workers": 1, "datasets": [{"data": DATA} | dataset]}


@pytest.mark.unshifted
def test_a_study_gives_the_p_values_of_single_queries_and_resumes(tmp_path):
    spec = study(grid={"dependence": [0, 0.5]})
    driftgraph.study_tests(spec, tmp_path)
    result = driftgraph.study_tests(spec, tmp_path, trials=30, alpha=0.2)  # which loses nothing
    assert result.reused == 50
    for row in result.runs[::13].to_dict("records"):
        frame = Simulation(**DATA, dependence=row["data.dependence"], seed=row["seed"]).draw().frame
        assert row["p_value"] == pytest.approx(driftgraph.ci_test(frame, "fisher-z").p_value("X", "Y", "Z1"))
    rates = result.summary.query("metric in ('level', 'power')")
    assert list(zip(rates["metric"], rates["data.dependence"], strict=True)) == [("level", 0), ("power", 0.5)]
    assert list(rates["mean"]) == list((result.runs["p_value"] <= 0.2).groupby(result.runs["dataset"]).mean())
    pd.testing.assert_frame_equal(driftgraph.load_comparison(tmp_path).summary, result.summary, check_dtype=False)
    with pytest.raises(OutputError, match="10 of its 60 runs"):
        driftgraph.study_tests(spec, tmp_path)


def test_an_invalid_test_gets_no_credit_for_power_and_failures_are_counted_by_trial():
    def eager(x, y, z):
        return 0.0

    def shaky(x, y, z):
        return 1 / 0 if y.mean() < -0.1 else float("nan")

    with registered(eager, shaky):
        spec = study(grid={"rows": [30, 60, 90], "dependence": [0, 0.1]})
        result = driftgraph.study_tests(spec, tests=["fisher-z", "eager", "shaky"])
    lines = [line for line in str(result).splitlines() if " eager " in line and "1.000 [" in line]
    assert [line.endswith("too high") for line in lines] == [True] * 6
    assert result.runs.query("variant == 'eager'")["adjusted_power"].mean() == 0
    assert "The level is too high for eager (on 3 of 3 nulls)" in str(result)
    own = result.runs.query("variant == 'shaky'")
    assert set(own["status"]) == {"ok", "error"}
    assert (own["untestable"].mean(), own["power"].mean()) == (1, 0)
    assert "queries were untestable" in str(result)
    figures = dict(paper_figures(result))
    assert list(figures) == ["level-and-power-query", "adjusted-power-query", "quantiles-query", "seconds-query"]
    level, power = figures["level-and-power-query"].axes
    for axes, metric in ((level, "level"), (power, "power")):
        means = result.summary.query(f"metric == '{metric}' and variant == 'fisher-z'")["mean"]
        assert list(axes.containers[0].lines[0].get_ydata()) == list(means)
    drawn = figures["quantiles-query"].axes[0].lines[1].get_ydata()
    assert list(drawn) == sorted(result.runs["p_value"][:25])


@pytest.mark.parametrize(
    ("query", "independent"),
    [
        ({"x": "V4", "y": "V5", "given": ["V3", "time"]}, True),
        ({"x": "V4", "y": "V5", "given": []}, False),
        ({"x": "V1", "y": "time", "given": []}, True),
        ({"x": "V1", "y": "time", "given": "V2"}, False),
        ({"x": "V8", "y": ["V1", "V2"]}, True),
        ({"x": "V1", "y": "V2", "independent": True}, True),
    ],
)
def test_the_true_graph_of_any_simulator_says_whether_the_null_holds(query, independent):
    batch = plan_study(read_study(study(data={"simulate": "paper"}, **query), trials=1)).batches[0][3]
    assert [trial["independent"] for trial in ask(Bench({}), batch)["trials"]] == [independent]


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        (study() | {"tests": ["fisherz"]}, SpecError, "Did you mean 'fisher-z'"),
        (study() | {"tests": ["g-square"]}, DataError, "'g-square' takes"),
        (study() | {"trials": 10**7}, SpecError, "the limit is 1,000,000"),
        (study(grid={"givn": [1]}), SpecError, "Did you mean 'given'"),
        (study(data={"simulate": "linear"}), SpecError, "no column 'X'.*Set `x`"),
        (study(data={"builtin": "nile"}), SpecError, "must be a simulation"),
        (study(given="X"), SpecError, "only one of"),
        (study(data={"simulate": "series"}, x="V1", y="V2"), SpecError, "set `independent`"),
    ],
)
def test_faults_are_named_before_any_trial(spec, error, message):
    with pytest.raises(error, match=message):
        plan_study(read_study(spec))


def test_the_shipped_study_is_valid_and_is_no_comparison():
    assert "is a valid study of" in CliRunner().invoke(app, ["validate", str(SHIPPED)]).output
    pytest.importorskip("jsonschema").validate(read_document(SHIPPED), study_schema())
    with pytest.raises(SpecError, match="study-tests"):
        driftgraph.run_comparison(SHIPPED)
