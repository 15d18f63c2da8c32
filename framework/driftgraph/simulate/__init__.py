"""Simulated tables, with the truth behind them."""

from driftgraph.simulate.discrete import DiscreteModel
from driftgraph.simulate.simulation import Simulation, World

__all__ = ["DiscreteModel", "Simulation", "World"]
