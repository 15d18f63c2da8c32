"""All that a plugin needs: the five base classes, and the values that pass between them."""

from driftgraph.plugin.base import Capabilities, Frozen, Kind, Options, Plugin, blamed_on
from driftgraph.plugin.ci_test import Answer, Answers, CITest, Queries, Query
from driftgraph.plugin.discovery import Discovery, Doubt, Pattern, Proposal, Skeleton, TripleTest, Witness
from driftgraph.plugin.embedding import Embedding
from driftgraph.plugin.graph_backend import GraphBackend
from driftgraph.plugin.hookspecs import hookimpl
from driftgraph.plugin.progress import Progress
from driftgraph.plugin.registry import KINDS, Entry, Registry, registry
from driftgraph.plugin.study import Algorithm, Orientation, Study
from driftgraph.plugin.tester import NOBODY, Tester, padded

__all__ = [
    "KINDS", "NOBODY", "Algorithm", "Answer", "Answers", "CITest", "Capabilities", "Discovery", "Doubt", "Embedding",
    "Entry", "Frozen", "GraphBackend", "Kind", "Options", "Orientation", "Pattern", "Plugin", "Progress", "Proposal",
    "Queries", "Query", "Registry", "Skeleton", "Study", "Tester", "TripleTest", "Witness", "blamed_on", "hookimpl",
    "padded", "registry",
]  # fmt: skip
