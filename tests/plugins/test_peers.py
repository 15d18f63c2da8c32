import numpy as np
import pandas as pd
import pytest

import driftgraph
from draws import mostly
from driftgraph.plugin import registry
from driftgraph.simulate import Simulation

pytest.importorskip("driftgraph_peers")
pytestmark = pytest.mark.parametrize("peer", ["andrey", "causal-learn"])

FRAME = Simulation(simulate="linear", variables=6, rows=3000, seed=1).draw().frame


def edges(result):
    return {(edge.source, edge.target, edge.directed) for edge in result.findings.edges}


def test_a_peer_agrees_with_our_pc_where_the_answer_is_clear(peer):
    a, b, e, *noise = np.random.default_rng(0).normal(size=(6, 3000))
    c = a + b + noise[0]
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": c + noise[1], "e": e, "f": e + noise[2]})
    ours, theirs = (driftgraph.discover(frame, algorithm=name, test="fisher-z", alpha=1e-6) for name in ("pc", peer))
    assert edges(theirs) == edges(ours) == {("a", "c", True), ("b", "c", True), ("c", "d", True), ("e", "f", False)}


def marks(result):
    return {(edge.source, edge.target, edge.marks) for edge in result.findings.edges}


@mostly(0.7)  # two greedy searches can end in different places
def test_a_peer_gives_the_marks_of_our_fci_and_boss(peer):
    a, d, hidden, *noise = np.random.default_rng(0).normal(size=(6, 3000))
    frame = pd.DataFrame({"a": a, "b": a + hidden + noise[0], "c": d + hidden + noise[1], "d": d})
    frame["e"] = frame["c"] + noise[2]
    ours, theirs = (
        marks(driftgraph.discover(frame, algorithm=name, test="fisher-z", alpha=0.001))
        for name in ("fci", {"name": peer, "search": "fci"})
    )
    assert theirs == ours == {("a", "b", "o->"), ("b", "c", "<->"), ("d", "c", "o->"), ("c", "e", "-->")}
    frame = Simulation(simulate="linear", variables=6, rows=3000, seed=1).draw().frame
    ours, theirs = (marks(driftgraph.discover(frame, algorithm=n)) for n in ("boss", {"name": peer, "search": "boss"}))
    assert theirs == ours


def test_a_cycle_from_a_peer_is_listed_and_left_open(peer, monkeypatch):
    plugin = registry().entry("algorithm", peer).plugin
    code, matrix = {symbol: code for code, symbol in plugin.symbols.items()}, np.zeros((6, 6), dtype=int)
    for source, target in ((0, 1), (1, 2), (2, 0), (2, 3)):
        matrix[source, target], matrix[target, source] = code["-"], code[">"]
    monkeypatch.setattr(plugin, "search", lambda *_: matrix)
    result = driftgraph.discover(FRAME, algorithm=peer)
    assert marks(result) == {("V1", "V2", "---"), ("V1", "V3", "---"), ("V2", "V3", "---"), ("V3", "V4", "-->")}
    assert len(result.findings.conflicts) == 3
    assert result.findings.cycles == [("V1", "V2"), ("V2", "V3"), ("V3", "V1")]


def test_a_peer_uses_the_context(peer):
    frame = FRAME[["V1"]].assign(site=["a", "b"] * 1500, noise=FRAME["V1"].to_numpy()[::-1])
    frame["V1"] += frame["site"] == "a"
    frame["Y"] = frame["V1"] + frame.pop("noise")
    result = driftgraph.discover(frame, context="site", algorithm={"name": peer, "test": "fisherz"}, alpha=0.001)
    assert edges(result) == {("V1", "Y", True)}
    assert result.findings.changing == (["V1"] if peer == "causal-learn" else [])


@pytest.mark.parametrize(
    "fields",
    [
        {"knowledge": {"forbidden": [["V1", "V2"]]}},
        {"knowledge": {"required": [["V1", "V2"]]}},
        {"knowledge": {"tiers": [["V1"], ["V2"]]}},
        {"orientation": ["meek"]},
        {"test": "minimax-l1"},
    ],
)
def test_a_peer_refuses_what_it_would_not_obey(peer, fields):
    with pytest.raises(driftgraph.SpecError, match=next(iter(fields))):
        driftgraph.discover(FRAME, algorithm=peer, **fields)
