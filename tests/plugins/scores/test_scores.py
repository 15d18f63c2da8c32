from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.numerics.missing import likeliest_covariance
from driftgraph.plugin import Score

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.normal(size=(150, 6)) @ RNG.normal(size=(6, 6)), columns=list("abcdef"))
LEVELS = NUMBERS.apply(lambda column: pd.qcut(column, 3, labels=False))


def bound(score, frame, **fields):
    return study_of(frame, {"algorithm": "boss", "score": score, **fields}).score


@given(st.sampled_from(["bic", "bdeu"]), st.booleans(), st.sets(st.integers(1, 6)))
def test_toggling_equals_scoring_each_set(name, gaps, parents):
    frame = NUMBERS if name == "bic" else LEVELS
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1 * gaps).assign(site=["x", "y", "z"] * 50)
    score, arguments = bound(name, frame, context="site"), (0, frozenset(parents), np.arange(1, 7))
    assert score.toggled(*arguments) == pytest.approx(Score.toggled(score, *arguments), abs=1e-4)


@pytest.mark.parametrize(("name", "frame"), [("bic", NUMBERS), ("bdeu", LEVELS)])
def test_reversing_a_covered_arrow_keeps_the_score(name, frame):
    local = bound(name, frame).local
    forward, backward = (local(a, frozenset([2])) + local(b, frozenset([a, 2])) for a, b in ((0, 1), (1, 0)))
    assert forward == pytest.approx(backward)


def test_bic_is_that_of_least_squares():
    from statsmodels.api import OLS, add_constant

    fits = [OLS(NUMBERS["a"], add_constant(NUMBERS[list(parents)])).fit() for parents in ("b", "bcd")]
    local = bound("bic", NUMBERS).local
    assert local(0, frozenset([1, 2, 3])) - local(0, frozenset([1])) == pytest.approx((fits[0].bic - fits[1].bic) / 2)


def test_bdeu_is_the_probability_of_each_row_given_those_before():
    def sequential(parents):
        prior, seen, total = 4 / 3 ** len(parents), Counter(), 0
        for *stratum, value in LEVELS[[*parents, "a"]].itertuples(index=False):
            total += log((seen[(*stratum, value)] + prior / 3) / (seen[(*stratum,)] + prior))
            seen.update([(*stratum, value), (*stratum,)])
        return total

    score = bound({"name": "bdeu", "prior_rows": 4}, LEVELS)
    assert score.local(0, frozenset([1, 2])) == pytest.approx(sequential("bc") - sequential(""))


@mostly(0.85)
def test_the_covariance_is_right_where_cells_are_missing_because_of_another_column():
    truth = np.array([[1, 0.7, 0.3], [0.7, 1, 0.5], [0.3, 0.5, 1]])
    values = np.random.default_rng(0).multivariate_normal(np.zeros(3), truth, 20_000).T
    values[1, values[0] > 0] = values[2, values[0] > 0.8] = np.nan
    assert likeliest_covariance(values, lambda v: v - v.mean(axis=1)[:, None]) == pytest.approx(truth, abs=0.04)
