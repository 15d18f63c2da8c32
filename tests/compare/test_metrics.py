from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from compare_helpers import LINEAR, small
from driftgraph.compare import metrics
from driftgraph.compare.cases import Case
from driftgraph.compare.plan import make_plan
from driftgraph.compare.summary import rate_interval, summarise
from driftgraph.findings import DrivingForce, Edge, Findings
from driftgraph.report.comparison.figures import metric_figures
from driftgraph.spec.comparison import read_comparison

PAIRS = list(combinations("ABCD", 2))


def found(arrows=(), lines=(), lagged=()):
    edges = [Edge(source=a, target=b, directed=True) for a, b in arrows]
    edges += [Edge(source=a, target=b, directed=False) for a, b in lines]
    edges += [Edge(source=a, target=b, directed=True, lag=1) for a, b in lagged]
    return Findings.model_construct(edges=edges)


def test_graph_scores_of_a_worked_example():
    truth = frozenset([("A", "B"), ("B", "C"), ("C", "D"), ("D", "E"), ("A", "F")])
    scores = dict(metrics.graph_scores(found(["AB", "CB", "AE"], ["CD"], lagged=["DE"]), truth))
    assert scores == pytest.approx(
        {
            "skeleton_precision": 3 / 4,
            "skeleton_recall": 3 / 5,
            "skeleton_f1": 6 / 9,
            "arrow_precision": 1 / 3,
            "arrow_recall": 1 / 5,
            "arrow_f1": 2 / 8,
            "direction_accuracy": 1 / 3,
            "shd": 5,
            "error_i": 1,
            "error_ii": 0,
            "error_iii": 0,
        }
    )
    assert not {"skeleton_precision", "direction_accuracy"} & set(dict(metrics.graph_scores(found(), truth)))


@given(st.text(" <>-", min_size=6, max_size=6), st.text(" <>", min_size=6, max_size=6))
def test_shd_counts_the_pairs_that_differ(ours, true):
    def arrows(marks):
        return [pair[:: 1 if mark == ">" else -1] for pair, mark in zip(PAIRS, marks, strict=True) if mark in "<>"]

    findings = found(arrows(ours), [pair for pair, mark in zip(PAIRS, ours, strict=True) if mark == "-"])
    assert dict(metrics.graph_scores(findings, frozenset(arrows(true))))["shd"] == sum(map(str.__ne__, ours, true))


def test_forces_match_by_context_value_and_a_missed_one_counts_zero():
    force = np.repeat([0.0, 1.0, 0.3], 2)
    case = Case(pd.DataFrame({"d": list("bbaacc")}), ("d",), forces={"X": force, "Y": force})
    estimate = DrivingForce.model_construct(context=list("abc"), components=[[-2.0, 0.0, -0.6]])
    assert metrics.force_correlation(Findings.model_construct(driving_forces={"X": estimate}), case) == pytest.approx(
        0.5
    )


def test_each_jump_matches_one_change_point_nearby():
    case = Case(pd.DataFrame(), (), forces={"steps": np.repeat([0.0, 1, 0, 2], 25), "smooth": np.linspace(0, 1, 100)})
    assert dict(metrics.change_point_scores({"steps": [25, 50, 75]}, case))["change_point_f1"] == 1
    scores = dict(metrics.change_point_scores({"steps": [24, 26, 53], "smooth": [10]}, case))
    assert scores == {"change_point_f1": 2 / 7, "false_change_points": 3 / 2}


def test_intervals_equal_scipy_and_pairs_go_by_seed():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(5, 9, (2, 8))
    rows = [("a", seed, "ok", value) for seed, value in enumerate(a)]
    rows += [("b", seed, "ok", b[seed]) for seed in (7, 5, 3, 1, 0, 2, 4)] + [("b", 6, "crash", np.nan)]
    runs = pd.DataFrame([*rows, ("c", 0, "error", np.nan)], columns=["variant", "seed", "status", "seconds"])
    runs = runs.reindex(columns=["variant", "seed", "status", *metrics.METRICS]).assign(dataset="d")
    first, second, third = summarise(runs).itertuples()
    assert (first.low, first.high) == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    a, b = np.delete(a, 6), np.delete(b, 6)
    assert (second.baseline, second.runs, second.failed, second.pairs) == ("a", 7, 1, 7)
    assert (second.difference_low, second.difference_high) == pytest.approx(stats.ttest_rel(b, a).confidence_interval())
    ratio = np.exp(stats.ttest_rel(np.log(b), np.log(a)).confidence_interval())
    assert (second.ratio, second.ratio_low, second.ratio_high) == pytest.approx([stats.gmean(b / a), *ratio])
    assert (third.variant, third.runs, third.failed) == ("c", 0, 1)
    assert summarise(runs, baseline="b")["difference"][0] == pytest.approx(-second.difference)


@given(st.lists(st.booleans(), min_size=1))
def test_rates_get_wilsons_interval(events):
    expected = stats.binomtest(sum(events), len(events)).proportion_ci(method="wilson")
    assert rate_interval(np.array(events, dtype=float))[1:] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rows", [[30, 60, 900], [30, 60]])
def test_a_grid_of_numbers_is_drawn_as_a_curve_and_other_data_sets_as_dots(rows):
    plan = make_plan(read_comparison(small(datasets=[{"data": LINEAR, "grid": {"rows": rows}}])))
    runs = pd.DataFrame(
        {"dataset": r.dataset.name, "variant": r.variant.name, "seed": r.seed, "shd": r.dataset.axes["rows"] + r.seed}
        for r in plan.runs
    )
    summary = summarise(runs.reindex(columns=["dataset", "variant", "seed", *metrics.METRICS]).assign(status="ok"))
    ((_, figure),) = metric_figures(summary[summary["metric"] == "shd"], metrics.METRICS["shd"], plan)
    points = figure.axes[0].containers[0].lines[0].get_xydata()
    assert points == pytest.approx(
        np.array([(n, n + 0.5) if len(rows) > 2 else (n + 0.5, rows.index(n)) for n in rows])
    )
