"""Built-in scores."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.scores.bic import BIC


@hookimpl
def driftgraph_scores() -> list[type]:
    return [BIC]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"score": ("bic",)}
