from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftgraph
from core_samples import arrows, chain, dags, pairs, world
from draws import mostly
from driftgraph.api.queries import study_of
from driftgraph.graph import MixedGraph, unordered
from driftgraph.plugin import Pattern, Progress, Skeleton, TripleTest
from driftgraph.search import orient
from driftgraph_plugins.likelihood.model import MechanismModel
from driftgraph_plugins.orientation.best_dag import BestDag
from driftgraph_plugins.orientation.independent_change import IndependentChange, algorithm_3

NO_FORCES = {"forces": {"components": 0}}
NOISE = np.random.default_rng(1).normal(size=900)


def shares(worlds, **fields):
    """Of the true edges found, the shares that point the right way and the wrong way."""
    counts = np.zeros(3)
    for truth in worlds:
        result = driftgraph.discover(truth.frame, context=truth.context, **NO_FORCES, **fields)
        found = pairs(result) & {"".join(sorted(arrow)) for arrow in truth.arrows}
        counts += len(arrows(result) & truth.arrows), len({a[::-1] for a in arrows(result)} & truth.arrows), len(found)
    return counts[:2] / counts[2]


def drifting_pair(seed, rows=1200):
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, rows)
    cause = 1.5 * np.sin(9 * time + rng.uniform(0, 6)) + rng.normal(size=rows)
    effect = (1 + 0.7 * np.sin(15 * time + rng.uniform(0, 6))) * cause + 0.5 * rng.normal(size=rows)
    return pd.DataFrame({"y": cause, "x": effect, "t": time})


@pytest.mark.parametrize("mechanism", ["additive", "skewed", "heavy-tailed", "transformed", "multiplicative"])
def test_the_default_gets_the_arrows_right_whatever_the_mechanisms(mechanism):
    worlds = [world(s, rows=1200, change=c, mechanism=mechanism) for s in range(2) for c in ("smooth", "sudden")]
    right, wrong = shares(worlds)
    assert right > 0.85
    assert wrong < 0.05


@pytest.mark.parametrize("variant", ["authors", "printed"])
def test_the_papers_pipeline_is_one_line_away(variant):
    strategies = ["colliders", "meek", {"name": "independent-change", "variant": variant}, "meek"]
    assert shares([world(seed, rows=1200) for seed in range(4)], orientation=strategies)[0] > 0.85


@pytest.mark.parametrize("missing", [0, 0.2])
@mostly(0.85)
def test_a_long_linear_gaussian_chain_gets_no_arrows(missing):
    guessed = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(10, 1000))
        for place in range(1, 10):
            values[place] += rng.uniform(0.4, 1.6) * values[place - 1] / values[place - 1].std()
        frame = pd.DataFrame(values.T).mask(rng.random((1000, 10)) < missing).assign(t=np.arange(1000))
        guessed += len(arrows(driftgraph.discover(frame, context="t")))
    assert guessed <= 4  # of 45


@mostly(0.65)
def test_a_rule_without_probabilities_gives_its_score_and_reasons_but_no_confidence():
    edges = driftgraph.discover(chain(), context="time", orientation=["colliders", "meek"]).findings.edges
    assert [(e.source, e.target, e.oriented_by) for e in edges] == [("A", "B", "colliders"), ("B", "D", "meek")]
    assert edges[0].score < 1e-6
    assert edges[1].score == 1
    assert {(edge.confidence, edge.hidden) for edge in edges} == {(None, None)}
    assert "A -> B <- time is a collider" in edges[0].why[0]
    assert "-> B - D" in edges[1].why[0]


def test_of_two_opposed_colliders_only_a_far_clearer_one_is_drawn():
    def drawn(p_with):
        triples = {(0, 1, 2): TripleTest("collider", 0.5, 1e-4), (1, 2, 3): TripleTest("collider", 0.5, p_with)}
        path = Skeleton(MixedGraph(4, lines=frozenset({(0, 1), (1, 2), (2, 3)})), triples=triples)
        return orient(
            study_of(chain().drop(columns="time").assign(E=NOISE), {"orientation": "colliders"}), path
        ).graph.arrows

    assert drawn(2e-4) == {(0, 1), (3, 2)}
    assert drawn(1e-9) == {(1, 2), (3, 2)}


