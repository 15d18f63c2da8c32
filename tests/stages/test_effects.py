import numpy as np
import pandas as pd
import pytest

from draws import mostly
from shift_samples import effects_of, with_memory

TIME = np.arange(400)


def fast_drift(rng):
    x, noise = 8 * np.sin(TIME / 14) + rng.normal(size=(2, 400))
    return {"x": x, "y": x / 2 + noise, "t": TIME}, [], {"context": "t", "changing": "xy"}


def unmodelled_memory(rng):
    x, noise = with_memory(rng.normal(size=(2, 400)), 0.7)
    return {"x": x, "y": x / 2 + noise, "t": TIME}, [], {"context": "t"}


def memory_in_the_noise(rng):
    return unmodelled_memory(rng)[0], ["y[t-1] --> y"], {"context": "t"}


def short_panel(rng):
    levels, (unit, time) = rng.normal(size=(150, 1)), np.divmod(np.arange(750), 5)
    x = levels + with_memory(rng.normal(size=(150, 25)), 0.5)
    y = with_memory(x / 2 + levels + rng.normal(size=x.shape), 0.5)
    frame = {"x": x[:, 20:].ravel(), "y": y[:, 20:].ravel(), "unit": [f"u{k}" for k in unit], "t": time}
    return frame, ["y[t-1] --> y"], {"context": ["unit", "t"], "changing": "xy"}


def slopes_by_unit(rng):
    x, unit = rng.normal(size=800), np.arange(800) // 40
    y = (0.5 + 0.4 * rng.normal(size=20)[unit]) * x + rng.normal(size=800)
    return {"x": x, "y": y, "unit": [f"u{k}" for k in unit]}, [], {"context": "unit", "changing": "y"}


def uneven_noise(rng):
    x = rng.normal(size=80)
    return {"x": x, "y": x / 2 + x * rng.normal(size=80)}, [], {}


def slip_of_the_keyboard(rng):
    x, noise = rng.normal(size=(2, 400))
    return {"x": np.where(TIME == 5, 1e4, x), "y": x / 2 + noise}, [], {}


@pytest.mark.parametrize(
    "world",
    [
        fast_drift,
        unmodelled_memory,
        memory_in_the_noise,
        short_panel,
        slopes_by_unit,
        uneven_noise,
        slip_of_the_keyboard,
    ],
)
def test_intervals_hold_the_effect_and_are_no_wider_than_they_need_be(world):
    found = []
    for seed in range(30):
        frame, edges, fields = world(np.random.default_rng(seed))
        found.append(effects_of(pd.DataFrame(frame), ["x --> y", *edges], **fields)["x y"])
    found = pd.DataFrame(found)
    assert ((found.effect_low < 0.5) & (found.effect_high > 0.5)).mean() >= 0.83
    assert (found.effect_high - found.effect_low).mean() < 6 * found.effect.std()


def test_unit_levels_do_not_bias_a_variables_own_past():
    frames = [short_panel(np.random.default_rng(seed)) for seed in range(10)]
    found = [effects_of(pd.DataFrame(f), ["x --> y", *e], **fields)["y[t-1] y"]["effect"] for f, e, fields in frames]
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)


@mostly(0.8)
def test_short_windows_do_not_take_over_a_long_memory():
    time, found = np.arange(4000), []
    for seed in range(5):
        y = with_memory(np.random.default_rng(seed).normal(size=4000) + 1.5 * (time > 2000), 0.95)
        frame = pd.DataFrame({"y": y + 0.001 * y * y, "t": time})  # a bend, for which no correction is known
        found.append(effects_of(frame, ["y[t-1] --> y"], context="t", changing="y")["y[t-1] y"]["effect"])
    assert min(found) > 0.9


@pytest.mark.parametrize(
    ("curve", "sign", "effect"),
    [(lambda x: -np.tanh(2 * x), -1, -0.73), (lambda x: x * x, 0, 0), (lambda x: np.maximum(x, 0), 1, 0.5)],
)
@mostly(0.9)
def test_a_curve_has_its_mean_slope_and_a_sign_unless_it_rises_and_falls(curve, sign, effect):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    x, noise = np.r_[x, -x], np.r_[noise, np.random.default_rng(1).normal(size=1000)]  # even, so x * x has no slope
    found = effects_of(pd.DataFrame({"x": x, "y": curve(x) + noise / 3}), ["x --> y"])["x y"]
    assert (found["sign"], found["effect"]) == (sign, pytest.approx(effect, abs=0.07))


def test_a_product_has_the_other_factor_as_its_slope():
    price, units, noise = np.random.default_rng(0).normal(size=(3, 500)) + np.array([[10], [50], [0]])
    frame = pd.DataFrame({"price": price, "units": units, "y": price * units + noise})
    assert effects_of(frame, ["price --> y", "units --> y"])["price y"]["effect"] == pytest.approx(50, abs=0.3)


def test_an_open_edge_to_a_near_copy_does_not_turn_a_sign():
    x, shared, own = np.random.default_rng(0).normal(size=(3, 500))
    frame = pd.DataFrame({"x": x, "y": x + shared + own / 10, "w": 2 * x + shared})
    found = effects_of(frame, ["x --> y", "x --> w", "w o-o y"])["x y"]
    assert found["effect_low"] < -0.9
    assert (found["sign"], found["effect"]) == (1, pytest.approx(1, abs=0.15))


def test_weak_confounders_whose_edges_were_missed_are_held():
    rng = np.random.default_rng(0)
    background = rng.normal(size=(2000, 16))
    shared = 0.15 * background.sum(axis=1)
    frame = pd.DataFrame(background).add_prefix("w").assign(x=shared + rng.normal(size=2000))
    frame["y"] = frame.x / 2 + shared + rng.normal(size=2000)
    ordered = effects_of(frame, ["x --> y"], knowledge={"tiers": [["*"], ["x"], ["y"]]})["x y"]
    assert [ordered["effect_low"], ordered["effect_high"]] == pytest.approx([0.5, 0.5], abs=0.13)
    unordered = effects_of(frame, ["x --> y"])["x y"]
    assert unordered["effect_low"] < 0.55 < 0.72 < unordered["effect_high"]


def test_a_change_that_was_missed_does_not_bias_a_slope():
    drift = 2 * np.sin(np.arange(2000) / 200)
    x, y = drift + np.random.default_rng(0).normal(size=(2, 2000))
    frame = pd.DataFrame({"x": x, "y": y - 0.7 * x, "t": np.arange(2000)})
    assert effects_of(frame, ["x --> y"], "t", changing="x")["x y"]["effect"] == pytest.approx(-0.7, abs=0.1)


def test_a_second_sensor_that_may_only_share_a_hidden_cause_does_not_turn_a_sign():
    lamp, shared, own = np.random.default_rng(0).normal(size=(3, 500))
    frame = pd.DataFrame({"lamp": lamp, "y": lamp + shared + own / 10, "twin": 2 * lamp + shared})
    found = effects_of(frame, ["lamp --> y", "lamp --> twin", "twin o-> y"])["lamp y"]
    assert (found["sign"], found["effect"]) == (1, pytest.approx(1, abs=0.15))


def test_a_neighbour_that_is_read_as_an_effect_may_still_confound():
    z, x, y = np.random.default_rng(0).normal(size=(3, 1000))
    frame = pd.DataFrame({"z": z, "x": x + z, "y": (x + z) / 2 + z + y})
    found = effects_of(frame, ["x --> y", "z --> x", "y <-> z"])["x y"]
    assert found["effect_low"] < 0.55 < 0.95 < found["effect_high"]
