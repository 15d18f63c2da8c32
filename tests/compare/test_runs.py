import csv
import json
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import driftgraph
from compare_helpers import COSTS, installed, scores_of, small
from driftgraph.api.comparing import run_comparison
from driftgraph.cli import app
from driftgraph.errors import OutputError, SpecError
from driftgraph.plugin import Truth
from driftgraph.simulate import Simulation

HOSTILE = ["=1+1", "<script>", "$x^$", 'a"b 温度', "_hidden"]


MOODY = """
import ctypes, os, time
import numpy as np
from driftgraph.plugin import Answer, CITest, Options

class MoodOptions(Options):
    mood: str = "calm"


class Moody(CITest):
    name = "moody"
    Options = MoodOptions

    def __init__(self, table, options=None, seed=0):
        super().__init__(table, options, seed)
        if table.rows == 500:  # not in the warm-up
            {
                "calm": lambda: None,
                "raises": lambda: 1 / 0,
                "exits": lambda: os._exit(3),
                "segfaults": lambda: ctypes.string_at(0),
                "hangs": lambda: time.sleep(600),
                "greedy": lambda: np.ones(200 * 2**17),
            }[options.mood]()

    def test(self, query):
        return Answer(0.0, rows=self.table.rows)
"""


def test_failures_are_recorded_while_the_rest_go_on_and_memory_is_per_run(tmp_path):
    moods = ["raises", "exits", "segfaults", "hangs", "greedy", "calm"]
    spec = small(seeds=1, workers=2, time_limit=2, variants=[{"test": "moody", "grid": {"test.mood": moods}}])
    with installed(tmp_path / "site", MOODY, "Moody"):
        result = run_comparison(spec, tmp_path)
        del moods[:3]
        assert run_comparison(spec, tmp_path, overwrite=True).reused == 3  # a timeout is not waited for again
    runs = result.runs.set_index("spec.test.mood")
    assert list(runs["status"]) == ["error", "crash", "crash", "timeout", "ok", "ok"]
    for message, words in zip(runs["message"], ["ZeroDivision", "status 3", "Segmentation", "2 s"], strict=False):
        assert words in message
        assert words in str(result)
    assert runs["skeleton_recall"]["calm"] == 1
    if sys.platform == "linux":
        assert 195 < runs["peak_mib"]["greedy"] < 230
        assert runs["peak_mib"]["calm"] < 30


@pytest.mark.unshifted
def test_a_comparison_scores_as_single_runs_do_and_resumes_and_guards_its_folder(tmp_path):
    def invoke(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    simulate = ["simulate", "paper", "--rows", 300, "--set", "change=sudden", "--out", tmp_path / "world"]
    assert "300 rows of 8 variables" in invoke(*simulate).output
    with pytest.raises(OutputError, match="already holds"):
        invoke(*simulate)
    with pytest.raises(SpecError, match="Did you mean 'degree'"):
        invoke("simulate", "random", "--set", "degre=3")
    design = {"simulate": "paper", "rows": 300, "change": "sudden"}
    own = {"name": "own", "data": "world/data.csv", "truth": "world/truth.csv", "context": "time"}
    variants = [{"name": name, "test": "fisher-z"} for name in HOSTILE]
    variants += [{"name": "oracle", "test": "d-separation"}]
    spec, file, out = small(datasets=[{"data": design}, own], variants=variants), tmp_path / "c.json", tmp_path / "out"
    file.write_text(json.dumps(spec))
    assert (
        "6 variants on 2 data sets with 1 seed: 12 runs." in invoke("compare", file, "--out", out, "--seeds", 1).output
    )

    result = run_comparison(file, out)  # more seeds lose nothing, so this needs no leave to overwrite
    assert (result.reused, set(result.runs["status"])) == (12, {"ok"})
    runs = result.runs.set_index(["dataset", "variant", "seed"])
    for seed in (0, 1):
        single = driftgraph.discover(design | {"seed": seed}, test="fisher-z", seed=seed).findings
        world = Simulation(**design, seed=seed).draw()
        expected = scores_of(single, Truth(world.frame, ("time",), world.arrows), "skeleton_f1", "arrow_f1", "shd")
        assert result.findings("paper", "=1+1", seed).edges == single.edges
        assert runs.loc[("paper", "=1+1", seed), list(expected)].to_dict() == expected
    same = ["skeleton_f1", "arrow_f1", "shd", "changing_f1"]
    assert runs.loc[("own", "=1+1", 0), same].to_dict() == runs.loc[("paper", "=1+1", 0), same].to_dict()
    assert (runs.xs("oracle", level="variant")[["skeleton_f1", "changing_f1", "arrow_precision"]] == 1).all(axis=None)

    with (out / "runs.csv").open(encoding="utf-8-sig") as text:
        assert {row["variant"] for row in csv.DictReader(text)} == {"'=1+1", *HOSTILE[1:], "oracle"}
    assert np.allclose(pd.read_csv(out / "runs.csv")[COSTS], result.runs[COSTS], equal_nan=True)
    assert np.allclose(pd.read_csv(out / "summary.csv")["mean"], result.summary["mean"])
    page = (out / "report.html").read_text()
    assert page.count("<script>") == 1
    assert page.count("<svg") == result.summary["metric"].nunique()
    assert all(f">{label}</text>" in page for label in ("&lt;script&gt;", "$x^$", "_hidden"))

    before = (out / "runs.csv").read_bytes()
    with pytest.raises(OutputError, match="holds another comparison: 24 of its 24"):
        run_comparison(file, out, common={"alpha": 0.2})
    (out / "comparison.json").unlink()
    with pytest.raises(OutputError, match="already holds"):
        run_comparison(file, out)
    assert (out / "runs.csv").read_bytes() == before
