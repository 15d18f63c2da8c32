import pytest

import driftgraph
from driftgraph.simulate import Simulation

pytest.importorskip("driftgraph_peers")
pytestmark = pytest.mark.parametrize("peer", ["andrey", "causal-learn"])

FRAME = Simulation(simulate="linear", variables=6, rows=3000, seed=1).draw().frame


def edges(result):
    return {(edge.source, edge.target, edge.directed) for edge in result.findings.edges}


def test_a_peer_agrees_with_our_pc_where_the_answer_is_clear(peer):
    ours, theirs = (driftgraph.discover(FRAME, algorithm=name, test="fisher-z", alpha=0.001) for name in ("pc", peer))
    assert any(directed for *_, directed in edges(ours))
    assert edges(theirs) == edges(ours)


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
