"""What algorithms, stages and orientation strategies work on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from driftgraph.data import Table
from driftgraph.graph import Knowledge
from driftgraph.models import Models
from driftgraph.plugin.contracts.change_points import ChangePoints
from driftgraph.plugin.contracts.change_test import ChangeTest
from driftgraph.plugin.contracts.embedding import Embedding
from driftgraph.plugin.contracts.graph_backend import GraphBackend
from driftgraph.plugin.contracts.score import Score
from driftgraph.plugin.contracts.settings import Settings
from driftgraph.plugin.progress import Progress
from driftgraph.plugin.stopwatch import Stopwatch
from driftgraph.plugin.tester import Tester

if TYPE_CHECKING:
    from driftgraph.plugin.contracts.orientation import Orientation


@dataclass(frozen=True)
class Study:
    """One table, and the plugins that the spec chose for it."""

    table: Table
    models: Models  # all that is fitted to it
    tester: Tester  # it refuses every query where the algorithm declares no test
    embedding: Embedding
    backend: GraphBackend
    change_test: ChangeTest
    change_points: ChangePoints
    strategies: tuple[Orientation, ...]
    knowledge: Knowledge
    alpha: float  # the level of each test
    alpha_is_given: bool = False  # by the user, not by the algorithm's default
    score: Score | None = None  # where the algorithm declares one
    settings: Settings = field(default_factory=Settings)
    seed: int = 0
    progress: Progress = field(default_factory=Progress)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
