from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import stats

import driftgraph
from driftgraph.simulate import Simulation
from driftgraph.simulate.sortability import sortability
from driftgraph_plugins.simulators.sem import NOISES


def sem(**fields):
    return Simulation(simulate="sem", **fields).draw()


def regression(world, child, rows=slice(None)):
    """The slopes on its parents, and the residuals."""
    frame = world.frame[rows]
    causes = frame[sorted(a for a, b in world.arrows if b == child)].assign(constant=1)
    slopes = np.linalg.lstsq(causes, frame[child])[0]
    return slopes[:-1], frame[child] - causes @ slopes


def test_a_raw_linear_model_has_the_stated_weights_and_noise():
    world = sem(scale="raw", rows=20_000, degree=3, weights=[1, 1.5], deviations=[2, 2])
    for child in world.frame:
        slopes, residuals = regression(world, child)
        assert np.all(np.abs(np.abs(slopes) - 1.25) < 0.3)
        assert residuals.std() == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("noise", NOISES)
def test_each_noise_is_the_standardised_distribution_of_its_name(noise):
    named = {"gaussian": stats.norm(), "uniform": stats.uniform(), "laplace": stats.laplace(), "student": stats.t(3)}
    law = (named | {"exponential": stats.expon(), "gumbel": stats.gumbel_r()})[noise]
    column = sem(noise=noise, degree=0, variables=2, scale="raw", rows=20_000).frame["V1"]
    assert stats.kstest(law.mean() + law.std() * column, law.cdf).statistic < 0.02


def test_both_graphs_have_the_degree_and_only_one_has_hubs():
    degrees = {}
    for graph in ("random", "scale-free"):
        arrows = sem(graph=graph, variables=1000, degree=4, rows=10, scale="internal").arrows
        assert len(arrows) == pytest.approx(2000, rel=0.1)
        degrees[graph] = max(Counter(end for arrow in arrows for end in arrow).values())
    assert degrees["random"] < 20 < 35 < degrees["scale-free"]


def test_each_scale_hides_one_more_way_to_sort():
    def mean(scale, by):
        worlds = [sem(scale=scale, variables=30, degree=4, rows=300, seed=seed) for seed in range(12)]
        return np.mean([sortability(world.frame, world.arrows, by) for world in worlds])

    assert mean("raw", "variance") > 0.9
    assert mean("standardized", "variance") == mean("internal", "variance") == 0.5
    assert mean("standardized", "r2") == pytest.approx(mean("raw", "r2"))
    assert mean("standardized", "r2") > 0.75 > 0.62 > mean("internal", "r2")


def test_a_seed_keeps_its_graph_along_a_grid():
    grid = [{"rows": 50}, {"noise": "gumbel"}, {"mechanism": "neural"}, {"scale": "raw"}, {"interventions": 3}]
    assert {sem(seed=3, **fields).arrows for fields in grid} == {sem(seed=3).arrows}


@pytest.mark.parametrize("mechanism", ["additive", "gaussian-process", "neural"])
def test_a_curved_mechanism_is_a_function_of_the_parents_plus_noise(mechanism):
    bends = []
    for seed in range(8):
        world = sem(mechanism=mechanism, variables=2, degree=1, scale="raw", rows=4000, seed=seed)
        ((cause, effect),) = world.arrows
        along = world.frame.sort_values(cause)[effect]
        assert along.diff().std() / 2**0.5 == pytest.approx(1, abs=0.06)
        bends.append(regression(world, effect)[1].std())
    assert max(bends) > 1.1


@pytest.mark.parametrize(("intervention", "slope", "spread"), [("hard", 0, 1), ("shift", 1, 1), ("noise", 1, 2)])
def test_an_intervention_changes_its_targets_alone(intervention, slope, spread):
    world = sem(variables=5, degree=3, scale="raw", rows=30_000, interventions=2, targets=2, intervention=intervention)
    assert set(world.forces) == set().union(*world.interventions.values())
    assert len(world.forces) == 4
    for domain, targets in world.interventions.items():
        for child in world.variables:
            usual = regression(world, child, world.frame["domain"] == "observed")[0]
            slopes, residuals = regression(world, child, world.frame["domain"] == domain)
            assert slopes == pytest.approx(usual * (slope if child in targets else 1), abs=0.12)
            assert residuals.std() == pytest.approx(spread if child in targets else 1, rel=0.05)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"weights": [2, 1]}, "must be a range"),
        ({"targets": 11}, "as many variables"),
        ({"interventions": 9, "rows": 50}, "at least 100 rows"),
        ({"variables": 300, "degree": 50, "weights": [2, 3], "scale": "raw", "rows": 20}, "explode"),
    ],
)
def test_what_cannot_be_drawn_is_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        sem(**fields)


@pytest.mark.skipif(not find_spec("pgmpy"), reason="needs the extra `networks`")
def test_bnlearn_s_networks_load_by_name():
    for network, size in (("asia", (8, 8)), ("ALARM", (37, 46)), ("child", (20, 25))):
        world = Simulation(simulate="bif", network=network, rows=20).draw()
        assert (len(world.variables), len(world.arrows)) == size
    with pytest.raises(driftgraph.SpecError, match="Did you mean 'alarm'"):
        Simulation(simulate="bif", network="alram").draw()
