from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from compare_helpers import scores_of, small
from driftgraph.compare.cases import simulated_case
from driftgraph.findings import DrivingForce, Edge, Findings
from driftgraph.findings.result import ContextSummary
from driftgraph.plugin import Truth, registry
from driftgraph.simulate import Simulation
from driftgraph.spec import Spec

PAIRS = list(combinations("ABCD", 2))
TIME = ContextSummary(columns=["t"], kind="time")


def found(*edges, confidence=None, **fields):
    """Edges as in "A-->B", with any lag after them."""
    edges = [
        Edge(source=e[0], marks=e[1:4], target=e[4], lag=int(e[5:] or 0), directed="-->" in e, confidence=confidence)
        for e in edges
    ]
    return Findings.model_construct(**{"edges": edges, "variables": [], "context": None} | fields)


def truth(*arrows, names="ABCDEF", **fields):
    """Hidden nodes are in lower case."""
    hidden = frozenset(end for arrow in arrows for end in arrow if end.islower())
    return Truth(pd.DataFrame(columns=list(names)), (), frozenset(map(tuple, arrows)), hidden, **fields)


def test_graph_scores_of_a_worked_example():
    expected = {
        "skeleton_precision": 3 / 4, "skeleton_recall": 3 / 5, "skeleton_f1": 6 / 9, "arrow_precision": 1 / 3,
        "arrow_recall": 1 / 5, "arrow_f1": 2 / 8, "direction_accuracy": 1 / 3, "shd": 5, "error_i": 1, "error_ii": 0,
        "error_iii": 0,
    }  # fmt: skip
    true = truth("AB", "BC", "CD", "DE", "AF")
    assert scores_of(found("A-->B", "C-->B", "A-->E", "C---D", "D-->E1"), true, *expected) == pytest.approx(expected)
    assert scores_of(found(), true, "skeleton_precision", "direction_accuracy", "lagged_f1", "changing_f1") == {}


@given(st.text(" <>-", min_size=6, max_size=6), st.text(" <>", min_size=6, max_size=6))
def test_shd_counts_the_pairs_that_differ(ours, true):
    def ends(marks):
        return [
            (*pair[:: -1 if mark == "<" else 1], mark) for pair, mark in zip(PAIRS, marks, strict=True) if mark != " "
        ]

    findings = found(*(f"{a}{'---' if mark == '-' else '-->'}{b}" for a, b, mark in ends(ours)))
    assert scores_of(findings, truth(*(edge[:2] for edge in ends(true))), "shd")["shd"] == sum(
        map(str.__ne__, ours, true)
    )


def test_hidden_nodes_pass_arrows_on_and_confound_their_effects():
    true = truth("Ag", "gh", "hB", "uC", "uv", "vD")
    assert (true.arrows, true.confounded) == ({("A", "B")}, {frozenset("CD")})
    names = ("shd", "skeleton_f1", "arrow_precision", "shd_cpdag", "error_i")
    assert scores_of(found("A-->B", "C<->D"), true, *names) == {"shd": 0, "skeleton_f1": 1, "arrow_precision": 1}
    assert scores_of(found("A-->B", "C-->D"), true, *names) == {"shd": 1, "skeleton_f1": 1, "arrow_precision": 0.5}


@pytest.mark.parametrize(
    ("edges", "distance"),
    [
        ("A-->C B-->C C-->D E---F", 0),
        ("Ao->C Bo->C C---D F-->E", 0),  # the same class
        ("A---C B---C C---D E---F", 3),
        ("A-->C B-->C D-->C E---F", 1),
        ("A-->C B-->C C-->D A---F", 2),
    ],
)
def test_the_distance_between_equivalence_classes(edges, distance):
    assert scores_of(found(*edges.split()), truth("AC", "BC", "CD", "EF"), "shd_cpdag") == {"shd_cpdag": distance}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("algorithm", "data", "perfect"),
    [
        ("pc", {"simulate": "linear", "degree": 3}, {"shd_cpdag": 0, "skeleton_f1": 1}),
        ("cdnod", {"simulate": "random"}, {"shd_cpdag": 0, "changing_f1": 1}),
        ("fci", {"simulate": "linear", "degree": 3, "hidden": 2}, {"shd_pag": 0, "pag_marks": 1}),
    ],
)
def test_the_oracle_scores_perfectly(algorithm, data, perfect, seed):
    world = Simulation(**data, rows=60, seed=seed).draw()
    arrows = [*world.arrows, *(("time", name) for name in world.forces)]
    oracle = {"name": "d-separation", "arrows": arrows, "hidden": list(world.hidden)}
    result = driftgraph.discover(world.frame, context=world.context, algorithm=algorithm, test=oracle)
    assert scores_of(result.findings, simulated_case(world, Spec()), *perfect) == perfect


