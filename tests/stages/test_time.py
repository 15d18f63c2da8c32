"""Memory, trends and seasons make no false edges or changes; real lags and changes are found."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from core_samples import graph, lagged, pairs
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.data import build_table
from driftgraph.models.local_design import LocalDesign
from series_samples import edges, noises, prepared, remembering

QUICK = {"forces": {"components": 0}, "orientation": [], "workers": 1}
TIME = np.arange(800)
TWO = np.array([[1.0], [0.8], [0], [0]])


def table(values, **context):
    return pd.DataFrame(dict(zip("ABCD", values, strict=False)) | (context or {"t": TIME}))


def results(make, shape=(4, 800), context="t", count=4):
    return [driftgraph.discover(make(noise), context=context, **QUICK) for noise in noises(count, *shape)]


UNRELATED = {
    "memory": (lambda e: remembering(e, 0.8), ""),
    "damped waves": (lambda e: remembering(e, 1.2, -0.5), ""),
    "random walks": (lambda e: e.cumsum(axis=1), ""),
    "a shared season": (lambda e: e + 2 * TWO * np.sin(2 * np.pi * TIME / 52.18), ""),
    "a weekend": (lambda e: e + 3 * TWO * (TIME % 7 > 4), ""),
    "a shared trend, with memory": (lambda e: remembering(e, 0.7) + TWO * TIME / 100, "AB"),
    "shared jumps": (lambda e: e + 5 * TWO * ((TIME > 300) & (TIME < 611)), "AB"),
}


@pytest.mark.parametrize("case", UNRELATED)
def test_unrelated_series_stay_unrelated(case):
    make, changing = UNRELATED[case]
    found = results(lambda noise: table(make(noise)))
    assert sum(len(pairs(r)) + sum(a != b for a, b, _ in lagged(r)) for r in found) <= 3  # of 24 pairs, and their lags
    assert sum(len(set(r.changing) ^ set(changing)) for r in found) <= 2  # of 16


def test_lagged_causes_are_found_at_their_lag_whatever_their_shape():
    def make(e):
        b = e[1] + 0.5 * np.roll(e[0], 3)
        return table([e[0], b, e[2] + 0.5 * np.roll(b, 1) ** 2, remembering(e[3], 1.2, -0.5)])

    for result in results(make, count=2):
        assert lagged(result) >= {("A", "B", 3), ("B", "C", 1), ("D", "D", 1), ("D", "D", 2)}


def test_a_common_cause_in_the_past_makes_no_edge_in_the_present():
    frames = (table([a, b + np.roll(a, 2), c + np.roll(a, 2)]) for a, b, c in noises(5, 3, 800))
    assert sum("BC" in edges(frame) for frame in frames) <= 1


def test_a_panel_finds_memory_and_the_domains_that_differ():
    def make(e):
        values = remembering(e, 0.5)
        values[0] += np.linspace(-2, 2, 8)[:, None]
        values[2] += 0.7 * values[1]
        sites = np.repeat(list("stuvwxyz"), 100)
        return table(values.reshape(3, -1), site=sites, t=np.tile(np.arange(100), 8)).sample(frac=1, random_state=0)

    found = results(make, (3, 8, 100), ["site", "t"])
    assert sum(r.changing == ["A"] and pairs(r) == {"BC"} for r in found) >= 2
    assert all(lagged(r) >= {("A", "A", 1), ("B", "B", 1)} for r in found)


def test_a_lag_never_crosses_a_domain_and_skips_gaps_in_time():
    times = np.random.default_rng(0).choice(1000, 60, replace=False)
    frame = table(np.random.default_rng(0).normal(size=(1, 60)), site=np.arange(60) % 3, t=times)
    context = study_of(frame, {"context": ["site", "t"], "lags": 0}).table.context
    rows = pd.DataFrame({"site": context.domain, "t": context.stamps[context.stamp], "row": np.arange(60)})
    assert (
        context.previous(2).tolist()
        == rows.sort_values("t").groupby("site").row.shift(2).sort_index().fillna(-1).tolist()
    )


def test_a_strong_lag_is_found_in_series_that_are_mostly_blank():
    def mostly_blank(noise):
        a = remembering(noise[:1], 0.9)[0]
        values = np.array([a, np.roll(a, 1) + noise[1], remembering(noise[2:3], 0.5)[0]])
        return table(np.where(noise[3] > 0.84, values, np.nan), t=np.arange(4000))  # a fifth of the rows

    assert sum(("A", "B", 1) in lagged(r) for r in results(mostly_blank, (4, 4000), count=10)) >= 8


def test_rows_that_share_a_stamp_are_replicates():
    frame = table(remembering(np.random.default_rng(0).normal(size=(2, 800)), 0.3), t=TIME // 5)
    assert not lagged(driftgraph.discover(frame, context="t"))
    with pytest.raises(driftgraph.DataError, match="share a value"):
        driftgraph.discover(frame, context="t", lags=1)


@mostly(0.75)
def test_one_repeated_stamp_does_not_cost_the_lags():
    frame = table(remembering(np.random.default_rng(0).normal(size=(2, 800)), 0.8))
    repeated = frame.assign(t=np.where(TIME == 400, 399, TIME))
    assert graph(driftgraph.discover(repeated, context="t")) == graph(driftgraph.discover(frame, context="t"))


def delayed(rows):
    a, noise = np.random.default_rng(0).normal(size=(2, rows + 1))
    a = remembering(a, 0.8)
    return np.array([a[1:], a[:-1] + noise[1:]])


@pytest.mark.parametrize("days", [pd.date_range, pd.bdate_range])
@mostly(0.8)
def test_a_lag_is_a_step_of_the_calendar_whatever_was_skipped(days):
    frame = table(delayed(2000), t=days("2015-01-01", periods=2000)).sample(frac=0.45, random_state=0)
    result = driftgraph.discover(frame, context="t")
    assert {edge for edge in lagged(result) if edge[0] != edge[1]} == {("A", "B", 1)}
    assert not pairs(result)


def test_monday_follows_friday_where_weekends_are_never_recorded():
    days = pd.bdate_range("2024-01-01", periods=100).delete(52)
    context = study_of(table(delayed(99), t=days), {"context": "t", "lags": 0}).table.context
    assert np.flatnonzero(context.previous(1) < 0).tolist() == [0, 52]


@mostly(0.85)
def test_a_column_that_is_filled_every_third_month_remembers_three_months_back():
    frame = table(np.random.default_rng(0).normal(size=(2, 600)), t=pd.date_range("1970", periods=600, freq="MS"))
    frame["B"] = pd.Series(remembering(np.random.default_rng(1).normal(size=200), 0.9), index=range(0, 600, 3))
    result = driftgraph.discover(frame, context="t")
    assert (lagged(result), pairs(result), result.findings.seasons) == ({("B", "B", 3)}, set(), {})


@mostly(0.55)
def test_knowledge_can_name_a_lag_and_is_warned_of_where_the_data_deny_it():
    frame = table(delayed(800))
    knowledge = {"required": [["B[t-4]", "A"]], "forbidden": [["A[t-1]", "B"]]}
    result = driftgraph.discover(frame, context="t", knowledge=knowledge)
    assert ("B", "A", 4) in lagged(result)
    assert ("A", "B", 1) not in lagged(result)
    assert ["B[t-4] -> A" in warning for warning in result.warnings] == [True]
    for wrong, words in ((["A", "B[t-1]"], "only a cause"), (["A[t-900]", "B"], "no row has a value")):
        with pytest.raises(driftgraph.SpecError, match=words):
            driftgraph.discover(frame, context="t", knowledge={"required": [wrong]})


def test_the_slope_of_a_smooth_drift_is_no_memory():
    def nominees(noise):
        return len(study_of(table(noise + 4 * np.sin(TIME / 80)), {"context": "t"}).table.nodes_with("lag"))

    assert sum(map(nominees, np.random.default_rng(0).normal(size=(5, 4, 800)))) <= 2


@pytest.mark.parametrize(("shock", "expected"), [(0, []), (5, ["A"]), (30, ["A"])])
def test_a_shock_to_all_units_is_a_change_however_well_their_past_foretells_them(shock, expected):
    steps = np.random.default_rng(0).normal(size=(2, 40, 25))
    steps[0, :, 12] += shock
    values = (steps.cumsum(axis=2) + 3 * np.arange(40)[:, None]).reshape(2, -1)
    frame = table(values, unit=np.repeat([f"u{k}" for k in range(40)], 25), year=np.tile(np.arange(25), 40))
    changes = driftgraph.discover(frame, context=["unit", "year"]).findings.changes_with
    assert [name for name, axes in changes.items() if "time" in axes] == expected


def test_the_false_memory_of_a_baseline_equals_that_measured_on_white_noise():
    frame = table(
        np.random.default_rng(0).normal(size=(1, 900)), unit=np.repeat(list("abc"), 300), t=np.arange(900) % 300
    )
    baseline, lags = LocalDesign(build_table(frame, ["unit", "t"]), np.arange(900)), np.array([1, 5, 12, 24])
    left = baseline.ahead(np.random.default_rng(1).normal(size=(400, 900)))
    measured = [np.sum(left[:, lag:] * left[:, :-lag]) / left.size for lag in lags]
    assert baseline.false_memory(lags) == pytest.approx(measured, abs=0.006)


def test_white_noise_in_a_panel_has_no_memory():
    context = {"unit": np.repeat(list("abc"), 300), "t": np.arange(900) % 300}
    tables = (prepared(table(noise, **context)) for noise in noises(10, 4, 900))
    assert sum(bool(own.nodes_with("lag")) for own in tables) <= 7  # an uncorrected baseline gives each a memory
