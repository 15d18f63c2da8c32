import json

import numpy as np
import pandas as pd
import pytest

import driftgraph
from draws import mostly
from driftgraph.data.seasons import Seasons
from driftgraph.models import Models
from driftgraph.models.mechanism.terms import module_terms
from series_samples import false_share, noises, over_time, prepared, remembering

TIME = np.arange(1000)
CHANGING = {
    "fades": (10, 8 * np.exp(-TIME / 400) * (TIME % 10 < 3)),
    "swells": (100, (1 + TIME / 100) * np.sin(2 * np.pi * TIME / 100)),
    "comes and goes": (12, 8 * np.exp(-(((TIME - 500) / 150) ** 2)) * np.sin(2 * np.pi * TIME / 12)),
    "is switched on": (7, 4 * (TIME > 600) * (TIME % 7 - 3) / 3),
}


def test_a_season_of_any_shape_is_reported_without_its_harmonics():
    hour = np.arange(1500)
    shapes = [6.0 * (hour % 30 == 4), 3.0 * ((hour % 24 > 7) & (hour % 24 < 18) & (hour // 24 % 7 < 5)), 0 * hour]
    frames = (over_time(e + shapes, pd.date_range("2021-01-04", periods=1500, freq="h")) for e in noises(4, 3, 1500))
    assert sum(prepared(frame).structure.cycles == {"A": (30,), "B": (24, 168)} for frame in frames) >= 3


def test_a_spike_is_a_season_though_none_of_its_harmonics_stands_out():
    tables = (prepared(over_time(noise + 2.8 * (TIME % 40 == 0))) for noise in noises(6, 1, 1000))
    assert sum(table.structure.cycles == {"A": (40,)} for table in tables) >= 4


@pytest.mark.parametrize("kind", CHANGING)
@mostly(0.85)
def test_a_season_that_changes_its_size_is_held(kind):
    period, season = CHANGING[kind]
    left, periods = [], []
    for noise in noises(5, 2, 1000):
        structure = prepared(over_time(season + noise), lag_screen="all", lags=1).structure
        design = np.vstack([structure.seasons, np.vander(TIME / 1000, 6).T]).T
        left.append(np.var(season - design @ np.linalg.lstsq(design, season)[0]))
        periods.append(structure.cycles["A"][0])
    assert np.median(left) < 0.25  # of the noise's variance. Fixed waves leave over twice that
    assert np.median(periods) == period


def test_a_season_that_swells_makes_no_edge():
    assert false_share(over_time(CHANGING["swells"][1] + remembering(e, 0.3)) for e in noises(4, 4, 1000)) <= 0.15


@mostly(0.6)
def test_seasons_carry_on_to_new_times_and_are_plain_data():
    later = np.arange(1000, 1050)
    table = prepared(over_time(CHANGING["is switched on"][1] + 0.3 * noises(1, 1, 1000)[0]))
    model, features = table.structure.season_model, table.structure.seasons
    assert model.at(table.context.clock) == pytest.approx(features, abs=1e-4)
    assert features @ features.T / 1000 == pytest.approx(np.eye(len(features)), abs=1e-2)
    saved = Seasons.from_dict(json.loads(json.dumps(model.to_dict())))
    followed = table.values[0] @ features.T / 1000 @ saved.at(later)
    assert followed == pytest.approx(4 * (later % 7 - 3) / 3, abs=0.5)


@mostly(0.9)
def test_a_mechanism_holds_no_more_of_the_seasons_than_span_its_own():
    time, rng = np.arange(2400), np.random.default_rng(0)
    daily, weekly = 3.0 * (time % 12 < 4), 3.0 * (time % 84 < 20)
    table = prepared(over_time(np.array([daily, daily + weekly]) + rng.normal(size=(2, 2400))))
    held = [Models(table).observe(variable, module_terms(table, variable, [])).values for variable in (0, 1)]
    assert 4 * len(held[0]) < len(held[1])
    for features, season in zip(held, (daily, daily + weekly), strict=True):
        assert np.var(season - season @ features.T / 2400 @ features) < 0.05


@mostly(0.85)
def test_declared_seasons_are_held_even_if_they_repeat_only_twice():
    frame = over_time(noises(1, 2, 800)[0] + 4 * np.sin(2 * np.pi * TIME[:800] / 365.25))
    assert prepared(frame).structure.cycles == {}
    declared = driftgraph.discover(frame, context="t", seasons=[365.25], workers=1)
    assert declared.findings.seasons == {"A": [365.25], "B": [365.25]}
    assert len(declared.changing) < 2
    assert prepared(frame.assign(A=frame.A + 3 * (frame.t % 24 < 6)), seasons=[]).structure.cycles == {}
    with pytest.raises(driftgraph.SpecError, match="longer than the table"):
        prepared(frame, seasons=900)


@pytest.mark.parametrize("rows", [56, 400])
def test_walks_have_no_seasons(rows):
    tables = (prepared(over_time(noise.cumsum(1)), lag_screen="all") for noise in noises(20, 4, rows))
    assert sum(table.structure.seasons is not None for table in tables) <= 2


def test_smooth_drift_in_a_long_table_is_no_season():
    drift = 3 * np.sin(np.arange(60_000) / 7000) ** 3
    assert prepared(over_time(drift + noises(1, 1, 60_000)[0]), lags=1).structure.seasons is None
