import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph_plugins.likelihood.block_regression import Design
from driftgraph_plugins.likelihood.counts import fit_counts
from driftgraph_plugins.likelihood.model import MechanismModel

W, X, NOISE = np.random.default_rng(0).normal(size=(3, 2000))
LATENT = 0.7 * (W + X) + NOISE
TIED = {
    "flag": LATENT > 0,
    "rounded": np.round(LATENT),
    "clipped": np.minimum(LATENT, 1),
    "slightly clipped": np.maximum(LATENT, -2.2),
    "mostly zero": np.expm1(np.maximum(LATENT - 0.8, 0)),
    "labels": np.array(list("bca"))[np.digitize(LATENT, [-0.5, 0.5])],
}


def model_of(context=(), **columns):
    return MechanismModel(study_of(pd.DataFrame(columns), {"context": context, "lags": 0}).models)


def gain(model, child, *parents):
    fits = (model.fit(child, frozenset(causes)) for causes in (parents, ()))
    return next(fits).log_evidence - next(fits).log_evidence


@pytest.mark.parametrize("kind", TIED)
def test_ties_favour_neither_direction_but_a_collider_still_shows(kind):
    model = model_of(w=W, x=X, y=TIED[kind])
    assert not model.has_density(2)
    assert gain(model, 2, 1) == pytest.approx(gain(model, 1, 2), rel=0.08)
    assert gain(model, 2, 0, 1) > gain(model, 2, 0) + gain(model, 1, 2) + 15


@mostly(0.7)
def test_a_flag_has_the_likelihood_of_probit_regression():
    w, x, noise = np.random.default_rng(0).normal(size=(3, 2000))
    flag = 0.7 * (w + x) + noise > 0
    sign, design = np.where(flag, 1, -1), np.array([np.ones(2000), w, x])
    best = -optimize.minimize(lambda weights: -stats.norm.logcdf(sign * (weights @ design)).sum(), np.zeros(3)).fun
    alone = -2000 * stats.bernoulli(flag.mean()).entropy()
    model = model_of(w=w, x=x, y=flag)
    assert gain(model, 2, 0, 1) + model.fit(2, frozenset({0, 1})).cost == pytest.approx(best - alone, abs=4)


@pytest.mark.parametrize("kind", TIED)
def test_an_unrelated_parent_gains_a_tied_variable_nothing(kind):
    assert gain(model_of(x=np.roll(X, 1), y=TIED[kind]), 1, 0) < 3


def test_counts_favour_neither_direction_and_see_any_interaction():
    w, x = W > 0, X > 0
    models = model_of(w=w, x=x, y=w ^ x ^ (NOISE > 1), z=TIED["labels"]).models

    def evidence(child, *parents):
        return fit_counts(models, child, frozenset(parents)).log_evidence

    assert evidence(3, 1) == pytest.approx(evidence(1, 3))
    assert evidence(2, 0, 1) > 400 > 5 > evidence(2, 0)


def test_a_sparse_column_is_not_fitted_exactly():
    sparse = np.where(np.arange(2000) % 66 == 0, NOISE, np.nan)
    model = model_of("t", w=W, x=X, y=sparse, t=np.arange(2000))
    assert abs(gain(model, 2, 0, 1)) < 8
    assert np.isfinite(
        MechanismModel(model.models.part(model.table.take(np.arange(1, 60)))).fit(2, frozenset({0})).log_evidence
    )


def test_a_slope_that_flips_its_sign_is_seen():
    flip = np.where(np.arange(2000) < 1000, 1.5, -1.5)
    assert gain(model_of("t", x=X, y=flip * X + NOISE, t=np.arange(2000)), 1, 0) > 500


@mostly(0.8)
def test_levels_that_many_domains_share_are_no_dependence():
    levels, x, y = np.random.default_rng(0).normal(size=(3, 2000))
    domain = np.arange(2000) // 20
    level = 2 * levels[domain]
    assert gain(model_of("d", x=level + x, y=level + y, d=[f"d{k}" for k in domain]), 1, 0) < 15


@given(st.integers(0, 1000))
def test_a_design_that_grows_equals_one_made_at_once(seed):
    features = np.random.default_rng(seed).normal(size=(9, 200)).astype(np.float32)
    blocks, values = [(features[:6], [2, 4]), (features[6:8], [2])], features[[0, 6, 8]].sum(axis=0)
    grown = Design.constant(200).extended(blocks[:1]).extended(blocks[1:]).posterior(values)
    whole = Design.constant(200).extended(blocks).posterior(values)
    assert grown[0] == pytest.approx(whole[0], abs=1e-4)
    assert grown[0][[1, 7]] == pytest.approx([1, 1], abs=0.3)
