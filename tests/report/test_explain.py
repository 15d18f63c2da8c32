"""Explanations, the sweep over alpha, and the commands that read a result."""

from itertools import combinations
from pathlib import Path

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
from driftgraph.errors import OutputError, SpecError


@pytest.mark.parametrize(
    ("names", "phrases"),
    [
        (("rain", "cloud"), ["cloud -> rain", "given when (p = 1e-05, strength 0.70, 120 rows)", "rain is a collider"]),
        (("rain", "cloud"), ["own units, is 2e-07", "caused by wind, rain[t-1] and when, with no edge to cloud"]),
        (("mud", "cloud"), ["fewer than the table's 120 rows: the first steps of a series"]),
        (("rain", "cloud"), ["95% of 20 subsamples: as cloud -> rain in 80%, and as rain -> cloud in 10%"]),
        (
            ("mud", "rain"),
            ["collider at rain with cloud, wind", "rain[t-1] and mud: given rain (p = 0.44)"],
        ),
        (("sun", "cloud"), ["cloud -- sun", "left open: the tests point both ways"]),
        (("mud", "cloud"), ["No edge", "independent given rain and when (p = 0.07, 118 rows)"]),
        (("wind", "tide"), ["independent given nothing (p = 0.514)", "appeared in 25%"]),
        (("rain", "rain"), ["rain[t-1] -> rain", "causes precede"]),
        (
            ("rain",),
            [
                "Caused by cloud, wind and rain[t-1].",
                "Acts on mud, within the same step.\n  Acts on rain, 1 step later.",
                "jumps at 2020-07-01",
                "85%",
            ],
        ),
        (("when", "mud"), ["not found to change", "given rain (p = 0.6)"]),
        (("sun",), ["Uncertain edges: cloud -- sun", "every 12 time steps"]),
    ],
)
def test_an_explanation_has_the_recorded_evidence(names, phrases):
    text = samples.weather().explain(*names)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize(
    ("names", "phrases"),
    [
        (("flow", "pressure"), ["acts on pressure is 0.97", "by +2.5 (95% interval 2.25 to 2.75)", "noise even."]),
        (("flow", "pressure"), ["Total effect", "Over all paths"]),
        (("flow", "valve"), ["valve o-> flow", "flow does not cause valve", "is -1,230", "only if valve is the cause"]),
        (("heat", "wear"), ["heat <-> wear", "neither causes the other", "neither acts on the other 0.93"]),
        (("heat", "noise"), ["heat o-o noise", "rises in places", "can't tell the effect of heat on noise"]),
        (("heat",), ["May share a hidden cause with wear.", "heat varies 2 times as much at Nice"]),
        (("pressure", "site"), ["The slope of pressure on flow is 0.5 lower at Metz (95% interval 0.45 to 0.55)."]),
    ],
)
def test_marks_probabilities_effects_and_changes_are_explained(names, phrases):
    text = samples.plant().explain(*names)
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_lagged_edge_is_not_called_a_cause_for_coming_earlier():
    text = samples.incident().explain("cache", "latency")
    assert "cache[t-1] o-> latency\n  cache[t-1] comes earlier. Either it causes latency, or something" in text
    assert "Caused by db.\n" in samples.incident().explain("latency")


def test_a_rule_is_named_without_being_known():
    result = samples.result(["{a}", "b"], [samples.edge("{a}", "b", oriented_by="{mine}", score=12.5)])
    assert "The rule '{mine}' set the direction. Its score, in that rule's own units, is 12.5." in result.explain(
        "b", "{a}"
    )


@pytest.mark.parametrize("algorithm", ["cdnod", "vcsgs"])
def test_a_result_of_format_1_is_explained_without_its_uncalibrated_confidence(algorithm):
    result = driftgraph.load(Path(__file__).parents[1] / "formats/1" / algorithm)
    assert result.edges.confidence.notna().any()
    for edge in result.findings.edges:
        text = result.explain(edge.source, edge.target)
        assert "probability" not in text
        assert not edge.directed or any(word in text for word in ("set the direction", "earlier", "knowledge"))
    assert "confidence" not in str(result) + result.export("dot")


def test_missing_cells_and_sampling_explain_a_test_on_fewer_rows():
    variables = [{"name": name, "kind": "continuous", "missing": 20 * (name == "c")} for name in "abc"]
    edges = [samples.edge("a", "b", given=["c"], rows=100), samples.edge("b", "c", rows=50), samples.edge("a", "c")]
    result = samples.result("abc", edges, variables=variables)
    assert result.explain("a", "b").endswith("120 rows: rows with a missing cell in c are left out.")
    assert "stop at a sample" in result.explain("b", "c")
    assert "fewer" not in result.explain("a", "c")


def test_estimates_are_explained():
    result = samples.estimated()
    assert "is unknown\n  Its edge to 'age' has no direction." in result.explain("dose")
    assert "level = 1 - 2 * dose + noise of standard deviation 0.5" in result.explain("level")
    assert "of dose: 0.8 (95% interval 0.6 to 1)" in result.explain("risk")
    assert "collider in age - dose - risk" in result.explain("age", "dose")


