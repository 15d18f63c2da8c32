"""The table and graph for DoWhy: adjusting for the columns that the graph asks for gives the true effect."""

import networkx
import numpy as np
import pandas as pd
import pytest

import driftgraph
from draws import mostly
from shift_samples import with_memory

pytestmark = pytest.mark.filterwarnings("ignore::driftgraph.report.exports.network.ExportWarning")
ROWS = 720


def drifting(rng):
    drift = 3 * np.sin(np.arange(ROWS) / 70)
    return drift + rng.normal(size=(2, ROWS)), {"when": np.arange(ROWS)}


def weekly(rng):
    days = pd.date_range("2021-01-01", periods=ROWS)
    return 3 * (days.day_of_week > 4) + rng.normal(size=(2, ROWS)), {"when": days}


def remembering(rng):
    return with_memory(rng.normal(size=(2, ROWS)), 0.8), {"when": np.arange(ROWS)}


def panel(rng, units=24):
    unit, year = np.divmod(np.arange(units * (length := max(ROWS // units, 4))), length)
    levels = 2 * rng.normal(size=units)[unit] + np.sin(year / 4)
    return levels + rng.normal(size=(2, len(unit))), {"unit": [f"u{k}" for k in unit], "year": year}


def many_units(rng):
    return panel(rng, 400)


each_world = pytest.mark.parametrize("world", [drifting, weekly, remembering, panel, many_units])


def handed_over(world):
    """x acts on y with 0.5, and the context on both."""
    (x, noise), context = world(np.random.default_rng(0))
    frame = pd.DataFrame({"x": x, "y": 0.5 * x + noise, **context})
    return driftgraph.discover(frame, context=list(context), knowledge={"tiers": [["x"], ["y"]]}, workers=1).to_dowhy()


@each_world
@mostly(0.85)
def test_the_table_has_the_columns_of_the_graph_and_adjusting_for_them_is_right(world):
    table, graph = handed_over(world)
    assert networkx.is_directed_acyclic_graph(graph)
    assert set(table) == {name for name, observed in graph.nodes(data="observed") if observed != "no"}
    assert table.notna().all().all()
    assert set(graph.predecessors("x")) <= set(table)
    design = pd.get_dummies(table[["x", *graph.predecessors("x")]], dtype=float).assign(constant=1.0)
    assert np.linalg.lstsq(design, table.y)[0][0] == pytest.approx(0.5, abs=0.13)


@pytest.mark.filterwarnings("ignore")
@each_world
@mostly(0.85)
def test_dowhy_finds_the_true_effect(world):
    dowhy = pytest.importorskip("dowhy")
    handed = handed_over(world)
    model = dowhy.CausalModel(handed.table, "x", "y", graph=handed.graph)
    estimate = model.estimate_effect(model.identify_effect(), method_name="backdoor.linear_regression")
    assert estimate.value == pytest.approx(0.5, abs=0.13)
