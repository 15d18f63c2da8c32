"""Built-in algorithms."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.algorithms.boss import BOSS
from driftgraph_plugins.algorithms.cdnod.algorithm import CDNOD
from driftgraph_plugins.algorithms.fci.algorithm import FCI
from driftgraph_plugins.algorithms.pc import PC
from driftgraph_plugins.algorithms.vcsgs.algorithm import VCSGS


@hookimpl
def driftgraph_algorithms() -> list[type]:
    return [CDNOD, PC, FCI, BOSS, VCSGS]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"algorithm": ("cdnod",)}
