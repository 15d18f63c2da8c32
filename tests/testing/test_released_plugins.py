"""The plugins that `new-plugin` wrote in 0.1.0 still run, and pass the checks but for those of level and power."""

import runpy
from pathlib import Path

import pytest

import driftgraph
from compare_helpers import registered
from driftgraph.plugin import Plugin
from driftgraph.testing import check_plugin

FOLDER = Path(__file__).parents[1] / "formats" / "plugins-0.1.0"


@pytest.mark.parametrize("kind", ["test", "embedding", "orientation", "graph_backend", "algorithm"])
def test_a_plugin_of_the_first_release_runs(kind):
    name = f"old-{kind}".replace("_", "-")
    members = runpy.run_path(FOLDER / f"driftgraph_old_{kind}.py").values()
    (plugin,) = (each for each in members if getattr(each, "name", None) == name and issubclass(each, Plugin))
    assert [str(outcome) for outcome in check_plugin(plugin, only="[!lp]*") if not outcome.passed] == []
    with registered(plugin):
        found = driftgraph.discover({"simulate": "paper", "memory": 0.5}, **{kind: name}).findings
    assert name in str(found.spec[kind])
    assert found.driving_forces  # for the algorithm, through `wants_forces`
    assert any(edge.lag for edge in found.edges)  # and through `uses_lags`
