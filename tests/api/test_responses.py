"""Two effects that respond to their causes in the same sharp, wavy or joint way are not linked to each other."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from core_samples import arrows, pairs

ROWS = 1500
QUICK = {"orientation": ["colliders", "meek"], "forces": {"components": 0}, "workers": 1}


def retirement(rng):
    age = rng.uniform(40, 90, ROWS)
    return {"A": age}, 4 * (age > 65)


def rush_hours(rng):
    hour = rng.integers(24, size=ROWS)
    return {"A": hour}, 4 * np.exp(-((hour - 8) ** 2) / 2) + 5 * np.exp(-((hour - 17.5) ** 2) / 3)


def wind_direction(rng):
    angle = rng.uniform(0, 2 * np.pi, ROWS)
    return {"A": angle}, 3 * np.sin(2 * angle)


def postcodes(rng):
    area = rng.integers(70, size=ROWS)
    return {"A": 1000 + 7 * area}, 2 * rng.normal(size=70)[area]


def a_slope_for_each_species(rng):
    species, size = rng.integers(8, size=ROWS), rng.normal(size=ROWS)
    return {"A": np.array(list("abcdefgh"))[species], "B": size}, (rng.normal(1.5, 1, 8)[species] * (size + 1))


def a_ratio(rng):
    debt, income = np.exp(0.6 * rng.normal(size=(2, ROWS)))
    return {"A": debt, "B": income}, 3 * debt / income


def clouds_by_day(rng):
    clouds, hours = rng.normal(size=ROWS), np.arange(ROWS)
    return {"A": clouds, "t": hours}, (3 + clouds) * np.maximum(np.sin(hours * np.pi / 12), 0) * 1.5


@pytest.mark.parametrize(
    "draw", [retirement, rush_hours, wind_direction, postcodes, a_slope_for_each_species, a_ratio, clouds_by_day]
)
def test_two_effects_have_edges_to_their_causes_only(draw):
    right = 0
    for rng in map(np.random.default_rng, range(4)):
        causes, response = draw(rng)
        frame = pd.DataFrame(causes | {effect: response + rng.normal(size=ROWS) for effect in "XY"})
        result = driftgraph.discover(frame, context="t" if "t" in causes else None, **QUICK)
        right += pairs(result) == {cause + effect for cause in causes.keys() - {"t"} for effect in "XY"}
    assert right >= 3


def test_a_flag_that_is_cut_from_a_number_does_not_hide_their_effect():
    for score, blur, noise in np.random.default_rng(0).normal(size=(3, 3, 600)):
        passed = score + 0.02 * blur > 0.5
        frame = pd.DataFrame({"A": score, "B": passed, "X": 2 * passed + noise})
        assert pairs(driftgraph.discover(frame, **QUICK)) & {"AX", "BX"}


def test_a_wavy_effect_keeps_its_edge_given_many_variables():
    rng = np.random.default_rng(0)
    angle, (*others, noise) = rng.uniform(0, 2 * np.pi, ROWS), rng.normal(size=(4, ROWS))
    frame = pd.DataFrame(dict(zip("BCD", others, strict=True))).assign(A=angle, X=np.cos(4 * angle) + noise)
    assert driftgraph.ci_test(frame).p_value("A", "X", ["B", "C", "D"]) < 1e-7


@pytest.mark.parametrize("rows", [600, 6000])
def test_a_cause_of_the_spread_alone_is_not_taken_for_its_effect(rows):
    drawn = set()
    for volatility, *noises in np.random.default_rng(0).normal(size=(4, 3, rows)):
        frame = pd.DataFrame(dict(zip("XY", np.exp(volatility) * noises, strict=True))).assign(A=volatility)
        drawn |= arrows(driftgraph.discover(frame, workers=1))
    assert not drawn & {"XA", "YA"}
