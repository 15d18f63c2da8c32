import numpy as np
import pytest

import driftgraph
from compare_helpers import registered
from driftgraph.plugin import Capabilities, registry
from driftgraph.simulate import Simulation
from driftgraph.testing import check_plugin

WORLD = Simulation(simulate="linear", variables=12, degree=1.5, rows=1500, seed=1).draw()
TRUE = set(map(frozenset, WORLD.arrows))


def shuffled(x, y, z):
    """A permutation test of the residuals' covariance, with 99 permutations."""
    z = np.column_stack([np.ones(len(x)), z])
    x, y = (side[:, 0] - z @ np.linalg.lstsq(z, side[:, 0])[0] for side in (x, y))
    null = np.array([x @ np.roll(y, 1 + shift) for shift in range(99)])
    return (1 + np.sum(np.abs(null) >= abs(x @ y))) / 100


def with_floor(smallest_p):
    return registered(shuffled, capabilities=Capabilities(sets=False, linear=True, smallest_p=smallest_p))


@pytest.mark.parametrize("algorithm", ["pc", "fci", "cdnod"])
def test_a_search_raises_its_own_level_to_the_floor(algorithm):
    with with_floor(0.01):
        findings = driftgraph.discover(WORLD.frame, test="shuffled", algorithm=algorithm).findings
    assert findings.search.alpha == pytest.approx(0.01, rel=1e-5)
    assert len({frozenset((edge.source, edge.target)) for edge in findings.edges} & TRUE) >= 0.8 * len(TRUE)


@pytest.mark.parametrize(("declared", "alpha"), [(0.01, 0.001), (0, 0.001), (0, None), (0.2, None)])
def test_a_level_out_of_reach_is_refused_whether_or_not_the_floor_is_declared(declared, alpha):
    with with_floor(declared), pytest.raises(driftgraph.SpecError, match=f"no p-value below {declared or 0.01}"):
        driftgraph.discover(WORLD.frame, test="shuffled", algorithm="pc", alpha=alpha)


def test_a_table_without_dependences_is_not_blamed_on_a_floor():
    noise = np.random.default_rng(0).normal(size=(200, 12))
    assert not driftgraph.discover(noise, test="fisher-z", algorithm="pc", alpha=1e-7).findings.edges


def test_bonferroni_s_rule_over_the_domains_raises_a_function_s_floor():
    frame = WORLD.frame[["V1", "V2"]].assign(site=np.resize(list("abcdefgh"), len(WORLD.frame)))
    with with_floor(0.01), pytest.raises(driftgraph.SpecError, match=r"no p-value below 0\.08"):
        driftgraph.discover(frame, context="site", test="shuffled")


@pytest.mark.parametrize(("declared", "passes"), [(0.01, True), (0, False), (0.001, False), (0.05, False)])
def test_the_conformance_check_wants_the_true_floor(declared, passes):
    with with_floor(declared):
        (outcome,) = check_plugin("shuffled", only="smallest-p")
    assert outcome.passed == passes
    assert "is 0.01," in outcome.detail


@pytest.mark.parametrize("name", ["cmi-knn", "histogram", "minimax-l1"])
def test_the_built_in_permutation_tests_have_no_floor_since_they_fit_a_tail(name):
    assert registry().entry("test", name).plugin.capabilities.smallest_p == 0
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    test = driftgraph.ci_test({"x": x, "y": 2 * x + noise}, {"name": name, "permutations": 63})
    assert test.p_value("x", "y") < 1e-4
