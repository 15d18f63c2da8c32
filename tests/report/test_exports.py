"""Each export, read back by the tool that it is for."""

import io
import json
import shutil
import subprocess
import warnings
from itertools import combinations, product

import igraph
import networkx as nx
import pandas as pd
import pydot
import pytest
from hypothesis import given
from hypothesis import strategies as st

import report_samples as samples
from driftgraph.errors import SpecError
from driftgraph.report.exports.network import ExportWarning
from driftgraph.report.text.wording import harmless, source_name

plain_results = samples.results(st.just(list("abcde")), marks=("-->", "---"))
pytestmark = pytest.mark.filterwarnings("ignore:The DAG has a guessed arrow")


def expected_edges(result, spell=str):
    return {(spell(source_name(edge)), spell(edge.target), edge.directed) for edge in result.findings.edges}


def igraph_edges(graph):
    return {(edge.source_vertex["name"], edge.target_vertex["name"], edge["directed"]) for edge in graph.es}


def colliders(graph):
    pairs = ((node, pair) for node in graph for pair in combinations(sorted(graph.pred[node]), 2))
    return {(a, node, b) for node, (a, b) in pairs if not graph.has_edge(a, b) and not graph.has_edge(b, a)}


@given(samples.results())
def test_native_graphs_and_the_matrix_hold_exactly_the_edges(result):
    expected = expected_edges(result)
    assert set(result.to_networkx("mark").edges(data="directed")) == expected
    assert igraph_edges(result.to_igraph("mark")) == expected
    cells = {pair: value for pair, value in result.adjacency("mark").stack().items() if value}
    for edge in result.findings.edges:
        a, b, back = source_name(edge), edge.target, 0 if edge.lag else -1
        codes = {"-->": (1, 0), "o->": (-1, 0), "<->": (-2, -2)}.get(edge.marks, (-1, back))
        assert (cells.pop((a, b)), cells.pop((b, a), 0)) == codes
    assert cells == {}


@given(samples.results())
def test_graphml_is_read_by_networkx(result):
    graph = nx.parse_graphml(result.export("graphml", "mark"))
    assert set(graph.edges(data="directed")) == expected_edges(result, harmless)
    assert sorted(marks for *_, marks in graph.edges(data="marks")) == sorted(result.edges.marks)
    assert sorted(p for *_, p in graph.edges(data="p_value")) == sorted(result.edges.p_value)


def test_graphml_is_read_by_igraph(tmp_path):
    result = samples.hostile()
    (tmp_path / "graph.graphml").write_text(result.export("graphml", "mark"), encoding="utf-8")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "graph.graphml"))
    assert igraph_edges(graph) == expected_edges(result)
    assert graph.vs.select(changing=True)["name"] == result.changing


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not on PATH")
def test_graphviz_draws_the_names_as_they_are():
    result = samples.hostile()
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=result.export("dot").encode()))
    drawn = [next(step["text"] for step in node["_ldraw_"] if "text" in step) for node in graph["objects"]]
    assert drawn == samples.HOSTILE
    assert {(drawn[e["tail"]], drawn[e["head"]], e.get("dir") != "none") for e in graph["edges"]} == expected_edges(
        result
    )


def test_dot_is_read_by_pydot():
    (graph,) = pydot.graph_from_dot_data(samples.weather().export("dot"))
    edges = {(e.get_source()[1:-1], e.get_destination()[1:-1], e.get("dir") is None) for e in graph.get_edges()}
    assert edges == expected_edges(samples.weather())


def test_dagitty_has_lines_and_the_context():
    lines = samples.weather().export("dagitty").splitlines()
    assert lines[0] == "pdag {"
    assert {'"cloud" -- "sun"', '"when" -> "rain"', '"when" -> "sun"', '"rain[t-1]" -> "rain"', '"tide"'} < set(lines)
    assert samples.weather().export("dagitty", "dag").startswith("dag {")
    assert {'"graph\'"', r'"a\"b"', '"back\\\'"'} < set(samples.hostile().export("dagitty").splitlines())


def test_csv_exports_are_read_by_pandas():
    result = samples.weather()
    matrix = pd.read_csv(io.StringIO(result.export("adjacency", "mark")), index_col=0)
    pd.testing.assert_frame_equal(matrix, result.adjacency("mark"), check_dtype=False)
    forces = pd.read_csv(io.StringIO(result.export("forces")), float_precision="round_trip").pivot(
        index="context", columns="component", values="value"
    )
    assert forces.to_numpy().T.tolist() == result.findings.driving_forces["rain"].components
    assert pd.read_csv(io.StringIO(result.export("edges"))).p_value.tolist() == pytest.approx(
        result.edges.p_value.tolist()
    )
    assert "'=1+1" in pd.read_csv(io.StringIO(samples.hostile().export("adjacency", "drop")), index_col=0)


def test_an_undirected_edge_is_never_changed_in_silence():
    result = samples.weather()
    for export in (result.to_networkx, result.to_igraph, result.adjacency, lambda: result.export("graphml")):
        with pytest.warns(ExportWarning, match="cloud -- sun"):
            export()
    with pytest.warns(ExportWarning, match="guessed arrow .*cloud -- sun"):
        result.to_dag()
    with warnings.catch_warnings(action="error"):
        both, dropped = result.to_networkx("both"), result.to_networkx("drop")
        assert result.adjacency("both").loc[["cloud", "sun"], ["cloud", "sun"]].to_numpy().tolist() == [[0, 1], [1, 0]]
    assert set(both.edges) - set(dropped.edges) == {("cloud", "sun"), ("sun", "cloud")}


