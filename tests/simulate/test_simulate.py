from graphlib import TopologicalSorter
from itertools import combinations, product
from math import inf, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from driftgraph.errors import SpecError
from driftgraph.simulate import DiscreteModel, Simulation
from driftgraph.simulate.drifting import LIGHT_NOISES, OTHER_NOISES

STATIONARY = ["linear", "discrete", "unit"]
MECHANISMS = ["additive", "skewed", "heavy-tailed", "transformed", "multiplicative"]
seeds = st.integers(0, 10**6)
models = st.builds(
    DiscreteModel.random, st.integers(2, 5), degree=st.floats(1, 4), levels=st.integers(2, 3), seed=seeds
)


def draw(design, **fields):
    return Simulation(simulate=design, **fields).draw()


def parents_of(world):
    return {name: [a for a, b in sorted(world.arrows) if b == name] for name in world.frame if name != world.context}


def slopes(frame, child, causes):
    centred = frame - frame.mean()
    return np.linalg.lstsq(centred[causes], centred[child])[0]


@given(st.sampled_from(["paper", "random", *STATIONARY]), seeds)
def test_the_same_fields_draw_the_same_acyclic_world(design, seed):
    simulation = Simulation(simulate=design, rows=30, seed=seed)
    first, again = simulation.draw(), Simulation.model_validate_json(simulation.model_dump_json()).draw()
    assert first.frame.equals(again.frame)
    assert first.arrows == again.arrows
    assert not first.frame.equals(draw(design, rows=30, seed=seed + 1).frame)
    assert len(list(TopologicalSorter(parents_of(first)).static_order())) == 8


@given(st.sampled_from(MECHANISMS), st.sampled_from(["smooth", "sudden", "domains"]), st.integers(10, 200), seeds)
def test_the_papers_modules_change(mechanism, change, rows, seed):
    world = draw("paper", mechanism=mechanism, change=change, rows=rows, seed=seed)
    assert list(world.forces) == ["V2", "V3", "V5", "V6", "V7"]
    assert np.allclose(world.frame.drop(columns=world.context).std(ddof=0, skipna=False), 1)
    for force in world.forces.values():
        assert (force.shape, force.min(), force.max()) == ((rows,), 0, 1)
        assert change == "smooth" or len(set(force)) <= world.frame[world.context].nunique()
        assert change != "sudden" or len(set(force)) <= 8


def test_forces_drive_the_mechanisms_and_nothing_else_changes():
    world = draw("random", variables=10, degree=0, change="domains", domains=6, rows=30_000)
    by_domain = world.frame.groupby("domain", sort=False)
    assert len(world.forces) == 4
    for name in parents_of(world):
        moments = [by_domain[name].transform(moment) for moment in ("mean", "std")]
        if name in world.forces:
            assert max(np.corrcoef(world.forces[name], moment)[0, 1] for moment in moments) > 0.99
        else:
            assert max(map(np.ptp, moments)) < 0.1


def test_memory_and_missing_cells():
    world = draw("random", degree=0, change="none", memory=0.8, missing=0.1, rows=10_000)
    variables = world.frame.drop(columns="time")
    assert not world.forces
    assert world.frame.time.tolist() == list(range(10_000))
    assert np.allclose(variables.isna().mean(), 0.1, atol=0.015)
    assert np.allclose(variables.corrwith(variables.shift()), 0.8, atol=0.03)


def test_noises_have_unit_variance():
    for noise in (*LIGHT_NOISES, *OTHER_NOISES["skewed"], *OTHER_NOISES["heavy-tailed"]):
        values = noise(np.random.default_rng(0), 200_000)
        assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=0.04)


def test_transformed_variables_keep_their_ranks():
    plain, warped = (draw("paper", mechanism=mechanism).frame for mechanism in ("additive", "transformed"))
    assert plain.rank().equals(warped.rank())
    assert (plain.corrwith(warped).drop("time") < 0.999).all()


