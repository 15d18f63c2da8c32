"""Causal discovery that makes use of distribution shift, and says when it can't tell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from driftgraph.errors import DataError, DriftgraphError, OutputError, PluginError, SpecError

if TYPE_CHECKING:
    from driftgraph.api.arrays import p_value
    from driftgraph.api.comparing import load_comparison, run_comparison, study_tests
    from driftgraph.api.direction import causal_direction
    from driftgraph.api.queries import ci_test
    from driftgraph.api.registration import register
    from driftgraph.api.result import Result, load
    from driftgraph.api.running import discover, run

__all__ = [
    "DataError", "DriftgraphError", "OutputError", "PluginError", "Result", "SpecError", "causal_direction", "ci_test",
    "discover", "load", "load_comparison", "p_value", "register", "run", "run_comparison", "study_tests",
]  # fmt: skip

_HOMES = {
    "Result": "result", "causal_direction": "direction",
    "ci_test": "queries", "discover": "running", "load": "result",
    "register": "registration", "run": "running", "run_comparison": "comparing", "load_comparison": "comparing",
    "study_tests": "comparing", "p_value": "arrays",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `driftgraph --help` does not wait for numpy and pandas."""
    if name == "__version__":
        return import_module("importlib.metadata").version("driftgraph")
    if name in _HOMES:
        return getattr(import_module(f"driftgraph.api.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'driftgraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