def test_evidence_discounts_its_margin_where_the_model_misfits():
    def share_of_lead(**columns):
        frame = pd.DataFrame(columns)
        model = MechanismModel(study_of(frame, {}).models)
        gains = [model.fit(v, frozenset({1 - v})).log_evidence - model.fit(v, frozenset()).log_evidence for v in (0, 1)]
        (edge,) = driftgraph.discover(frame, orientation={"name": "evidence", "margin": 1e-6}).findings.edges
        return edge.score / abs(gains[1] - gains[0])

    x, noise = np.random.default_rng(2).normal(size=(2, 1500))
    assert share_of_lead(x=x, y=x + x * x + noise) > 0.85
    assert share_of_lead(x=x, y=2 * x + np.sign(x) * (noise * noise - 1)) < 0.7  # the noise's skew follows the cause


def test_algorithm_3_peels_off_the_most_independent_module_first():
    scores = {(0, 1): 0.3, (1, 0, 2): 0.5, (2, 1): 0.1, (1, 0): 0.2}
    found = algorithm_3({0: {1}, 1: {0, 2}, 2: {1}}, lambda effect, causes: scores[effect, *sorted(causes)])
    assert list(found) == [(1, 2, 0.1, 0.5), (0, 1, 0.2, 0.3)]


def test_only_the_authors_variant_spares_a_neighbour_that_is_screened_off_from_the_context():
    def proposed(variant):
        study = study_of(chain()[["B", "D", "time"]], {"context": "time", "lags": 0})
        graph = MixedGraph(3, frozenset({(2, 0)}), frozenset({(0, 1)}))
        pattern = Pattern(Skeleton(graph, triples={(1, 0, 2): TripleTest("noncollider")}), graph)
        return list(IndependentChange(IndependentChange.Options(variant=variant)).propose(study, pattern))

    assert (len(proposed("authors")), len(proposed("printed"))) == (0, 1)


def test_the_two_variable_rule_finds_the_cause():
    found = [driftgraph.causal_direction(drifting_pair(seed), "x", "y", "t") for seed in range(6)]
    assert sum(direction[:2] == ("y", "x") for direction in found) >= 5


def test_the_two_variable_rule_abstains_where_there_is_nothing_to_learn():
    two_domains = drifting_pair(0).assign(t=lambda frame: np.where(frame.t < 0.3, "early", "late"))
    assert "two domains" in driftgraph.causal_direction(two_domains, "x", "y", "t").reason
    steady = [driftgraph.causal_direction(chain(shift=0, seed=seed), "A", "B", "time") for seed in range(5)]
    assert sum("neither" in (each.reason or "") for each in steady) >= 3
    shared = 2.0 * (np.arange(900) > 400)
    confounded = chain(shift=0).assign(A=lambda f: f.A + shared, B=lambda f: f.B - 2 * shared)
    assert "common driver" in driftgraph.causal_direction(confounded, "A", "B", "time").reason


@given(dags(most=6), st.integers(0, 1000))
def test_the_local_search_finds_the_best_order_when_each_arrow_has_a_preference(dag, seed):
    names, truth = dag
    wanted = {(names.index(a), names.index(b)) for a, b in truth}
    weights = np.random.default_rng(seed).uniform(1, 5, (len(names),) * 2)

    def score(node, parents):
        return sum(weights[parent, node] for parent in parents if (parent, node) in wanted)

    lines = frozenset(unordered(*arrow) for arrow in wanted)
    search = BestDag(MixedGraph(len(names), lines=lines), list(range(len(names))), lines, score, score)
    search.optimise(Progress())

    def total(order):
        return sum(score(node, order[:place]) for place, node in enumerate(order))

    assert sum(map(score, range(len(names)), search.parents)) == pytest.approx(
        max(map(total, permutations(range(len(names)))))
    )
