import numpy as np
import pandas as pd
import pytest

import driftgraph
from core_samples import world
from draws import mostly
from driftgraph.data import build_table
from driftgraph.stages import with_hidden_factors
from series_samples import FIRST_SEED, generators, prepared


def market(seed, rows, columns, factors=1):
    rng = np.random.default_rng(FIRST_SEED + seed)
    hidden = rng.normal(size=(rows, factors))
    loadings = rng.uniform(0.8, 1.6, (factors, columns)) * rng.choice([-1, 1], (factors, columns))
    return pd.DataFrame(hidden @ loadings + rng.normal(size=(rows, columns))).add_prefix("s"), hidden


@mostly(0.7)
def test_a_hidden_factor_is_held_named_and_shown():
    frame, hidden = market(0, 900, 12)
    frame["s1"] += 0.7 * frame.s0
    findings = driftgraph.discover(frame.assign(t=range(900)), context="t", orientation=[]).findings
    assert ("s0", "s1") in [(edge.source, edge.target) for edge in findings.edges]
    assert len(findings.edges) <= 4  # of 66 pairs, all of which the factor links
    assert "hidden factor" in findings.warnings[0]
    (factor,) = findings.hidden_factors
    assert abs(np.corrcoef(factor.course, hidden[:, 0])[0, 1]) > 0.9
    assert abs(factor.loadings["s5"]) == pytest.approx(abs(np.corrcoef(frame.s5, hidden[:, 0])[0, 1]), abs=0.08)


@pytest.mark.parametrize("factors", [1, 2, 3])
@mostly(0.9)
def test_the_factors_are_counted(factors):
    table = with_hidden_factors(build_table(market(factors, 600, 30, factors)[0]))
    assert len(table.nodes_with("factor")) == factors


@mostly(0.85)
def test_a_measured_cause_or_a_dense_graph_is_no_hidden_factor():
    frame, hidden = market(0, 600, 12)
    frames = [frame.assign(load=hidden), *(world(s, simulate="linear", variables=12, degree=5).frame for s in range(8))]
    assert not any(with_hidden_factors(build_table(own)).nodes_with("factor") for own in frames)


def graph_with_hubs(rng):
    """Each variable has two parents, which are likelier those with many children. Its scale grows along the paths."""
    values, degrees = rng.normal(size=(15, 500)), np.ones(15)
    for child in range(2, 15):
        parents = rng.choice(child, 2, replace=False, p=degrees[:child] / degrees[:child].sum())
        values[child] += (rng.uniform(0.5, 2, 2) * rng.choice([-1, 1], 2)) @ values[parents]
        degrees[parents] += 2
    return pd.DataFrame(values.T).add_prefix("v")


def test_hubs_are_no_hidden_factors():
    tables = (with_hidden_factors(build_table(graph_with_hubs(rng))) for rng in generators(20))
    assert sum(bool(table.nodes_with("factor")) for table in tables) <= 4


def test_each_safeguard_of_preparation_has_a_switch():
    frame = market(0, 400, 10)[0].assign(t=range(400))
    frame["price"] = np.exp(0.01 * frame.t + 0.02 * frame.pop("s0").cumsum())
    frame["s1"] += 20 * (frame.t > 250)

    def found(**switches):
        table = prepared(frame, algorithm={"name": "cdnod", **switches})
        structure = table.structure
        parts = {"growth": structure.growing, "breaks": structure.breaks, "hidden_factors": table.nodes_with("factor")}
        return {name for name, part in parts.items() if part}

    assert (everything := found()) == {"growth", "breaks", "hidden_factors"}
    assert all(name not in found(**{name: False}) for name in everything)
