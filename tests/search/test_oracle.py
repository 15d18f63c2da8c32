"""With the oracle, the search must be exactly right."""

from itertools import combinations, permutations
from math import comb

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import arrows, dags, pairs
from driftgraph.api.queries import study_of
from driftgraph.graph import MixedGraph
from driftgraph.plugin import Proposal, Skeleton, registry
from driftgraph.search import apply_proposals, start_pattern
from driftgraph.search.subsets import ranked_subsets


def noise(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, len(names))), columns=list(names))
    return frame.assign(C=np.arange(40) % 4)


def oracle(truth):
    return {"name": "d-separation", "arrows": truth}


def compelled(names, truth, changing=(), required=()):
    """By brute force: the arrows shared by every DAG with the truth's skeleton and colliders."""

    def colliders(dag):
        joined = set(map(frozenset, dag))
        return {(a, m, b) for (a, m), (b, n) in permutations(dag, 2) if m == n and frozenset((a, b)) not in joined}

    context = [("C", name) for name in changing]
    orders = (
        [(a, b) if order.index(a) < order.index(b) else (b, a) for a, b in truth] for order in permutations(names)
    )
    wanted = colliders(truth + context)
    members = [dag for dag in set(map(tuple, orders)) if colliders([*dag, *context]) == wanted]
    return set.intersection(*(set(dag) for dag in members if set(required) <= set(dag)))


@settings(max_examples=60)
@given(dags(most=6), st.data())
def test_cdnod_finds_the_skeleton_the_changing_set_and_the_pattern(dag, data):
    names, truth = dag
    changing = data.draw(st.sets(st.sampled_from(names)))
    test = oracle(truth + [("C", name) for name in changing])
    result = driftgraph.discover(noise(names), context="C", test=test, orientation=["colliders", "meek"])
    assert pairs(result) == {"".join(sorted(arrow)) for arrow in truth}
    assert set(result.changing) == changing
    assert arrows(result) == compelled(names, truth, changing)


@settings(max_examples=60)
@given(dags(most=6), st.sampled_from([None, 0.05]), st.sampled_from(["igraph", "networkx"]), st.data())
def test_pc_finds_the_pattern_that_the_tests_and_the_knowledge_compel(dag, alpha, backend, data):
    names, truth = dag
    required = data.draw(st.lists(st.sampled_from(truth), max_size=1)) if truth else []
    fields = {"alpha": alpha, "graph_backend": backend, "knowledge": {"required": required}}
    result = driftgraph.discover(noise(names), ignore="C", test=oracle(truth), **fields)
    assert pairs(result) == {"".join(sorted(arrow)) for arrow in truth}
    assert arrows(result) == compelled(names, truth, required=required)


@settings(max_examples=150)
@given(dags(most=6), st.data())
def test_the_default_orientation_finds_the_pattern_where_the_rows_say_nothing(dag, data):
    names, truth = dag
    changing = data.draw(st.sets(st.sampled_from(names), max_size=1))
    result = driftgraph.discover(noise(names), context="C", test=oracle(truth + [("C", name) for name in changing]))
    assert arrows(result) == compelled(names, truth, changing)


@given(dags(most=10))
def test_the_screened_skeleton_is_exact_on_larger_graphs(dag):
    names, truth = dag
    result = driftgraph.discover(noise(names), ignore="C", test=oracle(truth))
    assert pairs(result) == {"".join(sorted(arrow)) for arrow in truth}
    assert arrows(result) <= set(truth)


@given(dags(), st.data())
def test_the_oracle_agrees_with_networkx(dag, data):
    names, truth = dag
    x, y, *rest = data.draw(st.permutations(names))
    held = rest[: data.draw(st.integers(0, len(rest)))]
    reference = nx.DiGraph(truth)
    reference.add_nodes_from(names)
    p_value = driftgraph.ci_test(noise(names), oracle(truth)).p_value(x, y, held)
    assert p_value == nx.is_d_separator(reference, x, y, set(held))


@given(st.integers(1, 4), st.integers(4, 9))
def test_ranked_subsets_list_those_of_the_first_members_first(size, members):
    listed = np.vstack([ranked_subsets(size, 0, 1), ranked_subsets(size, 1, comb(members + 1, size))])
    assert sorted(map(tuple, listed[: comb(members, size)].tolist())) == list(combinations(range(members), size))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0.6, 0.8, 1.0])), max_size=14))
def test_no_proposals_give_a_cycle_a_forbidden_arrow_or_one_into_the_context(offered):
    study = study_of(noise("abcde"), {"context": "C", "knowledge": {"forbidden": [["a", "b"]]}})
    start = start_pattern(study, Skeleton(MixedGraph(6, frozenset({(5, 0)}), frozenset(combinations(range(5), 2)))))
    proposals = [Proposal(a, b, confidence, "offer") for a, b, confidence in offered]
    pattern = apply_proposals(study, start, proposals)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(pattern.graph.arrows)))
    assert not pattern.graph.parents[5]
    assert (1, 0) in pattern.graph.arrows
    assert pattern.graph == apply_proposals(study, start, proposals[::-1]).graph


def test_opposed_arrows_stay_a_line_and_are_listed():
    # A hidden cause of b and c makes both of them colliders.
    test = oracle([("a", "b"), ("h", "b"), ("h", "c"), ("d", "c")])
    hidden = {"forbidden": [arrow for name in "abcd" for arrow in (("h", name), (name, "h"))]}

    class Marginal(registry().entry("test", "d-separation").plugin):
        name = "hiding-h"

        def test(self, query):
            return super().test(query._replace(given=tuple(set(query.given) - {self.table.index("h")})))

    driftgraph.register(Marginal)
    try:
        fields = {"algorithm": "pc", "test": test | {"name": "hiding-h"}, "knowledge": hidden}
        result = driftgraph.discover(noise("abcdh"), ignore="C", **fields)
    finally:
        registry().remove("test", "hiding-h")
    assert arrows(result) == {("a", "b"), ("d", "c")}
    assert [conflict.nodes for conflict in result.findings.conflicts] == [("b", "c")]


def test_a_confidence_outside_the_unit_interval_is_the_plugins_fault():
    study = study_of(noise("ab"), {"ignore": "C"})
    start = start_pattern(study, Skeleton(MixedGraph(2, lines=frozenset({(0, 1)}))))
    with pytest.raises(driftgraph.PluginError, match="bold"):
        apply_proposals(study, start, [Proposal(0, 1, float("nan"), "bold")])


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda edge: edge[0] != edge[1])))
def test_the_backends_agree(edges):
    one, other = (registry().entry("graph_backend", name).plugin() for name in ("igraph", "networkx"))
    forward = [(a, b) for a, b in edges if a < b]
    assert one.cycles(8, edges) == other.cycles(8, edges)
    assert one.components(8, edges) == other.components(8, edges)
    assert one.reachable(8, edges, 0) == other.reachable(8, edges, 0)
    assert one.topological_order(8, forward) == other.topological_order(8, forward)
