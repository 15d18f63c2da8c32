"""Built-in scores."""

from driftgraph.plugin import hookimpl
from driftgraph_plugins.scores.bdeu import BDeu
from driftgraph_plugins.scores.bic import BIC
from driftgraph_plugins.scores.mechanism import Mechanism


@hookimpl
def driftgraph_scores() -> list[type]:
    return [BIC, BDeu, Mechanism]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"score": ("bic",)}
