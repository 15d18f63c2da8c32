from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from core_samples import arrows, chain, dags, lagged, pairs
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.graph import MixedGraph, nearest_dag
from driftgraph.search.equivalence import triples_of, true_pattern
from driftgraph.search.orders import Order, ParentChooser


def linear(names, truth, rows=3000, seed=0):
    rng, columns = np.random.default_rng(seed), {}
    while len(columns) < len(names):
        for name in names:
            causes = [a for a, b in truth if b == name]
            if name not in columns and columns.keys() >= set(causes):
                values = sum(rng.uniform(0.3, 0.5) * columns[a] for a in causes) + rng.normal(size=rows)
                columns[name] = values / values.std()
    return pd.DataFrame(columns)


def dense(seed, size=14):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.uniform(0.5, 1, (size, size)) * rng.choice([-1, 0, 0, 0, 1], (size, size)), 1)
    return pd.DataFrame(rng.normal(size=(1000, size)) @ np.linalg.inv(np.eye(size) - weights))


def score_of(frame):
    return study_of(frame, {"algorithm": "boss"}).score


@given(dags(most=5))
def test_the_true_pattern_has_the_arrows_of_all_equivalent_graphs(dag):
    names, truth = dag
    size, numbered = len(names), frozenset((names.index(a), names.index(b)) for a, b in truth)
    rivals = {
        frozenset((a, b) if order[a] < order[b] else (b, a) for a, b in numbered) for order in permutations(range(size))
    }
    members = [r for r in rivals if triples_of(MixedGraph(size, r)) == triples_of(MixedGraph(size, numbered))]
    pattern = true_pattern(size, numbered)
    assert pattern.arrows == frozenset.intersection(*members)
    assert nearest_dag(pattern).graph.arrows in members


@given(dags(most=6).filter(lambda dag: len(dag[1]) <= len(dag[0])))  # in dense ones, paths cancel
def test_boss_finds_the_pattern_of_a_linear_model(dag):
    names, truth = dag
    result = driftgraph.discover(linear(names, truth, 20_000), algorithm="boss")
    pattern = true_pattern(len(names), [(names.index(a), names.index(b)) for a, b in truth])
    assert pairs(result) == {"".join(sorted(arrow)) for arrow in truth}
    assert arrows(result) == {(names[a], names[b]) for a, b in pattern.arrows}
    assert result.findings.search is None


@given(st.integers(0, 3), st.permutations(range(7)), st.integers(0, 6))
def test_a_move_finds_the_best_place_as_scoring_every_order_afresh_does(seed, nodes, moved):
    score = score_of(dense(seed, 7))
    choosers = {v: ParentChooser(score, v, [], [u for u in nodes if u != v], 1.0) for v in nodes}
    rest, order = [v for v in nodes if v != moved], Order(choosers, list(nodes))
    order.move(moved)
    assert order.total == pytest.approx(max(Order(choosers, [*rest[:k], moved, *rest[k:]]).total for k in range(7)))
    plain = sum(
        score.local(v, frozenset(u for u in nodes if choice.parents >> u & 1)) - choice.parents.bit_count()
        for v, choice in Order(choosers, order.nodes).choices.items()
    )
    assert order.total == pytest.approx(plain)


@mostly(0.75)
def test_a_collider_with_a_long_tail_is_found_from_every_start():
    truth = [("a", "c"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "f"), ("f", "g")]
    frame = linear("abcdefg", truth)
    assert all(arrows(driftgraph.discover(frame, algorithm="boss", seed=seed)) == set(truth) for seed in range(20))


def test_knowledge_wins_over_the_data():
    frame = linear("abcd", [("a", "c"), ("b", "c"), ("c", "d")])
    known = {"required": [["d", "b"], ["b", "a"]], "forbidden": [["c", "d"]], "tiers": [["c"], ["a"]]}
    assert arrows(driftgraph.discover(frame, algorithm="boss", knowledge=known)) >= {
        ("d", "b"), ("b", "a"), ("d", "c"), ("c", "a"),
    }  # fmt: skip


@mostly(0.85)
def test_the_cost_of_an_edge_keeps_many_columns_of_noise_apart():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 40)))
    usual, free = (len(driftgraph.discover(frame, algorithm={"name": "boss", "edge_cost": c}).edges) for c in (None, 0))
    assert usual <= 1
    assert free > 8


def test_more_columns_than_rows_do_not_explain_each_other():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 45)))
    assert len(driftgraph.discover(frame, algorithm="boss").edges) < 15


@pytest.mark.parametrize("score", ["bic", "mechanism"])
@mostly(0.85)
def test_the_context_and_the_past_are_parents_that_orient_edges(score):
    frame = chain()
    frame["E"] = frame["D"].shift(1, fill_value=0) + np.random.default_rng(5).normal(size=len(frame))
    result = driftgraph.discover(frame, context="time", algorithm="boss", score=score)
    assert (arrows(result), lagged(result), result.changing) == ({("A", "B"), ("B", "D")}, {("D", "E", 1)}, ["B"])
    assert list(result.driving_forces) == ["B"]


def test_a_score_directs_an_edge_only_where_it_can_tell():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    curved, straight = (
        driftgraph.discover(pd.DataFrame({"y": x, "x": signal + noise}), algorithm="boss", score="mechanism")
        for signal in (x * x, x)
    )
    assert arrows(curved) == {("y", "x")}
    assert "nats lower" in curved.findings.edges[0].why[0]
    assert (pairs(straight), arrows(straight)) == ({"xy"}, set())


@mostly(0.9)
def test_the_mechanism_score_takes_mixed_columns_and_guesses_no_direction():
    rng = np.random.default_rng(0)
    x, z, *noise = rng.normal(size=(4, 3000))
    kind = np.array(["low", "mid", "top"])[np.digitize(z + noise[0] / 2, [-0.5, 0.5])]
    frame = pd.DataFrame({"x": x, "y": np.digitize(x + noise[1], [-1, 0, 1]), "z": z, "k": kind})
    result = driftgraph.discover(frame, algorithm="boss", score="mechanism")
    assert pairs(result) == {"xy", "kz"}
    assert arrows(result) <= {("x", "y"), ("z", "k")}


def test_missing_cells_in_a_mediator_make_no_edge_past_it():
    frame = linear("abcde", [("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")], seed=1)
    whole = pairs(driftgraph.discover(frame, algorithm="boss"))
    masked = (frame.mask(np.random.default_rng(seed).random(frame.shape) < 0.3) for seed in range(20))
    assert sum(pairs(driftgraph.discover(gaps, algorithm="boss")) == whole for gaps in masked) >= 19


def test_bdeu_finds_a_collider_among_categories_and_the_domain_that_changes_one():
    rng = np.random.default_rng(0)
    a, b, site = rng.integers(2, size=(3, 4000))
    c = (rng.random(4000) < 0.1 + 0.4 * a + 0.4 * b).astype(int)
    d = np.where(rng.random(4000) < 0.1 + 0.5 * c + 0.3 * site, "yes", "no")
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "site": np.array(["x", "y"])[site]})
    result = driftgraph.discover(frame, context="site", algorithm="boss", score="bdeu")
    assert (arrows(result), result.changing) == ({("a", "c"), ("b", "c"), ("c", "d")}, ["d"])
