"""The check of rates on which the statistical tests rely."""

import numpy as np
import pytest

from draws import mostly


def passes(rate, seed):
    @mostly(0.8)
    def claim():
        assert np.random.default_rng(seed).random() < rate

    try:
        claim()
    except AssertionError:
        return False
    return True


def test_a_claim_passes_at_its_rate_and_seldom_at_half_of_it():
    assert sum(passes(0.8, seed) for seed in range(100)) >= 99
    assert sum(passes(0.4, seed) for seed in range(100)) <= 27
    assert not passes(0, 0)


def test_an_error_is_not_put_down_to_chance():
    errors = [KeyError("once")]

    @mostly(0.8)
    def claim():
        np.random.default_rng(0)
        if errors:
            raise errors.pop()

    with pytest.raises(KeyError):
        claim()


def test_a_claim_that_draws_nothing_is_refused():
    with pytest.raises(pytest.fail.Exception, match="draws no table"):
        mostly(0.8)(lambda: None)()
