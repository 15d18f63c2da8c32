"""Built-in segmentations."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.change_points.steps import Steps


@hookimpl
def driftgraph_change_points() -> list[type]:
    return [Steps]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"change_points": ("steps",)}
