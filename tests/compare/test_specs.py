"""Every comparison in specs/ is valid, and runs when shrunk."""

from dataclasses import replace
from pathlib import Path

import pytest

from driftgraph.compare.grid import pairings
from driftgraph.compare.measure import Bench, measure
from driftgraph.compare.plan import make_plan
from driftgraph.spec import Spec, parse, read_document
from driftgraph.spec.comparison import read_comparison

SPECS = Path(__file__).parents[2] / "specs"
COMPARISONS = [path for path in sorted(SPECS.rglob("*.toml")) if "variants" in read_document(path)]
PROMISED = {
    "table-one": {"direction_accuracy"},
    "forces": {"change_point_f1"},
    "vcsgs-errors": {"error_i", "error_ii", "error_iii"},
}


def shrunk(dataset):
    if not isinstance(dataset["data"], dict):  # the user's own copy of real data
        return {"data": {"simulate": "random", "variables": 4, "rows": 200, "change": "domains"}}
    data = dataset["data"] | {axis: values[-1] for axis, values in dataset.get("grid", {}).items()} | {"rows": 120}
    data |= {"degree": min(data["degree"], 2)} if "degree" in data else {}
    return dataset | {"data": data | {field: 4 for field in ("variables", "domains") if field in data}, "grid": {}}


@pytest.mark.parametrize("path", COMPARISONS, ids=lambda path: path.stem)
def test_a_shipped_comparison(path):
    if "plugins/peers" in path.read_text():
        for package in ("driftgraph_peers", "CausalDisco", "tigramite"):
            pytest.importorskip(package)
    for dataset, variant in pairings(read_comparison(path)):
        parse(Spec, {**dataset.fields, **variant.fields})
    plan = make_plan(read_comparison(path, seeds=1, datasets=list(map(shrunk, read_document(path)["datasets"]))))
    bench = Bench(plan.cases, warm={run.job.series for run in plan.runs})
    metrics = {choice.name: choice.model_dump() for choice in plan.metrics.values()}
    for run in plan.runs:
        outcome = measure(bench, replace(run.job, metrics=metrics))
        scores = [name for name, value in (outcome | outcome["scores"]).items() if value is not None]
        assert outcome["faults"] == []
        assert {"skeleton_f1", "seconds", *PROMISED.get(path.stem, ())} <= set(scores)
        assert ("distance" in scores) == (run.variant.name == "vcsgs")