@pytest.mark.parametrize("design", ["random", *STATIONARY])
def test_names_and_columns_hide_the_causal_order(design):
    world = draw(design, variables=300, rows=10)
    assert list(parents_of(world)) == [f"V{i + 1}" for i in range(300)]
    assert len(world.arrows) == pytest.approx(300, rel=0.2)
    assert np.mean([int(a[1:]) < int(b[1:]) for a, b in world.arrows]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("design", STATIONARY)
def test_the_arrows_are_the_direct_causes(design):
    world = draw(design, rows=50_000)
    parents = parents_of(world)
    order = list(TopologicalSorter(parents).static_order())
    for i, child in enumerate(order[1:], 1):
        found = np.abs(slopes(world.frame, child, order[:i])) > 0.05
        assert set(np.array(order[:i])[found]) == set(parents[child])
    assert design != "unit" or world.frame.stack().between(0, 1).all()


@pytest.mark.parametrize("design", STATIONARY)
def test_paths_cancel(design):
    world = draw(design, variables=6, degree=0, cancelling=2, cancellation=1, rows=50_000)
    parents = parents_of(world)
    direct = [(a, b) for a, b in world.arrows if not parents[a] and len(parents[b]) == 2]
    assert len(direct) == 2
    for source, sink in direct:
        assert abs(world.frame[source].corr(world.frame[sink])) < 0.015
        assert np.abs(slopes(world.frame, sink, parents[sink])).min() > 0.15


def test_weak_edges_are_weak():
    model = draw("discrete", variables=40, degree=1, weak=0.5, weak_scale=0.01, rows=10).model
    assert sum(model.edge_strength(*arrow) < 0.04 for arrow in model.arrows) == round(len(model.arrows) / 2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"simulate": "paper", "variables": 20}, "no use for 'variables'"),
        ({"simulate": "linear", "memory": 0.5}, "no use for 'memory'"),
        ({"simulate": "unit", "cancelling": 3}, "9 variables"),
        ({"simulate": "random", "change": "domains", "memory": 0.5}, "time context"),
        ({"simulate": "linear", "rows": 10**7, "variables": 100}, "at most"),
    ],
)
def test_fields_that_do_not_go_together(fields, message):
    with pytest.raises(ValidationError, match=message):
        Simulation(**fields)


@given(models)
def test_the_joint_is_the_product_of_the_conditionals(model):
    joint = model.joint()
    for cell in product(*map(range, joint.shape)):
        value = dict(zip(model.names, cell, strict=True))
        factors = (model.conditional(v)[tuple(value[u] for u in (*model.parents[v], v))] for v in model.names)
        assert joint[cell] == pytest.approx(prod(factors))
    assert np.allclose(model.joint(model.names[1::-1]), joint.sum(axis=tuple(range(2, joint.ndim))).T)


@given(models)
def test_samples_follow_the_joint(model):
    counts = np.zeros(model.joint().shape)
    np.add.at(counts, tuple(model.sample(20_000).to_numpy().T), 1)
    assert np.abs(counts / 20_000 - model.joint()).max() < 0.015


@given(models)
def test_lemma_3_1(model):
    floor = min(table.min() for table in model.tables.values())  # every other conditional is a mixture of these
    order = list(TopologicalSorter(model.parents).static_order())
    for (_, x), (size, y) in combinations(enumerate(order), 2):
        strength, epsilon = model.edge_strength(x, y), model.epsilon(x, y, set(order[:size]) - {x})
        assert floor**size * strength <= epsilon <= strength + 1e-12


def triangle(z_table):
    tables = {"X": [0.5, 0.5], "Y": [[0.8, 0.2], [0.2, 0.8]], "Z": z_table}
    return DiscreteModel({"X": (), "Y": ("X",), "Z": ("X", "Y")}, {v: np.array(t) for v, t in tables.items()})


def test_exact_values():
    model = triangle(np.full((2, 2, 2), 0.5))
    assert (model.edge_strength("X", "Y"), model.epsilon("X", "Y"), model.largest_k()) == pytest.approx((1.2, 0.6, 0.5))
    # P(Z = 1) = 0.5 + 0.5 y - 0.3 x, and X raises the mean of Y by 0.6: the two paths cancel.
    chance = np.array([[0.5, 1.0], [0.2, 0.7]])
    assert triangle(np.stack([1 - chance, chance], axis=-1)).largest_k() == pytest.approx(0)


@given(models)
def test_largest_k_equals_its_definition(model):
    ratios = [inf]
    for (x, y), z in product(model.arrows, model.names):
        if all({(v, z), (z, v)} & model.arrows for v in (x, y)):
            rest, collider = set(model.names) - {x, y, z}, {(x, z), (y, z)} <= model.arrows
            sets = ([*w, *[z] * collider] for size in range(len(rest) + 1) for w in combinations(rest, size))
            ratios += [model.epsilon(x, y, w) / model.edge_strength(x, y) for w in sets]
    assert model.largest_k() == pytest.approx(min(ratios))


def test_large_and_faulty_models_are_refused():
    model = draw("discrete", variables=100, degree=4, rows=10).model
    for too_large in (model.joint, model.largest_k):
        with pytest.raises(SpecError, match="fewer"):
            too_large()
    with pytest.raises(SpecError, match="distributions"):
        triangle(np.ones((2, 2, 2)))
    with pytest.raises(SpecError, match="cycle"):
        DiscreteModel({"A": ("A",)}, {"A": np.eye(2)})
    with pytest.raises(SpecError, match="no variable 'W1'"):
        model.epsilon("V1", "W1")
