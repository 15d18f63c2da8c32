"""The level around which a spread or a gain is taken."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftgraph.numerics.arrays import moving_mean
from driftgraph.numerics.local_level import FAR_BETTER, REACH, local_lines, local_noise


def plain_lines(values):
    def line(centre, place):
        centre = np.clip(centre, REACH, len(values) - REACH - 1)
        places = np.arange(centre - REACH, centre + REACH + 1)
        weights = np.polyfit(places, values[places], 1)
        return np.sum((values[places] - np.polyval(weights, places)) ** 2), np.polyval(weights, place)

    found = []
    for place in range(len(values)):
        around, side = line(place, place), min(line(place - REACH, place), line(place + REACH, place))
        found.append(side[1] if FAR_BETTER * side[0] < around[0] else around[1])
    return found


@given(st.integers(0, 1000), st.integers(2 * REACH + 1, 90))
def test_the_lines_are_those_of_least_squares(seed, length):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=length) + (10 * (rng.random(length) < 0.04)).cumsum()
    assert local_lines(values, moving_mean(values, REACH)) == pytest.approx(plain_lines(values))


@given(st.integers(0, 1000), st.floats(30, 1e4), st.floats(-2, 2))
def test_neither_a_step_nor_a_trend_is_left_in_the_noise(seed, step, slope):
    time = np.arange(300)
    series = np.random.default_rng(seed).normal(size=300) + step * (time >= 200) + slope * time
    assert np.abs(local_noise(series[None])).max() < 7


def test_white_noise_mostly_keeps_its_plain_mean():
    noise = np.random.default_rng(0).exponential(size=(50, 1000))
    is_plain = np.isclose(local_noise(noise), noise - noise.mean(axis=1, keepdims=True)).all(axis=1)
    assert is_plain.mean() > 0.9
