"""Memory, trends and seasons make no false edges or changes; real lags and changes are found."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import driftgraph
from core_samples import graph, lagged, pairs
from driftgraph.api.queries import study_of
from driftgraph.simulate import Simulation

TIME = np.arange(800)
TWO = np.array([[1.0], [0.8], [0], [0]])


def remembering(noise, *weights):
    return lfilter([1], [1, *(-np.array(weights))], noise, axis=-1)


def table(values, **context):
    return pd.DataFrame(dict(zip("ABCD", values, strict=False)) | (context or {"t": TIME}))


def results(make, shape=(4, 800), context="t"):
    frames = (make(np.random.default_rng(seed).normal(size=shape)) for seed in range(6))
    return [driftgraph.discover(frame, context=context, forces={"components": 0}) for frame in frames]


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
    assert sum(len(pairs(r)) + sum(a != b for a, b, _ in lagged(r)) for r in found) <= 3  # of 36 pairs, and their lags
    assert sum(len(set(r.changing) ^ set(changing)) for r in found) <= 2  # of 24


def test_seasons_are_reported_with_their_period():
    for result in results(lambda e: table(e + 2 * TWO * np.sin(2 * np.pi * TIME / 12))):
        assert result.findings.seasons == {"A": [12], "B": [12]}


def test_smooth_drift_in_a_long_table_is_no_season():
    frame = Simulation(simulate="paper", rows=120_000).draw().frame
    assert study_of(frame, {"context": "time"}).table.seasons is None


def test_lagged_causes_are_found_at_their_lag_whatever_their_shape():
    def make(e):
        b = e[1] + 0.5 * np.roll(e[0], 3)
        return table([e[0], b, e[2] + 0.5 * np.roll(b, 1) ** 2, remembering(e[3], 1.2, -0.5)])

    for result in results(make):
        assert lagged(result) >= {("A", "B", 3), ("B", "C", 1), ("D", "D", 1), ("D", "D", 2)}


def test_a_common_cause_in_the_past_makes_no_edge_in_the_present():
    for result in results(lambda e: table([e[0], e[1] + np.roll(e[0], 2), e[2] + np.roll(e[0], 2)])):
        assert "BC" not in pairs(result)


def test_a_panel_finds_memory_and_the_domains_that_differ():
    def make(e):
        values = remembering(e, 0.5)
        values[0] += np.linspace(-2, 2, 8)[:, None]
        values[2] += 0.7 * values[1]
        sites = np.repeat(list("stuvwxyz"), 100)
        return table(values.reshape(3, -1), site=sites, t=np.tile(np.arange(100), 8)).sample(frac=1, random_state=0)

    found = results(make, (3, 8, 100), ["site", "t"])
    assert sum(r.changing == ["A"] and pairs(r) == {"BC"} for r in found) >= 4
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


def test_rows_that_share_a_stamp_are_replicates():
    frame = table(remembering(np.random.default_rng(0).normal(size=(2, 800)), 0.3), t=TIME // 5)
    assert not lagged(driftgraph.discover(frame, context="t"))
    with pytest.raises(driftgraph.DataError, match="share a value"):
        driftgraph.discover(frame, context="t", lags=1)


def test_one_repeated_stamp_does_not_cost_the_lags():
    frame = table(remembering(np.random.default_rng(0).normal(size=(2, 800)), 0.8))
    repeated = frame.assign(t=np.where(TIME == 400, 399, TIME))
    assert graph(driftgraph.discover(repeated, context="t")) == graph(driftgraph.discover(frame, context="t"))
