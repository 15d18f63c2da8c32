"""Edge Estimation (Wang and Spirtes, section 3.2)."""

from driftgraph.search.estimation_models import intervene, read_estimate

__all__ = ["intervene", "read_estimate"]