@mostly(0.85)
def test_every_absent_edge_of_a_real_run_cites_a_test_that_can_be_repeated():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 6)), columns=list("fedcba"))
    frame["a"] += frame.b + frame.f
    frame["c"] += frame.a
    known = {"forbidden": [["a", "f"]], "tiers": [["a"], ["f"]], "required": [["d", "e"]]}
    result, test = driftgraph.discover(frame, test="fisher-z", knowledge=known), driftgraph.ci_test(frame, "fisher-z")
    sets = {item.nodes: list(item.given) for item in result.findings.separating_sets}
    joined = {frozenset((edge.source, edge.target)) for edge in result.findings.edges} | {frozenset("af")}
    absent = [pair for pair in combinations("abcdef", 2) if frozenset(pair) not in joined]
    assert len(absent) > 5
    for a, b in absent:
        assert f"(p = {test.p_value(a, b, sets.get((a, b), [])):.3g}" in result.explain(b, a)
    assert "rules out both directions" in result.explain("a", "f")
    assert "but the knowledge requires it" in result.explain("d", "e")


def test_a_wrong_name_gets_a_suggestion():
    with pytest.raises(SpecError, match="Did you mean 'rain'"):
        samples.weather().explain("cloud", "rian")
    with pytest.raises(SpecError, match="is the context"):
        samples.weather().explain("when")


@given(samples.results(), st.lists(st.floats(1e-6, 0.9), min_size=1, max_size=5))
def test_the_sweep_equals_counting(result, alphas):
    findings, sweep = result.findings, result.alpha_sweep(alphas)
    joined = {frozenset((edge.source, edge.target)) for edge in findings.edges if not edge.lag}
    pairs = combinations((variable.name for variable in findings.variables), 2)
    absent = [p for pair, p in zip(pairs, findings.first_tests.p_values, strict=True) if frozenset(pair) not in joined]
    for alpha in alphas:
        assert sweep.edges[alpha] == sum(edge.p_value <= alpha for edge in findings.edges)
        assert sweep.reopened[alpha] == sum(p <= alpha for p in absent)
    assert sum(map(len, sweep.lost)) == len(findings.edges) - sweep.edges.min()


def test_the_sweep_loses_first_the_changes_that_passed_a_looser_level():
    tests = {"weak": {"p_value": 0.017}, "strong": {"p_value": 1e-4}}
    search = {"alpha": 0.001, "tests": 3, "untestable": 0, "largest_set": 0}
    result = samples.result(tests, context="time", changing=list(tests), change_tests=tests, search=search)
    assert result.alpha_sweep([0.001, 0.0005, 1e-5]).lost.tolist() == [[], ["change of weak"], ["change of strong"]]
    assert "That is the level for edges. Changes have their own, and the weakest has p = 0.017." in str(result)


@pytest.mark.parametrize(
    ("hidden", "words"), [(0.5, "possible"), (0.73, "more likely than not"), (0.93, "very likely")]
)
def test_words_claim_no_more_than_the_odds(hidden, words):
    edges = [samples.marked("a", "b", "<->", 0.05, hidden), samples.marked("b", "c", "o->", hidden - 0.1, 0.1001)]
    result = samples.result("abcd", [*edges, samples.marked("d", "b", "-->", 0.6)])
    assert f"It is {words} that neither causes the other" in result.explain("a", "b")
    assert f"It is {words} that c does not cause b" in result.explain("b", "c")
    assert "Caused by" not in result.explain("b")


def test_the_sweep_names_what_is_lost():
    sweep = samples.weather().alpha_sweep([0.1, 0.01, 0.001])
    assert sweep.lost.tolist() == [[], ["wind -> rain"], ["rain -> mud", "change of rain"]]
    assert sweep.changing.tolist() == [1, 1, 0]
    assert sweep.reopened.tolist() == [1, 0, 0]


@pytest.mark.parametrize("alpha", [0, 1, 1e-9, float("nan"), "0.1"])
def test_the_sweep_refuses_what_it_cannot_answer(alpha):
    with pytest.raises(SpecError, match="alpha"):
        samples.weather().alpha_sweep([alpha])


def test_the_commands_give_what_the_api_gives(tmp_path):
    result = samples.weather()
    result.save(tmp_path)

    def run(command, *arguments):
        return CliRunner().invoke(app, [command, str(tmp_path), *map(str, arguments)])

    assert run("explain").stdout == f"{result}\n"
    assert run("explain", "rain", "cloud").stdout == result.explain("rain", "cloud") + "\n"
    assert "0.01      4         1         0  wind -> rain" in run("sweep", "--alpha", "0.01").stdout
    exported = run("export", "--format", "graphml")
    assert exported.stdout == result.export("graphml", "mark")
    assert "cloud -- sun" in exported.stderr
    arguments = "--format", "dot", "--undirected", "dag", "--no-context", "--out", tmp_path / "graph.dot"
    assert run("export", *arguments).exit_code == 0
    assert (tmp_path / "graph.dot").read_text() == result.export("dot", "dag", context=False)
    assert isinstance(run("export", *arguments).exception, OutputError)
    assert run("figures", "--format", "pdf").stdout.count(".pdf") == 4
    assert (tmp_path / "figures" / "force-3-rain.pdf").read_bytes().startswith(b"%PDF")
