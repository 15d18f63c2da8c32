import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from compare_helpers import LINEAR, small
from driftgraph.compare.plan import make_plan
from driftgraph.compare.summary import rate_interval, summarise
from driftgraph.compare.tables import ComparisonTables
from driftgraph.report.comparison.figures import figure_of, metric_panels
from driftgraph.spec.comparison import read_comparison

OUTLINE = make_plan(read_comparison(small())).outline


def test_intervals_equal_scipy_and_pairs_go_by_seed():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(5, 9, (2, 8))
    rows = [("a", seed, "ok", value) for seed, value in enumerate(a)]
    rows += [("b", seed, "ok", b[seed]) for seed in (7, 5, 3, 1, 0, 2, 4)] + [("b", 6, "crash", np.nan)]
    runs = pd.DataFrame([*rows, ("c", 0, "error", np.nan)], columns=["variant", "seed", "status", "seconds"])
    runs = runs.reindex(columns=["variant", "seed", "status", *OUTLINE.measures]).assign(dataset="linear")
    first, second, third = summarise(runs, OUTLINE).itertuples()
    assert (first.low, first.high) == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    a, b = np.delete(a, 6), np.delete(b, 6)
    assert (second.baseline, second.runs, second.failed, second.pairs) == ("a", 7, 1, 7)
    assert (second.difference_low, second.difference_high) == pytest.approx(stats.ttest_rel(b, a).confidence_interval())
    ratio = np.exp(stats.ttest_rel(np.log(b), np.log(a)).confidence_interval())
    assert (second.ratio, second.ratio_low, second.ratio_high) == pytest.approx([stats.gmean(b / a), *ratio])
    assert (third.variant, third.runs, third.failed) == ("c", 0, 1)
    assert summarise(runs, OUTLINE.model_copy(update={"baseline": "b"}))["difference"][0] == pytest.approx(
        -second.difference
    )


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
    runs = runs.reindex(columns=["dataset", "variant", "seed", *plan.outline.measures]).assign(status="ok")
    tables = ComparisonTables(plan.outline, runs, summarise(runs, plan.outline))
    figure = figure_of(metric_panels(tables, "shd"), tables)
    points = figure.axes[0].containers[0].lines[0].get_xydata()
    assert points == pytest.approx(
        np.array([(n, n + 0.5) if len(rows) > 2 else (n + 0.5, rows.index(n)) for n in rows])
    )
