"""Where and how a mechanism changes. Each claim is a rate over several seeds."""

import numpy as np
import pandas as pd
import pytest

from draws import mostly
from shift_samples import changes_of, changes_tested, with_memory

SEEDS = range(6)
SITE = np.repeat(list("abcdef"), 300)
AT_D, TIME = SITE == "d", np.arange(1000)


def by_site(make, stage=changes_of, changing="y", seed=0):
    x, y = make(*np.random.default_rng(seed).normal(size=(2, len(SITE))))
    return stage(pd.DataFrame({"x": x, "y": y, "site": SITE}), ["x --> y"], "site", changing)


def over_time(make, edges=(), times=TIME, stage=changes_of, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, len(TIME)))
    return stage(pd.DataFrame({"x": x, "y": make(x, noise), "t": times}), ["x --> y", *edges], "t", "y")


def in_panel(units, length, shift):
    unit, time = np.divmod(np.arange(units * length), length)
    x, noise = np.random.default_rng(0).normal(size=(2, len(unit)))
    frame = pd.DataFrame({"x": x, "y": x + noise + shift(unit, time), "unit": [f"u{k}" for k in unit], "t": time})
    return changes_of(frame, ["x --> y"], ["unit", "t"], "y")


def listed(found, *keys):
    return [tuple(getattr(change, key) for key in keys) for change in found["changes"]]


def near(value, by):
    return pytest.approx(value, abs=by)


@pytest.mark.parametrize(
    ("make", "aspect", "size"),
    [
        (lambda x, e: (x, 10 * (x + e) + 32 * AT_D), "level", 32),
        (lambda x, e: (x, x + e * (1 + AT_D)), "spread", 2),
        (lambda x, e: (10 * x, x * (1 + AT_D) + e), "gain", 0.1),
        (lambda x, e: (x + 20, (x + 20) * (1 + AT_D) + e), "gain", 1),  # its level follows from its gain
        (lambda x, e: (x, x + e + AT_D * (x * x - 1) / 2), "shape", 0.65),
    ],
)
@mostly(0.85)
def test_a_change_is_named_by_domain_and_aspect_with_its_size(make, aspect, size):
    expected = [("d", aspect, "x" if aspect == "gain" else None, ["x"], pytest.approx(size, rel=0.3))]
    assert listed(by_site(make), "domain", "aspect", "parent", "given", "size") == expected


@mostly(0.85)
def test_noise_of_another_form_is_a_change_of_shape():
    def make(x, e):
        return x, x + np.where(AT_D, np.sign(e) * 0.78 + 0.05 * e, e)  # of the same mean size

    assert listed(by_site(make), "domain", "aspect")[0] == ("d", "shape")


@mostly(0.75)
def test_a_slope_that_flips_is_a_gain():
    def flipped(x, e):
        return x, x * np.where(SITE < "c", 1, -1) + e

    assert listed(by_site(flipped), "aspect", "size") == [("gain", near(2, 0.3))] * 2


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda x, e: np.tanh(x) + e / 4,
        lambda x, e: x * x + e,
        lambda x, e: (x + 8) * (1 + e / 10),
        lambda x, e: x + np.sinh(1.5 * e),
        lambda x, e: np.exp(x + e / 2),
    ],
)
@mostly(0.85)
def test_a_parent_that_shifts_is_no_change(mechanism):
    def make(x, e):
        return x + 3 * AT_D, mechanism(x + 3 * AT_D, e)

    assert set(listed(by_site(make, changes_tested, ""), "variable")) == {("x",)}


@mostly(0.85)
def test_a_category_changes_in_its_share():
    def make(x, e):
        return x, np.where(e > 0.5 - AT_D, "yes", "no")

    assert listed(by_site(make), "domain", "category", "size")[0] == ("d", "yes", near(0.38, 0.1))


def test_a_share_cannot_fall_by_more_than_it_is():
    for seed in SEEDS:
        found = by_site(lambda x, e: (x + 3 * AT_D, (x + e > 1.3) & ~AT_D), seed=seed)
        usual = found["courses"]["y"][0].usual
        assert all(usual + change.low >= -1e-9 for change in found["changes"] if change.aspect == "level")


@mostly(0.95, against=0.7)
def test_a_stuck_sensor_has_no_spread():
    found = by_site(lambda x, e: (x, np.where(SITE < "e", 5, 5 + e)))
    stuck = sorted(each for each in listed(found, "aspect", "domain", "size") if each[1] < "e")
    assert stuck == [("spread", site, 0) for site in "abcd"]


