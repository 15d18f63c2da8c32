import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.ar_model import ar_select_order
from statsmodels.tsa.stattools import acf

from driftgraph.numerics.serial_null import bartlett_tail, best_order
from series_samples import noises, remembering


@pytest.mark.parametrize("noise", noises(3, 2, 400))
def test_bartletts_tail_is_a_t_test_with_fewer_rows(noise):
    a, b = remembering(noise, 0.6)
    first, second = (acf(series, nlags=99)[1:] for series in (a, b))
    freedom = 400 / (1 + 2 * max(first @ second, min(first @ first, second @ second))) - 6
    correlation = abs(np.corrcoef(a, b)[0, 1])
    expected = 2 * stats.t.sf(correlation * np.sqrt(freedom / (1 - correlation**2)), freedom)
    assert bartlett_tail(a, b) == pytest.approx(expected)


@pytest.mark.parametrize("noise", noises(3, 400))
def test_the_best_order_is_that_of_bic(noise):
    series = remembering(noise, 0.5, -0.2, 0.15)
    past = np.array([series[6 - lag : -lag] for lag in range(1, 7)])
    expected = ar_select_order(series, 6, "bic", trend="n").ar_lags or []
    assert best_order(past @ past.T, past @ series[6:], series[6:]) == len(expected)
