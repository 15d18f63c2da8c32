import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from draws import mostly
from driftgraph.numerics.segmentation import _stairs, segment
from driftgraph.numerics.spectra import spectra
from driftgraph.numerics.turns import turns

TIME = np.arange(1000)
NOISE = np.random.default_rng(0).normal(size=(40, 1000))


@given(st.integers(12, 1200))
def test_the_closed_form_of_a_step_equals_its_cosine_transform(length):
    places, stairs, _ = _stairs(length)
    steps = (np.arange(length) >= places[::17, None]).astype(float)
    assert pytest.approx(spectra(length).coefficients(steps), abs=2e-3) == stairs[:, ::17].T


def test_steps_are_dated_and_smooth_drift_is_a_change_without_any():
    noise = np.random.default_rng(0).normal(size=(120, 1000))
    stepped, smooth = segment(noise + 2.5 * (TIME >= 300) - 2 * (TIME >= 720)), segment(noise + 2 * np.sin(TIME / 70))
    assert np.mean([each.places == pytest.approx([300, 720], abs=6) for each in stepped]) >= 0.75  # usually 0.89
    assert np.mean([len(each.places) for each in smooth]) <= 0.3  # usually 0.15
    assert min(each.evidence for each in stepped) > 10
    assert np.median([each.evidence for each in smooth]) > 5


@pytest.mark.parametrize("memory", [0, 0.8, 0.95, 1])
def test_memory_is_rarely_evidence_of_change(memory):
    noise = np.random.default_rng(0).normal(size=(200, 1000))
    assert np.mean([each.evidence > 2 for each in segment(lfilter([1], [1, -memory], noise))]) <= 0.1


def test_a_noisy_stretch_has_no_steps_of_level():
    assert sum(len(each.places) for each in segment(NOISE * np.where(TIME > 850, 5, 1))) <= 8


@mostly(0.75)
def test_a_step_in_a_long_series_is_placed_at_its_row():
    series = np.random.default_rng(0).normal(size=(1, 100_000)) + 6 * (np.arange(100_000) >= 61_234)
    assert segment(series)[0].places == [61_234]


def test_a_step_is_found_among_spikes():
    rng = np.random.default_rng(1)
    spikes = (rng.random(NOISE.shape) < 0.05) * rng.lognormal(3.5, 1, NOISE.shape)
    assert (
        sum(each.places == pytest.approx([400], abs=15) for each in segment(NOISE + spikes + 2 * (TIME >= 400))) >= 30
    )


@pytest.mark.parametrize(
    ("series", "expected", "least"),
    [
        (NOISE + np.maximum(TIME - 600, 0) / 20, [600], 0.8),
        ((NOISE + 1 + 1.5 * (TIME >= 500)).cumsum(axis=1), [500], 0.5),
        (NOISE + 20 * (TIME / 1000) ** 2, [], 0.8),
        ((NOISE + 2).cumsum(axis=1), [], 0.8),
    ],
)
def test_a_turn_is_dated_and_a_curve_or_a_running_total_has_neither_turn_nor_jump(series, expected, least):
    found = [turns(values, each.places) for values, each in zip(series, segment(series), strict=True)]
    right = [not jumps and [t.place for t in bends] == pytest.approx(expected, abs=30) for jumps, bends in found]
    assert np.mean(right) >= least


def test_a_product_is_granted_a_memory_only_where_its_factor_shows_one():
    rng, steps = np.random.default_rng(1), 0.6 * (np.sin(TIME / 60) > 0)
    remembering = lfilter([1], [1, -0.95], NOISE)

    def evidence(factors, products):
        return np.array([segment(np.array(pair), 1)[1].evidence for pair in zip(factors, products, strict=True)])

    changing = rng.normal(size=NOISE.shape) + steps
    assert np.median(evidence(NOISE, changing) - evidence(remembering, changing)) > 1
    assert np.mean(evidence(NOISE, NOISE * remembering[::-1]) > 2) <= 0.1
    assert np.mean(evidence(remembering, remembering * remembering[::-1]) > 2) <= 0.2