def test_a_positive_column_has_no_negative_mean():
    x, noise = np.random.default_rng(0).normal(size=(2, len(TIME)))
    x = 10 * x + TIME
    frame = pd.DataFrame({"x": x, "y": 10 + np.abs(x) * (TIME / 500) ** 4 + np.abs(noise), "t": TIME})
    level = changes_of(frame, ["x --> y"], "t", "y")["courses"]["y"][0]
    assert min(level.low) >= 0 < min(level.high)


@mostly(0.85)
def test_a_step_is_dated_in_the_users_times_and_measured_from_what_came_first():
    found = over_time(lambda x, e: x + e - 8 * (TIME >= 366), times=pd.date_range("2020-01-01", periods=1000))
    level, spread, gain = found["courses"]["y"]
    assert (level.values[-1] - level.usual, spread.usual, gain.usual) == near((-8, 1, 1), 0.6)
    assert listed(found, "start", "end", "gradual", "size") == [("2021-01-01", "2022-09-26", False, near(-8, 0.3))]


@mostly(0.85)
def test_a_burst_of_five_rows_has_its_whole_size():
    def make(x, e):
        return x + e + 100 * (abs(TIME - 402) < 3)

    assert listed(over_time(make), "start", "end", "size")[0] == (400, 404, near(100, 5))


@mostly(0.85)
def test_a_step_under_memory_says_where_it_settles():
    def make(x, e):
        return x + with_memory(e, 0.7) + 6 * (TIME >= 600)

    expected = [(near(1.8, 0.6), near(6, 1))]
    assert listed(over_time(make, ["y[t-1] --> y"]), "size", "settled") == expected


@mostly(0.7)
def test_a_step_that_takes_time_to_settle_is_dated_at_its_start_and_has_its_size():
    def make(x, e):
        return with_memory(x + e + 6 * (TIME >= 500), 0.8)

    found = [listed(over_time(make, ["y[t-1] --> y"], seed=seed), "start", "size", "settled")[0] for seed in SEEDS]
    assert all(settled is not None for *_, settled in found)
    assert np.median(found, axis=0).tolist() == [near(500, 1), near(6, 1), near(30, 3)]


@mostly(0.85)
def test_a_turn_is_dated_and_sized_as_a_change_of_trend():
    def make(x, e):
        return x + e + 0.02 * np.abs(TIME - 400)

    expected = ("trend", near(400, 20), near(0.04, 0.004))
    assert expected in listed(over_time(make), "aspect", "start", "size")


@mostly(0.85)
def test_a_smooth_rise_is_one_gradual_change():
    def make(x, e):
        return x + e + 3 * np.exp(-(((TIME - 600) / 120) ** 2))

    expected = [("level", True, near(450, 120), near(750, 120))]
    assert listed(over_time(make), "aspect", "gradual", "start", "end") == expected


@mostly(0.85)
def test_the_busiest_period_is_where_most_changes_begin():
    steps = 4 * (np.array([[600], [610], [620], [200]]) <= TIME)
    frame = pd.DataFrame((steps + np.random.default_rng(0).normal(size=(4, 1000))).T, columns=list("abcd"))
    period = changes_of(frame.assign(t=TIME), [], "t", "abcd")["busiest_period"]
    assert (period.variables, period.start, period.end) == (list("abc"), near(600, 5), near(620, 5))


@pytest.mark.parametrize("units", [2, 3, 30])
@mostly(0.85)
def test_a_unit_can_jump_by_itself(units):
    found = in_panel(units, 60, lambda unit, time: 8 * (unit == 1) * (time >= 40))
    assert listed(found, "domain", "start", "end", "size")[0] == ("u1", 40, 59, near(8, 1))


@mostly(0.85)
def test_a_unit_that_stands_apart_and_a_shared_step_are_separate_changes():
    found = in_panel(1000, 4, lambda unit, time: 6 * (unit == 7) + (time == 3))
    expected = [("u7", None, "level"), (None, 3, "level")]
    assert listed(found, "domain", "start", "aspect") == expected


def test_only_the_strongest_of_very_many_changes_are_listed():
    found = in_panel(400, 4, lambda unit, time: unit)
    assert len(found["changes"]) == 100
    assert found["changes_left_out"]["y"] > 250
    assert {"u0", "u399"} & {change.domain for change in found["changes"]}
