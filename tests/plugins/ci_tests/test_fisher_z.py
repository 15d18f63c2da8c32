import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from driftgraph.api.queries import study_of
from driftgraph.plugin import Answers, Queries

ROWS = 240


def table(seed, missing, columns=5):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(ROWS, columns))
    values[1:] += 0.7 * values[:-1]
    values[:, 0] += 3 * np.sin(np.arange(ROWS) * np.pi / 3)
    frame = pd.DataFrame(values @ (np.eye(columns) + 0.3 * rng.normal(size=(columns, columns)))).add_prefix("V")
    frame = frame.mask(rng.random(frame.shape) < missing)
    frame.loc[: 59 if missing else -1, "V1"] = np.nan  # a whole domain
    return frame.assign(time=np.arange(ROWS), site=np.repeat(list("abcd"), 60), wave=np.tile(np.arange(60), 4))


@settings(max_examples=40)
@given(
    st.integers(0, 99),
    st.sampled_from([0, 0.05]),
    st.sampled_from([5, 14]),
    st.sampled_from([[], ["time"], ["site"], ["site", "wave"]]),
    st.integers(0, 3),
)
def test_batches_equal_a_regression_on_each_querys_complete_rows(seed, missing, columns, context, size):
    frame = table(seed, missing, columns).drop(columns=list({"time", "site", "wave"} - {*context}))
    test = study_of(frame, {"test": "fisher-z", "context": context}).tester.test
    rng, nodes = np.random.default_rng(seed), np.arange(len(test.table.nodes))
    chances = np.where(np.isin(nodes, test.table.exogenous), len(nodes) / 2, 1)
    picks = np.array([rng.choice(nodes, size + 2, False, chances / chances.sum()) for _ in range(12)])
    queries = Queries(picks[:, 0], picks[:, 1], np.sort(picks[:, 2:]))
    fast, plain = test.test_batch(queries), Answers.of(map(test.test, queries))
    assert np.array(fast) == pytest.approx(np.array(plain), rel=1e-4, abs=1e-6, nan_ok=True)


def test_given_domains_it_is_the_partial_correlation_of_least_squares():
    from statsmodels.formula.api import ols

    frame = table(0, 0.05).drop(columns=["time", "wave"])
    answer = driftgraph.ci_test(frame, "fisher-z", context="site").answer("V0", "V2", ["V3", "site"])
    fit = ols("V0 ~ V2 + V3 + site", frame).fit()
    correlation = abs(t := fit.tvalues["V2"]) / np.sqrt(t * t + fit.df_resid)
    assert answer[1:] == pytest.approx((np.arctanh(correlation) * np.sqrt(fit.df_resid - 1), correlation, fit.nobs))
