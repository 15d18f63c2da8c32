import numpy as np
import pandas as pd
import pytest

from shift_samples import changes_of, with_memory

SITE = np.repeat(list("abcdef"), 300)
AT_D, TIME = SITE == "d", np.arange(1000)


def by_site(make, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, len(SITE)))
    x, y = make(x, noise)
    return changes_of(pd.DataFrame({"x": x, "y": y, "site": SITE}), ["x --> y"], "site", "y")


def over_time(make, jumps=(), edges=(), times=TIME):
    x, noise = np.random.default_rng(0).normal(size=(2, len(TIME)))
    frame = pd.DataFrame({"x": x, "y": make(x, noise), "t": times})
    return changes_of(frame, ["x --> y", *edges], "t", "y", {"y": list(jumps)})


def in_panel(units, length, shift):
    unit, time = np.divmod(np.arange(units * length), length)
    x, noise = np.random.default_rng(1).normal(size=(2, len(unit)))
    frame = pd.DataFrame({"x": x, "y": x + noise + shift(unit, time), "unit": [f"u{k}" for k in unit], "t": time})
    return changes_of(frame, ["x --> y"], ["unit", "t"], "y")


@pytest.mark.parametrize(
    ("make", "aspect", "size"),
    [
        (lambda x, e: (x, 10 * (x + e) + 32 * AT_D), "level", 32),
        (lambda x, e: (x, x + e * (1 + AT_D)), "spread", 2),
        (lambda x, e: (10 * x, x * (1 + AT_D) + e), "gain", 0.1),
        (lambda x, e: (x + 20, (x + 20) * (1 + AT_D) + e), "gain", 1),  # its level follows from its gain
        (lambda x, e: (x, x + e + AT_D * (x * x - 1) / 2), "shape", 0.5**0.5),
    ],
)
def test_a_change_is_named_by_domain_and_aspect_with_its_size(make, aspect, size):
    (change,) = by_site(make)["changes"]
    assert (change.domain, change.aspect, change.given) == ("d", aspect, ["x"])
    assert change.parent == ("x" if aspect == "gain" else None)
    assert change.low < change.size < change.high
    assert change.size == pytest.approx(size, rel=0.2)


def test_noise_of_another_form_is_a_change_of_shape():
    (change,) = by_site(lambda x, e: (x, x + np.where(AT_D, np.sign(e) * 0.85 + 0.1 * e, e)))["changes"]
    assert (change.domain, change.aspect) == ("d", "shape")


def test_a_slope_that_flips_is_a_gain():
    for seed in range(4):
        changes = by_site(lambda x, e: (x, x * np.where(SITE < "d", 1, -1) + e), seed)["changes"]
        assert [(c.aspect, round(abs(c.size))) for c in changes] == [("gain", 2)] * 3


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda x, e: np.tanh(x) + e / 4,
        lambda x, e: x * x + e,
        lambda x, e: (x + 8) * (1 + e / 10),
        lambda x, e: x + np.sinh(1.5 * e),
    ],
)
def test_a_parent_that_shifts_is_no_change(mechanism):
    found = [by_site(lambda x, e: (x + 3 * AT_D, mechanism(x + 3 * AT_D, e)), seed)["changes"] for seed in range(10)]
    assert sum(map(bool, found)) <= 2


def test_a_category_changes_in_its_share():
    changes = by_site(lambda x, e: (x, np.where(e > 0.5 - AT_D, "yes", "no")))["changes"]
    assert (changes[0].domain, changes[0].category, changes[0].size) == ("d", "yes", pytest.approx(0.38, abs=0.07))


def test_a_step_is_dated_in_the_users_times_and_measured_from_what_came_first():
    days = pd.date_range("2020-01-01", periods=1000)
    found = over_time(lambda x, e: x + e - 2 * (TIME >= 366), ["2021-01-01"], times=days)
    (change,) = found["changes"]
    assert (change.start, change.end, change.gradual) == ("2021-01-01", "2022-09-26", False)
    assert change.low < -2 < change.high
    level, spread, gain = found["courses"]["y"]
    assert (level.values[-1] - level.usual, spread.usual, gain.usual) == pytest.approx((-2, 1, 1), abs=0.3)


def test_a_burst_of_five_rows_has_its_whole_size():
    (change,) = over_time(lambda x, e: x + e + 100 * (abs(TIME - 402) < 3), [400, 405])["changes"]
    assert (change.start, change.end, round(change.size, -1)) == (400, 404, 100)


def test_a_step_under_memory_says_where_it_settles():
    (change,) = over_time(lambda x, e: x + with_memory(e, 0.7) + 6 * (TIME >= 600), [600], ["y[t-1] --> y"])["changes"]
    assert (change.size, change.settled) == (pytest.approx(1.8, rel=0.3), pytest.approx(6, rel=0.15))


def test_memory_alone_is_no_change():
    assert over_time(lambda x, e: x + with_memory(e, 0.8))["changes"] == []


def test_smooth_drifts_are_one_change_each_and_name_the_busiest_period():
    ramps = np.clip((TIME - np.array([[600], [610], [620], [200]])) / 100, 0, 1)
    frame = pd.DataFrame((4 * ramps + np.random.default_rng(0).normal(size=(4, 1000))).T, columns=list("abcd"))
    found = changes_of(frame.assign(t=TIME), [], "t", "abcd")
    (change,) = [change for change in found["changes"] if change.variable == "a"]
    assert change.gradual
    assert 550 < change.start < 700
    period = found["busiest_period"]
    assert period.variables == ["a", "b", "c"]
    assert 550 < period.start < period.end < 780


@pytest.mark.parametrize("units", [2, 3, 30])
def test_a_unit_can_jump_by_itself(units):
    (change,) = in_panel(units, 60, lambda unit, time: 6 * (unit == 1) * (time >= 40))["changes"]
    assert (change.domain, change.start, change.end, change.size) == ("u1", 40, 59, pytest.approx(6, abs=1))


def test_a_unit_that_stands_apart_and_a_shared_step_are_separate_changes():
    changes = in_panel(3000, 4, lambda unit, time: 5 * (unit == 7) + (time == 3))["changes"]
    assert [(c.domain, c.start, c.aspect) for c in changes] == [("u7", None, "level"), (None, 3, "level")]


def test_only_the_strongest_of_very_many_changes_are_listed():
    found = in_panel(400, 4, lambda unit, time: unit)
    assert len(found["changes"]) == 100
    assert found["changes_left_out"]["y"] > 250
    assert {"u0", "u399"} & {change.domain for change in found["changes"]}
