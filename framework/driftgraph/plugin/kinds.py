"""The one table of plugin kinds. Hooks, spec fields, scaffolds and conformance checks all go by it."""

from __future__ import annotations

from typing import NamedTuple

from driftgraph.plugin.base import Kind, Plugin
from driftgraph.plugin.contracts.algorithm import Algorithm
from driftgraph.plugin.contracts.change_points import ChangePoints
from driftgraph.plugin.contracts.change_test import ChangeTest
from driftgraph.plugin.contracts.ci_test import CITest
from driftgraph.plugin.contracts.embedding import Embedding
from driftgraph.plugin.contracts.graph_backend import GraphBackend
from driftgraph.plugin.contracts.lag_screen import LagScreen
from driftgraph.plugin.contracts.metric import Metric
from driftgraph.plugin.contracts.orientation import Orientation
from driftgraph.plugin.contracts.score import Score
from driftgraph.plugin.contracts.simulator import Simulator


class PluginKind(NamedTuple):
    contract: type[Plugin]  # the base class
    hook: str  # the pluggy hook with which a module offers plugins of this kind


KINDS: dict[Kind, PluginKind] = {
    row.contract.kind: row
    for row in (
        PluginKind(CITest, "driftgraph_tests"),
        PluginKind(Score, "driftgraph_scores"),
        PluginKind(Embedding, "driftgraph_embeddings"),
        PluginKind(Orientation, "driftgraph_orientations"),
        PluginKind(ChangeTest, "driftgraph_change_tests"),
        PluginKind(ChangePoints, "driftgraph_change_points"),
        PluginKind(LagScreen, "driftgraph_lag_screens"),
        PluginKind(GraphBackend, "driftgraph_graph_backends"),
        PluginKind(Algorithm, "driftgraph_algorithms"),
        PluginKind(Simulator, "driftgraph_simulators"),
        PluginKind(Metric, "driftgraph_metrics"),
    )
}
