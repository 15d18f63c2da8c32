"""The fitted mechanism against plain least squares."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftgraph.models.mechanism import terms as modules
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


def test_learning_from_further_rows_equals_fitting_them_all():
    x, noise = np.random.default_rng(2).normal(size=(2, 400))
    x[300:] += 4
    y = x + noise + 0.5 * (np.arange(400) >= 300) * (x - 4)
    mechanism = mechanism_of(pd.DataFrame({"x": x[:300], "y": y[:300]}), ["x --> y"])
    after = mechanism.updated(x[None, 300:], y[300:] - mechanism.predict(x[None, 300:]), np.inf)
    plain = np.linalg.lstsq(np.c_[x, np.eye(2)[(np.arange(400) >= 300) * 1]], y)[0][0]
    assert after.estimate(after.mean_slope(0))[0] == pytest.approx(plain)


def test_a_long_table_chooses_its_basis_on_some_rows_and_fits_all(monkeypatch):
    x, noise = np.random.default_rng(3).normal(size=(2, 5000))
    frame = pd.DataFrame({"x": x, "y": np.tanh(2 * x) + 0.3 * noise})
    whole = mechanism_of(frame, ["x --> y"])
    monkeypatch.setattr(modules, "ROWS_FOR_A_BASIS", 1000)
    quick, at = mechanism_of(frame, ["x --> y"]), np.linspace(-2, 2, 9)[None]
    assert quick.freedom > 4980
    assert quick.predict(at) == pytest.approx(whole.predict(at), abs=0.06)
