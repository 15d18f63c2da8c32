"""Steps 1 to 5 of VCSGS."""

from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgraph
from draws import mostly
from driftgraph.graph import MixedGraph
from driftgraph.simulate import Simulation
from driftgraph_plugins.algorithms.vcsgs.disambiguations import disambiguations
from driftgraph_plugins.ci_tests.counting.histogram import Histogram

seeds = st.integers(0, 10**6)


def vcsgs(frame, test=None, knowledge=None, **options):
    algorithm = {"name": "vcsgs", **options}
    return driftgraph.discover(frame, algorithm=algorithm, test=test, knowledge=knowledge or {}).findings


def edges(findings):
    return {f"{e.source}{'>' if e.directed else '-'}{e.target}" for e in findings.edges}


def marks(findings):
    return {"".join(triple.nodes): triple.mark for triple in findings.triples}


def coins(seed, count, rows=5000):
    return np.random.default_rng(seed).random((count, rows))


def noise(columns, rows=30):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(columns))), columns=list(columns))


def oracle(arrows):
    return {"name": "d-separation", "arrows": [tuple(arrow) for arrow in arrows]}


def colliders(arrows):
    pairs = {frozenset(arrow) for arrow in arrows}
    return frozenset(
        (x, m, z) for (x, m), (z, n) in product(arrows, arrows) if m == n and x < z and {x, z} not in pairs
    )


def all_dags(pairs):
    for arrows in product(*([(a, b), (b, a)] for a, b in pairs)):
        try:
            TopologicalSorter({b: [a for a, c in arrows if c == b] for _, b in arrows}).prepare()
        except CycleError:
            continue
        yield set(arrows)


@given(seeds, st.integers(3, 6), st.sampled_from(["full", "neighbours"]))
def test_the_oracle_gives_the_true_pattern_and_confirms_it(seed, variables, variant):
    world = Simulation(simulate="linear", variables=variables, degree=2.5, rows=60, seed=seed).draw()
    findings = vcsgs(world.frame, oracle(world.arrows), variant=variant)
    equivalent = [dag for dag in all_dags(world.arrows) if colliders(dag) == colliders(world.arrows)]
    assert {frozenset((e.source, e.target)) for e in findings.edges} == set(map(frozenset, world.arrows))
    assert {(e.source, e.target) for e in findings.edges if e.directed} == set.intersection(*equivalent)
    assert {t.nodes for t in findings.triples if t.mark != "noncollider"} == colliders(world.arrows)
    assert findings.markov_confirmed
    assert (findings.search.variant, findings.markov_check["apparently_nonadjacent"]) == (variant, [])


@settings(max_examples=150)
@given(seeds)
def test_disambiguations_are_those_that_some_dag_realises(seed):
    rng = np.random.default_rng(seed)
    lines = [pair for pair in combinations(range(5), 2) if rng.random() < 0.6]
    known = {line for line in lines if rng.random() < 0.15}
    graph = MixedGraph(5, lines=frozenset(lines)).oriented(known)
    kinds = ["collider", "noncollider", "ambiguous"]
    marked = {triple: str(rng.choice(kinds, p=[0.1, 0.2, 0.7])) for triple in graph.unshielded_triples()}
    allowed = [
        dag
        for dag in all_dags(lines)
        if known <= dag
        and all(m == "ambiguous" or (t in colliders(dag)) == (m == "collider") for t, m in marked.items())
    ]
    found = [dag.arrows for dag in disambiguations(graph, marked) if dag]
    assert all(dag in allowed for dag in found)
    assert sorted(map(sorted, map(colliders, found))) == sorted(map(sorted, set(map(colliders, allowed))))


def test_the_third_rule_points_into_the_collider():
    arrows = ["WX", "WZ", "XY", "ZY", "WY"]
    assert edges(vcsgs(noise("WXYZ"), oracle(arrows))) == {"W-X", "W-Z", "X>Y", "Z>Y", "W>Y"}


