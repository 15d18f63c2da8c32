import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.stats.multitest import multipletests

from driftgraph.numerics.arrays import standardise
from driftgraph.numerics.false_discoveries import level_for
from driftgraph.numerics.shift_null import shift_p_value, shifted_statistics

KINDS = {
    "memory": lambda e: lfilter([1], [1, -0.9], e),
    "rare values": lambda e: 1.0 * (e > 2.3),
    "a shared variance": lambda e: e * np.where(np.arange(e.shape[-1]) // 50 == 3, 8, 1),
}


@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_series_are_rarely_rejected(kind):
    series = standardise(KINDS[kind](np.random.default_rng(0).normal(size=(200, 2, 1, 600))))
    assert np.mean([shift_p_value(a, b, 20) < 0.05 for a, b in series]) <= 0.08


def test_series_that_share_their_gaps_are_rarely_rejected():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(400, 2, 1, 1000)) * (rng.random((400, 1, 1, 1000)) < 0.15)
    assert np.mean([shift_p_value(a, b, 20) < 0.05 for a, b in series]) <= 0.08


@given(st.integers(0, 1000))
def test_the_transform_gives_the_statistic_at_each_shift(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 1, 64))
    squares = np.array([(a[0] @ np.roll(b[0], shift)) ** 2 for shift in range(64)])
    scaled = squares / squares[6:-5].mean()
    assert shifted_statistics(a, b, 5)[0] == pytest.approx([scaled[0], *scaled[6:-5]], abs=1e-3)


@given(st.lists(st.floats(0, 1).map(lambda p: p**4), min_size=1, max_size=30))
def test_the_level_is_benjamini_and_hochbergs(p_values):
    passing = np.array(p_values) <= level_for(np.array(p_values), len(p_values), 0.05)
    assert passing.tolist() == multipletests(p_values, 0.05, "fdr_bh")[0].tolist()
