"""All that a plugin needs: a base class for each kind, and the values that pass between them."""

from driftgraph.frozen import Frozen
from driftgraph.plugin.base import BoundPlugin, Capabilities, Kind, Options, Plugin, blamed_on
from driftgraph.plugin.contracts.algorithm import Algorithm
from driftgraph.plugin.contracts.array_algorithm import ArrayAlgorithm, Rows, WeightOptions
from driftgraph.plugin.contracts.change_points import ChangePoints
from driftgraph.plugin.contracts.change_test import ChangeTest, ChangeVerdict
from driftgraph.plugin.contracts.ci_test import Answer, Answers, CITest, Queries, Query
from driftgraph.plugin.contracts.discovery import Discovery, Doubt, Pattern, Proposal, Skeleton, TripleTest, Witness
from driftgraph.plugin.contracts.embedding import Embedding
from driftgraph.plugin.contracts.graph_backend import GraphBackend
from driftgraph.plugin.contracts.lag_screen import LagScreen, Nominees
from driftgraph.plugin.contracts.metric import Metric, Truth
from driftgraph.plugin.contracts.orientation import Orientation
from driftgraph.plugin.contracts.score import Score
from driftgraph.plugin.contracts.settings import Settings
from driftgraph.plugin.contracts.simulator import Simulator, World
from driftgraph.plugin.contracts.study import Study
from driftgraph.plugin.hookspecs import hookimpl
from driftgraph.plugin.kinds import KINDS
from driftgraph.plugin.levels import reachable_level
from driftgraph.plugin.progress import Progress, current_progress
from driftgraph.plugin.registry import Entry, Registry, registry
from driftgraph.plugin.tester import NOBODY, Tester, padded

__all__ = [
    "KINDS", "NOBODY", "Algorithm", "Answer", "Answers", "ArrayAlgorithm", "BoundPlugin", "CITest", "Capabilities",
    "ChangePoints", "ChangeTest", "ChangeVerdict",
    "Discovery", "Doubt", "Embedding", "Entry", "Frozen", "GraphBackend", "Kind", "LagScreen", "Metric",
    "Nominees", "Options", "Orientation", "Pattern", "Plugin", "Progress", "Proposal", "Queries", "Query", "Registry",
    "Rows", "Score", "Settings", "Simulator", "Skeleton", "Study", "Tester", "TripleTest", "Truth", "WeightOptions",
    "Witness", "World", "blamed_on", "current_progress", "hookimpl", "padded", "reachable_level", "registry",
]  # fmt: skip