@given(plain_results)
def test_the_dag_adds_no_collider_whenever_brute_force_finds_such_a_one(result):
    whole, arrows = result.to_networkx("mark"), result.to_networkx("drop")
    arrows.add_edges_from((a, b) for a, b, lag in whole.edges(data="lag") if lag)
    lines = set(whole.edges) - set(arrows.edges)
    known = {(a, m, b) for a, m, b in colliders(arrows) if not whole.has_edge(a, b) and not whole.has_edge(b, a)}
    candidates = (nx.DiGraph([*arrows.edges, *choice]) for choice in product(*((line, line[::-1]) for line in lines)))
    possible = any(nx.is_directed_acyclic_graph(dag) and colliders(dag) == known for dag in candidates)
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as said:
        dag = result.to_dag(context=False)
    assert nx.is_directed_acyclic_graph(dag)
    assert set(arrows.edges) <= set(dag.edges)
    assert set(map(frozenset, dag.edges)) == set(map(frozenset, whole.edges))
    assert (colliders(dag) == known) == possible == all("collider" not in str(each.message) for each in said)


@given(samples.results())
def test_the_dag_keeps_every_arrowhead_and_flags_every_guess(result):
    with warnings.catch_warnings(action="ignore"):
        dag = result.to_dag(context=False)
    assert nx.is_directed_acyclic_graph(dag)
    for edge in result.findings.edges:
        a, b = source_name(edge), edge.target
        if edge.marks == "<->":
            assert not dag.has_edge(a, b)
            assert any(dag.nodes[node].get("observed") == "no" for node in dag.pred[a].keys() & dag.pred[b].keys())
        else:
            fields = dag.edges[a, b] if edge.lag or edge.marks.endswith(">") else dag.to_undirected().edges[a, b]
            assert (fields["marks"], fields.get("oriented_by") == "arbitrary") == (edge.marks, not edge.directed)


def test_a_guess_takes_the_likelier_way_and_a_hidden_cause_where_no_way_is_left():
    edges = [samples.marked("a", "b", "---", 0.7), samples.marked("c", "b", "o-o", 0.6)]
    assert set(samples.result("abc", edges).to_dag().edges) == {("a", "b"), ("c", "b")}
    edges = [samples.edge("a", "b"), samples.edge("b", "c"), samples.marked("c", "a", "o->")]
    assert set(samples.result("abc", edges).to_dag().succ["hidden cause of c and a"]) == {"a", "c"}


def test_a_hidden_factor_confounds_in_the_dag():
    assert set(samples.incident().to_dag().succ["hidden factor"]) == {"cache", "db"}
    assert "hidden factor" not in samples.incident().to_dag(context=False)


def test_each_mark_has_its_own_form_in_dot_and_dagitty():
    result = samples.plant()
    (graph,) = pydot.graph_from_dot_data(result.export("dot"))
    assert len({(e.get("dir"), e.get("arrowtail"), e.get("arrowhead")) for e in graph.get_edges()}) == 5
    lines = {"pag {", '"valve" @-> "flow"', '"heat" <-> "wear"', '"heat" @-@ "noise"', '"pressure" -- "wear"'}
    assert lines < set(result.export("dagitty").splitlines())
    assert '"hidden cause of heat and wear" [latent]' in result.export("dagitty", "dag")


def test_both_gives_no_arrow_that_the_marks_deny_and_no_effect_backwards():
    graph = samples.plant().to_networkx("both")
    assert not any(graph.has_edge(*pair) for pair in (("flow", "valve"), ("heat", "wear"), ("wear", "heat")))
    assert {"effect", "confidence"} <= graph.edges["heat", "noise"].keys() - graph.edges["noise", "heat"].keys()


@pytest.mark.parametrize("sample", [samples.weather, samples.plant, samples.incident])
def test_the_dag_goes_to_pydot(sample):
    dag = sample().to_dag()
    (read,) = pydot.graph_from_dot_data(nx.nx_pydot.to_pydot(dag).to_string())
    assert set(nx.nx_pydot.from_pydot(read).edges()) == set(dag.edges)


def test_changes_root_causes_and_effects_are_csv():
    changes = pd.read_csv(io.StringIO(samples.plant().export("changes")))
    assert changes.loc[1, ["variable", "domain", "size", "given"]].tolist() == ["pressure", "Lyon", 3.2, "flow"]
    assert pd.read_csv(io.StringIO(samples.incident().export("root-causes"))).share.tolist() == [0.82, 0.18, 0]
    assert pd.read_csv(io.StringIO(samples.plant().export("effects"))).status.tolist() == ["estimated", "can't tell"]


def test_a_square_has_no_dag_in_its_class_and_says_so():
    square = samples.result("abcd", [samples.edge(a, b, False) for a, b in ("ab", "bc", "cd", "ad")])
    with pytest.warns(ExportWarning, match="new collider"):
        assert len(colliders(square.to_dag())) == 1


def test_the_dag_has_the_context_as_a_confounder():
    dag = samples.weather().to_dag()
    assert set(dag.succ["when"]) == {"rain", "sun"}
    assert dag.edges["sun", "cloud"]["oriented_by"] == "arbitrary"  # the reverse would collide with the seasons


def test_a_column_named_like_a_lag_stays_a_node_of_its_own():
    result = samples.result(["x", "x[t-1]"], [samples.edge("x", "x", lag=1), samples.edge("x", "x[t-1]")], "time")
    assert set(result.to_networkx().edges) == {("x[t-1]'", "x"), ("x", "x[t-1]")}


@pytest.mark.parametrize(
    ("arguments", "message"), [(["grapml"], "'graphml'"), (["dot", "bth"], "'both'"), (["edges", "dag"], "own table")]
)
def test_a_wrong_choice_is_refused(arguments, message):
    with pytest.raises(SpecError, match=message):
        samples.weather().export(*arguments)
