import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from compare_helpers import LINEAR, small
from driftgraph.compare.measure import Bench, measure
from driftgraph.compare.plan import make_plan
from driftgraph.errors import DataError, PluginError, SpecError
from driftgraph.simulate import Simulation
from driftgraph.spec.comparison import comparison_schema, read_comparison
from driftgraph.spec.loading import is_comparison


def plan(**fields):
    return make_plan(read_comparison(small(**fields)))


def test_grids_reach_fields_and_plugin_options():
    document = tomllib.loads("""
        seeds = [3, 7]
        common = { alpha = 0.01, orientation = ["colliders", "independent-change"] }
        [[datasets]]
        data = { simulate = "paper" }
        grid = { rows = [100, 150] }
        [[variants]]
        name = "v"
        grid.test.width = [1.0, 2.0]
        grid."orientation.independent-change.gram" = ["linear"]
        test = "kci-exact"
        [[variants]]
        grid = { test = ["kci", "fisher-z"], forces.components = [0] }
    """)
    assert is_comparison(document)
    assert not is_comparison({"data": "x.csv"})
    runs = make_plan(read_comparison(document)).runs
    assert len({run.key for run in runs}) == len(runs) == 16
    assert runs[-1].variant.name == "test=fisher-z, forces.components=0"
    assert runs[-1].job.spec["forces"]["components"] == 0
    assert (runs[3].dataset.name, runs[3].seed) == ("paper rows=100", 7)
    spec = runs[3].job.spec
    assert (spec["test"]["width"], spec["orientation"][1]["gram"], spec["alpha"]) == (2.0, "linear", 0.01)
    assert (spec["data"]["rows"], spec["data"]["seed"], spec["seed"]) == (100, 7, 7)


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"variants": [{"tset": "kci"}]}, SpecError, "Did you mean 'test'"),
        ({"variants": [{"grid": {"test": ["kci", "fisherz"]}}]}, SpecError, "Did you mean 'fisher-z'"),
        ({"variants": [{"grid": {"alpha": [0.1, 2]}}]}, SpecError, "'alpha=2'.*alpha"),
        ({"variants": [{"grid": {"alpha": []}}]}, SpecError, "grid.alpha"),
        ({"variants": [{"grid": {"test.width": [1]}}]}, SpecError, "name the test"),
        ({"variants": [{"orientation": ["meek"], "grid": {"orientation.x.y": [1]}}]}, SpecError, "no 'x'"),
        ({"variants": [{"name": "a"}, {"name": "a"}]}, SpecError, "more than one is called 'a'"),
        ({"variants": [{"datasets": ["liner"]}]}, SpecError, "Did you mean 'linear'"),
        ({"variants": [{"stability": {}}]}, SpecError, "'stability' cannot be set"),
        ({"variants": [{"test": "kci"}, {"test": "g-square"}]}, DataError, "'g-square' on the data set 'linear'"),
        ({"baseline": "fisher"}, SpecError, "Did you mean 'fisher-z'"),
        ({"headline": "second"}, SpecError, "Did you mean 'seconds'"),
        ({"seeds": [1, 1]}, SpecError, "twice"),
        ({"seeds": 10**12}, SpecError, "seeds"),
        ({"variants": [{"grid": {k: list(range(900)) for k in "abcd"}}]}, SpecError, "limit is 100,000"),
        ({"datasets": [{"data": LINEAR | {"seed": 1}}]}, SpecError, "takes its seed from"),
        ({"datasets": [{"data": LINEAR, "grid": {"row": [50]}}]}, SpecError, "Did you mean 'rows'"),
        ({"datasets": [{"data": LINEAR, "test": "kci"}], "common": {"test": "kci"}}, SpecError, "also set"),
        ({"datasets": [{"data": "absent.csv"}]}, DataError, "No such file"),
        ({"datasets": [{"data": {"builtin": "macro"}, "truth": [["gpd", "money"]]}]}, DataError, "Did you mean 'gdp'"),
        ({"datasets": [{"data": {"builtin": "macro"}, "truth": [["gdp", "gdp"]]}]}, DataError, "each other"),
    ],
)
def test_faults_are_named_before_any_run(fields, error, words):
    with pytest.raises(error, match=words):
        plan(**fields)


def test_a_key_follows_the_cells_the_truth_and_the_spec_and_not_the_place(tmp_path):
    frame = Simulation(**LINEAR).draw().frame

    def key(name="a", frame=frame, truth="V1,V2", variant=(), **fields):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        (tmp_path / "truth.csv").write_text(f"cause,effect\n{truth}\n")
        dataset = {"data": str(tmp_path / f"{name}.csv"), "truth": str(tmp_path / "truth.csv")}
        return plan(datasets=[dataset], variants=[{"test": "fisher-z", **dict(variant)}], **fields).runs[0].key

    assert key() == key("moved", workers=7, seeds=5, time_limit=9, variant={"name": "renamed"})
    edited = frame.copy()
    edited.iloc[250, 2] += 1e-9
    others = [key(frame=edited), key(truth="V2,V1"), key(variant={"alpha": 0.2}), key(seeds=[4])]
    assert len({key(), *others}) == 5


def test_a_cluster_worker_with_other_code_refuses_the_run():
    job = plan(cluster="tcp://127.0.0.1:1").runs[0].job  # planning connects to nothing
    assert measure(Bench({}), job)["kept"]["edges"]
    with pytest.raises(PluginError, match="differ from the client's"):
        measure(Bench({}), replace(job, code={"driftgraph": "0.0.1"}))


def test_the_schema_describes_variants_by_the_fields_of_a_run():
    definitions = comparison_schema()["$defs"]
    assert {"test", "alpha", "grid", "name"} <= set(definitions["Variant"]["properties"])
    assert "data" not in definitions["Variant"]["properties"]
    assert "fisher-z" in definitions["CITestChoice"]["anyOf"][0]["enum"]


def test_paths_are_relative_to_the_spec(tmp_path):
    (tmp_path / "c.yaml").write_text("datasets: [{data: d.csv, truth: sub/t.csv}]\nvariants: [{}]")
    (dataset,) = read_comparison(Path(tmp_path / "c.yaml")).datasets
    assert (dataset.data, dataset.truth) == (tmp_path / "d.csv", tmp_path / "sub/t.csv")