def test_marks_against_a_pag_with_a_hidden_cause():
    true, names = truth("AB", "hB", "hC", "DC"), ("shd_pag", "pag_marks")
    assert scores_of(found("Ao->B", "B<->C", "Do->C"), true, *names) == {"shd_pag": 0, "pag_marks": 1}
    assert scores_of(found("A-->B", "B<->C", "E---F"), true, *names) == {"shd_pag": 3, "pag_marks": 3 / 8}


def test_the_adjustment_distance_counts_wrong_effects():
    pytest.importorskip("gadjid")
    chain = truth("AB", "BC", names="ABC")
    graphs = (found("A-->B", "B-->C", "A-->C"), found("A-->B", "C-->B"), found("C-->B", "B-->A"))
    # A needless edge spoils no effect. With B's arrow to C turned, those of A and B on C, and of C on B, are wrong.
    distances = [scores_of(graph, chain, "adjustment_distance")["adjustment_distance"] for graph in graphs]
    assert distances == pytest.approx([0, 3 / 6, 1])
    assert scores_of(found(), truth("hA", "hB"), "adjustment_distance") == {}


def test_a_lagged_edge_counts_at_its_own_lag_only():
    true = truth(lagged=frozenset({("A", "A", 1), ("A", "B", 2), ("C", "D", 1)}))
    scores = scores_of(found("A-->A1", "A-->B1", "C-->D", context=TIME), true, "lagged_precision", "lagged_recall")
    assert scores == {"lagged_precision": 1 / 2, "lagged_recall": 1 / 3}


def test_confidence_is_right_where_the_source_acts_on_the_target_by_any_path():
    findings = found("A-->B", "A-->C", "C-->B", "D---E", confidence=0.9)
    scores = scores_of(findings, truth("AB", "BC"), "calibration", "brier")
    assert scores == pytest.approx({"calibration": 0.9 - 0.5, "brier": (0.1**2 + 0.9**2) / 2})
    assert scores_of(found("A-->B"), truth("AB"), "calibration", "brier") == {}


def test_roots_do_not_count_as_effects_answered_and_the_pattern_sets_the_ceiling():
    estimates = {name: {"status": "estimated", "parents": []} for name in "ABE"} | {
        "C": {"status": "estimated", "parents": ["A", "B"]}
    }
    findings = found(estimates=estimates | {name: {"status": "unknown"} for name in "DF"})
    scores = scores_of(
        findings, truth("AC", "BC", "CD", "EF"), "share_answered", "effects_answered", "effects_answerable"
    )
    assert list(scores.values()) == pytest.approx([4 / 6, 1 / 3, 2 / 3])


def test_forces_match_by_context_value_and_a_missed_one_counts_zero():
    force = np.repeat([0.0, 1.0, 0.3], 2)
    true = Truth(pd.DataFrame({"d": list("bbaacc")}), ("d",), forces={"X": force, "Y": force})
    estimate = DrivingForce.model_construct(context=list("abc"), components=[[-2.0, 0.0, -0.6]])
    findings = found(driving_forces={"X": estimate}, forces_estimated=True)
    assert scores_of(findings, true, "force_correlation") == pytest.approx({"force_correlation": 0.5})


