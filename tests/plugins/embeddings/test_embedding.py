import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import chain, world
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.numerics.embedded_modules import change_dependence, gram_factor, principal_components
from driftgraph.numerics.kernels import gaussian_factor, gaussian_kernel, median_distance, squared_distances

seeds = st.integers(0, 10_000)


def centred(gram):
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()


@settings(max_examples=12)
@given(seeds, st.sampled_from([(), (0,), (0, 2)]), st.sampled_from([["time"], ["site"], ["site", "time"]]))
def test_the_low_rank_embedding_equals_eq_3_computed_densely(seed, parents, context):
    frame = chain(seed, rows=90).assign(site=np.arange(90) % 3)[["A", "B", "D", *context]]
    options = {"tolerance": 1e-12, "most_rank": 3000, "x_width": 1.5, "time_width": 0.2}
    fast, dense = (
        study_of(frame, {"context": context, "lags": 0, "embedding": {"name": name, **options}}).embedding.module(
            [1], parents
        )
        for name in ("kernel", "kernel-exact")
    )
    assert np.linalg.norm(fast @ fast.T - dense @ dense.T) < 1e-5 * np.linalg.norm(dense @ dense.T)


@settings(max_examples=8)
@given(seeds)
def test_eq_3_equals_proposition_1_with_explicit_feature_maps(seed):
    options = {"name": "kernel-exact", "x_width": 1.0, "time_width": 0.2, "ridge": 0.5, "linear_term": False}
    study = study_of(chain(seed, rows=40), {"context": "time", "lags": 0, "embedding": options})
    x, y = ((column - column.mean())[:, None] / column.std() for column in study.table.values[:2])
    time = study.table.context.position[:, None]
    k_x, k_c = gaussian_kernel(x, x, 1), gaussian_kernel(time, time, 0.2)
    phi_x, phi_y = (gaussian_factor(values, 1, 1e-14, 40) for values in (x, y))
    phi_y -= phi_y.mean(axis=1, keepdims=True)
    inverse = np.linalg.inv(k_x * k_c + 0.5 * np.eye(40))
    explicit = np.array([(phi_y @ inverse @ np.diag(k) @ k_x @ phi_x.T / 40).ravel() for k in k_c])
    factor = study.embedding.module([1], [0])
    assert factor @ factor.T == pytest.approx(explicit @ explicit.T, abs=1e-8)


@given(seeds)
def test_eq_4_eq_7_and_kernel_pca_equal_their_dense_forms(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 30, 2))
    m_a, m_b = (centred(np.exp(-squared_distances(e, e) / (2 * median_distance(e) ** 2))) for e in (a, b))
    f_a, f_b = (gram_factor(e, "gaussian", tolerance=1e-12) for e in (a, b))
    assert f_a @ f_a.T == pytest.approx(m_a, abs=1e-6)
    assert change_dependence(f_a, f_b) == pytest.approx(np.trace(m_a @ m_b) / np.trace(m_a) / np.trace(m_b), rel=1e-5)
    eigenvalues, directions = np.linalg.eigh(m_a)
    found, components = principal_components(f_a)
    assert found[0] == pytest.approx(eigenvalues[-1] / 30)
    assert abs(components[0] @ directions[:, -1]) == pytest.approx(30**0.5)


def test_a_module_that_does_not_change_has_no_dependence_to_measure():
    assert np.isnan(change_dependence(gram_factor(np.ones((9, 2)), "gaussian"), np.arange(9.0)[:, None]))


@pytest.mark.parametrize(("change", "least"), [("smooth", 0.93), ("sudden", 0.85)])
def test_the_first_component_follows_the_true_force(change, least):
    fits = []
    for truth in (world(seed, rows=1200, change=change) for seed in range(3)):
        forces = driftgraph.discover(truth.frame, context="time").findings.driving_forces
        fits += [abs(np.corrcoef(forces[v].components[0], truth.forces[v])[0, 1]) for v in truth.forces if v in forces]
    assert len(fits) >= 13
    assert np.median(fits) > least


def test_the_nile_drops_after_1898():
    assert driftgraph.discover({"builtin": "nile"}).findings.driving_forces["volume"].change_points == [1899]


@mostly(0.7)
def test_a_force_speaks_in_the_users_dates_and_domains():
    frame = chain(1).assign(time=pd.date_range("2020-01-01", periods=900))
    force = driftgraph.discover(frame, context="time").findings.driving_forces["B"]
    assert (force.context[0], force.parents) == ("2020-01-01", ["A"])
    assert len(force.change_points) == 1
    assert abs(pd.Timestamp(*force.change_points) - frame.time[450]).days <= 3
    frame = chain().assign(time=np.repeat(["west", "north", "south", "east"], 225))
    force = driftgraph.discover(frame, context="time").findings.driving_forces["B"]
    level = dict(zip(force.context, np.sign(force.components[0]), strict=True))
    assert level["west"] == level["north"] == -level["south"] == -level["east"]


@mostly(0.75)
def test_a_force_follows_the_mechanism_and_not_where_its_parent_lies():
    def stands_out(seed, **options):
        rng, site = np.random.default_rng(seed), np.arange(1600) % 8
        a = 3 * rng.normal(size=8)[site] + rng.normal(size=1600)
        frame = pd.DataFrame({"A": a, "B": a + 0.5 * rng.normal(size=1600) + (site == 5), "site": site})
        embedding = study_of(frame, {"context": "site", "embedding": {"name": "kernel", **options}}).embedding
        leading = principal_components(gram_factor(embedding.module([1], [0]), "linear"))[1][0]
        return np.abs(leading - np.median(leading)).argmax() == 5

    assert sum(map(stands_out, range(8))) >= 7
    assert sum(stands_out(seed, linear_term=False) for seed in range(8)) <= 3
