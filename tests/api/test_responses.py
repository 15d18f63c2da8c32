"""Two effects that respond to their causes in the same sharp, wavy or joint way are not linked to each other."""

import numpy as np
import pandas as pd
import pytest

import driftgraph
from core_samples import pairs
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.models import Models
from driftgraph_plugins.likelihood.model import MechanismModel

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


def assert_edges_to_the_causes_only(draw):
    causes, response = draw(rng := np.random.default_rng(0))
    frame = pd.DataFrame(causes | {effect: response + rng.normal(size=ROWS) for effect in "XY"})
    result = driftgraph.discover(frame, context="t" if "t" in causes else None, alpha=1e-3, **QUICK)
    assert pairs(result) == {cause + effect for cause in causes.keys() - {"t"} for effect in "XY"}


@mostly(0.6)
def test_two_effects_with_a_slope_for_each_species_often_have_edges_to_their_causes_only():
    assert_edges_to_the_causes_only(a_slope_for_each_species)


@pytest.mark.parametrize("draw", [retirement, rush_hours, wind_direction, postcodes, a_ratio, clouds_by_day])
@mostly(0.9)
def test_two_effects_have_edges_to_their_causes_only(draw):
    assert_edges_to_the_causes_only(draw)


def test_a_chain_of_nearly_exact_curves_gets_no_shortcut():
    right = 0
    for a, *noises in np.random.default_rng(0).normal(size=(6, 4, 600)):
        b = np.tanh(a) + 0.03 * noises[0]
        c = b**3 + b + 0.03 * noises[1]
        frame = pd.DataFrame({"A": a, "B": b, "C": c, "D": np.exp(c) + 0.1 * noises[2]})
        right += pairs(driftgraph.discover(frame, **QUICK)) == {"AB", "BC", "CD"}
    assert right >= 5


@mostly(0.9, against=0.7)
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


@mostly(0.75, against=0.5)
def test_a_cause_of_the_spread_alone_fits_better_than_the_reverse():
    volatility, noise = np.random.default_rng(0).normal(size=(2, 2000))
    model = MechanismModel(study_of(pd.DataFrame({"A": volatility, "X": np.exp(volatility) * noise}), {}).models)
    gains = [model.fit(v, frozenset({1 - v})).log_evidence - model.fit(v, frozenset()).log_evidence for v in (0, 1)]
    assert gains[1] > gains[0]


@mostly(0.85)
def test_a_fitted_curve_holds_next_to_none_of_its_responses_noise():
    errors = []
    for age, noise in np.random.default_rng(0).normal(size=(5, 2, 600)):
        table = study_of(pd.DataFrame({"A": age, "X": 5 * (age > 0.4) + noise}), {}).table
        leading, step = Models(table).basis(0)[:2], 5.0 * (table.values[0] > 0.4)
        errors.append(np.var(step - leading @ step / 600 @ leading))
    assert np.median(errors) < 0.035  # all its features together would take in about 0.06


@mostly(0.9)
def test_a_wavy_response_is_fitted_well_enough_for_many_rows():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 2 * np.pi, 20_000)
    frame = pd.DataFrame({effect: 3 * np.sin(2 * angle) + rng.normal(size=len(angle)) for effect in "XY"})
    assert driftgraph.ci_test(frame.assign(A=angle)).p_value("X", "Y", "A") > 0.01
