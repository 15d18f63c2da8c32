import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from driftgraph.numerics.segmentation import _stairs, segment
from driftgraph.numerics.spectra import spectra

TIME = np.arange(1000)
NOISE = np.random.default_rng(0).normal(size=(40, 1000))


@given(st.integers(12, 1200))
def test_the_closed_form_of_a_step_equals_its_cosine_transform(length):
    places, stairs, _ = _stairs(length)
    steps = (np.arange(length) >= places[::17, None]).astype(float)
    assert pytest.approx(spectra(length).coefficients(steps), abs=2e-3) == stairs[:, ::17].T


def test_steps_are_dated_and_smooth_drift_is_a_change_without_any():
    stepped, smooth = segment(NOISE + 2.5 * (TIME >= 300) - 2 * (TIME >= 720)), segment(NOISE + 2 * np.sin(TIME / 70))
    assert sum(each.places == pytest.approx([300, 720], abs=6) for each in stepped) >= 36
    assert sum(len(each.places) for each in smooth) <= 6  # in 40 series
    assert min(each.evidence for each in stepped) > 10
    assert np.median([each.evidence for each in smooth]) > 5


@pytest.mark.parametrize("memory", [0, 0.8, 0.95, 1])
def test_memory_is_rarely_evidence_of_change(memory):
    assert np.mean([each.evidence > 2 for each in segment(lfilter([1], [1, -memory], NOISE))]) <= 0.1


def test_a_noisy_stretch_has_no_steps_of_level():
    assert sum(len(each.places) for each in segment(NOISE * np.where(TIME > 850, 5, 1))) <= 8


def test_a_step_in_a_long_series_is_placed_at_its_row():
    series = np.random.default_rng(0).normal(size=(1, 100_000)) + 6 * (np.arange(100_000) >= 61_234)
    assert segment(series)[0].places == [61_234]
