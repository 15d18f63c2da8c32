"""FCI against the definition of a PAG: the marks that all equivalent maximal ancestral graphs share."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import driftgraph
from core_samples import chain
from draws import mostly
from driftgraph.graph import MixedGraph
from driftgraph.plugin import registry
from driftgraph.search.equivalence import true_pag
from driftgraph.search.zhang import End, Ends


def parsed(text):
    """Such as "a>b b=c", where = is a hidden cause of both."""
    edges = [(edge[0], edge[1], edge[2]) for edge in text.split()]
    arrows = [(a, b) for a, kind, b in edges if kind == ">"]
    arrows += [(f"H{a}{b}", end) for a, kind, b in edges if kind == "=" for end in (a, b)]
    return sorted({end for a, _, b in edges for end in (a, b)}), arrows


def hidden_in(names, arrows):
    return sorted({end for arrow in arrows for end in arrow} - {*names, "C"})


def discover(names, arrows, algorithm="fci", **fields):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, len(names))), columns=list(names))
    frame = frame.assign(C=np.arange(40) % 4) if "context" in fields else frame
    test = {"name": "d-separation", "arrows": arrows, "hidden": hidden_in(names, arrows)}
    return driftgraph.discover(frame, algorithm=algorithm, test=test, **fields)


def ends_of(edges):
    """{(node, other): the mark at the node}"""
    return {end: mark for a, b, m in edges for end, mark in (((a, b), m[0].replace("<", ">")), ((b, a), m[2]))}


def found(result):
    return ends_of((edge.source, edge.target, edge.marks) for edge in result.findings.edges)


def statements(names, pairs):
    for a, b in pairs:
        others = [name for name in names if name not in (a, b)]
        yield from ((a, b, set(z)) for size in range(len(others) + 1) for z in combinations(others, size))


def as_dag(names, arrows):
    return nx.DiGraph({name: [] for name in names} | {a: [y for x, y in arrows if x == a] for a, _ in arrows})


def adjacent_pairs(names, arrows):
    truth = as_dag(names, arrows)
    return [
        pair
        for pair in combinations(names, 2)
        if not any(nx.is_d_separator(truth, *each) for each in statements(names, [pair]))
    ]


def pag_by_definition(names, arrows, exogenous=""):
    truth, pairs = as_dag(names, arrows), adjacent_pairs(names, arrows)
    apart = [pair for pair in combinations(names, 2) if pair not in pairs]
    facts = [(each, nx.is_d_separator(truth, *each)) for each in statements(names, apart)]
    # Only to save time: an unshielded triple is a collider just where a separating set lacks its middle.
    triples = {
        (a, m, b): m not in z
        for (a, b, z), holds in facts
        for m in names
        if holds and {tuple(sorted((a, m))), tuple(sorted((b, m)))} <= set(pairs)
    }
    members = []
    for kinds in product(["-->", "<--", "<->"], repeat=len(pairs)):
        ends = ends_of((a, b, kind) for (a, b), kind in zip(pairs, kinds, strict=True))
        if any((ends[m, a] == ends[m, b] == ">") != collides for (a, m, b), collides in triples.items()):
            continue
        both = [pair for pair, kind in zip(pairs, kinds, strict=True) if kind == "<->"]
        dag = as_dag(names, [end for end in ends if ends[end] == "-"] + [(p, end) for p in both for end in p])
        ancestral = not any(mark == ">" and nx.has_path(dag, *end) for end, mark in ends.items())
        obeys = not any(mark == ">" and end[0] in exogenous for end, mark in ends.items())
        if ancestral and obeys and all(nx.is_d_separator(dag, *each) == holds for each, holds in facts):
            members.append(ends)
    return {end: mark if all(m[end] == mark for m in members) else "o" for end, mark in members[0].items()}


@st.composite
def worlds(draw):
    """Five nodes in any causal order. Hidden ones are confounders or mediators."""
    names = draw(st.permutations("abcde"))
    pairs = draw(st.lists(st.sampled_from([*combinations(names, 2)]), min_size=3, max_size=6, unique=True))
    arrows = []
    for a, b in pairs:
        hidden = f"H{a}{b}"
        arrows += draw(st.sampled_from([[(a, b)], [(hidden, a), (hidden, b)], [(a, hidden), (hidden, b)]]))
    return sorted(names), arrows


# A graph for each rule, and one in which d and e are separated only with the help of a, which is next to neither.
NEEDS = {
    "rule 1": "a>c b>c c>d",
    "rule 2": "a>c b>c c>d d=e c=e",
    "rule 3": "a>b c>b d>a d>c d>b",
    "rule 4": "a>b b=c c=d b>d",
    "rule 9": "a>b a>c b>d c>d",
    "rule 10": "c>b d>a c>d e>a b>a e>d c=e e=b",
}
DISTANT = "a>b a>c b=d c=e b>e c>d"


@settings(max_examples=15)
@given(worlds())
@example(parsed("a>b c>b c>d b>d"))
@example(parsed(DISTANT))
def test_with_the_oracle_fci_gives_the_true_pag(world):
    names, arrows = world
    expected = pag_by_definition(names, arrows)
    assert found(discover(names, arrows)) == expected
    nodes = [*names, *hidden_in(names, arrows)]
    numbered = [(nodes.index(a), nodes.index(b)) for a, b in arrows]
    pag = true_pag(registry().default("graph_backend")(), len(nodes), numbered, range(len(names), len(nodes)))
    assert ends_of((nodes[a], nodes[b], marks) for (a, b), marks in pag.edges.items()) == expected


@pytest.mark.parametrize("rule", NEEDS)
def test_each_rule_gives_true_marks_and_says_why(rule):
    result = discover(*parsed(NEEDS[rule]))
    assert found(result) == pag_by_definition(*parsed(NEEDS[rule]))
    assert any(f"({rule})" in sentence for edge in result.findings.edges for sentence in edge.why)


def test_a_set_beyond_the_neighbours_removes_an_edge_that_pc_keeps():
    edges = {name: len(discover(*parsed(DISTANT), name).edges) for name in ("pc", "fci")}
    assert edges == {"pc": 7, "fci": 6}
    assert "Not every set" in discover(*parsed(DISTANT), {"name": "fci", "most_sets": 1, "largest_set": 2}).warnings[-1]


@settings(max_examples=15)
@given(worlds(), st.sampled_from("abcd"))
def test_the_context_is_a_node_without_causes(world, changing):
    names, arrows = world[0][:4], [*world[1], ("C", changing)]
    expected = pag_by_definition(["C", *names], arrows, exogenous="C")
    result = discover(names, arrows, context="C")
    assert found(result) == {end: mark for end, mark in expected.items() if "C" not in end}
    assert result.changing == [name for name in names if ("C", name) in expected]


def test_knowledge_settles_ends_and_the_rules_carry_it_on():
    world = parsed("a>b b>c")
    assert set(found(discover(*world)).values()) == {"o"}
    for knowledge, marks in (({"tiers": [["a"], ["b"]]}, "o->"), ({"required": [["a", "b"]]}, "-->")):
        assert found(discover(*world, knowledge=knowledge)) == ends_of([("a", "b", marks), ("b", "c", "-->")])


def test_two_required_arrows_make_a_third_by_rule_8():
    result = discover(*parsed("a>b b>c a>c"), knowledge={"required": [["a", "b"], ["b", "c"]]})
    assert {edge.marks for edge in result.findings.edges} == {"-->"}
    assert "rule 8" in result.findings.edges[1].why[0]


def test_rules_that_contradict_each_other_leave_the_edge_open():
    ends = Ends(MixedGraph(2, lines=frozenset([(0, 1)])), {})
    assert not ends.put([End(0, 1, "-", "R1"), End(1, 0, "-", "R1")])
    assert (ends.edges(), ends.conflicts) == ({(0, 1): "o-o"}, {(0, 1)})


@pytest.mark.parametrize("seed", range(6))
def test_tests_that_err_never_make_a_cycle(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(60, 25)) @ (np.eye(25) + 0.7 * (rng.random((25, 25)) < 0.1)))
    result = driftgraph.discover(frame, algorithm="fci", test="fisher-z", alpha=0.3)
    assert nx.is_directed_acyclic_graph(nx.DiGraph((e.source, e.target) for e in result.findings.edges if e.directed))


@mostly(0.7)
def test_over_time_the_past_may_share_a_hidden_cause_with_the_present():
    frame = chain()
    frame["E"] = frame["D"].shift(1, fill_value=0) + np.random.default_rng(5).normal(size=len(frame))
    result = driftgraph.discover(frame, context="time", algorithm="fci", test="fisher-z")
    edges = {(edge.source, edge.target, edge.lag, edge.marks) for edge in result.findings.edges}
    assert edges == {("A", "B", 0, "o->"), ("B", "D", 0, "-->"), ("D", "E", 1, "o->")}
    assert result.changing == ["B"]


def test_the_oracle_takes_an_unknown_name_for_a_typo_unless_it_is_declared_hidden():
    frame, oracle = chain().drop(columns="time"), {"name": "d-separation", "arrows": [["a", "B"]]}
    with pytest.raises(driftgraph.SpecError, match="Did you mean 'A'"):
        driftgraph.discover(frame, test=oracle)
    with pytest.raises(driftgraph.SpecError, match="'B' is a column"):
        driftgraph.discover(frame, test=oracle | {"hidden": ["a", "B"]})
