"""Worlds that break the method's assumptions in the ways that real tables do. Arrows are calibrated on them."""

from driftgraph.simulate.untidy.world import UntidyWorld, untidy_world

__all__ = ["UntidyWorld", "untidy_world"]
