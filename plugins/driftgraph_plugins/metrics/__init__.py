"""Built-in metrics. Each docstring is the definition that a comparison's page shows."""

from driftgraph.plugin import Metric, hookimpl
from driftgraph_plugins.metrics import adjustment, bounds, changes, confidence, edges, equivalence, ranking, sortability

USUAL: list[type[Metric]] = [
    *edges.METRICS,
    equivalence.PatternDistance,
    *ranking.METRICS,
    *confidence.METRICS,
    *changes.METRICS,
    *bounds.METRICS,
    *sortability.METRICS,
]


@hookimpl
def driftgraph_metrics() -> list[type]:
    return [*USUAL, equivalence.PagDistance, equivalence.PagMarks, *adjustment.METRICS]


@hookimpl
def driftgraph_defaults() -> dict[str, tuple[str, ...]]:
    return {"metric": tuple(metric.name for metric in USUAL)}