def cancelling():
    a, *errors = np.random.default_rng(0).normal(size=(4, 20_000))
    b, c = 0.8 * a + errors[0], 0.8 * a + errors[1]
    return pd.DataFrame({"A": a, "B": b, "C": c, "D": 0.8 * b - 0.8 * c + errors[2]})


def test_cancelling_paths_leave_triples_ambiguous_and_their_ends_definitely_apart():
    findings = vcsgs(cancelling(), "fisher-z")
    assert marks(findings) == {"ABD": "ambiguous", "ACD": "ambiguous", "BAC": "noncollider", "BDC": "collider"}
    denied = vcsgs(cancelling().assign(E=coins(1, 1, 20_000)[0]), "fisher-z", knowledge={"required": [["D", "B"]]})
    assert not denied.markov_confirmed
    assert denied.markov_check["definitely_nonadjacent"] == [["A", "D"]]
    assert ["B", "C"] in denied.markov_check["apparently_nonadjacent"]


def test_the_margin_stops_a_weak_edge_from_making_a_false_noncollider():
    # The exact counts of p(x, y, z) = (1 + bxy)(1 + wz(x + y)) / 8, with X - Y just detectable when Z is left out.
    cells = np.array(list(product([-1, 1], repeat=3)))
    (x, y, z), b = cells.T, 0.02
    counts = (2500 * (1 + b * x * y) * (1 + np.sqrt(b / 2) * z * (x + y))).round().astype(int)
    frame = pd.DataFrame(cells.repeat(counts, axis=0), columns=list("XYZ"))
    assert marks(vcsgs(frame, "chi-square", margin=0)) == {"XZY": "noncollider"}
    findings = vcsgs(frame, "chi-square")
    assert marks(findings) == {"XZY": "ambiguous"}
    assert findings.markov_check["patterns"] == 2
    capped = vcsgs(frame, "chi-square", most_patterns=1).markov_check
    assert "most_patterns" in capped["reason"]
    assert capped["apparently_nonadjacent"] == [["X", "Y"]]


@pytest.mark.parametrize("test", ["minimax-l1", "g-square"])
@mostly(0.9)
def test_xor_has_no_edges_but_fails_the_markov_check(test):
    x, y, flip = coins(0, 3) < [[0.5], [0.5], [0.1]]
    findings = vcsgs(pd.DataFrame({"X": x, "Y": y, "Z": x ^ y ^ flip}), test)
    assert (findings.edges, findings.markov_confirmed) == ([], False)
    assert all("'Y', 'Z' together" in estimate["reason"] for estimate in findings.estimates.values())
    assert "not confirmed" in findings.warnings[0]


@mostly(0.9)
def test_sets_too_sparse_to_test_delete_no_edge_and_confirm_nothing():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=200)
    frame = pd.DataFrame(rng.choice(list("abcdefghijkl"), (200, 4)), columns=list("ABCD"))
    frame = frame.assign(X=x, Y=x ^ (rng.random(200) < 0.2))
    assert driftgraph.ci_test(frame, "chi-square").p_value("X", "Y", list("ABCD")) > 0.05
    findings = vcsgs(frame, "chi-square")
    assert edges(findings) == {"X-Y"}
    assert findings.search.untestable > 0
    assert findings.search.largest_set < 3
    assert "too few" in findings.markov_check["reason"]


def test_the_defaults_solve_a_mixed_table():
    rng = np.random.default_rng(0)
    group, dose = rng.integers(3, size=4000), rng.normal(size=4000)
    level = dose**2 + np.array([0, 1.5, -1])[group] + rng.normal(size=4000)
    frame = pd.DataFrame(
        {"G": np.array(list("abc"))[group], "D": dose, "L": level, "S": level + rng.normal(size=4000) > 1}
    )
    findings = vcsgs(frame)
    assert edges(findings) == {"G>L", "D>L", "L>S"}
    assert all(edge.p_value < 0.01 for edge in findings.edges)
    assert all("L" in pair.given for pair in findings.separating_sets if "S" in pair.nodes)
    assert {estimate["status"] for estimate in findings.estimates.values()} == {"estimated"}


