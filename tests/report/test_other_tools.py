"""Exports for Tetrad and pcalg."""

import io

import numpy as np
import pandas as pd
import pytest

import driftgraph
from compare_helpers import registered
from driftgraph.plugin import Algorithm, Discovery

PATTERN = [("a", "b"), ("b", "c", "---")]
PAG = [("a", "b", "o->"), ("b", "c", "<->"), ("c", "d"), ("a", "d", "o-o")]


def result(edges, names="abcd"):
    class Fixed(Algorithm):
        name, default_test, default_orientation = "fixed", None, ()

        def run(self, study):
            return Discovery.from_edges(study.table, edges)

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list(names)).assign(time=range(50))
    with registered(Fixed):
        return driftgraph.discover(frame, context="time", algorithm="fixed")


def matrix(text):
    return pd.read_csv(io.StringIO(text), index_col=0)


def test_pcalg_s_cpdag_has_the_effect_in_the_row():
    amat = matrix(result(PATTERN).export("pcalg"))
    assert {pair for pair, code in amat.stack().items() if code} == {("b", "a"), ("b", "c"), ("c", "b")}
    with pytest.raises(driftgraph.DataError, match="pcalg-pag"):
        result(PAG).export("pcalg")


def test_pcalg_s_pag_has_the_mark_at_the_column():
    assert matrix(result(PAG).export("pcalg-pag")).to_numpy().tolist() == [
        [0, 2, 0, 1],
        [1, 0, 2, 0],
        [0, 2, 0, 2],
        [1, 0, 3, 0],
    ]


def test_tetrad_s_names_hold_no_separator_and_stay_distinct():
    text = result([("a b[t-2]", "a;b"), ("a;b", "(c)", "o->")], ["a b", "a;b", "(c)", "d"]).export("tetrad")
    assert text == "Graph Nodes:\n_c_;a_b;a_b';d;a_b:2\n\nGraph Edges:\n1. a_b' o-> _c_\n2. a_b:2 --> a_b'\n"


def test_a_reader_of_tetrad_s_format_gets_every_mark(tmp_path):
    reader = pytest.importorskip("causallearn.utils.TXT2GeneralGraph")
    (tmp_path / "graph.txt").write_text(result(PAG).export("tetrad"))
    edges = reader.txt2generalgraph(str(tmp_path / "graph.txt")).get_graph_edges()
    assert sorted(map(str, edges)) == ["a o-> b", "a o-o d", "b <-> c", "c --> d"]
