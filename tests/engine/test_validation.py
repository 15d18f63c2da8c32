"""What the engine accepts from an algorithm."""

import numpy as np
import pytest

import driftgraph
from core_samples import chain
from driftgraph.data import build_table
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Algorithm, Discovery, Pattern, Skeleton, registry
from driftgraph.spec import read_spec

RING = MixedGraph(4, frozenset({(0, 1), (1, 2), (2, 0)}))


def run(answer, **fields):
    class Fixed(Algorithm):
        name, default_test, default_orientation = "fixed", None, ()

        def run(self, study):
            return answer(study) if callable(answer) else Discovery.from_edges(study.table, answer)

    driftgraph.register(Fixed)
    try:
        return driftgraph.discover(chain(rows=100), context="time", algorithm="fixed", **fields)
    finally:
        registry().remove("algorithm", "fixed")


def test_an_algorithm_without_a_test_says_nothing_of_tests(tmp_path):
    result = run([("A", "B"), ("D", "B", "o->"), ("time", "B")])
    result.save(tmp_path)
    findings = driftgraph.load(tmp_path).findings
    assert [(e.source, e.marks, e.target) for e in findings.edges] == [("A", "-->", "B"), ("D", "o->", "B")]
    assert (findings.search, findings.spec["test"], findings.changing) == (None, None, ["B"])
    assert "alpha" not in str(result)
    assert "no use for 'alpha'" in run([], alpha=0.1).warnings[0]


def test_a_plugins_own_keys_are_kept_under_its_name():
    def answer(study):
        return Discovery(Discovery.from_edges(study.table, []).pattern, extras={"weights": np.arange(2), "edges": 7})

    assert run(answer).to_dict()["extras"] == {"fixed": {"weights": [0, 1], "edges": 7}}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda _: Discovery(Pattern(Skeleton(RING), RING)), "'fixed' returned a cycle through 'A', 'B', 'D'"),
        ([("D", "A")], "'fixed' returned the edge D --> A, which the knowledge rules out"),
        ([("A", "time")], "'fixed' returned the edge A --> time"),
        ([("A", "B"), ("B", "A", "o-o")], "has an edge already"),
        ([("A", "B", "->")], "needs one of the marks"),
        (lambda study: None, "not a Discovery"),
        (lambda study: Discovery.from_edges(study.table, []).with_findings(mine=1), "under `extras`"),
        (lambda study: study.tester.answer(((0,), (1,), ())), "can run a test"),
        (lambda study: study.table.values.fill(0), "'fixed' failed: ValueError.*read-only"),
    ],
)
def test_a_broken_answer_is_the_plugins_fault(answer, words):
    knowledge = {"forbidden": [["D", "A"]]} if "knowledge" in words else {}
    with pytest.raises(driftgraph.PluginError, match=words):
        run(answer, knowledge=knowledge)


def test_the_tables_arrays_are_read_only():
    table = build_table(chain(rows=100), ["time"])
    for array in (table.values, table.scores(0), table.correlation, table.context.stamp, table.thinned(50).values):
        assert not array.flags.writeable


def test_a_saved_spec_of_the_screened_pc_still_runs_the_screened_search(tmp_path):
    saved = (
        'context = ["time"]\nignore = []\n[types]\n[read]\n[forces]\n[algorithm]\nname = "pc"\n[test]\nname = "kci"\n'
        '[embedding]\nname = "kernel"\n[graph_backend]\nname = "igraph"\n'
    )
    found = []
    for text in (saved, "alpha = 0.05\n" + saved, "format_version = 2\n" + saved, 'algorithm = "pc"'):
        (tmp_path / "spec.toml").write_text(text)
        spec = read_spec(tmp_path / "spec.toml")
        found.append((spec.algorithm.name, spec.ignore))
    assert found == [("cdnod", ("time",)), ("pc", ()), ("pc", ()), ("pc", ())]
