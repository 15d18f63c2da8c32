"""Incidents of many kinds, with the default search. Each must come out right in most samples."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from driftgraph.report.text.summary import summary
from shift_samples import with_memory

SAMPLES, FEWEST_RIGHT = 10, 6


def asked(columns, start, **fields):
    table = pd.DataFrame(columns)
    table = table if "t" in table else table.assign(t=range(len(table)))
    return driftgraph.discover(table, **{"context": "t", "incident": start, "workers": 1} | fields)


def blamed(result):
    return [cause.variable for cause in result.findings.root_causes if cause.changed]


def cause_of(result, name):
    return next(cause for cause in result.findings.root_causes if cause.variable == name)


def test_a_replay_that_runs_away_gives_no_contribution():
    rng = np.random.default_rng(0)
    teeth = [np.sort(400 + rng.lognormal(6.5, 2, rng.integers(25, 31)).clip(0, 3e4))[::-1] for _ in range(30)]
    stock = np.concatenate(teeth)
    stock[-160:] *= 0.6
    result = asked({"stock": stock, "other": rng.normal(size=len(stock))}, len(stock) - 160, outcome="stock")
    assert abs(cause_of(result, "stock").contribution or 0) < 3 * stock.mean()


def since(start, rows=400):
    return np.arange(rows) >= start


def pipeline(rng, disk=0, query=0, rows=400):
    """Delays that add up, each with a skewed noise of its own."""
    own = rng.gamma(1.2, 0.25, (3, rows))
    delays = np.cumsum([own[0] + disk, own[1] + query, own[2]], axis=0)
    return dict(zip(["disk", "query", "page"], delays, strict=True))


def counters_that_leave_zero_together(rng):
    drops = rng.poisson(12, 400) * since(370)
    resends = rng.poisson(2 * drops)
    wait = 50 + resends + 3 * rng.normal(size=400)
    result = asked({"drops": drops, "resends": resends, "wait": wait}, 370, outcome="wait")
    return bool(blamed(result)) and "wait" not in blamed(result)


def inputs_that_rise_together(rng):
    parts = pd.DataFrame(rng.uniform(0, 3, (400, 6)) + 3 * since(360)[:, None]).add_prefix("part")
    result = asked(parts.assign(total=parts.sum(axis=1) + rng.uniform(0, 3, 400)), 360, outcome="total")
    return set(blamed(result)) == set(parts) and all(name in repr(result).split("\n")[0] for name in parts)


def a_calm_panel_of_few_waves(rng):
    unit, wave = np.divmod(np.arange(450), 3)
    a, b = rng.normal(size=(2, 450)) + 2 * rng.normal(size=(2, 150))[:, unit]
    return not blamed(asked({"unit": [f"u{k}" for k in unit], "t": wave, "a": a, "b": a + b}, 2, context=["unit", "t"]))


def two_faults_on_one_path(rng):
    result = asked(pipeline(rng, 1.5 * since(1400, 1500), 1.5 * since(1400, 1500), 1500), 1400, outcome="page")
    return set(blamed(result)) == {"disk", "query"} and abs(cause_of(result, "disk").share - 0.5) < 0.15


def a_jump_between_two_recordings(rng):
    a, b = with_memory(rng.normal(size=(2, 400)), 0.95)
    return blamed(asked({"t": np.arange(400) + 9000 * since(200), "a": a + 900 * since(200), "b": b}, 9200))[:1] == [
        "a"
    ]


def a_fault_that_has_happened_before(rng):
    return blamed(asked(pipeline(rng, query=4 * (since(100) & ~since(160) | since(360))), 360)) == ["query"]


def a_fault_that_has_lasted_long(rng):
    result = asked(pipeline(rng, query=4 * since(260)), 370)
    return blamed(result) == ["query"] and "and 369 were far from usual" in result.findings.warnings[-1]


def a_metric_that_goes_silent(rng):
    columns = pipeline(rng)
    columns["query"][360:] = np.nan
    result = asked(columns, 360)
    return blamed(result) == ["query"] and cause_of(result, "query").aspect == "silence"


def a_large_rise_beside_a_trivial_step_in_an_idle_gauge(rng):
    wait = rng.gamma(4, 1, 400) * np.where(since(380), 50, 1)
    return blamed(asked({"idle": 8000 + 0.01 * rng.normal(size=400) + 8 * since(380), "wait": wait}, 380))[0] == "wait"


def a_shift_in_a_mix(rng):
    plan = np.where(since(300, 600), rng.choice(3, 600, p=[0.7, 0.2, 0.1]), rng.choice(3, 600, p=[0.2, 0.3, 0.5]))
    columns = {"plan": np.array(["free", "plus", "pro"])[plan], "spend": 10 * plan + rng.normal(size=600)}
    result = asked(columns, 300, outcome="spend")
    return blamed(result) == ["plan"] and cause_of(result, "plan").share > 0.8


def a_short_series_that_steps_beside_a_wandering_control(rng):
    control = 100 + rng.normal(size=100).cumsum()
    result = asked({"control": control, "sales": 1.2 * control + rng.normal(size=100) + 8 * since(70, 100)}, 70)
    return blamed(result) == ["sales"] and abs((cause_of(result, "sales").size or 0) - 8) < 1.5


def a_steep_curve_beyond_its_range(rng):
    rate = rng.uniform(0, 2, 400) + 2.5 * since(380)
    return blamed(asked({"rate": rate, "queue": np.exp(1.5 * rate) + rng.normal(size=400)}, 380))[0] == "rate"


def a_drifting_series_in_a_long_window(rng):
    a, b, c = rng.normal(size=(3, 400))
    return not blamed(asked({"walk": a.cumsum(), "trend": b + np.arange(400) / 40, "c": c}, 200))


def a_fault_that_spreads(rng):
    """What it sets off is larger, but later."""
    columns = {f"v{k}": rng.normal(size=400) + (6 + 2 * k) * since(300 + 15 * k) for k in range(5)}
    result = asked(columns, 300)
    onsets = [cause_of(result, name).onset for name in columns]
    return blamed(result)[0] == "v0" and onsets == sorted(onsets) and "first to change clearly, at t 30" in repr(result)


@pytest.mark.parametrize(
    "is_right",
    [
        counters_that_leave_zero_together,
        inputs_that_rise_together,
        a_calm_panel_of_few_waves,
        two_faults_on_one_path,
        a_jump_between_two_recordings,
        a_fault_that_has_happened_before,
        a_fault_that_has_lasted_long,
        a_metric_that_goes_silent,
        a_large_rise_beside_a_trivial_step_in_an_idle_gauge,
        a_shift_in_a_mix,
        a_short_series_that_steps_beside_a_wandering_control,
        a_steep_curve_beyond_its_range,
        a_drifting_series_in_a_long_window,
        a_fault_that_spreads,
    ],
)
def test_the_right_mechanisms_are_blamed(is_right):
    right = (seed for seed in range(SAMPLES) if is_right(np.random.default_rng(seed)))
    assert len(list(zip(range(FEWEST_RIGHT), right, strict=False))) == FEWEST_RIGHT


def test_a_baseline_names_the_usual_rows():
    columns = pipeline(np.random.default_rng(0), query=4 * since(120))
    result = asked(columns, 370, baseline=[0, 119])
    assert (blamed(result)[0], result.findings.incident.usual_rows) == ("query", 120)
    with pytest.raises(driftgraph.SpecError, match="baseline: it leaves 6 rows"):
        asked(columns, 370, baseline=[0, 5])


def test_the_headline_never_denies_a_change_beside_a_root_cause():
    result = asked(pipeline(np.random.default_rng(0), query=30 * since(399)), 399)
    assert blamed(result)[0] == "query"
    assert "no mechanism" not in repr(result).lower()


def test_the_headline_explains_a_first_place_that_is_not_blamed():
    findings = asked(pipeline(np.random.default_rng(0), query=4 * since(380)), 380).findings
    doubtful = next(cause for cause in findings.root_causes if not cause.changed)
    lines = summary(findings.model_copy(update={"root_causes": [doubtful, *findings.root_causes[:1]]})).splitlines()
    assert "is query" in lines[0]
    assert lines[1].startswith(f"{doubtful.variable} went farther")
