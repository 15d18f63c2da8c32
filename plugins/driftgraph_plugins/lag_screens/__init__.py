"""Built-in lag screens."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.lag_screens.every_lag import EveryLag
from driftgraph_plugins.lag_screens.innovations import InnovationScreen


@hookimpl
def driftgraph_lag_screens() -> list[type]:
    return [InnovationScreen, EveryLag]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"lag_screen": ("innovations",)}
