"""Which mechanisms change; and where each differs from its usual self, in what way, and by how much."""

from driftgraph.stages.changes.changing import with_change_tests, with_changing

__all__ = ["with_change_tests", "with_changing"]