@pytest.mark.parametrize("start", [0, 1900])
def test_each_jump_matches_one_change_point_nearby(start):
    def scores(**points):
        forces = {n: DrivingForce.model_construct(change_points=np.add(p, start).tolist()) for n, p in points.items()}
        return scores_of(found(driving_forces=forces, context=TIME), true, "change_point_f1", "false_change_points")

    forces = {"steps": np.repeat([0.0, 1, 0, 2], 25), "smooth": np.linspace(0, 1, 100)}
    true = Truth(pd.DataFrame({"t": start + np.arange(100)}), ("t",), forces=forces)
    assert scores(steps=[25, 50, 75])["change_point_f1"] == 1
    assert scores(steps=[24, 26, 53], smooth=[10]) == {"change_point_f1": 2 / 7, "false_change_points": 3 / 2}


def test_both_directions_at_once_are_not_the_true_arrow():
    scores = scores_of(found("A-->B", "B-->A"), truth("AB"), "shd", "direction_accuracy", "arrow_precision")
    assert scores == {"shd": 1, "direction_accuracy": 0, "arrow_precision": 0.5}


@given(
    st.lists(st.sampled_from(["", "", "-->", "<--", "---", "<->"]), min_size=10, max_size=10), st.permutations("ABCDE")
)
def test_no_distance_depends_on_the_names_or_is_blank_for_an_invalid_graph(marks, order):
    pytest.importorskip("gadjid")

    def distances(names):
        pairs = zip(combinations(names, 2), marks, strict=True)
        findings = found(*(f"{b}-->{a}" if mark == "<--" else f"{a}{mark}{b}" for (a, b), mark in pairs if mark))
        true = truth(*(names[a] + names[b] for a, b in ((0, 1), (1, 2), (3, 2), (2, 4))), names=names)
        return scores_of(findings, true, "sid", "aid", "adjustment_distance", "shd_cpdag")

    assert distances(order) == distances("ABCDE")
    assert len(distances(order)) == 4


@pytest.mark.parametrize(
    ("edges", "wrong"),
    [("A---B B---C", 0), ("C-->B B-->A", 0), ("A-->B C-->B", 6), ("A---B", 4)],
)
def test_sid_and_aid_compare_the_equivalence_classes(edges, wrong):
    """In the class of a chain, none of the six effects is identified."""
    pytest.importorskip("gadjid")
    scores = scores_of(found(*edges.split()), truth("AB", "BC", names="ABC"), "sid", "aid")
    assert scores == pytest.approx({"sid": wrong, "aid": wrong / 6})


@given(st.lists(st.sampled_from([0, 0, 0.2, -0.2, 0.5, -3]), min_size=12, max_size=12).filter(any))
def test_the_areas_equal_scikit_learn_s(sizes):
    metrics = pytest.importorskip("sklearn.metrics")
    pairs, true = list(permutations("ABCD", 2)), truth("AB", "BC", "DC", names="ABCD")
    findings = found(weights=[(*pair, 0, size) for pair, size in zip(pairs, sizes, strict=True) if size])
    labels = [pair in true.arrows for pair in pairs]
    for name, area in (("auroc", metrics.roc_auc_score), ("auprc", metrics.average_precision_score)):
        plugin = registry().entry("metric", name).plugin
        assert plugin(plugin.Options(of="arrows")).measure(findings, true) == pytest.approx(area(labels, np.abs(sizes)))


def test_p_values_rank_the_pairs_that_a_strict_level_leaves_out():
    variants = [{"algorithm": "pc", "test": "fisher-z", "alpha": 1e-60}]
    data = {"simulate": "sem", "variables": 6, "weights": [0.15, 0.2], "rows": 2000, "degree": 2.5}
    runs = driftgraph.run_comparison(small(datasets=[{"data": data}], variants=variants)).runs
    assert (runs["skeleton_recall"] < 0.5).all()
    assert (runs["auroc"] > 0.85).all()


def test_a_metric_listed_with_different_options_gets_a_column_for_each():
    metrics = [{"name": "auroc", "of": "arrows"}, "auroc", "auroc"]
    result = driftgraph.run_comparison(small(metrics=metrics, variants=[{"algorithm": "pc", "test": "fisher-z"}]))
    columns = ["auroc(of=arrows)", "auroc(of=adjacencies)"]
    assert result.outline.headline[:2] == [column for column in result.runs if "auroc" in column] == columns
    assert not result.runs[columns[0]].equals(result.runs[columns[1]])
