"""Worlds that break the method's assumptions in the ways that real tables do. Arrows are calibrated on them."""

from driftgraph_plugins.simulators.untidy.simulator import Untidy
from driftgraph_plugins.simulators.untidy.world import UntidyWorld, untidy_world

__all__ = ["Untidy", "UntidyWorld", "untidy_world"]
