"""Built-in orientation strategies."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.orientation.colliders import Colliders
from driftgraph_plugins.orientation.evidence import Evidence
from driftgraph_plugins.orientation.independent_change import IndependentChange
from driftgraph_plugins.orientation.meek import Meek
from driftgraph_plugins.orientation.weighed.strategy import Weighed
from driftgraph_plugins.orientation.window import WindowOrientation


@hookimpl
def driftgraph_orientations() -> list[type]:
    return [Colliders, Meek, IndependentChange, Evidence, Weighed, WindowOrientation]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"orientation": ("colliders", "meek"), "two-variable rule": ("independent-change",)}
