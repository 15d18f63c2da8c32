"""Built-in tests of change."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.change_tests.ci_test import ByCITest
from driftgraph_plugins.change_tests.scores import ByScores


@hookimpl
def driftgraph_change_tests() -> list[type]:
    return [ByScores, ByCITest]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"change_test": ("scores",)}
