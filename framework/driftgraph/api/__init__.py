"""The Python door to the engine. Users import these names from `driftgraph`."""

from driftgraph.api.comparing import run_comparison
from driftgraph.api.queries import causal_direction, ci_test
from driftgraph.api.registration import register
from driftgraph.api.result import Result, load
from driftgraph.api.running import discover, run

__all__ = ["Result", "causal_direction", "ci_test", "discover", "load", "register", "run", "run_comparison"]
