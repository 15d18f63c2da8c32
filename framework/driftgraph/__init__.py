"""Causal discovery that makes use of distribution shift, and says when it can't tell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from driftgraph.errors import DataError, DriftgraphError, OutputError, PluginError, SpecError

if TYPE_CHECKING:
    from driftgraph.api import Result, causal_direction, ci_test, discover, load, register, run, run_comparison

__all__ = [
    "DataError", "DriftgraphError", "OutputError", "PluginError", "Result", "SpecError", "causal_direction", "ci_test",
    "discover", "load", "register", "run", "run_comparison",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `driftgraph --help` does not wait for numpy and pandas."""
    if name in __all__:
        return getattr(import_module("driftgraph.api"), name)
    raise AttributeError(f"module 'driftgraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
