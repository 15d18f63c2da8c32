"""Simulated tables, with the truth behind them, and parts for building simulators."""

from driftgraph.graph.discrete import DiscreteModel
from driftgraph.plugin import World
from driftgraph.simulate.simulation import Simulation

__all__ = ["DiscreteModel", "Simulation", "World"]
