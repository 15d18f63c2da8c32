"""The default search: what the Gram matrix proposes, and what the loop makes of it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import pairs, world
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.plugin import padded
from driftgraph_plugins.algorithms.cdnod.additive_score import AdditiveScore
from driftgraph_plugins.algorithms.cdnod.skeleton_search import SkeletonSearch

seeds = st.integers(0, 10**6)


def edges_of(frame, separators=True, **fields):
    study = study_of(frame, fields)
    skeleton = SkeletonSearch(study, pool_size=12, shift_test=True, separators=separators).run()
    return {frozenset(study.table.names(line)) for line in skeleton.graph.lines}


def found_and_false(worlds, **fields):
    """The share of the true edges that are found, and the share of those found that are false."""
    counts = np.zeros(3)
    for truth in worlds:
        found, true = edges_of(truth.frame, **fields), set(map(frozenset, truth.arrows))
        counts += len(found & true), len(true), len(found)
    return counts[0] / counts[1], 1 - counts[0] / counts[2]


def mixed_frame(seed, rows=400):
    rng = np.random.default_rng(seed)
    a, *noise = rng.normal(size=(4, rows))
    kind = np.digitize(a + noise[0], [-1, 0.5])
    b = a * a + (kind == 1) + noise[1]
    return pd.DataFrame({"a": a, "b": b, "c": b - a + noise[2], "kind": np.array(list("xyz"))[kind]})


@settings(max_examples=5)
@given(seeds)
def test_the_gram_matrix_gives_the_regressions_on_the_rows(seed):
    models = study_of(mixed_frame(seed).assign(site=np.arange(400) % 3), {"context": "site"}).models
    gram, sites = models.gram(True), np.eye(3)[models.table.context.domain]

    def left(values, *nodes):
        design = np.column_stack([sites, *(models.basis(node)[: gram.widths[node]].T for node in nodes)])
        return values - design @ np.linalg.lstsq(design, values)[0]

    c = models.basis(2)[0].astype(float)
    assert gram.explained(2, [0, 3]) == pytest.approx(1 - left(c, 0, 3).var() / left(c).var(), abs=1e-3)
    straight = models.gram(False)
    a, b, c = (models.plain(node) - sites @ np.linalg.lstsq(sites, models.plain(node))[0] for node in range(3))
    precision = np.linalg.inv(np.cov([a, b, c]))
    partial = abs(precision[0, 2]) / np.sqrt(precision[0, 0] * precision[2, 2])
    z = straight.dependence(np.array([0]), np.array([2]), padded([[1]]))
    assert z[0] == pytest.approx(partial * 397**0.5, rel=1e-3)


@settings(max_examples=10)
@given(seeds, st.integers(0, 3), st.frozensets(st.integers(0, 3)))
def test_the_score_of_each_addition_and_removal_is_that_of_the_new_parents(seed, node, parents):
    models = study_of(mixed_frame(seed), {}).models
    score, parents = AdditiveScore(models.table, models.gram(True), 0.01), parents - {node}
    others = np.array([other for other in range(4) if other != node])
    plain = [score.local(node, parents ^ {other}) for other in others.tolist()]
    assert score.toggled(node, parents, others) == pytest.approx(plain, abs=0.01)


def test_thirty_rows_give_many_edges_and_few_false_ones():
    found, false = found_and_false(world(seed, simulate="linear", variables=10, rows=30) for seed in range(25))
    assert found > 0.25
    assert false < 0.15


def test_a_dense_graph_keeps_the_edges_that_some_small_set_hides():
    worlds = [world(seed, simulate="linear", variables=14, degree=7, rows=1000) for seed in range(2)]
    found, false = found_and_false(worlds, test="fisher-z")
    assert found > 0.75
    assert false < 0.15


def test_paths_that_cancel_in_a_dense_graph_of_growing_scales_cost_few_edges():
    def lost(rng):
        slopes = rng.uniform(0.5, 2, (16, 16)) * rng.choice([-1, 1], (16, 16))
        slopes = np.tril(slopes * (rng.random((16, 16)) < 0.45), -1)
        frame = pd.DataFrame(np.linalg.solve(np.eye(16) - slopes, rng.uniform(-1, 1, (16, 1000))).T).add_prefix("v")
        return len({frozenset(frame.columns[pair]) for pair in np.argwhere(slopes)} - edges_of(frame, test="fisher-z"))

    assert np.median([lost(np.random.default_rng(seed)) for seed in range(15)]) <= 3  # of about 54


def test_unrelated_columns_cost_few_edges():
    alone = crowded = 0
    for seed in range(12):
        truth = world(seed, simulate="linear", variables=10, rows=50)
        noise = pd.DataFrame(np.random.default_rng([seed, 1]).normal(size=(50, 60))).add_prefix("noise")
        true = set(map(frozenset, truth.arrows))
        alone += len(edges_of(truth.frame, test="fisher-z") & true)
        crowded += len(edges_of(truth.frame.join(noise), test="fisher-z") & true)
    assert crowded > 0.7 * alone


def test_separators_remove_the_edges_by_which_a_dag_makes_up_for_a_hidden_cause():
    hidden, a, d, *noise = np.random.default_rng(0).normal(size=(5, 1500))
    frame = pd.DataFrame({"A": a, "B": a + hidden + noise[0], "C": d + hidden + noise[1], "D": d})
    assert edges_of(frame, alpha=1e-4) == set(map(frozenset, ["AB", "BC", "CD"]))
    assert len(edges_of(frame, separators=False, alpha=1e-4)) > 3


def test_two_effects_whose_gains_vary_are_separated_by_their_cause_and_not_by_their_child():
    def is_linked(rng):
        time, (a, *noise) = np.linspace(0, 1, 3000), rng.normal(size=(4, 3000))
        gains = 1 + 0.9 * np.cos(rng.uniform(4, 12, (2, 1)) * time + rng.uniform(0, 7, (2, 1)))
        b, c = gains * a + 0.5 * np.array(noise[:2])
        frame = pd.DataFrame({"A": a, "B": b, "C": c, "D": b + c + 0.5 * noise[2], "time": time})
        return frozenset("BC") in edges_of(frame, context="time")

    assert sum(is_linked(np.random.default_rng(seed)) for seed in range(12)) <= 3


def test_a_cause_of_the_spread_is_found_though_no_mean_follows_it():
    a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    b *= np.exp(0.6 * a)
    frame = pd.DataFrame({"A": a, "B": b, "C": a + c})
    assert edges_of(frame, alpha=1e-4) == set(map(frozenset, ["AB", "AC"]))


@mostly(0.9, against=0.65)
def test_a_weak_cause_is_found_beside_strong_ones_that_drown_its_correlation():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 1000))
    assert frozenset("AY") in edges_of(pd.DataFrame({"A": a, "B": b, "C": c, "Y": 0.3 * a + 5 * (b + c) + noise}))


def with_copies(a, *noise):
    return {"A": a, "B": a + 0.03 * noise[0], "C": a + 0.03 * noise[1], "D": a + 0.03 * noise[2], "Y": a + noise[3]}


def with_twin(a, *noise):
    return {"A": a, "B": a + 0.02 * noise[0], "Y": a + noise[1]}


def with_total(a, b, *noise):
    return {"A": a, "B": b, "C": a + b + 0.01 * noise[0], "Y": 2 * a + b + noise[1]}


@pytest.mark.parametrize("columns", [with_copies, with_twin, with_total])
def test_columns_that_stand_in_for_each_other_do_not_hide_their_effect(columns):
    for noise in np.random.default_rng(0).normal(size=(5, 5, 1000)):
        assert any("Y" in pair for pair in edges_of(pd.DataFrame(columns(*noise))))


def test_near_copies_of_an_effect_do_not_hide_its_causes():
    found = 0
    for rng in map(np.random.default_rng, range(3)):
        causes = rng.normal(size=(1500, 3))
        effects = causes @ rng.uniform(0.7, 1.3, (3, 5)) + 0.05 * rng.normal(size=(1500, 5))
        edges = edges_of(pd.DataFrame(np.hstack([causes, effects]), columns=list("ABCvwxyz")))
        found += len(edges & {frozenset(cause + effect) for cause in "ABC" for effect in "vwxyz"})
    assert found >= 36  # of 45


def test_a_defined_column_has_its_parts_as_its_only_causes():
    size, price, rent, bonus = np.random.default_rng(0).normal(size=(4, 600))
    frame = pd.DataFrame({"size": size, "revenue": 2 * size + price, "cost": size + rent})
    frame = frame.assign(profit=frame.revenue - frame.cost)
    frame = frame.assign(bonus=frame.profit + bonus)
    knowledge = {"required": [["revenue", "profit"], ["cost", "profit"]]}
    result = driftgraph.discover(frame, knowledge=knowledge, alpha=1e-4)
    expected = ["revenue size", "cost size", "profit revenue", "cost profit", "bonus profit"]
    assert {" ".join(sorted((edge.source, edge.target))) for edge in result.findings.edges} == set(expected)
    assert not result.warnings


def test_the_orientation_does_not_change_the_edges():
    frame = world(simulate="random", variables=8, degree=3, rows=400).frame
    found = [driftgraph.discover(frame, context="time", orientation=each) for each in ([], ["colliders", "meek"], None)]
    assert pairs(found[0]) == pairs(found[1]) == pairs(found[2])


def test_a_column_that_only_follows_the_time_is_named_as_such():
    law, noise = np.arange(300) >= 200, np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"law": law, "deaths": noise - 2 * law, "month": np.arange(300)})
    result = driftgraph.discover(frame, context="month")
    assert "deaths" in result.changing
    assert [warning.split(".")[0] for warning in result.warnings] == ["'law' is a function of the context alone"]