@pytest.mark.parametrize("variant", ["full", "neighbours"])
@pytest.mark.parametrize(
    ("knowledge", "expected", "confirmed"),
    [
        ({}, {"A-B", "B-C"}, True),
        ({"tiers": [["A"], ["B"]]}, {"A>B", "B>C"}, True),
        ({"forbidden": [["B", "C"]]}, {"C>B", "B>A"}, True),
        ({"required": [["A", "C"]]}, {"A-B", "B-C", "A>C"}, True),
        ({"required": [["A", "B"], ["C", "B"]]}, {"A>B", "C>B"}, False),
        ({"forbidden": [["A", "B"], ["B", "A"]]}, {"B-C"}, False),
    ],
)
def test_knowledge_is_obeyed_and_checked(variant, knowledge, expected, confirmed):
    findings = vcsgs(noise("ABC"), oracle(["AB", "BC"]), knowledge, variant=variant)
    assert (edges(findings), findings.markov_confirmed) == (expected, confirmed)


@pytest.mark.parametrize(("variables", "test"), [(13, "minimax-l1"), (19, "fisher-z")])
def test_too_many_variables_are_refused_with_the_way_out(variables, test):
    frame = noise([f"V{k}" for k in range(variables)], 200)
    with pytest.raises(driftgraph.DataError, match='variant = "neighbours"'):
        vcsgs(frame, test)
    assert vcsgs(frame, "fisher-z", variant="neighbours").search.variant == "neighbours"


def test_a_job_of_hours_is_refused_at_once_and_a_quick_test_is_not():
    frame = noise("ABCDEFGHIJKL", 20_000)
    with pytest.raises(driftgraph.DataError, match=r"67,584 tests.*most_minutes"):
        vcsgs(frame)
    assert not vcsgs(frame > 0, "g-square").edges


def test_the_margin_shrinks_so_that_a_mild_collider_is_marked_in_the_end():
    x, y, u = coins(0, 3, 200_000)
    frame = pd.DataFrame({"X": x < 0.5, "Y": y < 0.5, "Z": u < 0.3 + 0.2 * (x < 0.5) + 0.2 * (y < 0.5)})
    assert marks(vcsgs(frame, "g-square")) == {"XZY": "collider"}


@pytest.mark.parametrize(("arrows", "step", "way_out"), [([], "Step 2", "More rows"), (["AB"], "step 4", "tiers")])
def test_where_nothing_is_answered_the_result_names_the_step_and_the_way_out(arrows, step, way_out):
    (warning,) = vcsgs(noise("ABC"), oracle(arrows)).warnings
    assert step in warning
    assert way_out in warning


def test_a_confirmation_on_few_rows_comes_with_a_warning():
    findings = vcsgs(noise("AB", 40))
    assert findings.markov_confirmed
    assert "With 40 rows" in findings.warnings[-1]


def test_a_context_is_refused():
    with pytest.raises(driftgraph.SpecError, match=r"independent rows.*'site'.*'cdnod'"):
        driftgraph.discover(noise("AB").assign(site=list("xy") * 15), algorithm="vcsgs", context="site")


def test_a_test_without_effect_sizes_needs_the_margin_off(monkeypatch):
    whole = Histogram.test
    monkeypatch.setattr(Histogram, "test", lambda self, query: whole(self, query)._replace(effect=np.nan))
    x, y, u = coins(0, 3)
    frame = pd.DataFrame({"X": x < 0.5, "Y": y < 0.5, "Z": 2 * u < x + y})
    with pytest.raises(driftgraph.SpecError, match="no effect sizes"):
        vcsgs(frame, "histogram")
    assert marks(vcsgs(frame, "histogram", margin=0)) == {"XZY": "collider"}


@pytest.mark.parametrize(
    "spec", sorted(Path(__file__).parents[3].glob("specs/vcsgs-*.toml")), ids=lambda path: path.stem
)
@pytest.mark.unshifted  # each spec names its seed
def test_the_example_specs_estimate_something(spec):
    findings = driftgraph.run(spec).findings
    assert findings.markov_confirmed
    assert any(estimate.get("strength") for estimate in findings.estimates.values())
