"""The fitted mechanism against plain least squares."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.errors import DataError
from driftgraph.models import Mechanism
from driftgraph.models.mechanism.terms import ROWS_FOR_A_BASIS
from driftgraph.numerics.groups import Groups, within_groups
from driftgraph.stages.fitted_graph import FittedGraph
from shift_samples import known


def mechanism_of(frame, edges, **fields):
    found = FittedGraph(*known(frame, edges, **fields))
    return found.mechanisms(found.table.index("y"))[0]


@given(st.integers(0, 10**6))
def test_taking_out_groups_equals_regression_on_their_indicators_and_trends(seed):
    rng = np.random.default_rng(seed)
    units, times, along = np.sort(rng.integers(4, size=80)), rng.integers(3, size=80), rng.random(80)
    values = rng.normal(size=(2, 80))
    design = np.vstack([np.eye(4)[units].T, np.eye(3)[times].T, np.eye(3)[times].T * along]).T
    plain = values.T - design @ np.linalg.lstsq(design, values.T)[0]
    assert within_groups([Groups(units), Groups(times, along)], values) == pytest.approx(plain.T, abs=1e-3)


@mostly(0.8)
def test_a_straight_mechanism_is_least_squares_with_and_without_a_parent():
    rng = np.random.default_rng(1)
    a, noise, other = rng.normal(size=(3, 500))
    b = 100 + 5 * (a + other)
    mechanism = mechanism_of(pd.DataFrame({"a": a, "b": b, "y": (y := 2 * a - b + noise)}), ["a --> y", "b --> y"])
    slope = mechanism.mean_slope(0)
    assert mechanism.estimate(slope)[0] == pytest.approx(np.linalg.lstsq(np.c_[a, b, np.ones(500)], y)[0][0])
    line, covariance = np.polyfit(a, y, 1, cov=True)
    value, reach = mechanism.without([1]).estimate(slope)
    assert (value, reach) == (pytest.approx(line[0]), pytest.approx(1.96 * covariance[0, 0] ** 0.5, rel=0.1))


@mostly(0.9)
def test_learning_from_further_rows_equals_fitting_them_all():
    x, noise = np.random.default_rng(2).normal(size=(2, 400))
    x[300:] += 4
    y = x + noise + 0.5 * (np.arange(400) >= 300) * (x - 4)
    mechanism = mechanism_of(pd.DataFrame({"x": x[:300], "y": y[:300]}), ["x --> y"])
    after = mechanism.updated(x[None, 300:], y[300:] - mechanism.predict(x[None, 300:]), np.inf)
    plain = np.linalg.lstsq(np.c_[x, np.eye(2)[(np.arange(400) >= 300) * 1]], y)[0][0]
    assert after.estimate(after.mean_slope(0))[0] == pytest.approx(plain)


def test_a_long_table_chooses_its_basis_on_some_rows_and_fits_all():
    x, noise = np.random.default_rng(3).normal(size=(2, 2 * ROWS_FOR_A_BASIS + 1000))
    mechanism = mechanism_of(pd.DataFrame({"x": x, "y": np.tanh(2 * x) + 0.3 * noise}), ["x --> y"])
    at = np.linspace(-2, 2, 9)
    assert mechanism.freedom > len(x) - 20
    assert mechanism.predict({"x": at}) == pytest.approx(np.tanh(2 * at), abs=0.06)


@pytest.mark.parametrize("held", [False, True])
def test_weights_and_covariances_equal_those_of_statsmodels(held):
    rng = np.random.default_rng(4)
    site, (a, b, noise) = np.arange(4000) % 20, rng.normal(size=(3, 4000))
    frame = pd.DataFrame({"a": a, "b": b, "y": np.tanh(a) + b + noise * (1 + abs(b)) / 4 + held * site, "site": site})
    found = FittedGraph(*known(frame, ["a --> y", "b --> y"], "site", "y" * held, types={"site": "categorical"}))
    (mechanism,), observed, domain = found.mechanisms(2), found.observed(2), found.table.context.domain
    features = mechanism.features(observed.values).T
    model = sm.OLS(observed.targets[0], np.c_[features, np.eye(20)[domain] if held else np.ones(4000)])
    own, clusters = slice(features.shape[1]), {"groups": domain, "use_correction": False}
    plain, white, clustered = model.fit(), model.fit(cov_type="HC1"), model.fit(cov_type="cluster", cov_kwds=clusters)
    expected = np.array([fit.cov_params()[own, own] for fit in (plain, white, clustered)])
    expected[2] *= 20 / 19
    assert not mechanism.basis.is_linear
    assert mechanism.weights == pytest.approx(plain.params[own], rel=1e-3, abs=1e-4)
    assert (mechanism.noise**2, mechanism.freedom) == pytest.approx((plain.scale, plain.df_resid))
    assert mechanism.covariances.matrices == pytest.approx(expected, rel=1e-3, abs=1e-3 * expected.max())


def shop(seed, rows):
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(size=rows), rng.choice(["red", "green", "blue"], rows)
    y = 2 * np.tanh(2 * x) + 3 * (kind == "red") + 0.5 * rng.normal(size=rows)
    return pd.DataFrame({"x": x, "kind": kind, "y": y})


def test_new_rows_are_predicted_and_scored_by_name():
    mechanism, new = mechanism_of(shop(0, 2000), ["x --> y", "kind --> y"]), shop(1, 4000)
    scores = mechanism.scores(new)
    assert scores.level * mechanism.noise == pytest.approx((new.y - mechanism.predict(new)).to_numpy())
    assert [scores.level.mean(), scores.spread.mean(), *scores.gains.mean(axis=1)] == pytest.approx([0] * 3, abs=0.2)
    assert mechanism.scores(new.assign(y=new.y + 1)).level.mean() == pytest.approx(2, abs=0.3)
    assert mechanism.scores(new.assign(y=new.y + np.tanh(2 * new.x))).gains.mean() > 1
    odd = mechanism.predict({"x": [0, 0, np.nan], "kind": ["unheard of", None, "red"]})
    assert np.isnan(odd).tolist() == [False, True, True]
    with pytest.raises(DataError, match="lack the column 'kind'"):
        mechanism.predict(new[["x"]])


@pytest.mark.parametrize("edges", [[], ["x --> y", "kind --> y"]])
def test_a_saved_mechanism_holds_no_rows_and_scores_alike(edges):
    mechanism, new = mechanism_of(shop(0, 5000), edges), shop(1, 50)
    text = json.dumps(mechanism.to_dict(), allow_nan=False)
    loaded = Mechanism.from_dict(json.loads(text))
    assert text.count(",") < 1000
    assert loaded.to_dict() == mechanism.to_dict()
    assert np.array_equal(loaded.predict(new), mechanism.predict(new))
    assert loaded.scores(new).gains == pytest.approx(mechanism.scores(new).gains)


def test_a_growing_series_is_fitted_in_logs_and_predicted_in_its_units():
    steps, noise = np.random.default_rng(5).normal(size=(2, 500))
    x = np.exp((0.01 + 0.02 * steps).cumsum())
    frame = pd.DataFrame({"x": x, "y": 3 * x**2 * np.exp(0.02 * noise), "t": range(500)})
    (mechanism,) = study_of(frame, {"context": "t"}).models.fit_in_logs(1, ((0, 0),), None)
    assert mechanism.estimate(mechanism.mean_slope(0))[0] == pytest.approx(2, abs=0.02)
    assert mechanism.predict({"x": [2, 20]}) == pytest.approx([12, 1200], rel=0.03)
    assert np.isfinite(mechanism.scores({"x": [0], "y": [-1]}).level).all()
